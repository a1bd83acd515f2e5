"""Writing files so that a crash or a full disk leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

DRAFT_PREFIX = ".draft-"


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


def unused_path(path: Path) -> Path:
    """`path`, or the first of `stem-2`, `stem-3`, ... beside it that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(p for p in numbered if not p.exists()) if path.exists() else path
