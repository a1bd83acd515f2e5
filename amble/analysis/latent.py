"""A bottleneck map to explore, and the directions in it that edit one trait."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from amble.creatures.spaces import Array
from amble.encodings.learned.bottleneck import Bottleneck
from amble.encodings.learned.files import Map
from amble.envs.trials import Status
from amble.runs.defaults import resolve
from amble.runs.examples import fittest
from amble.runs.folder import STORE, map_at, map_name
from amble.runs.run import Run
from amble.runs.store import Individual, open_store

_EXAMPLES = 300  # Of the fittest, and as many again from all through the runs.
_REPEATS = 6  # Of each end, so that the map can make it. Many more, and the path sticks to them.
_TRAINING = {"training_steps": 1500, "noise": 0.1}


class End(NamedTuple):
    phenotype: Any
    run: Run | None = None  # None for one that comes from a file.
    id: int = 0


def varied_individuals(runs: Sequence[Run]) -> list[Individual]:
    """The fittest alone are too much alike to show how traits vary."""
    chosen, count = [], _EXAMPLES // len(runs)
    for run in runs:
        with open_store(run.folder / STORE) as store:
            chosen += fittest(store, run.stages, count)
        spread = run.individuals[:: max(run.evaluations // count, 1)]
        chosen += [each for each in spread if each.status == Status.OK]
    return chosen


def shared_map(runs: Sequence[Run]) -> Path | None:
    """The bottleneck that all these runs were last evolved through, if there is one."""
    if any(run.experiment.encoding != Bottleneck.name for run in runs):
        return None
    paths = [map_at(run.folder) for run in runs]
    return paths[0] if len({path.read_bytes() for path in paths}) == 1 else None


def bottleneck_for(
    run: Run, saved: str | PathLike[str] | None, examples: list[Any], ends: list[Any], seed: int
) -> tuple[Bottleneck[Any], Map | None]:
    """The saved map, or else a new one that is trained here and returned as well."""
    task = "walk" if run.experiment.simulated else run.experiment.task
    settings = {"encoding": "bottleneck", "task": task, "size": run.experiment.size}
    own: dict[str, Any] = {"map": saved} if saved else {"encoding_options": _TRAINING}
    encoding = resolve(settings | own).new_encoding(run.experiment.space)
    assert isinstance(encoding, Bottleneck)
    if saved:
        encoding.load(map_at(saved))
        return encoding, None
    trained = encoding.fit(examples + ends * _REPEATS, np.random.default_rng(seed))
    encoding.use(trained)
    return encoding, trained


def code_of(end: End, encoding: Bottleneck[Any], saved: str | PathLike[str] | None) -> Array:
    """Encoding loses detail, so an individual that was born of this very map gives its genome."""
    if saved and end.run and (number := end.run.stage_of(end.id).map_number):
        own = end.run.folder / map_name(number)
        if own.read_bytes() == map_at(saved).read_bytes():
            return encoding.from_bytes(end.run.individuals[end.id].genome)
    return encoding.encode(end.phenotype)


def attribute_vectors(codes: Array, traits: Sequence[dict[str, float]]) -> dict[str, Array]:
    """For each trait that varies: the mean code of its top quarter, less that of its bottom."""
    vectors = {}
    for name in traits[0]:
        values = np.array([each[name] for each in traits])
        low, high = np.percentile(values, (25, 75))
        if low < high:
            vectors[name] = codes[values >= high].mean(axis=0) - codes[values <= low].mean(axis=0)
    return vectors
