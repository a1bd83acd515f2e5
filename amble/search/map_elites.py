"""MAP-Elites (Mouret and Clune 2015): the fittest of each kind, in a grid of traits."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from amble.creatures.creature_spaces import JointedSpace
from amble.creatures.spaces import BodySpace, Space
from amble.encodings.base import Encoding
from amble.errors import InputError, canonical
from amble.search.base import (
    Proposal,
    Scored,
    Search,
    SearchOptions,
    fittest_first,
    tournament_winners,
    viable,
)
from amble.search.traits import Descriptors, usual_descriptors

MAX_CELLS = 4096
_End = Annotated[float, Field(ge=-1e30, le=1e30)]


class MapElitesOptions(SearchOptions):
    descriptors: Descriptors | None = None
    cells: int = Field(default=10, ge=2, le=32)  # Along each descriptor.
    ranges: dict[str, Annotated[list[_End], Field(min_length=2, max_length=2)]] | None = None
    crossover_rate: float = Field(default=0.0, ge=0, le=1)

    @model_validator(mode="after")
    def _grid_fits(self) -> Self:
        if (count := self.cells ** len(self.descriptors or ())) > MAX_CELLS:
            raise InputError(f"an archive takes up to {MAX_CELLS:,} cells, not {count:,}")
        for name, (low, high) in (self.ranges or {}).items():
            if low >= high:
                raise InputError(f"the range of {name} must run from low to high")
        return self


def _natural_ranges(space: Space[Any]) -> dict[str, list[float]]:
    """A small count's ends lie half way to the next number, so that each has room."""
    counted = [0.5, space.size + 0.5]
    if isinstance(space, BodySpace):
        whole = [0.0, space.size**3]
        shares = {"muscle": [0.0, 1.0], "hard": [0.0, 1.0]}
        return {"voxels": whole, "muscle_voxels": whole, "height": counted} | shares
    return {"parts": counted} if isinstance(space, JointedSpace) else {}


class MapElites(Search[MapElitesOptions]):
    """MAP-Elites: an archive of the fittest of each size and make-up, or of other traits."""

    options_type, keeps_archive = MapElitesOptions, True

    def __init__(self, encoding: Encoding[Any, Any], options: MapElitesOptions) -> None:
        self.traits = options.descriptors or usual_descriptors(encoding, behaviour=False)
        super().__init__(encoding, options)
        given = {canonical(name): ends for name, ends in (options.ranges or {}).items()}
        if stray := [name for name in given if name not in self.traits]:
            raise InputError(
                f"ranges names {stray[0]!r}, but the descriptors are {', '.join(self.traits)}"
            )
        self._fixed = _natural_ranges(encoding.space) | given

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            return self.newcomers(rng)
        return [self._child(rng) for _ in range(self.options.population)]

    def _child(self, rng: np.random.Generator) -> Proposal:
        count = 2 if rng.random() < self.options.crossover_rate else 1
        return self.child_of(tournament_winners(self.survivors, count, entrants=1, rng=rng), rng)

    def tell(self, scored: Sequence[Scored]) -> None:
        """A range that is not fixed stretches to all that it has seen. A tie goes to the child."""
        if not (pool := fittest_first(viable(scored) + self.survivors)):
            return
        points = np.array([[each.traits[name] for name in self.traits] for each in pool])
        seen = np.vstack([points, *np.transpose(self.memory.get("ranges", []))])
        spans = np.stack([seen.min(axis=0), seen.max(axis=0)], axis=1).tolist()
        ranges = [self._fixed.get(n, span) for n, span in zip(self.traits, spans, strict=True)]
        (low, high), cells = np.transpose(ranges), self.options.cells
        places = ((points - low) * cells / np.where(high > low, high - low, 1)).clip(0, cells - 1)
        elites: dict[tuple[int, ...], Scored] = {}
        for place, each in zip(places.astype(int).tolist(), pool, strict=True):
            elites.setdefault(tuple(place), each)
        self.survivors = list(elites.values())
        self.memory = {"ranges": ranges, "places": list(map(list, elites))}

    def stored_archive(self) -> dict[str, Any]:
        """Each elite is its id and then its place."""
        places = zip(self.survivors, self.memory.get("places", []), strict=True)
        return {
            "descriptors": list(self.traits),
            "cells": self.options.cells,
            "ranges": self.memory.get("ranges", []),
            "elites": [[elite.id, *place] for elite, place in places],
        }
