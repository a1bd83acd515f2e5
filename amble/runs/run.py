"""Reading a run folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import index as as_index
from os import PathLike
from pathlib import Path
from typing import Any, overload

from amble.creatures.files import load
from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError
from amble.runs.experiment import Experiment
from amble.runs.folder import EXPERIMENT, STORE, SUMMARY
from amble.runs.store import Generation, Individual, open_store

_PAGE = 500


@dataclass(frozen=True)
class Champion:
    """The best audited of a run's leading candidates.

    `fitness` and `search_speed_m_s` are what the search saw on the quick setting. `speed_m_s` is
    the same span on the precise setting, and `audited_speed_m_s` the two spans after it.
    """

    id: int
    generation: int
    fitness: float
    search_speed_m_s: float
    speed_m_s: float
    audited_speed_m_s: float
    creature: VoxelCreature


class Individuals(Sequence[Individual]):
    """A run's individuals by id, read from disk as they are wanted."""

    def __init__(self, path: Path, count: int) -> None:
        self._path, self._count = path, count

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Individual: ...
    @overload
    def __getitem__(self, index: slice) -> list[Individual]: ...
    def __getitem__(self, index: int | slice) -> Individual | list[Individual]:
        ids = range(self._count)
        with open_store(self._path) as store:
            if isinstance(index, slice):
                return [store.individual(id_) for id_ in ids[index]]
            return store.individual(ids[as_index(index)])

    def __iter__(self) -> Iterator[Individual]:
        for first in range(0, self._count, _PAGE):
            with open_store(self._path) as store:  # Briefly: a reader holds up a live run.
                page = store.individuals(first, min(_PAGE, self._count - first))
            yield from page


class Run:
    """A run as it stood when opened. `champion` is None until the run has been audited."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with open_store(folder / STORE) as store:
            if store.version == 0:
                raise _not_a_run(folder)
            self.experiment = Experiment(**store.fact("experiment"))
            self.history: list[Generation] = store.history()
            self.evaluations = self.history[-1].evaluations if self.history else 0
            self.champion: Champion | None = None
            chosen = store.fact("champion")
            if chosen is not None and chosen["evaluations"] == self.evaluations:
                best, audit = store.individual(chosen["id"]), store.audits()[chosen["id"]]
                self.champion = Champion(
                    best.id,
                    best.generation,
                    best.fitness,
                    best.speed_m_s,
                    audit.speed_m_s,
                    audit.audited_speed_m_s,
                    best.creature,
                )
        self.individuals = Individuals((folder / STORE).resolve(), self.evaluations)

    def __repr__(self) -> str:
        return f"<Run {str(self.folder)!r}: {self.evaluations} evaluations>"

    def require_champion(self) -> Champion:
        if self.champion is None:
            raise InputError(
                f"{self.folder} has no champion: it found no body that could be simulated"
                if (self.folder / SUMMARY).exists()
                else f"{self.folder} has no champion yet: finish it with `amble resume`"
            )
        return self.champion

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        last = self.history[-1] if self.history else Generation()
        champion = None
        if self.champion is not None:
            champion = {
                key: value for key, value in vars(self.champion).items() if key != "creature"
            }
            speed = self.champion.audited_speed_m_s
            champion["audited_edges_per_cycle"] = self.experiment.world.edges_per_cycle(speed)
        return {
            **self.experiment.model_dump(include={"encoding", "search", "task", "seed"}),
            "evaluations": last.evaluations,
            "simulations": last.simulations,
            "generations": len(self.history),
            "wall_s": round(last.wall_s, 3),
            "cpu_s": round(last.cpu_s, 3),
            "champion": champion,
        }


def _not_a_run(folder: Path) -> InputError:
    if (folder / EXPERIMENT).is_file():
        return InputError(f"{folder} has no results yet: start it with `amble resume`")
    return InputError(f"{folder} is not a run folder: it has no {STORE}")


def open_run(folder: str | PathLike[str]) -> Run:
    """Open a run, finished or not: its settings, history, champion and every individual."""
    folder = Path(folder)
    if not (folder / STORE).is_file():
        raise _not_a_run(folder)
    return Run(folder)


def creature_at(path: str | PathLike[str]) -> VoxelCreature:
    """The creature in a file, or the champion of a run folder."""
    return open_run(path).require_champion().creature if Path(path).is_dir() else load(path)
