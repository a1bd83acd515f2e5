"""Reading a run folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import index as as_index
from os import PathLike
from pathlib import Path
from typing import Any, overload

from amble.creatures.files import load
from amble.creatures.voxel import VoxelCreature
from amble.encodings import find_encoding
from amble.encodings.base import Encoding
from amble.encodings.learned.base import Learned
from amble.errors import InputError
from amble.runs.experiment import Experiment
from amble.runs.folder import EXPERIMENT, STORE, SUMMARY, map_name
from amble.runs.stages import Stage, stages_of
from amble.runs.store import Generation, Individual, as_simulated, open_store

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
    phenotype: Any

    @property
    def creature(self) -> VoxelCreature:
        return as_simulated(self.phenotype)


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
            self.stages = stages_of(self.experiment)
            self.versions = {"amble": store.fact("amble_version")} | (store.fact("versions") or {})
            self.outside_evaluations: int | None = store.fact("outside_evaluations")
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
                    best.phenotype,
                )
        self.individuals = Individuals((folder / STORE).resolve(), self.evaluations)

    def __repr__(self) -> str:
        return f"<Run {str(self.folder)!r}: {self.evaluations} evaluations>"

    def __fspath__(self) -> str:
        """A run may stand wherever its folder may."""
        return str(self.folder)

    def require_champion(self) -> Champion:
        if self.champion is None:
            raise InputError(
                f"{self.folder} has no champion: it found no body that could be simulated"
                if (self.folder / SUMMARY).exists()
                else f"{self.folder} has no champion yet: finish it with `amble resume`"
            )
        return self.champion

    @property
    def score(self) -> float:
        """The figure to report: the audited speed, or fitness where there is no physics."""
        if self.champion is None:
            return 0.0
        champion = self.champion
        return champion.audited_speed_m_s if self.experiment.simulated else champion.fitness

    def stage_of(self, id_: int) -> Stage:
        return next(stage for stage in self.stages if id_ < stage.end)

    def encoding(self, stage: Stage, trust: bool = False) -> Encoding[Any, Any]:
        """The encoding of a stage's genomes. `trust` lets it import a class that the run names."""
        space = self.experiment.space
        find_encoding(stage.method.encoding, space, may_import=trust)
        encoding = stage.method.new_encoding(space)
        if isinstance(encoding, Learned):
            encoding.load(self.folder / map_name(stage.map_number))
        return encoding

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        last = self.history[-1] if self.history else Generation()
        champion: dict[str, Any] | None = None
        if self.champion is not None:
            champion = {k: v for k, v in vars(self.champion).items() if k != "phenotype"}
            if self.experiment.simulated:
                speed = self.champion.audited_speed_m_s
                champion["audited_edges_per_cycle"] = self.experiment.world.edges_per_cycle(speed)
            else:
                champion = {key: champion[key] for key in ("id", "generation", "fitness")}
            if len(self.stages) > 1:
                champion["stage"] = self.stage_of(self.champion.id).name
        outside = self.outside_evaluations
        return {
            **self.experiment.model_dump(include={"encoding", "search", "task", "seed"}),
            "evaluations": last.evaluations,
            **({} if outside is None else {"outside_evaluations": outside}),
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
