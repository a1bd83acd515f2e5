"""Writing files so that a crash or a full disk leaves the old one whole."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

DRAFT_PREFIX = ".draft-"
_FORMULA = re.compile(r"(?!-[\d.]+(e[+-]?\d+)?\Z)\s*[=+@-]")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path beside `path`, and move the draft there if the block succeeds."""
    draft = path.with_name(DRAFT_PREFIX + path.name)
    draft.unlink(missing_ok=True)  # A killed run's encoder may still be writing to the old one.
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe first."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    write_text(path, csv_text([header, *rows]))


def slug(text: str) -> str:
    """A name for a file that any system takes."""
    return re.sub(r"[^a-z0-9_.]+", "-", text.lower())[:80].strip("-.") or "x"


def unused_path(path: Path) -> Path:
    """`path`, or the first of `stem-2`, `stem-3`, ... beside it that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(p for p in numbered if not p.exists()) if path.exists() else path
