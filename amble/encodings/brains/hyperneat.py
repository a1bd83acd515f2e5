"""HyperNEAT (Stanley, D'Ambrosio and Gauci 2009): a CPPN paints the weights of a substrate.

The substrate is the body itself. Each sensor lies where it feels, and each muscle has a hidden and
a motor neuron where it pulls.
"""

from collections.abc import Sequence

import numpy as np

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import BrainSpace
from amble.creatures.layouts import Layout, layout_of
from amble.creatures.spaces import Array, BodySpace
from amble.creatures.voxel import VoxelCreature
from amble.encodings.brains.base import brain_on, links_of
from amble.encodings.brains.neat import BrainNetworkOptions
from amble.encodings.cppn import cell_places
from amble.encodings.networks import MAX_WEIGHT, Network, NetworkEncoding
from amble.encodings.painting import body_from_outputs, values_per_cell

THRESHOLD = 0.2
_INPUTS = 10  # x, y, z and channel of both ends, the distance between them, and a bias.
# A CPPN output for each sheet that links come from. These four feed the motor neurons.
_TO_MOTORS = ("bias", "sine", "cosine", "hidden")


def expressed(outputs: Array) -> Array:
    strength = np.maximum(abs(outputs) - THRESHOLD, 0) / (1 - THRESHOLD)
    return np.asarray(np.sign(outputs) * MAX_WEIGHT * strength)


def _queries(sources: Array, targets: Array) -> Array:
    """(inputs, sources * targets), for rows of x, y, z and channel."""
    first, second = np.repeat(sources, len(targets), axis=0), np.tile(targets, (len(sources), 1))
    distance = np.linalg.norm((first - second)[:, :3], axis=1)
    return np.vstack([first.T, second.T, distance, np.ones(len(first))])


def painted(cppn: Network, layout: Layout, sheets: Sequence[str]) -> Brain:
    """A neuron takes the mean of each sheet's links, so a finer substrate drives it no harder."""

    def place(site: int, channel: int) -> tuple[float, ...]:
        return (*layout.places[site], channel - 1.0 if channel < 3 else 0.0)

    muscles = np.reshape([place(*muscle) for muscle in layout.muscles], (-1, 4))
    origin: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    names, places = ["bias"], [origin]
    for sense, site, channel in layout.sensors:
        names.append(_TO_MOTORS[1 + channel] if sense == "clock" else sense)
        places.append(origin if sense == "clock" else place(site, channel))
    count = len(muscles)
    sheet = np.array([sheets.index(name) for name in names + ["hidden"] * count])
    outputs = cppn.outputs(_queries(np.vstack([places, muscles]), muscles), len(sheets))
    weights = expressed(outputs.reshape(len(sheets), len(sheet), count)[sheet, range(len(sheet))])
    for number in range(len(sheets)):
        own = weights[sheet == number]
        weights[sheet == number] = own / np.maximum(np.count_nonzero(own, axis=0), 1)
    to_motors = (sheet < len(_TO_MOTORS))[:, None]
    links = links_of(np.hstack([weights * ~to_motors, weights * to_motors]), 0, 0)
    return brain_on(layout, ["tanh"] * count, [links])


class HyperNeatBody(NetworkEncoding[BrainNetworkOptions]):
    """One CPPN paints a voxel body and the weights of its brain; given a body, only the brain."""

    options_type, inputs = BrainNetworkOptions, _INPUTS
    makes_brains = evolves_properties = True
    space: BodySpace

    def __init__(self, space: BodySpace, options: BrainNetworkOptions) -> None:
        self.sheets = (*_TO_MOTORS, "contact", "height", *["light"] * ("light" in space.senses))
        self.outputs = len(self.sheets) + values_per_cell(space)
        super().__init__(space, options)
        cells = np.vstack([cell_places(space.size), np.zeros(space.size**3)])
        self._queries = _queries(np.zeros((1, 4)), cells.T)

    def decode(self, genome: Network) -> VoxelCreature:
        outputs = genome.outputs(self._queries, self.outputs)
        body = body_from_outputs(self.space, outputs[len(self.sheets) :])
        if not body.muscles.any():
            return body
        layout = layout_of(body, self.space.senses, self.options.regions)
        return body.with_brain(painted(genome, layout, self.sheets))


class HyperNeatBrain(NetworkEncoding[BrainNetworkOptions]):
    options_type, space_type, inputs = BrainNetworkOptions, BrainSpace, _INPUTS

    def __init__(self, space: BrainSpace, options: BrainNetworkOptions) -> None:
        self.layout = space.layout(options.regions)
        senses = dict.fromkeys(s.sense for s in self.layout.sensors if s.sense != "clock")
        self.sheets = (*_TO_MOTORS, *senses)
        self.outputs = len(self.sheets)
        super().__init__(space, options)

    def decode(self, genome: Network) -> Brain:
        return painted(genome, self.layout, self.sheets)
