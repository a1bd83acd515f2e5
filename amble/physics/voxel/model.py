"""What all of a body's voxels share. Units are an edge, a time step and the mean voxel mass."""

from typing import NamedTuple

import numpy as np
from numba import typeof

from amble.geometry import Value, Vector
from amble.physics.voxel.ground import Ground


class Spheres(NamedTuple):
    """For self-collision."""

    radius: Value  # In half edges.
    stiffness: Value  # As shares of those against the floor.
    damping: Value


class Conditions(NamedTuple):
    gravity: Vector
    ground: Ground
    water_drag: Value
    sticking_steps: Value
    spin_per_torque: Value  # Half spin gained by a unit mass from a unit of doubled torque.
    spin_drag: Value  # Global damping of spin, as a multiple of that of velocity.
    lag: Value  # The weight that links' damping gives to the step before the last.
    laws: int
    untwist: Value  # The share of a link's torsion that Poisson's ratio takes away.
    spheres: Spheres


_ANY = np.float32(0)
CONDITIONS_TYPE = typeof(
    Conditions((_ANY,) * 3, Ground(0, _ANY, _ANY), *(_ANY,) * 5, 0, _ANY, Spheres(*(_ANY,) * 3))
)
