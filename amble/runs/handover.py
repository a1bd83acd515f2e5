"""Starting a stage: training its map, and seeding it with the best of the stages before."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from amble.encodings.base import Invertible
from amble.encodings.learned.base import Learned, require_enough, torch_part
from amble.encodings.learned.files import read_map, write_map
from amble.runs.examples import fittest, read_examples
from amble.runs.experiment import Experiment
from amble.runs.folder import map_at, map_name
from amble.runs.stages import Stage
from amble.runs.store import Store
from amble.search.base import Proposal, Search

_TRAINING = 1  # Keeps training's chance apart from each generation's.


def check_learning(experiment: Experiment) -> None:
    """Refuse a map or training data that will not do now, not when the gathering is over."""
    encoding = experiment.new_encoding(experiment.space)
    if not isinstance(encoding, Learned):
        return
    torch_part("training")
    if experiment.map:
        encoding.load(map_at(experiment.map))
    if experiment.train_on:
        given = read_examples(experiment.train_on, encoding.space, experiment.examples or 0)
        if not experiment.gather:
            require_enough([encoding.space.to_array(each) for each in given.phenotypes])


def hand_over(
    search: Search[Any],
    stages: Sequence[Stage],
    experiment: Experiment,
    store: Store,
    folder: Path,
    report: Callable[[str], None],
) -> None:
    """Make `search` ready for the first generation of the last of `stages`."""
    encoding, (*earlier, stage) = search.encoding, stages
    population, outside = search.options.population, list[Any]()
    if stage.method is experiment.polish:
        best = store.fittest(population, experiment.first_contender, stage.start)
    elif isinstance(encoding, Learned):
        count, path = experiment.examples or 0, folder / map_name(stage.map_number)
        best, first = fittest(store, earlier, count), stage.map_number == 1
        if first and experiment.train_on:
            outside, cost = read_examples(experiment.train_on, encoding.space, count)
            store.set_facts(outside_evaluations=cost)
        if not path.exists() and first and experiment.map:
            given = read_map(map_at(experiment.map))
            store.set_facts(outside_evaluations=given.header.evaluations)
            write_map(path, given)
        elif not path.exists():
            examples = [each.phenotype for each in best] + outside
            report(f"Training a {encoding.name} on {len(examples)} {encoding.space.plural}")
            rng = np.random.default_rng([stage.start, experiment.seed, _TRAINING])
            cost = stage.start + (store.fact("outside_evaluations") or 0)
            write_map(path, encoding.fit(examples, rng, cost))
        encoding.load(path)
    else:
        return
    assert isinstance(encoding, Invertible)
    best = [each for each in best if each.id >= experiment.first_contender]
    founders = [(each.phenotype, (each.id,)) for each in best[:population]]
    search.founders = [
        Proposal(encoding.encode(phenotype), parents)
        for phenotype, parents in [*founders, *((each, ()) for each in outside)][:population]
    ]
