"""MuJoCo, stepped from a kernel that does not hold the GIL."""

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.creatures import mjcf
from amble.creatures.boxes import Floats
from amble.geometry import ORIGIN, add, cross, dot, get3, get4, put3, sub, unrotate
from amble.physics.rigid import rig as at
from amble.physics.rigid.episode import between_steps
from amble.physics.rigid.mujoco_calls import LANDING_WORDS, step
from amble.physics.rigid.rig import Brains, EngineError, Record, Rig, Stage, touch, untouch

MEMORY_BYTES = 16 * 2**20
_CONTACTS = 8  # Read for each part.
_UNUSED = sum(
    int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{name}"))
    for name in (
        *("EQUALITY", "FRICTIONLOSS", "LIMIT", "SPRING", "DAMPER", "ACTUATION", "EULERDAMP"),
        *("AUTORESET", "MIDPHASE", "ISLAND"),
    )
)


class Views(NamedTuple):
    """The arrays of an mjData, and where each part and hinge is in them."""

    model: int
    data: int
    landing: NDArray[np.int64]
    bodies: NDArray[np.int64]  # (parts, 3): its body, its root's body, and its parent part.
    joints: NDArray[np.int64]  # (hinges, 3): places in qpos and qvel, and its part.
    felt: NDArray[np.int64]
    qpos: Floats
    qvel: Floats
    qfrc_applied: Floats
    xpos: Floats
    xquat: Floats
    cvel: Floats
    cdof: Floats
    subtree_com: Floats
    sensordata: Floats  # (felt * _CONTACTS, 4): whether found, and the normal.
    wrenches: Floats  # (parts, 6): scratch.


@inline
def _read(views: Views, rig: Rig) -> None:
    parts = rig.parts
    for part in range(len(parts)):
        body = views.bodies[part, 0]
        place, spin = get3(views.xpos, body, 0), get3(views.cvel, body, 0)
        arm = sub(place, get3(views.subtree_com, views.bodies[part, 1], 0))
        put3(parts, part, at.CENTRE, place)
        put3(parts, part, at.SPIN, spin)
        put3(parts, part, at.VELOCITY, add(get3(views.cvel, body, 3), cross(spin, arm)))
        for i in range(4):
            parts[part, at.TURN + i] = views.xquat[body, i]
    for hinge in range(len(rig.hinges)):
        rig.hinges[hinge, at.ANGLE] = views.qpos[views.joints[hinge, 0]]
        rig.hinges[hinge, at.SPEED] = views.qvel[views.joints[hinge, 1]]
    for i in range(len(views.felt)):
        untouch(parts, views.felt[i])
        for slot in range(i * _CONTACTS, (i + 1) * _CONTACTS):
            if views.sensordata[slot, 0]:
                touch(parts, views.felt[i], get3(views.sensordata, slot, 1))


@inline
def _along(views: Views, dof: int, part: int) -> float:
    torque = dot(get3(views.cdof, dof, 0), get3(views.wrenches, part, 0))
    return float(torque + dot(get3(views.cdof, dof, 3), get3(views.wrenches, part, 3)))


@inline
def _add_water(views: Views, rig: Rig) -> None:
    """Sum the loads up the tree. MuJoCo's own xfrc_applied takes a Jacobian for each part."""
    parts, wrenches, centre = rig.parts, views.wrenches, get3(views.subtree_com, 1, 0)
    for part in range(len(parts)):
        arm, force = (
            sub(get3(views.xpos, views.bodies[part, 0], 0), centre),
            get3(parts, part, at.FORCE),
        )
        put3(wrenches, part, 0, add(get3(parts, part, at.TORQUE), cross(arm, force)))
        put3(wrenches, part, 3, force)
    for part in range(len(parts) - 1, 0, -1):
        for i in range(6):
            wrenches[views.bodies[part, 2], i] += wrenches[part, i]
    for dof in range(6):
        views.qfrc_applied[dof] = _along(views, dof, 0)
    for hinge in range(len(views.joints)):
        dof = views.joints[hinge, 1]
        views.qfrc_applied[dof] += _along(views, dof, views.joints[hinge, 2])


