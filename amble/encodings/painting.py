"""The rule of Cheney et al. 2013 that turns five values a cell into a material."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.creatures.spaces import BodySpace
from amble.creatures.tissue import LEVELS
from amble.creatures.voxel import VoxelCreature

MATERIAL_VALUES = 5  # Presence, and a score for each material.


def values_per_cell(space: BodySpace) -> int:
    return MATERIAL_VALUES + len(space.tissue.evolved)


def paint(space: BodySpace, present: NDArray[np.bool_], cells: NDArray[Any]) -> NDArray[np.int8]:
    """Fill each present cell with the allowed material that scores highest.

    `present` is `[x, y, z]`, and `cells[x, y, z, material]` is that material's score.
    """
    allowed = space.tissue.allowed
    return np.where(present, allowed[cells[..., allowed].argmax(axis=-1)], 0).astype(np.int8)


def body_from_outputs(space: BodySpace, outputs: NDArray[np.float64]) -> VoxelCreature:
    """`outputs` is a network's `[value, cell]`, from -1 to 1."""
    cells = outputs.T.reshape(*space.shape, -1)
    levels = np.rint((cells[..., MATERIAL_VALUES:] + 1) / 2 * (LEVELS - 1)).astype(np.uint8)
    return space.from_array(paint(space, cells[..., 0] >= 0, cells), levels)


def values_in_use(space: BodySpace) -> list[int]:
    """Which of a cell's values have any effect: not the scores of materials that are left out."""
    return [0, *space.tissue.allowed.tolist(), *range(MATERIAL_VALUES, values_per_cell(space))]


def body_from_values(space: BodySpace, values: NDArray[Any]) -> VoxelCreature:
    """`values` is `[value in use, cell]`, of any size. One that is not a number counts as 0."""
    outputs = np.zeros((values_per_cell(space), values.shape[1]))
    outputs[values_in_use(space)] = np.where(np.isfinite(values), values, 0)
    outputs[MATERIAL_VALUES:] = np.tanh(outputs[MATERIAL_VALUES:])
    return body_from_outputs(space, outputs)
