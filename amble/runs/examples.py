"""Training data: a run's fittest phenotypes, and those in the user's folders and files."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from amble.creatures.files import MAX_FILE_BYTES, READ_SUFFIXES, read_file
from amble.creatures.robots.arrays import read_array
from amble.creatures.robots.design import BASE_NAME
from amble.creatures.spaces import ArraySpace, BodySpace, StringSpace, VectorSpace
from amble.creatures.voxel import VoxelCreature
from amble.envs.trials import require_usable
from amble.errors import InputError, concerning
from amble.runs.experiment import MAX_EXAMPLES
from amble.runs.folder import STORE
from amble.runs.run import open_run
from amble.runs.stages import Stage
from amble.runs.store import Individual, Store, open_store
from amble.settings import read_document

_SUFFIXES = {BodySpace: READ_SUFFIXES, VectorSpace: (".npy",), StringSpace: (".txt",)}


class Examples(NamedTuple):
    phenotypes: list[Any]  # The user's own, then those from runs, fittest first.
    evaluations: int  # What the runs had spent.


def fittest(store: Store, stages: Sequence[Stage], count: int) -> list[Individual]:
    """An equal share of distinct individuals from each stage, so that none crowds out the rest."""
    share = -(-count // max(len(stages), 1))
    chosen = [each for stage in stages for each in store.fittest(share, stage.start, stage.end)]
    return sorted(chosen, key=lambda individual: -individual.fitness)


def _is_run(path: Path) -> bool:
    return (path / STORE).is_file()


def _expand(path: Path, suffixes: Sequence[str]) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if _is_run(path) or not path.is_dir():
        return [path]
    inside = sorted(each for each in path.iterdir() if not each.name.startswith("."))
    found = [each for each in inside if _is_run(each) or each.suffix.lower() in suffixes]
    if ".json" in suffixes:  # Beside other bodies, a .txt is likelier to be notes than a drawing.
        found = [each for each in found if each.suffix.lower() != ".txt"] or found
    if any(each.suffix.lower() == ".vxd" for each in found):
        found = [each for each in found if each.name != BASE_NAME]
    if not found:
        raise InputError(f"{path} holds no run and no file ({', '.join(suffixes)}) to train on")
    return found


def _in_file(path: Path, space: ArraySpace[Any]) -> Iterable[Any]:
    suffix, suffixes = path.suffix.lower(), _SUFFIXES[type(space)]
    if suffix not in suffixes:
        raise InputError(f"{path}: {space.plural} are read from {', '.join(suffixes)} files")
    if isinstance(space, BodySpace) and suffix != ".npy":
        reading = read_file(path)
        with concerning(path):  # A map learns only materials, so the rest of a file is no matter.
            return [reading.taken(body_only=True)]
    if suffix == ".txt":
        lines: list[str] = read_document(path, str.splitlines, MAX_FILE_BYTES)
        return filter(None, (" ".join(line.split()) for line in lines))
    with concerning(path):
        array = read_array(path)
    return array if array.ndim == space.axes + 1 else [array]


def _fitted(given: Iterable[Any], space: ArraySpace[Any], source: object) -> Iterator[Any]:
    with concerning(source):
        for each in given:
            phenotype = space.checked(each)
            if isinstance(phenotype, VoxelCreature):
                require_usable(phenotype)
            yield space.from_array(np.array(space.to_array(phenotype)))


def read_examples(sources: Iterable[Any], space: ArraySpace[Any], count: int) -> Examples:
    """All that the files hold, and about `count` in all from the runs.

    A source is a run, a file, a folder of either, or a phenotype itself. A string is a path.
    """
    found: list[Any] = []
    for source in sources:
        is_path = isinstance(source, str | PathLike)
        found += _expand(Path(source), _SUFFIXES[type(space)]) if is_path else [source]
    runs = [open_run(each) for each in found if isinstance(each, Path) and _is_run(each)]
    own: list[Any] = []
    for number, source in enumerate(found):
        if not isinstance(source, Path):
            own += _fitted([source], space, f"example {number}")
        elif not _is_run(source):
            for phenotype in _fitted(_in_file(source, space), space, source):
                own.append(phenotype)
                if len(own) > MAX_EXAMPLES:
                    raise InputError(f"{source}: over the limit of {MAX_EXAMPLES:,} examples")
    scored: list[tuple[float, Any]] = []
    for run in runs:
        if (held := run.experiment.space.plural) != space.plural:
            raise InputError(f"{run.folder} holds {held}, not {space.plural}")
        with open_store(run.folder / STORE) as store:
            best = fittest(store, run.stages, -(-count // len(runs)))
        phenotypes = _fitted((each.phenotype for each in best), space, run.folder)
        scored += zip((each.fitness for each in best), phenotypes, strict=True)
    scored.sort(key=lambda pair: -pair[0])
    return Examples(own + [each for _, each in scored], sum(run.evaluations for run in runs))
