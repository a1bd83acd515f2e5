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
def angular_momentum(parts: Floats, centre: Vector) -> Vector:
    total = ORIGIN
    for part in range(len(parts)):
        turn, arm = get4(parts, part, at.TURN), sub(get3(parts, part, at.CENTRE), centre)
        spin = unrotate(turn, get3(parts, part, at.SPIN))
        own = rotate(turn, times(spin, get3(parts, part, at.INERTIA)))
        orbit = scale(cross(arm, get3(parts, part, at.VELOCITY)), parts[part, at.MASS])
        total = add(total, add(own, orbit))
    return total


@inline
def _inertia(parts: Floats, centre: Vector) -> tuple[Vector, Vector, Vector]:
    """The angular momentum of the whole, turning as one piece about x, about y and about z."""
    about_x = about_y = about_z = ORIGIN
    for part in range(len(parts)):
        w, i, j, k = turn = get4(parts, part, at.TURN)
        x, y, z = sub(get3(parts, part, at.CENTRE), centre)
        own, mass = get3(parts, part, at.INERTIA), parts[part, at.MASS]
        # The world's axes in the part's frame, and what its mass adds at that distance.
        axis = 1 - 2 * (j * j + k * k), 2 * (i * j - k * w), 2 * (i * k + j * w)
        orbit = scale((y * y + z * z, -x * y, -x * z), mass)
        about_x = add(about_x, add(rotate(turn, times(axis, own)), orbit))
        axis = 2 * (i * j + k * w), 1 - 2 * (i * i + k * k), 2 * (j * k - i * w)
        orbit = scale((-x * y, x * x + z * z, -y * z), mass)
        about_y = add(about_y, add(rotate(turn, times(axis, own)), orbit))
        axis = 2 * (i * k - j * w), 2 * (j * k + i * w), 1 - 2 * (i * i + j * j)
        orbit = scale((-x * z, -y * z, x * x + y * y), mass)
        about_z = add(about_z, add(rotate(turn, times(axis, own)), orbit))
    return about_x, about_y, about_z


@inline
def take_stock(rig: Rig) -> None:
    """Make what the whole has now what it is due."""
    parts, vectors = rig.parts, rig.vectors
    centre = mean_of(parts, 0, len(parts), at.CENTRE)
    put3(vectors, at.DUE_CENTRE, 0, centre)
    put3(vectors, at.DUE_VELOCITY, 0, mean_of(parts, 0, len(parts), at.VELOCITY))
    put3(vectors, at.DUE_SPIN, 0, angular_momentum(parts, centre))


@inline
def foresee(rig: Rig) -> None:
    """Move what is due on by a step, under the loads from outside."""
    parts, vectors, dt = rig.parts, rig.vectors, rig.rules.step_s
    centre, force, torque, mass = get3(vectors, at.DUE_CENTRE, 0), ORIGIN, ORIGIN, 0.0
    for part in range(len(parts)):
        arm, pull = sub(get3(parts, part, at.CENTRE), centre), get3(parts, part, at.FORCE)
        force, mass = add(force, pull), mass + parts[part, at.MASS]
        torque = add(torque, add(get3(parts, part, at.TORQUE), cross(arm, pull)))
    acceleration = add(scale(force, 1 / mass), (0.0, 0.0, -rig.rules.gravity))
    velocity = add(get3(vectors, at.DUE_VELOCITY, 0), scale(acceleration, dt))
    put3(vectors, at.DUE_VELOCITY, 0, velocity)
    put3(vectors, at.DUE_CENTRE, 0, add(centre, scale(velocity, dt)))
    put3(vectors, at.DUE_SPIN, 0, add(get3(vectors, at.DUE_SPIN, 0), scale(torque, dt)))


@inline
def restore(rig: Rig) -> None:
    """Move the creature as one piece onto what was foreseen, and leave word for the engine."""
    parts, vectors = rig.parts, rig.vectors
    centre = mean_of(parts, 0, len(parts), at.CENTRE)
    shift = sub(get3(vectors, at.DUE_CENTRE, 0), centre)
    kick = sub(get3(vectors, at.DUE_VELOCITY, 0), mean_of(parts, 0, len(parts), at.VELOCITY))
    lost = sub(get3(vectors, at.DUE_SPIN, 0), angular_momentum(parts, centre))
    x, y, z = _inertia(parts, centre)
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
