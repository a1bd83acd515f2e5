"""What a simulation leaves behind, for tasks to score and the renderer to draw."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.errors import InputError

MAX_RECORD_BYTES = 4 * 2**30


def check_record_size(shape: tuple[int, int, int]) -> None:
    """For float32 numbers by frame, piece of the body and field."""
    if 4 * math.prod(shape) > MAX_RECORD_BYTES:
        raise InputError(
            f"recording {shape[0]:,} frames of {shape[1]:,} voxels or parts would pass the limit "
            f"of {MAX_RECORD_BYTES // 2**30} GiB: use fewer cycles"
        )


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A body's motion in evenly spaced frames. Slicing selects frames. A flat floor is z = 0.

    The per-voxel arrays are None unless recorded. They list the voxels in the order of
    `np.argwhere(creature.materials)`. A jointed creature's parts stand in for voxels, and in a
    contest its rival's and the cube follow them.
    """

    time_s: NDArray[np.float64]  # (frames,)
    centre_m: NDArray[np.float64]  # (frames, 3): the centre of mass.
    positions_m: NDArray[np.float32] | None = None  # (frames, voxels, 3)
    orientations: NDArray[np.float32] | None = None  # (frames, voxels, 4): w, x, y, z.
    edges_m: NDArray[np.float32] | None = None  # (frames, voxels): the actuated edge.
    floor_contacts: NDArray[np.bool_] | None = None  # (frames, voxels)
    clearance_m: NDArray[np.float64] | None = None  # (frames,): from the ground to the body.
    light_m: NDArray[np.float64] | None = None  # (frames, 3)
    gaps_m: NDArray[np.float64] | None = None  # (frames, 2): from the cube to each contestant.

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, frames: slice) -> "Trajectory":
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return Trajectory(**{name: a[frames] for name, a in arrays.items() if a is not None})

    def followed_by(self, later: "Trajectory") -> "Trajectory":
        """All that both recorded, where `later` starts at this trajectory's last frame."""
        pairs = {name: (early, vars(later)[name]) for name, early in vars(self).items()}
        return Trajectory(
            **{
                name: np.concatenate([early[:-1], late])
                for name, (early, late) in pairs.items()
                if early is not None and late is not None
            }
        )

    @property
    def distance_m(self) -> float:
        """Horizontal travel of the centre of mass, from the first frame to the last."""
        return float(np.hypot(*(self.centre_m[-1, :2] - self.centre_m[0, :2])))

    @property
    def speed_m_s(self) -> float:
        return self.distance_m / float(self.time_s[-1] - self.time_s[0])


class Outcome(NamedTuple):
    """A path to the end of a trial, or to its blow-up."""

    path: Trajectory
    diverged: bool
