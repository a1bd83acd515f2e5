"""The tables of `run.sqlite`, and bringing an earlier format's up to date.

A run only adds to the end of each table, but for `digests`. An index on a digest or a score would
have every evaluation write to a random page, which costs more the longer the run is.
"""

import sqlite3

FORMAT_VERSION = 5
_BY_BODY_ID = 5  # Until this version, tables named a body by its digest.
_TABLES = {
    "facts": "(name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "bodies": """(
        digest BLOB NOT NULL, first_id INTEGER PRIMARY KEY, status TEXT NOT NULL,
        fitness REAL NOT NULL, distance_m REAL NOT NULL, speed_m_s REAL NOT NULL,
        creature BLOB NOT NULL)""",
    "digests": "(prefix BLOB, body INTEGER, PRIMARY KEY (prefix, body)) WITHOUT ROWID",
    "individuals": """(
        id INTEGER PRIMARY KEY, generation INTEGER NOT NULL, parents TEXT NOT NULL,
        body INTEGER NOT NULL, genome BLOB NOT NULL)""",
    "generations": """(
        generation INTEGER PRIMARY KEY, evaluations INTEGER NOT NULL, simulations INTEGER NOT NULL,
        failures INTEGER NOT NULL, median_fitness REAL, best_id INTEGER, best_fitness REAL,
        best_speed_m_s REAL, wall_s REAL NOT NULL, cpu_s REAL NOT NULL)""",
    "audits": """(
        id INTEGER PRIMARY KEY, status TEXT NOT NULL, speed_m_s REAL NOT NULL,
        audited_speed_m_s REAL NOT NULL)""",
    "matches": """(
        generation INTEGER NOT NULL, first INTEGER NOT NULL, second INTEGER,
        first_score REAL NOT NULL, second_score REAL NOT NULL)""",
    "standings": """(
        generation INTEGER NOT NULL, id INTEGER NOT NULL, species INTEGER NOT NULL,
        fitness REAL NOT NULL)""",
    "traits": "(body INTEGER PRIMARY KEY, json TEXT NOT NULL)",
}
# What each table that has changed takes from its old self. The bodies' old index is needed last.
_REWRITES = {
    "traits": "first_id, json FROM bodies CROSS JOIN traits USING (digest) ORDER BY first_id",
    "individuals": """id, generation, parents, first_id, genome
        FROM individuals CROSS JOIN bodies USING (digest)""",
    "bodies": "* FROM bodies",
}


def version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def individuals_with_bodies(database: sqlite3.Connection) -> str:
    """The join of the two tables. Reading a run never changes its format."""
    match = "ON first_id = body" if version_of(database) >= _BY_BODY_ID else "USING (digest)"
    return f"individuals CROSS JOIN bodies {match}"


def create_tables(database: sqlite3.Connection) -> None:
    """Those that it lacks."""
    for name, columns in _TABLES.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} {columns}")
    for name in ("matches", "standings"):
        database.execute(f"CREATE INDEX IF NOT EXISTS {name}_by_generation ON {name} (generation)")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def migrate(database: sqlite3.Connection) -> None:
    """From versions 1 to 4, which differ among themselves only in the tables that they lack."""
    database.execute("CREATE TABLE IF NOT EXISTS traits (digest BLOB PRIMARY KEY, json TEXT)")
    for name, rows in _REWRITES.items():
        database.execute(f"CREATE TABLE rewritten {_TABLES[name]}")
        database.execute(f"INSERT INTO rewritten SELECT {rows}")
        database.execute(f"DROP TABLE {name}")
        database.execute(f"ALTER TABLE rewritten RENAME TO {name}")
    create_tables(database)
