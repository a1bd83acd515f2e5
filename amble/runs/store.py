"""`run.sqlite`: every individual, every generation and the search's state."""

import json
import math
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import Any

from amble.creatures.spaces import Space
from amble.envs.audit import Audit
from amble.envs.evaluation import Result
from amble.envs.trials import Status
from amble.errors import InputError
from amble.runs import digests, schema
from amble.runs.digests import DigestIndex
from amble.runs.experiment import Experiment
from amble.runs.records import Birth, Generation, Individual, Match, Season, Standing, deflate
from amble.worlds import AnyWorld

__all__ = [
    "Birth",
    "Generation",
    "Individual",
    "Match",
    "Season",
    "Standing",
    "Store",
    "open_store",
]

COMMIT_EVERY_S = 0.25  # A commit waits for the disk, which takes longer than a cheap generation.
_WAIT_FOR_READERS_S = 60


class Store:
    """An open run database. Quick generations share a transaction; any other write commits."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self._torn = False  # Whether a write stopped half way.
        self._commit_due = -math.inf
        self._looked_up: dict[bytes, int | None] = {}  # Since the last generation was stored.

    @property
    def version(self) -> int:
        """Zero until `create` has been through."""
        return schema.version_of(self._db)

    @property
    def committed(self) -> bool:
        return not self._db.in_transaction

    def commit(self) -> None:
        """Put the generations that are waiting on disk, unless one of them is not whole."""
        with self._db:
            if self._torn:
                self._db.rollback()
        self._torn, self._commit_due = False, time.monotonic() + COMMIT_EVERY_S

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """One of its own, which may be too large for memory."""
        self.commit()
        self._db.execute("PRAGMA cache_spill = ON")
        with self._db:
            self._db.execute("BEGIN")
            yield
        self._commit_due = -math.inf

    def create(self, **facts: Any) -> None:
        with self._transaction():
            schema.create_tables(self._db)
            self._set_facts(facts)

    @cached_property
    def _index(self) -> DigestIndex:
        """Only a search needs it, and so only a search changes an earlier format to this one."""
        with self._transaction():
            if self.version < schema.FORMAT_VERSION:
                schema.migrate(self._db)
        index = DigestIndex(self._db, self.fact("digests_filed") or 0)
        with self._transaction():
            index.note(index.filed)
        return index

    def fact(self, name: str) -> Any:
        row = self._db.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        return None if row is None else json.loads(row[0])

    @cached_property
    def _setting(self) -> tuple[AnyWorld, str, Space[Any]]:
        experiment = Experiment(**self.fact("experiment"))
        return experiment.world, experiment.creature_task, experiment.space

    def set_facts(self, **facts: Any) -> None:
        with self._transaction():
            self._set_facts(facts)

    def _set_facts(self, facts: dict[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        self._db.executemany("REPLACE INTO facts VALUES (?, ?)", rows)

    def add_generation(
        self, row: Generation, births: Sequence[Birth], season: Season | None, **facts: Any
    ) -> None:
        """Store a generation, or the rest of one that an earlier budget cut short."""
        index, next_id = self._index, births[-1].id + 1
        if self.committed:  # Pages that spilled to the file would lock readers out until a commit.
            self._db.execute("PRAGMA cache_spill = OFF")
        self._torn = True
        if season is not None:
            self._replace_season(row.generation, births[0].id, season)
        self._add_births(row.generation, births)
        index.note(births[0].id)
        self._db.execute("REPLACE INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._set_facts(facts)
        self._torn = False
        if next_id >= index.filed + digests.BATCH:
            with self._transaction():
                index.file(next_id)
                self._set_facts({"digests_filed": next_id})
        elif time.monotonic() >= self._commit_due:
            self.commit()

    def _add_births(self, generation: int, births: Sequence[Birth]) -> None:
        body_ids, self._looked_up = self._looked_up, {}
        bodies, measures, individuals = [], [], []
        for id_, parents, genome, digest, phenotype, result, traits in births:
            body = body_ids[digest] if digest in body_ids else self._body_id(digest)
            if body is None:
                body = body_ids[digest] = id_
                scores = result.status.value, result.fitness, result.distance_m, result.speed_m_s
                bodies.append((digest, id_, *scores, deflate(phenotype, 6)))
            if phenotype and traits:
                measures.append((body, json.dumps(traits)))
            individuals.append((id_, generation, str(list(parents)), body, deflate(genome, 1)))
        # Another machine may decode a cut generation's body a rounding apart.
        self._db.executemany("REPLACE INTO bodies VALUES (?, ?, ?, ?, ?, ?, ?)", bodies)
        self._db.executemany("REPLACE INTO traits VALUES (?, ?)", measures)
        self._db.executemany("REPLACE INTO individuals VALUES (?, ?, ?, ?, ?)", individuals)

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
        with self._transaction():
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

    def _body_id(self, digest: bytes) -> int | None:
        row = self._index.find(digest)
        return None if row is None else int(row[0])

    def known_result(self, digest: bytes) -> Result | None:
        row = self._index.find(digest)
        self._looked_up[digest] = row and row[0]
        return None if row is None else Result(Status(row[1]), *row[2:])

    def known_traits(self, digest: bytes) -> dict[str, float] | None:
        body = self._body_id(digest)
        rows = self._db.execute("SELECT json FROM traits WHERE body = ?", (body,))
        return next((json.loads(text) for (text,) in rows), None)

    def traits(self, id_: int) -> dict[str, float]:
        query = f"SELECT digest FROM {schema.individuals_with_bodies(self._db)} WHERE id = ?"
        ((digest,),) = self._db.execute(query, (id_,))
        return self.known_traits(digest) or {}

    def individuals(self, first: int, count: int) -> list[Individual]:
        rows = self._db.execute(
            f"""SELECT id, generation, parents, status, fitness, distance_m, speed_m_s, genome,
            creature FROM {schema.individuals_with_bodies(self._db)} WHERE id >= ? AND id < ?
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
            f"""SELECT min(id) FROM {schema.individuals_with_bodies(self._db)}
            WHERE id >= ? AND id < ? AND status = 'ok'
            GROUP BY first_id ORDER BY fitness DESC, 1 LIMIT ?""",
            (start, end, count),
        ).fetchall()
        return [self.individual(id_) for (id_,) in rows]

    def history(self, first: int = 0, count: int = -1) -> list[Generation]:
        rows = self._db.execute(
            "SELECT * FROM generations WHERE generation >= ? ORDER BY generation LIMIT ?",
            (first, count),
        )
        return list(map(Generation._make, rows))

    def records(self, generations: int) -> list[Generation]:
        """Of the first so many generations, those whose best had not been the best before."""
        rows = self._db.execute(
            """SELECT * FROM generations WHERE generation IN (
                SELECT min(generation) FROM generations
                WHERE best_id IS NOT NULL AND generation < ? GROUP BY best_id)
            ORDER BY generation""",
            (generations,),
        )
        return list(map(Generation._make, rows))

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
            if store.version > schema.FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {store.version}, and this amble reads up to "
                    f"{schema.FORMAT_VERSION}: upgrade amble"
                )
            yield store
            store.commit()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR"):
            raise InputError(f"{path} is damaged, or not an amble run: {error}") from None
        raise OSError(f"{path}: {error}") from error
