"""The kinds of phenotype that a task can ask for; here, those that are arrays."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from amble.creatures.bounds import Limits, limits_of
from amble.creatures.files import from_document, from_json, to_document, to_json
from amble.creatures.kinds import as_voxel
from amble.creatures.tissue import Tissue
from amble.creatures.voxel import MAX_SIDE, Material, VoxelCreature, central_piece
from amble.errors import InputError

Phenotype = TypeVar("Phenotype")
Array: TypeAlias = NDArray[Any]
Vector: TypeAlias = NDArray[np.float32]
MAX_LENGTH = 1000


class Space(ABC, Generic[Phenotype]):
    """Every phenotype of one kind and size. It is all that an encoding knows of a task."""

    plural: ClassVar[str]
    axes: ClassVar[int] = 1
    largest: ClassVar[int] = MAX_LENGTH
    distance_unit: ClassVar[str]
    moves = False  # Whether its phenotypes are simulated, and so have a behaviour.

    def __init__(self, size: int) -> None:
        if not 2 <= size <= self.largest:
            raise InputError(f"size must be from 2 to {self.largest} for {self.plural}, got {size}")
        self.size, self.shape = size, (size,) * self.axes

    @abstractmethod
    def checked(self, given: Any) -> Phenotype:
        """The phenotype that a user's value stands for."""

    @abstractmethod
    def to_plain(self, phenotype: Phenotype) -> Any:
        """As JSON values: enough to show it again."""

    @abstractmethod
    def from_plain(self, plain: Any) -> Phenotype: ...

    @abstractmethod
    def to_bytes(self, phenotype: Phenotype) -> bytes: ...

    @abstractmethod
    def from_bytes(self, stored: bytes) -> Phenotype: ...

    @abstractmethod
    def traits(self, phenotype: Phenotype) -> dict[str, float]:
        """Measures that an attribute vector may edit."""

    def work(self, phenotype: Phenotype) -> int:
        """Larger for a phenotype that takes longer to score."""
        return 0

    @abstractmethod
    def distance(self, first: Phenotype, second: Phenotype) -> float:
        """Zero only between phenotypes that score alike."""


def feature_distance(first: Mapping[Any, float], second: Mapping[Any, float]) -> float:
    """Euclidean, with zero for a feature that one lacks."""
    return math.hypot(*(first.get(key, 0) - second.get(key, 0) for key in {**first, **second}))


class ArraySpace(Space[Phenotype]):
    """Phenotypes that are an array of one shape, which is how learned maps see them."""

    symbols = 0  # How many values a cell of the array can take; 0 for real numbers.
    scale = 1.0  # The size of those numbers.

    @abstractmethod
    def to_array(self, phenotype: Phenotype) -> Array: ...

    @abstractmethod
    def from_array(self, array: Array) -> Phenotype: ...

    def to_plain(self, phenotype: Phenotype) -> Any:
        return self.to_array(phenotype).tolist()

    def from_plain(self, plain: Any) -> Phenotype:
        return self.from_array(np.array(plain))

    def distance(self, first: Phenotype, second: Phenotype) -> float:
        return float(np.count_nonzero(self.to_array(first) != self.to_array(second)))

    def _scattered(self, share: float) -> Array:
        return np.random.default_rng(0).random(self.shape) < share

    def blend(self, first: Phenotype, second: Phenotype, share: float) -> Phenotype:
        """Take `share` of the cells from `second`, in an order that is scattered but fixed."""
        taken = self._scattered(share)
        return self.from_array(np.where(taken, self.to_array(second), self.to_array(first)))


def _largest_piece(body: Array) -> Array:
    labels, pieces = ndimage.label(body)
    if pieces < 2:
        return body
    return np.where(labels == 1 + np.bincount(labels.ravel())[1:].argmax(), body, np.int8(0))


