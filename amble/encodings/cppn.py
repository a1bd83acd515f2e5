"""A compositional pattern-producing network paints the body, as in Cheney et al. 2013."""

import numpy as np

from amble.creatures.spaces import Array, BodySpace
from amble.creatures.voxel import VoxelCreature
from amble.encodings.networks import Network, NetworkEncoding, NetworkOptions
from amble.encodings.painting import body_from_outputs, values_per_cell


def cell_places(size: int) -> Array:
    """(3, cells), from -1 to 1."""
    return np.asarray(np.linspace(-1, 1, size)[np.indices((size,) * 3).reshape(3, -1)])


class Cppn(NetworkEncoding[NetworkOptions]):
    """A network from a cell's position to its material."""

    inputs = 5  # x, y, z, the distance from the centre, and a bias.
    evolves_properties = True
    space: BodySpace

    def __init__(self, space: BodySpace, options: NetworkOptions) -> None:
        self.outputs = values_per_cell(space)
        super().__init__(space, options)
        xyz = cell_places(space.size)
        self._queries = np.vstack([xyz, np.linalg.norm(xyz, axis=0), np.ones(space.size**3)])

    def decode(self, genome: Network) -> VoxelCreature:
        return body_from_outputs(self.space, genome.outputs(self._queries, self.outputs))
