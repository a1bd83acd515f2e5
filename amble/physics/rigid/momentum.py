"""Holding a creature that touches nothing else to the momentum that it should have.

Both engines step in joint coordinates, where the total drifts by a little each step. Evolution
would turn that drift into thrust.
"""

from amble.compiled import inline
from amble.creatures.boxes import Floats
from amble.geometry import (
    ORIGIN,
    Vector,
    add,
    cross,
    dot,
    get3,
    get4,
    put3,
    rotate,
    scale,
    sub,
    times,
    unrotate,
)
from amble.physics.rigid import rig as at
from amble.physics.rigid.rig import Rig


@inline
def mean_of(parts: Floats, first: int, end: int, column: int) -> Vector:
    """Weighted by mass."""
    total, mass = ORIGIN, 0.0
    for part in range(first, end):
        total = add(total, scale(get3(parts, part, column), parts[part, at.MASS]))
        mass += parts[part, at.MASS]
    return scale(total, 1 / mass)


@inline
def _angular(parts: Floats, part: int, arm: Vector, velocity: Vector, spin: Vector) -> Vector:
    turn = get4(parts, part, at.TURN)
    own = rotate(turn, times(unrotate(turn, spin), get3(parts, part, at.INERTIA)))
    return add(own, scale(cross(arm, velocity), parts[part, at.MASS]))


@inline
def angular_momentum(parts: Floats, centre: Vector) -> Vector:
    total = ORIGIN
    for part in range(len(parts)):
        arm = sub(get3(parts, part, at.CENTRE), centre)
        motion = get3(parts, part, at.VELOCITY), get3(parts, part, at.SPIN)
        total = add(total, _angular(parts, part, arm, motion[0], motion[1]))
    return total


@inline
def _if_spun(parts: Floats, centre: Vector, spin: Vector) -> Vector:
    """The angular momentum of the whole, turning as one piece."""
    total = ORIGIN
    for part in range(len(parts)):
        arm = sub(get3(parts, part, at.CENTRE), centre)
        total = add(total, _angular(parts, part, arm, cross(spin, arm), spin))
    return total


@inline
def foresee(rig: Rig) -> None:
    """Note where the loads from outside will take the whole in the coming step."""
    parts, vectors, dt = rig.parts, rig.vectors, rig.rules.step_s
    centre, force, torque, mass = mean_of(parts, 0, len(parts), at.CENTRE), ORIGIN, ORIGIN, 0.0
    for part in range(len(parts)):
        arm, pull = sub(get3(parts, part, at.CENTRE), centre), get3(parts, part, at.FORCE)
        force, mass = add(force, pull), mass + parts[part, at.MASS]
        torque = add(torque, add(get3(parts, part, at.TORQUE), cross(arm, pull)))
    acceleration = add(scale(force, 1 / mass), (0.0, 0.0, -rig.rules.gravity))
    velocity = add(mean_of(parts, 0, len(parts), at.VELOCITY), scale(acceleration, dt))
    put3(vectors, at.DUE_VELOCITY, 0, velocity)
    put3(vectors, at.DUE_CENTRE, 0, add(centre, scale(velocity, dt)))
    put3(vectors, at.DUE_SPIN, 0, add(angular_momentum(parts, centre), scale(torque, dt)))


@inline
def restore(rig: Rig) -> None:
    """Move the creature as one piece onto what was foreseen, and leave word for the engine."""
    parts, vectors = rig.parts, rig.vectors
    centre = mean_of(parts, 0, len(parts), at.CENTRE)
    shift = sub(get3(vectors, at.DUE_CENTRE, 0), centre)
    kick = sub(get3(vectors, at.DUE_VELOCITY, 0), mean_of(parts, 0, len(parts), at.VELOCITY))
    lost = sub(get3(vectors, at.DUE_SPIN, 0), angular_momentum(parts, centre))
    x, y = _if_spun(parts, centre, (1.0, 0.0, 0.0)), _if_spun(parts, centre, (0.0, 1.0, 0.0))
    z = _if_spun(parts, centre, (0.0, 0.0, 1.0))
    twirl = dot(lost, cross(y, z)), dot(lost, cross(z, x)), dot(lost, cross(x, y))
    twirl = scale(twirl, 1 / dot(x, cross(y, z)))
    for part in range(len(parts)):
        place = get3(parts, part, at.CENTRE)
        change = add(kick, cross(twirl, sub(place, centre)))
        put3(parts, part, at.CENTRE, add(place, shift))
        put3(parts, part, at.VELOCITY, add(get3(parts, part, at.VELOCITY), change))
        put3(parts, part, at.SPIN, add(get3(parts, part, at.SPIN), twirl))
        if part == 0:
            put3(vectors, at.KICK, 0, change)
    put3(vectors, at.SHIFT, 0, shift)
    put3(vectors, at.TWIRL, 0, twirl)
