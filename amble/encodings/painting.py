"""The rule of Cheney et al. 2013 that turns five values a cell into a body."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.creatures.voxel import VoxelCreature, central_piece


def paint(present: NDArray[np.bool_], scores: NDArray[Any]) -> VoxelCreature:
    """Fill each present cell with the material that scores highest, and keep the central piece.

    `present` is `[x, y, z]`, and `scores` is `[x, y, z, material - 1]`.
    """
    materials = np.where(present, scores.argmax(axis=-1) + 1, 0).astype(np.int8)
    return VoxelCreature(central_piece(materials))
