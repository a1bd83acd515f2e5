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


def mechanics_of(creature: JointedCreature, world: JointedWorld) -> Mechanics:
    sizes = creature.boxes[:, SIZE:]
    parents = np.array([max(part.parent, 0) for part in creature.parts])
    mass, squares = world.density * sizes.prod(axis=1), sizes**2
    section = np.array([max(y * z, x * z, x * y) for x, y, z in sizes.tolist()])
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
    # Plain floats, since NumPy takes three times as long over the usual few parts.
    sizes = [part.size for part in creature.parts]
    exposed = [[y * z, y * z, x * z, x * z, x * y, x * y] for x, y, z in sizes]  # -x, +x, -y...
    for own, part in zip(exposed[1:], creature.parts[1:], strict=True):
        outward = [abs(a) / side for a, side in zip(part.anchor, sizes[part.parent], strict=True)]
        axis = outward.index(max(outward))
        parent, face = exposed[part.parent], 2 * axis + (part.anchor[axis] > 0)
        hidden = min(own[0], parent[face])
        own[0] -= hidden
        parent[face] -= hidden
    rows = []
    for faces, (x, y, z) in zip(exposed, sizes, strict=True):
        a, b, c = faces[0] + faces[1], faces[2] + faces[3], faces[4] + faces[5]
        x, y, z = x * x, y * y, z * z
        rows.append((a, b, c, (b * z + c * y) / 12, (c * x + a * z) / 12, (a * y + b * x) / 12))
    return np.multiply(world.water_drag, rows, dtype=np.float64)
