"""What a person can do with a litter. The page is one way to ask for it."""

import numpy as np

from amble.breeding.evolver import Evolver
from amble.breeding.nursery import Nursery
from amble.breeding.studbook import RUNS, Litter, Studbook, as_text
from amble.creatures.files import to_json


def file_stem(number: int, place: int) -> str:
    return f"litter-{number}-{f'child-{place}' if place else 'parent'}"


class Breeder:
    """A creature is named by its litter's number and its place: 1 to 9, or 0 for the parent."""

    def __init__(self, nursery: Nursery, book: Studbook) -> None:
        self.nursery, self.book = nursery, book
        self.evolver = Evolver(book.folder / RUNS, nursery.experiment, nursery.workers)

    @property
    def drawn(self) -> bool:
        """Whether the litters are on show as drawings."""
        return self.nursery.draws and self.book.controls.view == "drawings"

    def genome(self, number: int, place: int) -> bytes:
        return self.book.litters[number].genome(place)

    def litter(self, previous: int = 0, parent: bytes | None = None, origin: str = "") -> Litter:
        """Its chance depends on the seed and its number alone."""
        rng = np.random.default_rng([self.book.latest + 1, self.nursery.experiment.seed])
        children = self.nursery.litter(parent, self.book.controls.strength, self.drawn, rng)
        return Litter(
            previous=previous,
            parent=None if parent is None else as_text(parent),
            origin=origin,
            children=list(map(as_text, children)),
        )

    def breed(self, number: int, place: int) -> int:
        """Return the new litter's number. Place 0 gives other children of the same parent."""
        litter = self.book.litters[number]
        if not place and litter.parent is None:
            return self.book.add(self.litter(number))
        origin = f"child {place} of litter {number}" if place else litter.origin
        return self.book.add(self.litter(number, litter.genome(place), origin))

    def breed_champion(self, number: int, run: str) -> int:
        champion = self.evolver.champion(run)
        return self.book.add(self.litter(number, champion, f"the champion of {run}"))

    def save(self, number: int, place: int) -> None:
        genome = self.genome(number, place)
        texts = {".json": to_json(self.nursery.creature(genome))}
        texts |= {".svg": self.nursery.drawing(genome)} if self.nursery.draws else {}
        self.book.save(file_stem(number, place), texts)

    def evolve(self, number: int, place: int) -> None:
        founder = as_text(self.genome(number, place))
        self.evolver.start(file_stem(number, place), founder, self.book.controls.evaluations)
