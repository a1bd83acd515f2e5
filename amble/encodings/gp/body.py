"""Trees that paint a voxel body, as a CPPN's outputs do."""

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array, BodySpace
from amble.creatures.trees import values
from amble.creatures.voxel import VoxelCreature
from amble.encodings.cppn import cell_places
from amble.encodings.gp.base import Forest, TreeOptions, Trees
from amble.encodings.gp.variation import Language
from amble.encodings.painting import body_from_values, values_in_use

_CONSTANT_RANGE = 10


class TreeBodyOptions(TreeOptions):
    step: float = Field(default=0.1, ge=0, le=10)  # The deviation of each constant's move.
    structure_rate: float = Field(default=0.7, ge=0, le=1)  # The chance that a tree changes too.


class TreeBody(Trees[TreeBodyOptions]):
    """Genetic programming: expression trees from a cell's position to its material."""

    options_type = TreeBodyOptions
    evolves_properties = True
    language = Language(
        ("+", "+", "-", "-", "*", "min", "max", "abs", "sin", "tanh"),
        ("x", "y", "z", "d"),
        constant_chance=0.3,
    )
    first_depths = range(2, 5)
    space: BodySpace

    def __init__(self, space: BodySpace, options: TreeBodyOptions) -> None:
        super().__init__(space, options)
        self.count = len(values_in_use(space))
        xyz = cell_places(space.size).astype(np.float32)
        self._places = dict(zip("xyzd", [*xyz, np.linalg.norm(xyz, axis=0) - 1], strict=True))

    def decode(self, genome: Forest) -> VoxelCreature:
        return body_from_values(self.space, np.array([values(t, self._places) for t in genome]))

    def mutate(self, genome: Forest, rng: np.random.Generator) -> Forest:
        if rng.random() < self.options.structure_rate:
            genome = super().mutate(genome, rng)
        return self.with_numbers(genome, rng.normal(self.to_numbers(genome), self.options.step))

    def to_numbers(self, genome: Forest) -> Array:
        return np.array([node for tree in genome for node in tree if isinstance(node, float)])

    def with_numbers(self, genome: Forest, numbers: Array) -> Forest:
        new = iter(numbers.clip(-_CONSTANT_RANGE, _CONSTANT_RANGE).tolist())
        return tuple(
            tuple(next(new) if isinstance(node, float) else node for node in tree)
            for tree in genome
        )
