"""Direct encodings, with genes for every cell of a body, a vector or a string."""

from abc import abstractmethod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from amble.creatures.spaces import Array, BodySpace, StringSpace, Vector, VectorSpace
from amble.encodings.base import Genome, Invertible, Options
from amble.encodings.painting import MATERIAL_VALUES, paint, values_per_cell
from amble.encodings.remembering import Remembering
from amble.encodings.vectors import USUAL_REACH, VectorEncoding, VectorOptions, two_point
from amble.settings import Settings

Cells: TypeAlias = NDArray[np.uint8]
_MOST_ROUNDS = 20
_TUNING_CHANCE = 0.5  # That a mutation redraws only the properties, where they evolve.


class Direct(Invertible[Genome, Options]):
    @abstractmethod
    def express(self, genome: Genome) -> Array:
        """What the genes say of each cell."""

    def decode(self, genome: Genome) -> Any:
        return self.space.from_array(self.express(genome))


class DirectBodyOptions(Settings):
    mutation_rate: float = Field(default=0.03, ge=0, le=1)  # The share of cells redrawn.
    fill: float = Field(default=0.35, gt=0, le=1)  # The chance that a drawn cell is present.


class DirectBody(Direct[Cells, DirectBodyOptions], Remembering[Cells, DirectBodyOptions]):
    """Genes for every cell."""

    # As in Cheney et al. 2013, a genome is [x, y, z, 5]: a presence bit and four scores.
    # A level for each property that evolves follows those.
    options_type = DirectBodyOptions
    evolves_properties = takes_start = True
    space: BodySpace

    def __init__(self, space: BodySpace, options: DirectBodyOptions) -> None:
        super().__init__(space, options)
        self._genes = values_per_cell(space)
        self._ranges = np.array([1] + [255] * (self._genes - 1))

    def _draw(self, count: int, rng: np.random.Generator) -> Cells:
        cells = rng.integers(256, size=(count, self._genes), dtype=np.uint8)
        cells[:, 0] = rng.random(count) < self.options.fill
        return cells

    def random(self, rng: np.random.Generator) -> Cells:
        if start := self.space.tissue.start:
            return self.mutate(self.encode(start), rng)
        return self._draw(int(np.prod(self.shape)), rng).reshape(*self.shape, self._genes)

    def mutate(self, genome: Cells, rng: np.random.Generator) -> Cells:
        """Redraw cells until the body changes: most lie outside a small body, and are silent."""
        child, body = genome.copy(), self.phenotype(genome)
        cells = child.reshape(-1, self._genes)
        tuning = self.space.tissue.evolved and rng.random() < _TUNING_CHANCE
        genes = slice(MATERIAL_VALUES if tuning else 0, None)
        for _ in range(_MOST_ROUNDS):
            count = max(1, rng.binomial(len(cells), self.options.mutation_rate))
            drawn = self._draw(count, rng)
            cells[rng.choice(len(cells), count, replace=False), genes] = drawn[:, genes]
            if self.space.distance(self.phenotype(child), body):
                break
        return child

    def crossover(self, fitter: Cells, other: Cells, rng: np.random.Generator) -> Cells:
        """Cut both along one plane, so that neighbouring cells are inherited together."""
        axis = int(rng.integers(3))
        before = np.indices(self.shape, sparse=True)[axis] < rng.integers(1, self.shape[axis])
        return np.where((before ^ (rng.random() < 0.5))[..., None], fitter, other)

    def express(self, genome: Cells) -> Array:
        return paint(self.space, genome[..., 0] > 0, genome)

    def decode(self, genome: Cells) -> Any:
        return self.space.from_array(self.express(genome), genome[..., MATERIAL_VALUES:])

    def encode(self, phenotype: Any) -> Cells:
        body = self.space.on_grid(phenotype)
        materials = body.materials[..., None]
        scores = 255 * (materials == np.arange(1, MATERIAL_VALUES))
        genes = materials > 0, scores, self.space.tissue.levels_of(body)
        return np.concatenate(genes, axis=-1).astype(np.uint8)

    def to_bytes(self, genome: Cells) -> bytes:
        return genome.tobytes()

    def from_bytes(self, stored: bytes) -> Cells:
        return np.frombuffer(stored, np.uint8).reshape(*self.shape, self._genes)

    def to_numbers(self, genome: Cells) -> Array:
        return np.ravel(genome / self._ranges)

    def with_numbers(self, genome: Cells, numbers: Array) -> Cells:
        return np.asarray(
            np.rint(numbers.reshape(genome.shape).clip(0, 1) * self._ranges), np.uint8
        )


class DirectVectorOptions(VectorOptions):
    mutation_rate: float = Field(default=0.2, gt=0, le=1)
    step: float = Field(default=1.0, gt=0, le=1e6)
    shared_step: float = Field(default=0.0, ge=0, le=1e6)  # Of one move that every gene makes.


class DirectVector(VectorEncoding[DirectVectorOptions], Direct[Vector, DirectVectorOptions]):
    options_type, space_type = DirectVectorOptions, VectorSpace
    space: VectorSpace

    def __init__(self, space: VectorSpace, options: DirectVectorOptions) -> None:
        super().__init__(space, options)
        self.dimensions = space.size
        if space.limits is not None:
            self.bound = space.scale

    @property
    def gene_range(self) -> Any:
        limits, reach = self.space.limits, USUAL_REACH * self.space.scale
        return (-reach, reach) if limits is None else np.transpose(limits)

    def random(self, rng: np.random.Generator) -> Vector:
        return self.space.draw(rng)

    def mutate(self, genome: Vector, rng: np.random.Generator) -> Vector:
        moved = super().mutate(genome, rng) + rng.normal(0, self.options.shared_step)
        return self.space.from_array(moved)

    def express(self, genome: Vector) -> Array:
        return genome

    def encode(self, phenotype: Vector) -> Vector:
        return phenotype


class DirectStringOptions(Settings):
    mutation_rate: float = Field(default=0.01, gt=0, le=1)  # The chance that one is redrawn.


class DirectString(Direct[Cells, DirectStringOptions]):
    options_type, space_type = DirectStringOptions, StringSpace
    space: StringSpace

    def random(self, rng: np.random.Generator) -> Cells:
        return self.space.bag[rng.integers(len(self.space.bag), size=self.shape)]

    def mutate(self, genome: Cells, rng: np.random.Generator) -> Cells:
        redrawn = rng.random(self.shape) < self.options.mutation_rate
        return np.where(redrawn, self.random(rng), genome)

    def crossover(self, fitter: Cells, other: Cells, rng: np.random.Generator) -> Cells:
        return two_point(fitter, other, rng)

    def express(self, genome: Cells) -> Array:
        return genome

    def encode(self, phenotype: str) -> Cells:
        return self.space.to_array(phenotype)

    def to_bytes(self, genome: Cells) -> bytes:
        return genome.tobytes()

    def from_bytes(self, stored: bytes) -> Cells:
        return np.frombuffer(stored, np.uint8)
