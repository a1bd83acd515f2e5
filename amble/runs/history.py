"""`history.csv`: a copy of the store's generations that a spreadsheet can follow."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from amble.files import write_text
from amble.runs.store import Generation

# Times are left to the store, so that one seed always gives the same file.
COLUMNS = tuple(name for name in Generation._fields if name not in ("wall_s", "cpu_s"))


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cells(row: Generation) -> list[object]:
    return [getattr(row, name) for name in COLUMNS]


def write_history(path: Path, history: Iterable[Generation]) -> None:
    write_text(path, csv_text([COLUMNS, *map(_cells, history)]))


def append_history(path: Path, row: Generation) -> None:
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(csv_text([_cells(row)]))
