"""The archive of a MAP-Elites run."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.runs.store import Individual, Store

Place = tuple[int, ...]


class Archive(Mapping[Place, Individual]):
    """The elite of each filled cell, fittest first, by its place along each of `descriptors`.

    `edges[name]` has the bounds of the cells along that descriptor.
    """

    def __init__(self, stored: dict[str, Any], store: Store) -> None:
        self.descriptors: tuple[str, ...] = tuple(stored["descriptors"])
        self.shape = (stored["cells"],) * len(self.descriptors)
        self.edges = {
            name: np.linspace(low, high, stored["cells"] + 1)
            for name, (low, high) in zip(self.descriptors, stored["ranges"], strict=False)
        }
        self._elites = {tuple(place): store.individual(id_) for id_, *place in stored["elites"]}

    def __getitem__(self, place: Place) -> Individual:
        return self._elites[place]

    def __iter__(self) -> Iterator[Place]:
        return iter(self._elites)

    def __len__(self) -> int:
        return len(self._elites)

    def __repr__(self) -> str:
        return f"<Archive by {', '.join(self.descriptors)}: {len(self)} cells filled>"

    @property
    def coverage(self) -> float:
        """The share of the cells that are filled."""
        return len(self) / int(np.prod(self.shape))

    @property
    def fitness(self) -> NDArray[np.float64]:
        """Of each cell's elite, and NaN where there is none."""
        grid = np.full(self.shape, np.nan)
        for place, elite in self.items():
            grid[place] = elite.fitness
        return grid
