"""What a jointed body weighs, how strong it is, and how water holds it back."""

from typing import NamedTuple

import numpy as np

from amble.creatures.boxes import SIZE, Floats
from amble.creatures.jointed import JointedCreature
from amble.worlds import JointedWorld

# A part takes this many steps, at least, to reach its joints' speed. Under 1, they would blow up.
_SPIN_UP_STEPS = 1.25
_DAMPED_AXES = (0, 1, 1, 3)  # By hinges. Two are at right angles; of three, two can come close.


class Mechanics(NamedTuple):
    mass: Floats  # (parts,)
    inertia: Floats  # (parts, 3): about its own centre and axes.
    strength: Floats  # (parts,): the greatest torque of each hinge to the parent.
    damping: Floats  # (parts,): that torque is all used up at the world's `joint_speed`.


def _face_areas(sizes: Floats) -> Floats:
    return sizes[:, (1, 0, 0)] * sizes[:, (2, 2, 1)]


def mechanics_of(creature: JointedCreature, world: JointedWorld) -> Mechanics:
    sizes, parents = creature.boxes[:, SIZE:], [max(part.parent, 0) for part in creature.parts]
    mass, squares = world.density * sizes.prod(axis=1), sizes**2
    section = _face_areas(sizes).max(axis=1)
    strength = world.strength * np.maximum(section, section[parents])
    damping = strength / world.joint_speed
    own = damping * [_DAMPED_AXES[len(part.hinges)] for part in creature.parts]
    least = (own + np.bincount(parents, own, len(own))) * _SPIN_UP_STEPS / world.steps_per_second
    inertia = mass[:, None] * (squares.sum(axis=1, keepdims=True) - squares) / 12
    return Mechanics(mass, np.maximum(inertia, least[:, None]), strength, damping)


def drag_of(creature: JointedCreature, world: JointedWorld) -> Floats:
    """(parts, 6): force against velocity, and torque against spin, along each part's axes.

    This is the integral over its faces of the drag on normal velocity. Where two parts join, the
    smaller of the two faces is hidden from the water, and as much of the larger.
    """
    sizes = creature.boxes[:, SIZE:]
    areas = _face_areas(sizes)
    exposed = np.stack([areas, areas], axis=2)
    for number, part in enumerate(creature.parts[1:], 1):
        outward = [abs(a) / side for a, side in zip(part.anchor, sizes[part.parent], strict=True)]
        axis = outward.index(max(outward))
        face = part.parent, axis, int(part.anchor[axis] > 0)
        hidden = min(exposed[number, 0, 0], exposed[face])
        exposed[number, 0, 0] -= hidden
        exposed[face] -= hidden
    wet, squares = exposed.sum(axis=2), sizes**2
    second, third = (1, 2, 0), (2, 0, 1)
    spin = (wet[:, second] * squares[:, third] + wet[:, third] * squares[:, second]) / 12
    return np.asarray(world.water_drag * np.hstack([wet, spin]))
