"""Reading a run folder."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from amble.creatures.brains import Brain
from amble.creatures.files import creature_of, from_document, read_file
from amble.creatures.jointed import JointedCreature
from amble.creatures.kinds import Creature
from amble.creatures.robots.reading import Reading, RobotFile
from amble.encodings import find_encoding
from amble.encodings.base import Encoding
from amble.encodings.learned.base import Learned
from amble.encodings.sims.encoding import grown_from
from amble.envs.audit import Audit
from amble.errors import InputError
from amble.runs.archive import Archive
from amble.runs.experiment import Experiment
from amble.runs.folder import EXPERIMENT, STORE, SUMMARY, map_name
from amble.runs.paging import History, Individuals
from amble.runs.records import as_simulated
from amble.runs.stages import Stage, stages_of
from amble.runs.store import Generation, Individual, Season, open_store
from amble.worlds import World

_SUMMED_UP = {"encoding", "search", "task", "seed", "cost", "materials", "properties"}
STEP_TOLERANCE = 0.05  # A CTRNN whose fitness changes by more at half the step is flagged.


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
    audit: Audit

    @property
    def creature(self) -> Creature:
        return as_simulated(self.phenotype)


class Run:
    """A run as it stood when opened. `champion` is None until the run has been audited."""

    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, (folder / STORE).resolve()
        with open_store(folder / STORE) as store:
            if store.version == 0:
                raise _not_a_run(folder)
            self.experiment = Experiment(**store.fact("experiment"))
            self.stages = stages_of(self.experiment)
            self.versions = {"amble": store.fact("amble_version")} | (store.fact("versions") or {})
            self.outside_evaluations: int | None = store.fact("outside_evaluations")
            self.history = History(path, store)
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
                    audit,
                )
            self._last_whole = (store.fact("search") or {}).get("generation", -1)
            self._archive = store.fact("archive")
            count = store.born_by(len(self.history) - 1)
        self.individuals = Individuals(path, count)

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
        """The figure to report: the audited speed, or a fitness where the task is not timed."""
        if self.champion is None:
            return 0.0
        champion = self.champion
        if not self.experiment.simulated and not self.experiment.pairing:
            return champion.fitness
        return (
            champion.audited_speed_m_s if self.experiment.timed else champion.audit.audited_fitness
        )

    @cached_property
    def archive(self) -> Archive | None:
        """The elites of a `map-elites` search; None in a run that has none."""
        if self._archive is None:
            return None
        with open_store(self.folder / STORE) as store:
            return Archive(self._archive, store)

    def season(self, generation: int) -> Season:
        """The matches of a generation of contests, and the standings after them."""
        if not self.experiment.pairing:
            raise InputError(f"{self.folder} held no contests")
        with open_store(self.folder / STORE) as store:
            return store.season(range(len(self.history))[generation])

    def rival_of(self, id_: int, generation: int | None = None) -> Individual | None:
        """The fittest other player in a generation of contests; of the other species, if any.

        Left out, the generation is the last that was played in full.
        """
        generation = self._last_whole if generation is None else generation
        standings = self.season(generation).standings if self.experiment.pairing else []
        if not standings:
            return None
        born = self.season(self.individuals[id_].generation).standings
        own = next((each.species for each in born if each.id == id_), None)
        others = (each for each in standings if each.id != id_)
        best = max(others, key=lambda each: (each.species != own, each.fitness), default=None)
        return None if best is None else self.individuals[best.id]

    def stage_of(self, id_: int) -> Stage:
        return next(stage for stage in self.stages if id_ < stage.end or stage is self.stages[-1])

    def encoding(self, stage: Stage, trust: bool = False) -> Encoding[Any, Any]:
        """The encoding of a stage's genomes. `trust` lets it import a class that the run names."""
        self.experiment.import_task(trust)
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
        outside = self.outside_evaluations
        return {
            **self.experiment.model_dump(include=_SUMMED_UP, exclude_none=True),
            "evaluations": last.evaluations,
            **({} if outside is None else {"outside_evaluations": outside}),
            "simulations": last.simulations,
            "generations": len(self.history),
            "wall_s": round(last.wall_s, 3),
            "cpu_s": round(last.cpu_s, 3),
            "champion": self.champion and self._about(self.champion),
        }

    def _about(self, champion: Champion) -> dict[str, Any]:
        experiment, audit, phenotype = self.experiment, champion.audit, champion.phenotype
        speeds = (
            ("search_speed_m_s", "speed_m_s", "audited_speed_m_s") if experiment.simulated else ()
        )
        about = {key: getattr(champion, key) for key in ("id", "generation", "fitness", *speeds)}
        if isinstance(phenotype, JointedCreature):
            about |= {"parts": len(phenotype.parts), "length_m": phenotype.length_m}
        if not experiment.simulated and (answer := experiment.problem().describe(phenotype)):
            about["answer"] = answer
        if experiment.cost or experiment.pairing or (experiment.simulated and not experiment.timed):
            about["audited_fitness"] = audit.audited_fitness
        if experiment.timed and isinstance(phenotype, JointedCreature):
            about["audited_lengths_per_s"] = self.score / phenotype.length_m
        elif experiment.timed and isinstance(experiment.world, World):
            about["audited_edges_per_cycle"] = experiment.world.edges_per_cycle(self.score)
        if audit.other_engine:
            measure = "other_engine_speed_m_s" if experiment.timed else "other_engine_fitness"
            about |= {"other_engine": audit.other_engine, measure: getattr(audit, measure)}
        brain = phenotype if isinstance(phenotype, Brain) else getattr(phenotype, "brain", None)
        if brain and brain.time_constants and not experiment.pairing:
            change = abs(audit.fitness - champion.fitness) / max(abs(champion.fitness), 1e-12)
            about |= {"half_step_change": change, "step_sensitive": change > STEP_TOLERANCE}
        return about | ({"stage": self.stage_of(champion.id).name} if self.stages[1:] else {})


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


