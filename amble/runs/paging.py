"""A run's individuals and generations as sequences, read from disk as they are wanted."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter, eq
from operator import index as as_index
from pathlib import Path
from typing import ClassVar, TypeVar, overload

from amble.runs.store import Generation, Individual, Store, open_store

Row = TypeVar("Row")


class Paged(Sequence[Row]):
    """The store is opened for a page at a time, since a reader holds up a live run."""

    page: ClassVar[int]

    def __init__(self, path: Path, count: int) -> None:
        self._path, self._count = path, count
        self._tail: list[Row] = []  # The last rows, where they are kept in memory.

    @abstractmethod
    def _read(self, store: Store, first: int, count: int) -> list[Row]: ...

    def _rows(self, places: range) -> Iterator[Row]:
        on_disk = self._count - len(self._tail)
        for start in range(0, len(places), self.page):
            wanted, read = places[start : start + self.page], list[Row]()
            if far := [place for place in wanted if place < on_disk]:
                with open_store(self._path) as store:
                    if places.step == 1:
                        read = self._read(store, far[0], len(far))
                    else:
                        read = [self._read(store, place, 1)[0] for place in far]
            found = dict(zip(far, read, strict=True))
            yield from (found[i] if i < on_disk else self._tail[i - on_disk] for i in wanted)

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return list(self._rows(range(self._count)[index]))
        place = range(self._count)[as_index(index)]
        return next(self._rows(range(place, place + 1)))

    def __iter__(self) -> Iterator[Row]:
        return self._rows(range(self._count))

    def __reversed__(self) -> Iterator[Row]:
        return self._rows(range(self._count)[::-1])

    def __eq__(self, other: object) -> bool:
        alike = isinstance(other, Sequence) and len(self) == len(other)
        return alike and all(map(eq, self, other))  # type: ignore[call-overload]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._count} rows>"


class Individuals(Paged[Individual]):
    """A run's individuals by id."""

    page = 500

    def _read(self, store: Store, first: int, count: int) -> list[Individual]:
        return store.individuals(first, count)

    def lineage(self, id_: int) -> Iterator[Individual]:
        """That individual, its first parent, that one's, and so on back to one with none."""
        line = [self[id_]]
        yield line[0]
        while parents := line[-1].parents:
            with open_store(self._path) as store:
                line = [store.individual(parents[0])]
                while line[-1].parents and len(line) < self.page:
                    line.append(store.individual(line[-1].parents[0]))
            yield from line


class History(Paged[Generation]):
    """A run's generations by number. The last page, which is all of most runs, is in memory."""

    page = 5000

    def __init__(self, path: Path, store: Store) -> None:
        super().__init__(path, store.latest().generation + 1)
        kept = min(self.page, self._count)
        self._tail = store.history(self._count - kept, kept)

    def _read(self, store: Store, first: int, count: int) -> list[Generation]:
        return store.history(first, count)

    def outline(self, most: int) -> list[Generation]:
        """Evenly spaced generations, with the first and the last: enough for a chart."""
        return self[: -1 : -(-self._count // most) or 1] + self[-1:]

    def at(self, column: str, moments: Iterable[float]) -> list[Generation]:
        """The last generation to have ended by each value of a column that never falls.

        Before the first has ended, that is a blank one.
        """
        with open_store(self._path) as store:

            def row(number: int) -> Generation:
                back = number - self._count
                return self._tail[back] if -back <= len(self._tail) else store.generation(number)

            numbers, clock = range(self._count), attrgetter(column)
            ended = (bisect_right(numbers, t, key=lambda n: clock(row(n))) for t in moments)
            return [row(count - 1) if count else Generation() for count in ended]

    def records(self) -> list[Generation]:
        """The generation in which each individual first became the best."""
        with open_store(self._path) as store:
            return store.records(self._count)
