"""Direct encodings, with genes for every cell of a body, a vector or a string."""

from abc import abstractmethod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from amble.creatures.spaces import Array, StringSpace, Vector, VectorSpace
from amble.encodings.base import Genome, Invertible, Options
from amble.encodings.painting import paint
from amble.encodings.vectors import VectorEncoding, VectorOptions, as_genes, two_point
from amble.settings import Settings

Cells: TypeAlias = NDArray[np.uint8]
_MOST_ROUNDS = 20
_GENE_RANGES = np.array([1, 255, 255, 255, 255])


class Direct(Invertible[Genome, Options]):
    @abstractmethod
    def express(self, genome: Genome) -> Array:
        """What the genes say of each cell."""

    def decode(self, genome: Genome) -> Any:
        return self.space.from_array(self.express(genome))


class DirectBodyOptions(Settings):
    mutation_rate: float = Field(default=0.03, ge=0, le=1)  # The share of cells redrawn.
    fill: float = Field(default=0.35, gt=0, le=1)  # The chance that a drawn cell is present.


class DirectBody(Direct[Cells, DirectBodyOptions]):
    """Genes for every cell."""

    # As in Cheney et al. 2013, a genome is [x, y, z, 5]: a presence bit and four scores.
    options_type = DirectBodyOptions

    def _draw(self, count: int, rng: np.random.Generator) -> Cells:
        cells = rng.integers(256, size=(count, 5), dtype=np.uint8)
        cells[:, 0] = rng.random(count) < self.options.fill
        return cells

    def random(self, rng: np.random.Generator) -> Cells:
        return self._draw(int(np.prod(self.shape)), rng).reshape(*self.shape, 5)

    def mutate(self, genome: Cells, rng: np.random.Generator) -> Cells:
        """Redraw cells until the body changes: most lie outside a small body, and are silent."""
        child, body = genome.copy(), self.decode(genome).materials
        cells = child.reshape(-1, 5)
        for _ in range(_MOST_ROUNDS):
            count = max(1, rng.binomial(len(cells), self.options.mutation_rate))
            cells[rng.choice(len(cells), count, replace=False)] = self._draw(count, rng)
            if not np.array_equal(self.decode(child).materials, body):
                break
        return child

    def crossover(self, fitter: Cells, other: Cells, rng: np.random.Generator) -> Cells:
        """Cut both along one plane, so that neighbouring cells are inherited together."""
        axis = int(rng.integers(3))
        before = np.indices(self.shape)[axis] < rng.integers(1, self.shape[axis])
        return np.where((before ^ (rng.random() < 0.5))[..., None], fitter, other)

    def express(self, genome: Cells) -> Array:
        return paint(genome[..., 0] > 0, genome[..., 1:])

    def encode(self, phenotype: Any) -> Cells:
        materials = self.space.to_array(phenotype)[..., None]
        genes = np.concatenate([materials > 0, materials == np.arange(1, 5)], axis=-1)
        return np.asarray(genes * _GENE_RANGES, np.uint8)

    def to_bytes(self, genome: Cells) -> bytes:
        return genome.tobytes()

    def from_bytes(self, stored: bytes) -> Cells:
        return np.frombuffer(stored, np.uint8).reshape(*self.shape, 5)

    def to_numbers(self, genome: Cells) -> Array:
        return np.ravel(genome / _GENE_RANGES)

    def with_numbers(self, genome: Cells, numbers: Array) -> Cells:
        return np.asarray(
            np.rint(numbers.reshape(genome.shape).clip(0, 1) * _GENE_RANGES), np.uint8
        )


class DirectVectorOptions(VectorOptions):
    mutation_rate: float = Field(default=0.2, gt=0, le=1)
    step: float = Field(default=1.0, gt=0, le=1e6)
    shared_step: float = Field(default=0.0, ge=0, le=1e6)  # Of one move that every gene makes.


class DirectVector(VectorEncoding[DirectVectorOptions], Direct[Vector, DirectVectorOptions]):
    options_type, space_type = DirectVectorOptions, VectorSpace
    space: VectorSpace

    def random(self, rng: np.random.Generator) -> Vector:
        return self.space.draw(rng)

    def mutate(self, genome: Vector, rng: np.random.Generator) -> Vector:
        return as_genes(super().mutate(genome, rng) + rng.normal(0, self.options.shared_step))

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
