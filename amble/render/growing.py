"""Pictures of a voxel body that grows where it stands."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from amble.creatures.spaces import Array
from amble.creatures.voxel import VoxelCreature
from amble.render.scene import Frame, portrait, radius_at_rest


class Growing:
    """`stages` are arrays of materials on one grid. The camera holds still, and sees them all."""

    def __init__(self, stages: Sequence[Array]) -> None:
        self.stages = stages
        self._room = VoxelCreature(np.any(stages, axis=0).astype(np.int8))
        self._radius = radius_at_rest(self._room)

    def body(self, step: float) -> Array:
        """Between two stages, cells change in turn, outward from those that were there."""
        before, after = self.stages[int(step)], self.stages[int(np.ceil(step))]
        changing, body = np.flatnonzero(before != after), before.copy()
        reach = ndimage.distance_transform_edt(before == 0).ravel()[changing]
        done = changing[np.argsort(reach, kind="stable")[: round(step % 1 * len(changing))]]
        body.flat[done] = after.flat[done]
        return body

    def picture(self, body: Array, width: int, height: int) -> Frame:
        return portrait(VoxelCreature(body), self._radius, width, height, self._room)
