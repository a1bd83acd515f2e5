"""What the brain encodings share."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from amble.creatures.brains import Brain
from amble.creatures.layouts import Layout
from amble.creatures.spaces import Array
from amble.settings import Settings

_DECIMALS = 5  # More would only make each stored brain larger.


class BrainOptions(Settings):
    regions: int = Field(default=3, ge=1, le=6)  # Along each side of a voxel body.


def links_of(weights: Array, first_source: int, first_neuron: int, port: int = 0) -> Array:
    """A link for each entry of `weights[source, neuron]` that is not zero."""
    weights = np.round(np.asarray(weights, np.float64), _DECIMALS)
    sources, neurons = np.nonzero(weights)
    ports = np.full(len(sources), port)
    return np.stack(
        [sources + first_source, neurons + first_neuron, ports, weights[sources, neurons]], 1
    )


def equal_say(layout: Layout, neurons: int) -> Array:
    """A gain for each source, as a column. Without it, a body's many sensors drown its clock."""
    senses = ["bias", *(sensor.sense for sensor in layout.sensors), *["neuron"] * neurons]
    return np.array([senses.count(sense) ** -0.5 for sense in senses])[:, None]


def brain_on(
    layout: Layout, hidden: Sequence[str], links: Sequence[Array], times: Sequence[float] = ()
) -> Brain:
    """The neurons are the `hidden` ones, then a tanh for each muscle."""
    count = len(layout.muscles)
    effectors = [(*muscle, len(hidden) + i) for i, muscle in enumerate(layout.muscles)]
    times = [*times, *[0.0] * count] if times else []
    neurons = [*hidden, *["tanh"] * count]
    return Brain(layout.sensors, neurons, np.vstack(links), effectors, times, layout.regions)
