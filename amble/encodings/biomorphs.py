"""Dawkins's biomorphs: a tree that forks in mirror image, drawn from a few whole numbers.

The same tree is a voxel body. It lies on its face, so that from above the body is the drawing,
and its branches slope down to the floor as legs.
"""

from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy import ndimage

from amble.creatures.spaces import Array, BodySpace
from amble.creatures.voxel import Material, VoxelCreature
from amble.encodings.remembering import Remembering
from amble.errors import InputError
from amble.settings import Settings

Genes: TypeAlias = NDArray[np.int8]

PRIMITIVES = ("line", "open oval", "filled oval", "open rectangle", "filled rectangle")
ANGLE_STEP, COLOUR_STEPS = np.radians(15), 7
# Each gene's least and greatest value.
TREE_GENES = {
    **{f"angle {level}": (-12, 12) for level in range(1, 5)},
    **{f"length {level}": (0, 9) for level in range(1, 5)},
    "depth": (1, 8),
}
MORE_GENES = {
    **dict.fromkeys(("red", "green", "blue"), (0, COLOUR_STEPS)),
    "segments": (1, 5),
    "spacing": (1, 9),
    "primitive": (0, len(PRIMITIVES) - 1),
}
_ONE_BLACK_TREE = np.array([0, 0, 0, 1, 1, 0], np.int8)
_HEIGHT, _GIRTH = 0.6, 0.1  # Of a body, and of the flesh around a branch, as shares of the grid.
_MOST_PASSIVE = 0.45  # The share of the levels that may be hard, and again soft.
_MOST_TRIES = 8
_ROUNDING = 1e-6


class Tree(NamedTuple):
    """Points are complex: the real axis runs along the trunk, and is the mirror."""

    starts: Array
    ends: Array
    levels: Array  # 0 for a trunk.
    colour: tuple[int, ...]  # Red, green and blue, each up to `COLOUR_STEPS`.
    primitive: str


def tree_of(genome: Genes) -> Tree:
    """As in Dawkins's program, a branch is longer the more levels are still to come."""
    genes = [*genome.tolist(), *_ONE_BLACK_TREE[len(genome) - len(TREE_GENES) :].tolist()]
    angles, lengths = genes[:4], genes[4:8]
    depth, *colour, segments, spacing, primitive = genes[8:]
    tips, headings, rows = np.zeros(1, complex), np.zeros(1), []
    for level in range(depth):
        ends = tips + lengths[level % 4] * (depth - level) * np.exp(1j * ANGLE_STEP * headings)
        rows.append([tips, ends])
        turn = angles[level % 4]
        tips, headings = np.tile(ends, 2), np.concatenate([headings + turn, headings - turn])
    behind = -spacing * depth * np.arange(segments)
    starts, ends = (np.concatenate(rows, axis=1)[..., None] + behind).reshape(2, -1)
    levels = np.repeat(np.arange(depth), segments * 2 ** np.arange(depth))
    starts[: segments - 1] = starts[1:segments].copy()  # Each trunk reaches back to the next.
    return Tree(starts, ends, levels, tuple(colour), PRIMITIVES[primitive])


def _cells_along(tree: Tree, size: int) -> Array:
    """(branches, points): flat indices in the grid, with the tree folded onto its left half."""
    along, middle = np.linspace(0, 1, size + 1), (size - 1) / 2
    plan = tree.starts[:, None] + along * (tree.ends - tree.starts)[:, None]
    x, y = plan.real - (plan.real.min() + plan.real.max()) / 2, abs(plan.imag)
    scale = middle / max(x.max(), y.max(), _ROUNDING)
    descent = np.maximum(tree.levels[:, None] + along - 1, 0) / max(tree.levels[-1], 1)
    places = middle + x * scale, middle + y * scale, (1 - descent) * _HEIGHT * (size - 1)
    cells = tuple((place + 0.5 + _ROUNDING).astype(int) for place in places)
    return np.asarray(np.ravel_multi_index(cells, (size,) * 3))


class BiomorphOptions(Settings):
    leap_chance: float = Field(default=0.5, ge=0, le=1)  # That a mutation redraws its gene.


