"""`history.csv`: a copy of the store's generations that a spreadsheet can follow."""

from collections.abc import Iterable
from pathlib import Path

from amble.files import csv_text, write_csv
from amble.runs.store import Generation

# Times are left to the store, so that one seed always gives the same file.
COLUMNS = tuple(name for name in Generation._fields if name not in ("wall_s", "cpu_s"))
_TAIL_BYTES = 1000


def _cells(row: Generation) -> list[object]:
    return [getattr(row, name) for name in COLUMNS]


def write_history(path: Path, history: Iterable[Generation]) -> None:
    write_csv(path, COLUMNS, map(_cells, history))


def evaluations_in(path: Path) -> int:
    """How far a run has come, read without waiting on its database."""
    try:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            return int(file.read().split(b"\n")[-2].split(b",")[COLUMNS.index("evaluations")])
    except (OSError, ValueError):  # No generation has ended yet.
        return 0


def append_history(path: Path, row: Generation) -> None:
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(csv_text([_cells(row)]))
