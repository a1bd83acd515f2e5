"""The stages of `mj_step` that a creature needs, in a kernel that does not hold the GIL."""

from typing import NamedTuple

from amble.compiled import inline, kernel
from amble.geometry import ORIGIN, add, cross, dot, get3, get4, put3, sub, unrotate
from amble.physics.rigid import mujoco_calls as mj
from amble.physics.rigid import rig as at
from amble.physics.rigid.addresses import floats, ints, table
from amble.physics.rigid.contact_forces import Solver, press
from amble.physics.rigid.contacts import Contacts, find_contacts
from amble.physics.rigid.episode import between_steps
from amble.physics.rigid.mujoco_calls import jump_to, landed
from amble.physics.rigid.mujoco_model import Arrays
from amble.physics.rigid.rig import Brains, Record, Rig


class Places(NamedTuple):
    """The addresses of tables."""

    bodies: int  # (parts,) ints
    joints: int  # (hinges, 3) ints: places in qpos and qvel, and its body.
    wrenches: int  # (bodies, 6): scratch.
    pressing: int  # One int: what `find_contacts` last counted.
    friction: int  # One float.
    landing: int


class Machine(NamedTuple):
    arrays: Arrays
    places: Places
    contacts: Contacts
    solver: Solver


@inline
def _read(arrays: Arrays, places: Places, rig: Rig) -> None:
    parts, motions, joints = rig.parts, table(arrays.cvel, 6), ints(places.joints)
    for part in range(len(parts)):
        body = ints(places.bodies)[part]
        place, spin = get3(table(arrays.xpos, 3), body, 0), get3(motions, body, 0)
        arm = sub(place, get3(table(arrays.subtree_com, 3), ints(arrays.body_rootid)[body], 0))
        put3(parts, part, at.CENTRE, place)
        put3(parts, part, at.SPIN, spin)
        put3(parts, part, at.VELOCITY, add(get3(motions, body, 3), cross(spin, arm)))
        for i in range(4):
            parts[part, at.TURN + i] = floats(arrays.xquat)[4 * body + i]
    for hinge in range(len(rig.hinges)):
        rig.hinges[hinge, at.ANGLE] = floats(arrays.qpos)[joints[3 * hinge]]
        rig.hinges[hinge, at.SPEED] = floats(arrays.qvel)[joints[3 * hinge + 1]]


@inline
def _along(arrays: Arrays, places: Places, dof: int, body: int) -> float:
    axes, wrenches = table(arrays.cdof, 6), table(places.wrenches, 6)
    torque = dot(get3(axes, dof, 0), get3(wrenches, body, 0))
    return float(torque + dot(get3(axes, dof, 3), get3(wrenches, body, 3)))


@inline
def _add_water(arrays: Arrays, places: Places, rig: Rig) -> None:
    """Sum the loads up the tree. MuJoCo's own xfrc_applied takes a Jacobian for each part."""
    parts, wrenches, bodies = rig.parts, table(places.wrenches, 6), ints(places.bodies)
    centre, loads = get3(table(arrays.subtree_com, 3), 1, 0), floats(arrays.qfrc_applied)
    for part in range(len(parts)):
        arm = sub(get3(table(arrays.xpos, 3), bodies[part], 0), centre)
        force = get3(parts, part, at.FORCE)
        put3(wrenches, bodies[part], 0, add(get3(parts, part, at.TORQUE), cross(arm, force)))
        put3(wrenches, bodies[part], 3, force)
    for part in range(len(parts) - 1, 0, -1):
        body = bodies[part]
        for i in range(6):
            wrenches[ints(arrays.body_parentid)[body], i] += wrenches[body, i]
    for dof in range(6):
        loads[dof] = _along(arrays, places, dof, 1)
    for hinge in range(len(rig.hinges)):
        dof, body = ints(places.joints)[3 * hinge + 1], ints(places.joints)[3 * hinge + 2]
        loads[dof] += _along(arrays, places, dof, body)


@inline
def _write(arrays: Arrays, places: Places, rig: Rig) -> None:
    qpos, qvel, loads = floats(arrays.qpos), floats(arrays.qvel), floats(arrays.qfrc_applied)
    for hinge in range(len(rig.hinges)):
        loads[ints(places.joints)[3 * hinge + 1]] = rig.hinges[hinge, at.LOAD]
    if not rig.rules.on_land:
        _add_water(arrays, places, rig)
    twirl = unrotate(get4(rig.parts, 0, at.TURN), get3(rig.vectors, at.TWIRL, 0))
    for axis in range(3):
        qpos[axis] += rig.vectors[at.SHIFT, axis]
        qvel[axis] += rig.vectors[at.KICK, axis]
        qvel[3 + axis] += twirl[axis]
    for row in (at.SHIFT, at.KICK, at.TWIRL):
        put3(rig.vectors, row, 0, ORIGIN)


@kernel
def run(machine: Machine, rig: Rig, brains: Brains, record: Record) -> bool:
    """Step until `record` is full. With no rows in it, only bring `rig` up to date.

    False after an error. More contacts than there is room for are left to MuJoCo's own solver.
    """
    arrays, places, contacts, solver = machine
    model, data, pressing = arrays.model, arrays.data, ints(places.pressing)
    if landed(jump_to(places.landing)):
        jump_to(0)
        return False
    stepping = len(record.centres) > 0
    while not stepping or between_steps(rig, brains, record):
        if stepping:
            _write(arrays, places, rig)
            if pressing[0] > contacts.room:
                mj.mj_step2(model, data)
            else:
                friction = floats(places.friction)[0]
                press(arrays, contacts, solver, pressing[0], friction, rig.rules.step_s)
                mj.mj_Euler(model, data)
        mj.mj_kinematics(model, data)
        mj.mj_comPos(model, data)
        mj.mj_makeM(model, data)
        mj.mj_factorM(model, data)
        mj.mj_comVel(model, data)
        mj.mj_rne(model, data, 0, arrays.qfrc_bias)
        _read(arrays, places, rig)
        pressing[0] = find_contacts(arrays, contacts, rig.parts, rig.rules.on_land)
        if pressing[0] > contacts.room:
            mj.mj_collision(model, data)
            mj.mj_makeConstraint(model, data)
            mj.mj_referenceConstraint(model, data)
        if not stepping:
            break
    jump_to(0)
    return True