class Biomorph(Remembering[Genes, BiomorphOptions]):
    """Dawkins's tree of 9 genes: four angles, four lengths and a depth."""

    options_type = BiomorphOptions
    genes: ClassVar[dict[str, tuple[int, int]]] = TREE_GENES
    space: BodySpace

    def __init__(self, space: BodySpace, options: BiomorphOptions) -> None:
        super().__init__(space, options)
        self._least, self._most = np.array(list(self.genes.values())).T

    def random(self, rng: np.random.Generator) -> Genes:
        return np.asarray(rng.integers(self._least, self._most, endpoint=True), np.int8)

    def mutate(self, genome: Genes, rng: np.random.Generator) -> Genes:
        """Change one gene, trying again while the body stays the same."""
        body = self.phenotype(genome).materials
        for _ in range(_MOST_TRIES):
            vary = self._leap if rng.random() < self.options.leap_chance else self.step
            child = vary(genome, rng)
            if (self.phenotype(child).materials != body).any():
                break
        return child

    def _leap(self, genome: Genes, rng: np.random.Generator) -> Genes:
        """Steps alone would leave a search on the first low peak that it climbs."""
        leaping = np.arange(len(genome)) == rng.integers(len(genome))
        return np.where(leaping, self.random(rng), genome)

    def step(self, genome: Genes, rng: np.random.Generator) -> Genes:
        """Dawkins's mutation, for breeding by eye: one gene moves by one step."""
        child, gene, step = genome.copy(), rng.integers(len(genome)), rng.choice((-1, 1))
        within = self._least[gene] <= genome[gene] + step <= self._most[gene]
        child[gene] += step if within else -step
        return child

    def crossover(self, fitter: Genes, other: Genes, rng: np.random.Generator) -> Genes:
        return np.where(rng.random(len(fitter)) < 0.5, fitter, other)

    def tissues(self, tree: Tree) -> Array:
        """Each branch's material: those that point backward beat against the rest."""
        backward = (tree.ends - tree.starts).real < -_ROUNDING
        return np.where(backward, Material.COUNTER_MUSCLE, Material.MUSCLE)

    def decode(self, genome: Genes) -> VoxelCreature:
        tree, size = tree_of(genome), self.space.size
        cells = _cells_along(tree, size)
        # Where branches share a cell, the one nearest the trunk has it.
        owners = np.full(size**3, len(cells))
        np.minimum.at(owners, cells.ravel(), np.repeat(np.arange(len(cells)), cells.shape[1]))
        wood = np.append(self.tissues(tree), Material.EMPTY)[owners].reshape(self.shape)
        gaps, nearest = ndimage.distance_transform_edt(wood == 0, return_indices=True)
        body = np.where(gaps <= max(_GIRTH * size, 1), wood[tuple(nearest)], 0)
        body[:, : size // 2] = body[:, : (size - 1) // 2 : -1]
        return self.space.from_array(body)

    def to_bytes(self, genome: Genes) -> bytes:
        return genome.tobytes()

    def from_bytes(self, stored: bytes) -> Genes:
        genome = np.frombuffer(stored, np.int8)
        if len(genome) != len(self.genes) or (genome.clip(self._least, self._most) != genome).any():
            raise InputError(f"not a biomorph: it has {len(self.genes)} genes, each within limits")
        return genome

    def to_numbers(self, genome: Genes) -> Array:
        return np.asarray((genome - self._least) / (self._most - self._least))

    def with_numbers(self, genome: Genes, numbers: Array) -> Genes:
        steps = np.rint(numbers.clip(0, 1) * (self._most - self._least))
        return np.asarray(self._least + steps, np.int8)


class SegmentedBiomorph(Biomorph):
    """A biomorph of 15 genes, which add colour, segments and a shape to draw with."""

    genes = TREE_GENES | MORE_GENES

    def tissues(self, tree: Tree) -> Array:
        """Red puts more branches in counter-phase, blue softens the tips, and a want of green
        hardens the trunk: the colours that those materials have on film.
        """
        (red, green, blue), depth = np.array(tree.colour) / COLOUR_STEPS, tree.levels[-1] + 1
        turned = abs(np.angle(tree.ends - tree.starts)) > np.pi * (0.8 - 0.6 * red)
        hard = tree.levels < int(_MOST_PASSIVE * (1 - green) * depth)
        soft = tree.levels >= depth - int(_MOST_PASSIVE * blue * depth)
        kinds = Material.HARD, Material.SOFT, Material.COUNTER_MUSCLE
        return np.select([hard, soft, turned], kinds, Material.MUSCLE)
