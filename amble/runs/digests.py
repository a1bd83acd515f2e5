"""Finding a stored body by its digest, at a cost that does not grow with the run."""

import sqlite3
from typing import Any

BATCH = 2**16  # Evaluations between filings. Their digests take about 1 MB of memory.
_PREFIX = "substr(digest, 1, 6)"
_FIND = " UNION ALL ".join(
    f"""SELECT first_id, status, fitness, distance_m, speed_m_s FROM {table} CROSS JOIN bodies
    WHERE prefix = substr(?1, 1, 6) AND first_id = body AND digest = ?1"""
    for table in ("recent", "digests")
)


class DigestIndex:
    """The newest digests wait in memory, to be filed on disk together in one sorted pass.

    An entry is only a hint, which is checked against the body's whole digest.
    """

    def __init__(self, database: sqlite3.Connection, filed: int) -> None:
        """`filed` is the first id that the table on disk may lack."""
        self._db, self.filed = database, filed
        database.execute("ATTACH ':memory:' AS waiting")
        database.execute(
            "CREATE TABLE waiting.recent (prefix, body, PRIMARY KEY (prefix, body)) WITHOUT ROWID"
        )

    def note(self, first_id: int) -> None:
        """Take in the bodies that are stored from that id on."""
        self._db.execute(
            f"INSERT OR IGNORE INTO recent SELECT {_PREFIX}, first_id FROM bodies "
            "WHERE first_id >= ?",
            (first_id,),
        )

    def find(self, digest: bytes) -> Any:
        """The body's id, status and three scores; or None."""
        rows = self._db.execute(_FIND, (digest,)).fetchall()
        return rows[0] if rows else None

    def file(self, next_id: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO digests SELECT prefix, body FROM recent")
        self._db.execute("DELETE FROM recent")
        self.filed = next_id
