"""`run.sqlite`: every individual, every generation and the search's state."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from amble.creatures.files import from_json
from amble.creatures.voxel import VoxelCreature
from amble.envs.audit import Audit
from amble.envs.evaluation import Result, Status
from amble.errors import InputError
from amble.worlds import World

FORMAT_VERSION = 1
_MAX_INFLATED_BYTES = 64 * 2**20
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
)


@dataclass(frozen=True)
class Individual:
    """One evaluation. Ids count from 0, and the scores are those that the search saw."""

    world: World = field(repr=False)
    id: int
    generation: int
    parents: tuple[int, ...]
    status: Status
    fitness: float
    distance_m: float
    speed_m_s: float
    _genome: bytes = field(repr=False)
    _creature: bytes = field(repr=False)

    @property
    def genome(self) -> bytes:
        """The genome in its encoding's stored form."""
        return _inflate(self._genome)

    @property
    def creature(self) -> VoxelCreature:
        return from_json(_inflate(self._creature).decode()).in_world(self.world)


class Birth(NamedTuple):
    """An individual on its way into the store."""

    id: int
    parents: tuple[int, ...]
    genome: bytes
    digest: bytes
    creature_json: str
    result: Result


class Generation(NamedTuple):
    """A row of history. `failures` and `median_fitness` are its own; the rest are so far."""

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
    def _world(self) -> World:
        return World(**self.fact("experiment")["world"])

    def set_facts(self, **facts: Any) -> None:
        with self._db:
            self._set_facts(facts)

    def _set_facts(self, facts: dict[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        self._db.executemany("REPLACE INTO facts VALUES (?, ?)", rows)

    def add_generation(self, row: Generation, births: Sequence[Birth], **facts: Any) -> None:
        """Store a generation, or the rest of one that an earlier budget cut short."""
        with self._db:
            for id_, parents, genome, digest, creature, result in births:
                scores = result.status.value, result.fitness, result.distance_m, result.speed_m_s
                self._db.execute(
                    "INSERT OR IGNORE INTO bodies VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (digest, id_, *scores, zlib.compress(creature.encode())),
                )
                self._db.execute(
                    "REPLACE INTO individuals VALUES (?, ?, ?, ?, ?)",
                    (id_, row.generation, json.dumps(parents), digest, zlib.compress(genome, 1)),
                )
            self._db.execute("REPLACE INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            self._set_facts(facts)

    def add_audits(self, audits: dict[int, Audit], **facts: Any) -> None:
        rows = [(i, a.status.value, a.speed_m_s, a.audited_speed_m_s) for i, a in audits.items()]
        with self._db:
            self._db.executemany("REPLACE INTO audits VALUES (?, ?, ?, ?)", rows)
            self._set_facts(facts)

    def audits(self) -> dict[int, Audit]:
        rows = self._db.execute("SELECT * FROM audits").fetchall()
        return {id_: Audit(Status(status), *speeds) for id_, status, *speeds in rows}

    def known_result(self, digest: bytes) -> Result | None:
        row = self._db.execute(
            "SELECT status, fitness, distance_m, speed_m_s FROM bodies WHERE digest = ?", (digest,)
        ).fetchone()
        return None if row is None else Result(Status(row[0]), *row[1:])

    def individuals(self, first: int, count: int) -> list[Individual]:
        rows = self._db.execute(
            """SELECT id, generation, parents, status, fitness, distance_m, speed_m_s, genome,
            creature FROM individuals JOIN bodies USING (digest) WHERE id >= ? AND id < ?
            ORDER BY id""",
            (first, first + count),
        ).fetchall()
        return [
            Individual(self._world, id_, born, tuple(json.loads(parents)), Status(status), *rest)
            for id_, born, parents, status, *rest in rows
        ]

    def individual(self, id_: int) -> Individual:
        return self.individuals(id_, 1)[0]

    def leaders(self, count: int, among_first: int) -> list[int]:
        """Ids of the fittest distinct bodies among the run's first so many evaluations."""
        rows = self._db.execute(
            """SELECT first_id FROM bodies WHERE status = 'ok' AND first_id < ?
            ORDER BY fitness DESC, first_id LIMIT ?""",
            (among_first, count),
        )
        return [id_ for (id_,) in rows]

    def history(self) -> list[Generation]:
        rows = self._db.execute("SELECT * FROM generations ORDER BY generation")
        return [Generation(*row) for row in rows]

    def latest(self, before: int = 2**62) -> Generation:
        """The last generation numbered below `before`; a blank one if there is none."""
        row = self._db.execute(
            "SELECT * FROM generations WHERE generation < ? ORDER BY generation DESC LIMIT 1",
            (before,),
        ).fetchone()
        return Generation(*row or ())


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
