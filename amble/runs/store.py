"""`run.sqlite`: every individual, every generation and the search's state."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from amble.creatures.kinds import Creature, placed
from amble.creatures.spaces import Space
from amble.envs.audit import Audit
from amble.envs.evaluation import Result
from amble.envs.trials import Status
from amble.errors import InputError
from amble.runs.experiment import Experiment
from amble.worlds import AnyWorld

FORMAT_VERSION = 4  # It only adds to versions 1 to 3, which are read as they stand.
_MAX_INFLATED_BYTES = 64 * 2**20
_WORTH_PACKING_BYTES = 512
_WAIT_FOR_READERS_S = 60
_SCHEMA = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    """CREATE TABLE bodies (
        digest BLOB NOT NULL UNIQUE, first_id INTEGER PRIMARY KEY, status TEXT NOT NULL,
        fitness REAL NOT NULL, distance_m REAL NOT NULL, speed_m_s REAL NOT NULL,
        creature BLOB NOT NULL)""",
    "CREATE INDEX by_fitness ON bodies (status, fitness DESC)",
    """CREATE TABLE individuals (
        id INTEGER PRIMARY KEY, generation INTEGER NOT NULL, parents TEXT NOT NULL,
        digest BLOB NOT NULL, genome BLOB NOT NULL)""",
    """CREATE TABLE generations (
        generation INTEGER PRIMARY KEY, evaluations INTEGER NOT NULL, simulations INTEGER NOT NULL,
        failures INTEGER NOT NULL, median_fitness REAL, best_id INTEGER, best_fitness REAL,
        best_speed_m_s REAL, wall_s REAL NOT NULL, cpu_s REAL NOT NULL)""",
    """CREATE TABLE audits (
        id INTEGER PRIMARY KEY, status TEXT NOT NULL, speed_m_s REAL NOT NULL,
        audited_speed_m_s REAL NOT NULL)""",
    """CREATE TABLE matches (
        generation INTEGER NOT NULL, first INTEGER NOT NULL, second INTEGER,
        first_score REAL NOT NULL, second_score REAL NOT NULL)""",
    """CREATE TABLE standings (
        generation INTEGER NOT NULL, id INTEGER NOT NULL, species INTEGER NOT NULL,
        fitness REAL NOT NULL)""",
    "CREATE TABLE traits (digest BLOB PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    "CREATE INDEX matches_by_generation ON matches (generation)",
    "CREATE INDEX standings_by_generation ON standings (generation)",
)


@dataclass(frozen=True)
class Individual:
    """One genome that was tried. Ids count from 0, and the scores are those that the search saw."""

    world: AnyWorld = field(repr=False)
    task: str = field(repr=False)
    _space: Space[Any] = field(repr=False, compare=False)
    id: int
    generation: int
    parents: tuple[int, ...]
    status: Status
    fitness: float
    distance_m: float
    speed_m_s: float
    _genome: bytes = field(repr=False)
    _phenotype: bytes = field(repr=False)

    @property
    def genome(self) -> bytes:
        """The genome in its encoding's stored form."""
        return _inflate(self._genome)

    @property
    def phenotype(self) -> Any:
        """The creature, or for a task with no physics the vector, string or brain."""
        phenotype = self._space.from_bytes(_inflate(self._phenotype))
        return (
            placed(phenotype, self.world, self.task)
            if isinstance(phenotype, Creature)
            else phenotype
        )

    @property
    def creature(self) -> Creature:
        return as_simulated(self.phenotype)


def as_simulated(phenotype: object) -> Creature:
    if not isinstance(phenotype, Creature):
        raise InputError("this run's task has no physics, and so no creature: see its `phenotype`")
    return phenotype


class Birth(NamedTuple):
    """An individual on its way into the store."""

    id: int
    parents: tuple[int, ...]
    genome: bytes
    digest: bytes
    phenotype: bytes  # Empty if the store has it already.
    result: Result
    traits: Mapping[str, float] | None = None  # Measured only for a search that needs them.


class Match(NamedTuple):
    """A contest between two individuals. With no `second`, the first met a block."""

    first: int
    second: int | None
    first_score: float
    second_score: float


class Standing(NamedTuple):
    id: int
    species: int
    fitness: float


