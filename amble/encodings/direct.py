"""The direct encoding of Cheney et al. 2013: a presence bit and four scores for every cell."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from amble.creatures.voxel import VoxelCreature
from amble.encodings.base import Encoding
from amble.encodings.painting import paint
from amble.settings import Settings

Cells: TypeAlias = NDArray[np.uint8]  # [x, y, z, 5]
_MOST_ROUNDS = 20


class DirectOptions(Settings):
    mutation_rate: float = Field(default=0.03, ge=0, le=1)  # The share of cells redrawn.
    fill: float = Field(default=0.35, gt=0, le=1)  # The chance that a drawn cell is present.


class Direct(Encoding[Cells, DirectOptions]):
    """Five genes for every cell of the grid."""

    options_type = DirectOptions
    default_search = "ga"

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

    def decode(self, genome: Cells) -> VoxelCreature:
        return paint(genome[..., 0] > 0, genome[..., 1:])

    def to_bytes(self, genome: Cells) -> bytes:
        return genome.tobytes()

    def from_bytes(self, stored: bytes) -> Cells:
        return np.frombuffer(stored, np.uint8).reshape(*self.shape, 5)
