"""What a simulation leaves behind, for tasks to score and the renderer to draw."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A body's motion in evenly spaced frames. Slicing selects frames. The floor is z = 0.

    The per-voxel arrays are None unless recorded. They list the voxels in the order of
    `np.argwhere(creature.materials)`.
    """

    time_s: NDArray[np.float64]  # (frames,)
    centre_m: NDArray[np.float64]  # (frames, 3): the centre of mass.
    positions_m: NDArray[np.float32] | None = None  # (frames, voxels, 3)
    orientations: NDArray[np.float32] | None = None  # (frames, voxels, 4): w, x, y, z.
    edges_m: NDArray[np.float32] | None = None  # (frames, voxels): the actuated edge.
    floor_contacts: NDArray[np.bool_] | None = None  # (frames, voxels)

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, frames: slice) -> "Trajectory":
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return Trajectory(**{name: a[frames] for name, a in arrays.items() if a is not None})

    def followed_by(self, later: "Trajectory") -> "Trajectory":
        """The centre's whole path, where `later` starts at this trajectory's last frame."""
        return Trajectory(
            np.concatenate([self.time_s[:-1], later.time_s]),
            np.concatenate([self.centre_m[:-1], later.centre_m]),
        )

    @property
    def distance_m(self) -> float:
        """Horizontal travel of the centre of mass, from the first frame to the last."""
        return float(np.hypot(*(self.centre_m[-1, :2] - self.centre_m[0, :2])))

    @property
    def speed_m_s(self) -> float:
        return self.distance_m / float(self.time_s[-1] - self.time_s[0])