def _built(document: Any) -> Creature:
    is_genome = isinstance(document, dict) and "nodes" in document
    return grown_from(document) if is_genome else from_document(document)


def reading_at(path: str | PathLike[str]) -> Reading:
    """What a creature file, a stock body or a run's folder holds."""
    if Path(path).is_dir():
        return Reading.of("run", open_run(path).require_champion().creature)
    return read_file(path, _built)


def creature_at(path: str | PathLike[str]) -> Creature:
    """The creature in a file, or the champion of a run folder."""
    return creature_of(reading_at(path), path)


def load(
    path: str | PathLike[str],
    *,
    dialect: str | None = None,
    body_only: bool = False,
    depth: int | None = None,
    object_name: str | None = None,
) -> Creature:
    """Read a creature from a file in any format, a stock body's name, or a run's folder.

    A `.vxa` or `.vxd` brings its own world, as its `dialect` has it: "classic", "main",
    "land-water" or "voxcraft", told from the file unless named. What amble cannot simulate is
    refused by name, unless `body_only` asks for just the materials. An EvoGym robot is extruded
    `depth` voxels, and `object_name` picks it out of a world. A Sims genome gives the creature that
    it grows. How the file was read is said on stderr, through the logger "amble".
    """
    if not isinstance(path, RobotFile):
        path = RobotFile(Path(path), dialect, body_only, depth, object_name)
    return creature_at(path)


def inspect(
    path: str | PathLike[str],
    *,
    dialect: str | None = None,
    depth: int | None = None,
    object_name: str | None = None,
) -> dict[str, Any]:
    """The figures of whatever `load` takes, and what in it is not supported, as plain data."""
    reading = reading_at(RobotFile(Path(path), dialect, False, depth, object_name))
    return {"file": str(Path(path)), **reading.report()}