@inline
def _write(views: Views, rig: Rig) -> None:
    for hinge in range(len(rig.hinges)):
        views.qfrc_applied[views.joints[hinge, 1]] = rig.hinges[hinge, at.LOAD]
    if not rig.rules.on_land:
        _add_water(views, rig)
    twirl = unrotate(get4(rig.parts, 0, at.TURN), get3(rig.vectors, at.TWIRL, 0))
    for axis in range(3):
        views.qpos[axis] += rig.vectors[at.SHIFT, axis]
        views.qvel[axis] += rig.vectors[at.KICK, axis]
        views.qvel[3 + axis] += twirl[axis]
    for row in (at.SHIFT, at.KICK, at.TWIRL):
        put3(rig.vectors, row, 0, ORIGIN)


@kernel
def _run(views: Views, rig: Rig, brains: Brains, record: Record) -> bool:
    while between_steps(rig, brains, record):
        _write(views, rig)
        if not step(views.model, views.data, views.landing, True):
            return False
        _read(views, rig)
    return True


@kernel
def _refresh(views: Views, rig: Rig) -> bool:
    sound = step(views.model, views.data, views.landing, False)
    _read(views, rig)
    return sound


def model_text(stage: Stage, step_s: float, on_land: bool) -> str:
    sensors = (
        f'<contact geom1="part{part}" num="{_CONTACTS}" data="found normal"/>'
        for part in stage.felt
    )
    more = f'<size memory="{MEMORY_BYTES}"/>', "<sensor>", *sensors, "</sensor>"
    trees = "".join(mjcf.body_tree(*actor) for actor in stage.actors)
    return mjcf.model(stage.world, step_s, on_land, trees, more)


class Mujoco:
    def __init__(self, stage: Stage, rig: Rig) -> None:
        text = model_text(stage, rig.rules.step_s, rig.rules.on_land)
        try:
            model = mujoco.MjModel.from_xml_string(text)
            data = mujoco.MjData(model)
        except (ValueError, mujoco.FatalError) as error:
            raise EngineError(str(error)) from None
        model.opt.disableflags |= _UNUSED
        if rig.rules.on_land and stage.felt:
            model.geom("floor").gap = at.FEELS_FLOOR_M  # Found, but with no force.
        bodies, joints = [], []
        first_joints, places, dofs = model.body_jntadr, model.jnt_qposadr, model.jnt_dofadr
        for creature, _, _, first in stage.actors:
            ids = [model.body(f"part{first + i}").id for i in range(len(creature.parts))]
            bodies += [(id_, ids[0], p.parent) for id_, p in zip(ids, creature.parts, strict=True)]
            for part, hinge in creature.hinges:
                joint = first_joints[ids[part]] + hinge
                joints.append((places[joint], dofs[joint], first + part))
        self.model, self.data, self._rig = model, data, rig
        self._views = Views(
            model._address,
            data._address,
            np.zeros(LANDING_WORDS, np.int64),
            np.array(bodies, np.int64),
            np.array(joints, np.int64).reshape(-1, 3),
            np.array(stage.felt, np.int64),
            sensordata=data.sensordata.reshape(-1, 4),
            wrenches=np.zeros((len(bodies), 6)),
            **{name: getattr(data, name) for name in Views._fields[6:-2]},
        )
        self._catch_up()

    def _catch_up(self) -> None:
        if not _refresh(self._views, self._rig):
            raise EngineError("MuJoCo reported an error")

    def run(self, brains: Brains, record: Record) -> None:
        if not _run(self._views, self._rig, brains, record):
            raise EngineError("MuJoCo reported an error")

    def set_friction(self, on: bool) -> None:
        self.model.geom_condim[:] = 3 if on else 1
        self._catch_up()

    def halt(self) -> None:
        self.data.qvel[:] = 0
        self._catch_up()
