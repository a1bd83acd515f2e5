"""`history.csv`: a copy of the store's generations that a spreadsheet can follow."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from amble.files import csv_text, write_csv
from amble.runs.store import Generation, Store

# Times are left to the store, so that one seed always gives the same file.
COLUMNS = Generation._fields[: Generation._fields.index("wall_s")]
_TAIL_BYTES = 1000
_PAGE = 5000


def _lines(rows: Iterable[Generation]) -> bytes:
    return csv_text(row[: len(COLUMNS)] for row in rows).encode()


def evaluations_in(path: Path) -> int:
    """How far a run has come, read without waiting on its database."""
    try:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            return int(file.read().split(b"\n")[-2].split(b",")[COLUMNS.index("evaluations")])
    except (OSError, ValueError):  # No generation has ended yet.
        return 0


class HistoryFile:
    """It is only ever mended at its end, so that a long run resumes without writing it again."""

    def __init__(self, store: Store, path: Path) -> None:
        self._store, self._path = store, path
        self._rows = self._size = 0  # Before its last row.
        self._left_at = -1  # Its size when last written. Somebody may change or delete it.

    def _find_place(self) -> None:
        self._rows, self._size = self._sound_part()
        if not self._rows:
            write_csv(self._path, COLUMNS, [])
            self._size = self._path.stat().st_size

    def _sound_part(self) -> tuple[int, int]:
        """Its rows and bytes. The last line is left out: a crash or a budget may have cut it."""
        if not self._path.is_file() or self._path.is_symlink():
            return 0, 0
        with self._path.open("rb") as file:
            ending = deque(enumerate(file), maxlen=2)
            if len(ending) < 2:
                return 0, 0
            (rows, line), (_, last) = ending
            stored = self._store.history(rows - 1, 2)
            sound = len(stored) == 2 and line == _lines(stored[:1])
            return (rows, file.tell() - len(last)) if sound else (0, 0)

    def catch_up(self) -> None:
        """The last row is written again each time, in case its generation has been completed."""
        if not self._path.is_file() or self._path.stat().st_size != self._left_at:
            self._find_place()
        last = self._store.latest()
        if last.generation < 0:
            return
        with self._path.open("r+b") as file:
            file.seek(self._size)
            for first in range(self._rows, last.generation, _PAGE):
                file.write(_lines(self._store.history(first, min(_PAGE, last.generation - first))))
            file.flush()
            self._rows, self._size = last.generation, file.tell()
            file.write(_lines([last]))
            self._left_at = file.truncate()

    def follow(self) -> None:
        """No row is shown before it is safe on disk."""
        if self._store.committed:
            self.catch_up()


@contextmanager
def recording(store: Store, path: Path) -> Iterator[Callable[[], None]]:
    """Yield what to call after each generation. However that ends, the whole ones are kept."""
    history = HistoryFile(store, path)
    history.catch_up()
    try:
        yield history.follow
    finally:
        store.commit()
        history.catch_up()
