"""A bottleneck map to explore, and the directions in it that edit one trait."""

from collections.abc import Sequence
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np

from amble.creatures.spaces import Array
from amble.encodings.learned.bottleneck import Bottleneck
from amble.encodings.learned.files import Map
from amble.runs.defaults import resolve
from amble.runs.examples import fittest
from amble.runs.folder import STORE, map_at
from amble.runs.run import Run
from amble.runs.store import Individual, open_store

_EXAMPLES = 300
_ENDS_SHARE = 0.1  # Of the training data, for each end, so that the map can make it.
_TRAINING_STEPS = 1500


def fit_individuals(runs: Sequence[Run]) -> list[Individual]:
    """The best of each quarter of each run, for variety."""
    chosen = []
    for run in runs:
        cuts = [run.evaluations * quarter // 4 for quarter in range(5)]
        parts = [run.stages[0]._replace(start=a, end=b) for a, b in pairwise(cuts)]
        with open_store(run.folder / STORE) as store:
            chosen += fittest(store, parts, _EXAMPLES // len(runs))
    return chosen


def bottleneck_for(
    run: Run, saved: str | PathLike[str] | None, examples: list[Any], ends: list[Any], seed: int
) -> tuple[Bottleneck[Any], Map | None]:
    """The saved map, or else a new one that is trained here and returned as well."""
    settings = {"encoding": "bottleneck", "task": run.experiment.task, "size": run.experiment.size}
    own = {"map": saved} if saved else {"encoding_options": {"training_steps": _TRAINING_STEPS}}
    encoding = resolve(settings | own).new_encoding(run.experiment.space)
    assert isinstance(encoding, Bottleneck)
    if saved:
        encoding.load(map_at(saved))
        return encoding, None
    repeats = round(_ENDS_SHARE * len(examples))
    trained = encoding.fit(examples + ends * repeats, np.random.default_rng(seed))
    encoding.use(trained)
    return encoding, trained


def attribute_vectors(codes: Array, traits: Sequence[dict[str, float]]) -> dict[str, Array]:
    """For each trait that varies: the mean code of its top quarter, less that of its bottom."""
    vectors = {}
    for name in traits[0]:
        values = np.array([each[name] for each in traits])
        low, high = np.percentile(values, (25, 75))
        if low < high:
            vectors[name] = codes[values >= high].mean(axis=0) - codes[values <= low].mean(axis=0)
    return vectors
