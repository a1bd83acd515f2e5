"""The surface of jointed creatures: six quads for each box."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amble.creatures.boxes import corners
from amble.creatures.jointed import JointedCreature, colour
from amble.physics.trajectory import Trajectory
from amble.render.camera import Floats
from amble.render.skin import Skin, between

_FACES = np.array(
    [(4, 6, 7, 5), (0, 1, 3, 2), (2, 3, 7, 6), (0, 4, 5, 1), (1, 5, 7, 3), (0, 2, 6, 4)]
)
_SHADES = (1.0, 0.84, 0.92)  # Within a team.


@dataclass(frozen=True)
class BoxSkin(Skin):
    sizes_m: Floats

    def outline(self, trajectory: Trajectory, edge_m: float) -> Floats:
        return np.array([self.vertices(trajectory, i, edge_m) for i in range(len(trajectory))])

    def vertices(self, trajectory: Trajectory, frame: float, edge_m: float) -> Floats:
        assert trajectory.orientations is not None
        ends = trajectory.orientations[int(frame) : int(frame) + 2]
        # A turn and its negative are the same, and only those of one sign can be blended.
        turns = between(ends * np.sign((ends * ends[0]).sum(axis=-1, keepdims=True)), frame % 1)
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        centres = between(trajectory.positions_m, frame)
        return corners(centres, turns, self.sizes_m).reshape(-1, 3) / edge_m


def box_skin(cast: Sequence[JointedCreature]) -> BoxSkin:
    """In a contest, each side is in one colour."""
    colours = [
        np.multiply(colour(side), _SHADES[part.colour % 3])
        if cast[1:] and side < 2
        else colour(part.colour)
        for side, creature in enumerate(cast)
        for part in creature.parts
    ]
    quads = (8 * np.arange(len(colours))[:, None, None] + _FACES).reshape(-1, 4)
    sizes = np.array([part.size for creature in cast for part in creature.parts])
    return BoxSkin(
        quads.astype(np.int64), np.repeat(np.array(colours), 6, axis=0), np.ones(quads.shape), sizes
    )