class Season(NamedTuple):
    """A generation's contests, and how each who played in them did."""

    matches: list[Match]
    standings: list[Standing]

    @property
    def bests(self) -> list[Standing]:
        """One for each species, the fittest first."""
        bests: dict[int, Standing] = {}
        for each in sorted(self.standings, key=lambda standing: -standing.fitness):
            bests.setdefault(each.species, each)
        return list(bests.values())


class Generation(NamedTuple):
    """A row of history. `failures` and `median_fitness` are its own; the rest are so far.

    Contests' scores do not compare between generations, so there the best is its own too.
    """

    generation: int = -1
    evaluations: int = 0
    simulations: int = 0
    failures: int = 0
    median_fitness: float | None = None
    best_id: int | None = None
    best_fitness: float | None = None
    best_speed_m_s: float | None = None
    wall_s: float = 0.0
    cpu_s: float = 0.0


def _deflate(data: bytes, level: int) -> bytes:
    return zlib.compress(data, level if len(data) >= _WORTH_PACKING_BYTES else 0)


def _inflate(packed: bytes) -> bytes:
    return zlib.decompressobj().decompress(packed, _MAX_INFLATED_BYTES)


class Store:
    """An open run database. Each method that writes is one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    @property
    def version(self) -> int:
        """Zero until `create` has been through."""
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def create(self, **facts: Any) -> None:
        with self._db:
            self._db.execute("BEGIN")
            for statement in _SCHEMA:
                self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._set_facts(facts)

    def fact(self, name: str) -> Any:
        row = self._db.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        return None if row is None else json.loads(row[0])

    @cached_property
    def _setting(self) -> tuple[AnyWorld, str, Space[Any]]:
        experiment = Experiment(**self.fact("experiment"))
        return experiment.world, experiment.creature_task, experiment.space

    def set_facts(self, **facts: Any) -> None:
        with self._db:
            self._set_facts(facts)

    def _set_facts(self, facts: dict[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        self._db.executemany("REPLACE INTO facts VALUES (?, ?)", rows)

    def add_generation(
        self, row: Generation, births: Sequence[Birth], season: Season | None, **facts: Any
    ) -> None:
        """Store a generation, or the rest of one that an earlier budget cut short."""
        with self._db:
            if season is not None:
                self._replace_season(row.generation, births[0].id, season)
            for id_, parents, genome, digest, phenotype, result, traits in births:
                scores = result.status.value, result.fitness, result.distance_m, result.speed_m_s
                if phenotype:
                    # Another machine may decode a cut generation's body a rounding apart.
                    self._db.execute(
                        """INSERT OR REPLACE INTO bodies VALUES (?, ?, ?, ?, ?, ?, ?)
                        ON CONFLICT (digest) DO NOTHING""",
                        (digest, id_, *scores, _deflate(phenotype, 6)),
                    )
                if traits:
                    self._db.execute(
                        "INSERT OR IGNORE INTO traits VALUES (?, ?)", (digest, json.dumps(traits))
                    )
                self._db.execute(
                    "REPLACE INTO individuals VALUES (?, ?, ?, ?, ?)",
                    (id_, row.generation, str(list(parents)), digest, _deflate(genome, 1)),
                )
            self._db.execute("REPLACE INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            self._set_facts(facts)

    def _replace_season(self, generation: int, first_id: int, season: Season) -> None:
        self._db.execute("DELETE FROM bodies WHERE first_id >= ?", (first_id,))
        self._db.execute("DELETE FROM matches WHERE generation = ?", (generation,))
        self._db.execute("DELETE FROM standings WHERE generation = ?", (generation,))
        matches, standings = ([(generation, *row) for row in rows] for rows in season)
        self._db.executemany("INSERT INTO matches VALUES (?, ?, ?, ?, ?)", matches)
        self._db.executemany("INSERT INTO standings VALUES (?, ?, ?, ?)", standings)

    def season(self, generation: int) -> Season:
        which = "WHERE generation = ? ORDER BY rowid"
        matches = self._db.execute(f"SELECT * FROM matches {which}", (generation,)).fetchall()
        standings = self._db.execute(f"SELECT * FROM standings {which}", (generation,)).fetchall()
        return Season(
            [Match(*row[1:]) for row in matches], [Standing(*row[1:]) for row in standings]
        )

    def add_audits(self, audits: dict[int, Audit], **facts: Any) -> None:
        """What the table has no column for goes in a fact."""
        rows = [(i, a.status.value, *astuple(a)[1:]) for i, a in audits.items()]
        with self._db:
            self._db.executemany(
                "REPLACE INTO audits VALUES (?, ?, ?, ?)", (row[:4] for row in rows)
            )
            self._set_facts(facts | {"audits": {row[0]: row[4:] for row in rows}})

    def audits(self) -> dict[int, Audit]:
        rows, more = self._db.execute("SELECT * FROM audits").fetchall(), self.fact("audits") or {}
        return {
            id_: Audit(Status(status), *speeds, *more.get(str(id_), ()))
            for id_, status, *speeds in rows
        }

    def born_by(self, generation: int) -> int:
        """How many individuals there are up to the end of that generation."""
        row = self._db.execute(
            "SELECT id FROM individuals WHERE generation <= ? ORDER BY id DESC LIMIT 1",
            (generation,),
        ).fetchone()
        return 0 if row is None else int(row[0]) + 1

    def known_result(self, digest: bytes) -> Result | None:
        row = self._db.execute(
            "SELECT status, fitness, distance_m, speed_m_s FROM bodies WHERE digest = ?", (digest,)
        ).fetchone()
        return None if row is None else Result(Status(row[0]), *row[1:])

    def known_traits(self, digest: bytes) -> dict[str, float] | None:
        row = self._db.execute("SELECT json FROM traits WHERE digest = ?", (digest,)).fetchone()
        return None if row is None else json.loads(row[0])

    def traits(self, id_: int) -> dict[str, float]:
        row = self._db.execute("SELECT digest FROM individuals WHERE id = ?", (id_,)).fetchone()
        return self.known_traits(row[0]) or {}

    def individuals(self, first: int, count: int) -> list[Individual]:
        rows = self._db.execute(
            """SELECT id, generation, parents, status, fitness, distance_m, speed_m_s, genome,
            creature FROM individuals JOIN bodies USING (digest) WHERE id >= ? AND id < ?
            ORDER BY id""",
            (first, first + count),
        ).fetchall()
        return [
            Individual(*self._setting, id_, born, tuple(json.loads(parents)), Status(status), *rest)
            for id_, born, parents, status, *rest in rows
        ]

    def individual(self, id_: int) -> Individual:
        return self.individuals(id_, 1)[0]

    def leaders(self, count: int, start: int, end: int) -> list[int]:
        """Ids of the fittest distinct bodies that first appear from `start` up to `end`."""
        rows = self._db.execute(
            """SELECT first_id FROM bodies WHERE status = 'ok' AND first_id >= ? AND first_id < ?
            ORDER BY fitness DESC, first_id LIMIT ?""",
            (start, end, count),
        )
        return [id_ for (id_,) in rows]

    def lowest_fitness(self) -> float:
        row = self._db.execute("SELECT min(fitness) FROM bodies WHERE status = 'ok'").fetchone()
        return float(row[0] or 0)

    def fittest(self, count: int, start: int, end: int) -> list[Individual]:
        """The fittest of those with ids from `start` up to `end`, one for each phenotype."""
        rows = self._db.execute(
            """SELECT min(id) FROM individuals CROSS JOIN bodies USING (digest)
            WHERE id >= ? AND id < ? AND status = 'ok'
            GROUP BY digest ORDER BY fitness DESC, 1 LIMIT ?""",
            (start, end, count),
        ).fetchall()
        return [self.individual(id_) for (id_,) in rows]

    def history(self) -> list[Generation]:
        rows = self._db.execute("SELECT * FROM generations ORDER BY generation")
        return [Generation(*row) for row in rows]

    def latest(self, within: int = 2**62) -> Generation:
        """The last generation that ended within so many evaluations; a blank one if none did."""
        row = self._db.execute(
            "SELECT * FROM generations WHERE evaluations <= ? ORDER BY generation DESC LIMIT 1",
            (within,),
        ).fetchone()
        return Generation(*row or ())

    def generation(self, number: int) -> Generation:
        rows = self._db.execute("SELECT * FROM generations WHERE generation = ?", (number,))
        return Generation(*rows.fetchone())


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Open or create the database. Trouble with the disk leaves as an OSError."""
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_FOR_READERS_S)) as database:
            store = Store(database)
            if store.version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {store.version}, and this amble reads up to "
                    f"{FORMAT_VERSION}: upgrade amble"
                )
            yield store
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR"):
            raise InputError(f"{path} is damaged, or not an amble run: {error}") from None
        raise OSError(f"{path}: {error}") from error
