"""A voxel's colour: its material's, changed by any phase and stiffness of its own."""

import numpy as np
from matplotlib.colors import hsv_to_rgb, rgb_to_hsv

from amble.creatures.voxel import COLOURS, Material, VoxelCreature
from amble.render.camera import Floats

_PALETTE = np.array([COLOURS.get(material, (0, 0, 0)) for material in Material])
_MUSCLE, _COUNTER_MUSCLE = rgb_to_hsv(_PALETTE[Material.MUSCLE :])
_STIFFEST_SHADE = 0.45  # Light lost by a material's stiffest voxel, if it is ten times its softest.


def voxel_colours(creature: VoxelCreature) -> Floats:
    """(voxels, 3). Phase takes a muscle from green through yellow to red, and stiffness darkens."""
    materials = creature.materials[creature.filled]
    colours, given = _PALETTE[materials], creature.properties
    if "phase" in given:
        phase = given["phase"][creature.filled] + 0.5 * (materials == Material.COUNTER_MUSCLE)
        opposed = 2 * np.abs(phase - np.round(phase))[:, None]
        hues = hsv_to_rgb(_MUSCLE + opposed * (_COUNTER_MUSCLE - _MUSCLE))
        colours = np.where(materials[:, None] >= Material.MUSCLE, hues, colours)
    if "stiffness" in given:
        decades = np.log10(given["stiffness"][creature.filled])
        tissues = np.minimum(materials, Material.MUSCLE)
        for alike in (tissues == each for each in np.unique(tissues)):
            stiffer = decades[alike] - decades[alike].min()
            colours[alike] *= 1 - _STIFFEST_SHADE * stiffer[:, None] / max(stiffer.max(), 1)
    return colours