@lru_cache(maxsize=8)
def _blank_file(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The characters of an empty body's file, and where each cell's digit is."""
    text = np.frombuffer(to_json(VoxelCreature(np.zeros(shape, np.int8))).encode(), np.uint8)
    return text, np.flatnonzero(text == ord("0"))[-math.prod(shape) :]


class BodySpace(ArraySpace[VoxelCreature]):
    """The task gives `senses` a use."""

    plural, axes, largest, distance_unit = "voxel bodies", 3, MAX_SIDE, "cells changed"
    symbols = len(Material)

    def __init__(
        self,
        size: int,
        senses: Collection[str] = (),
        tissue: Tissue | None = None,
        moves: bool = True,
    ) -> None:
        super().__init__(size)
        self.senses, self.tissue, self.moves = tuple(senses), tissue or Tissue(), moves

    def checked(self, given: Any) -> VoxelCreature:
        creature = as_voxel(given)
        self.to_array(creature)  # Which refuses one that is too large.
        body = self.tissue.restricted(creature.materials)
        return creature if body is creature.materials else creature.replace(materials=body)

    def on_grid(self, creature: VoxelCreature) -> VoxelCreature:
        """A body from a grid of another size is cut out and centred."""
        body = creature.materials
        if body.shape == self.shape:
            return creature
        extent = creature.extent
        if extent.max() > self.size:
            raise InputError(
                f"a body of {'x'.join(map(str, extent))} voxels does not fit size {self.size}"
            )
        cells = np.argwhere(body)
        places = cells - cells.min(axis=0, initial=MAX_SIDE) + (self.size - extent) // 2
        grids: dict[str, Array] = {"materials": body, **creature.properties}
        for name, values in grids.items():
            grids[name] = np.zeros(self.shape, values.dtype)
            grids[name][tuple(places.T)] = values[tuple(cells.T)]
        return creature.replace(**grids)

    def to_array(self, phenotype: VoxelCreature) -> Array:
        return self.on_grid(phenotype).materials

    def from_array(self, array: Array, levels: Array | None = None) -> VoxelCreature:
        """`levels` are those of the properties that evolve."""
        # A start may be hollow, and must not be lost for one stray voxel at its centre.
        one_piece = _largest_piece if self.tissue.start else central_piece
        return self.tissue.creature(
            one_piece(self.tissue.restricted(array.astype(np.int8))), levels
        )

    def blend(self, first: VoxelCreature, second: VoxelCreature, share: float) -> VoxelCreature:
        taken, ends = self._scattered(share), [self.on_grid(each) for each in (second, first)]
        levels = np.where(taken[..., None], *map(self.tissue.levels_of, ends))
        return self.from_array(np.where(taken, *(end.materials for end in ends)), levels)

    def to_plain(self, phenotype: VoxelCreature) -> Any:
        if phenotype.properties:  # They show in a picture.
            return to_document(phenotype.with_brain(None))
        return super().to_plain(phenotype)

    def from_plain(self, plain: Any) -> VoxelCreature:
        return (
            as_voxel(from_document(plain)) if isinstance(plain, dict) else super().from_plain(plain)
        )

    def to_bytes(self, phenotype: VoxelCreature) -> bytes:
        if phenotype.properties or phenotype.brain or phenotype.world or phenotype.task:
            return to_json(phenotype).encode()
        blank, digits = _blank_file(phenotype.materials.shape)  # The same text, far sooner.
        text = blank.copy()
        text[digits] = phenotype.materials.ravel() + ord("0")
        return text.tobytes()

    def from_bytes(self, stored: bytes) -> VoxelCreature:
        return as_voxel(from_json(stored.decode()))

    def traits(self, phenotype: VoxelCreature) -> dict[str, float]:
        voxels = self.work(phenotype)
        return {
            "voxels": voxels,
            "height": float(phenotype.extent[2]),
            "muscle": int(phenotype.muscles.sum()) / max(voxels, 1),
            "hard": int((phenotype.materials == Material.HARD).sum()) / max(voxels, 1),
        }

    def work(self, phenotype: VoxelCreature) -> int:
        return int(np.count_nonzero(phenotype.materials))

    def distance(self, first: VoxelCreature, second: VoxelCreature) -> float:
        """A cell whose phase or other property differs has changed too. Brains add their own."""
        changed = self.to_array(first) != self.to_array(second)
        if first.materials.shape == second.materials.shape == self.shape:
            for name in first.properties.keys() | second.properties.keys():
                own, other = (each.properties.get(name, np.nan) for each in (first, second))
                # Machines round a stiffness's last bit differently.
                changed |= ~np.isclose(own, other, rtol=1e-12, atol=0)
        brains = (each.brain.features() if each.brain else {} for each in (first, second))
        return float(np.count_nonzero(changed)) + feature_distance(*brains)


class VectorSpace(ArraySpace[Vector]):
    """`draw` makes a starting vector of a given length. A number beyond `limits` is clipped."""

    plural, distance_unit = "vectors", "Euclidean distance"
    limits: Limits | None = None

    def __init__(
        self, size: int, draw: Callable[[np.random.Generator, int], Array], scale: float
    ) -> None:
        super().__init__(size)
        self._draw, self.scale = draw, scale

    @classmethod
    def within(cls, size: int, bounds: list[Any]) -> Self:
        """Vectors that start anywhere in `bounds`."""
        space = cls(size, lambda rng, _: rng.uniform(*limits), float(np.abs(bounds).max()))
        space.limits = limits = limits_of(bounds, size)
        return space

    def draw(self, rng: np.random.Generator) -> Vector:
        return self.from_array(self._draw(rng, self.size))

    def checked(self, given: Any) -> Vector:
        try:
            array = np.asarray(given)
        except ValueError:  # Rows of unequal length.
            array = np.array(None)
        if array.dtype.kind not in "iuf" or array.shape != self.shape:
            raise InputError(f"expected a vector of {self.size} numbers, got {given!r:.60}")
        if not abs(array).max() < 1e30:
            raise InputError("a vector holds a number that is not finite, or is beyond 1e30")
        return self.from_array(array)

    def to_array(self, phenotype: Vector) -> Array:
        return phenotype

    def from_array(self, array: Array) -> Vector:
        return np.asarray(array if self.limits is None else array.clip(*self.limits), "<f4")

    def to_bytes(self, phenotype: Vector) -> bytes:
        return phenotype.tobytes()

    def from_bytes(self, stored: bytes) -> Vector:
        return np.frombuffer(stored, "<f4")

    def traits(self, phenotype: Vector) -> dict[str, float]:
        return {"mean": float(phenotype.mean()), "spread": float(phenotype.std())}

    def distance(self, first: Vector, second: Vector) -> float:
        return float(np.linalg.norm(first - second))

    def blend(self, first: Vector, second: Vector, share: float) -> Vector:
        return self.from_array(first + share * (second - first))


class StringSpace(ArraySpace[str]):
    """`weights` holds each ASCII character that may appear, and its odds of being drawn."""

    plural, distance_unit = "strings", "characters changed"

    def __init__(self, size: int, weights: Mapping[str, int]) -> None:
        super().__init__(size)
        self.symbols, self._alphabet = len(weights), frozenset(weights)
        self._codes = np.frombuffer("".join(weights).encode(), np.uint8)
        self._symbol_of = np.zeros(128, np.uint8)
        self._symbol_of[self._codes] = np.arange(self.symbols)
        self.bag = np.repeat(np.arange(self.symbols, dtype=np.uint8), list(weights.values()))

    def checked(self, given: Any) -> str:
        if not isinstance(given, str) or len(given) > self.size:
            raise InputError(f"expected a string of up to {self.size} characters: {given!r:.60}")
        text = given.lower().ljust(self.size)
        if foreign := set(text) - self._alphabet:
            raise InputError(f"{min(foreign)!r} is not in this task's alphabet: {given!r:.60}")
        return text

    def to_array(self, phenotype: str) -> Array:
        return self._symbol_of[np.frombuffer(phenotype.encode(), np.uint8)]

    def from_array(self, array: Array) -> str:
        return str(self._codes[array].tobytes().decode())

    def to_bytes(self, phenotype: str) -> bytes:
        return phenotype.encode()

    def from_bytes(self, stored: bytes) -> str:
        return stored.decode()

    def traits(self, phenotype: str) -> dict[str, float]:
        return {"spaces": phenotype.count(" "), "vowels": sum(map(phenotype.count, "aeiou"))}
