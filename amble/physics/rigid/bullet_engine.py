"""PyBullet, which has no C interface to call, and so is stepped from Python."""

import math
import weakref
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pybullet

from amble.creatures.jointed import JointedCreature
from amble.creatures.urdf import to_urdf
from amble.geometry import ORIGIN, scale
from amble.physics.rigid import rig as at
from amble.physics.rigid.episode import between_steps_from_python
from amble.physics.rigid.rig import Actor, Brains, EngineError, Record, Rig, Stage, touch, untouch

_LOADING = (
    pybullet.URDF_USE_INERTIA_FROM_FILE
    | pybullet.URDF_USE_SELF_COLLISION
    | pybullet.URDF_USE_SELF_COLLISION_INCLUDE_PARENT
)
_TOUCHING_M = 0.001


def _overlapping_pairs(creature: JointedCreature) -> list[tuple[int, int]]:
    """As in MuJoCo, rigidly joined parts are a piece, which passes through its parent piece."""
    pieces: list[int] = []
    for number, part in enumerate(creature.parts):
        pieces.append(pieces[part.parent] if number and not part.hinges else number)
    above = [pieces[max(creature.parts[piece].parent, 0)] for piece in pieces]
    pairs = combinations(range(len(pieces)), 2)
    return [(i, j) for i, j in pairs if pieces[i] in (pieces[j], above[j]) or pieces[j] == above[i]]


class Client:
    """`pybullet`, with every call sent to a simulation of its own."""

    def __init__(self) -> None:
        self._id = pybullet.connect(pybullet.DIRECT)
        weakref.finalize(self, pybullet.disconnect, self._id)

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, call := partial(getattr(pybullet, name), physicsClientId=self._id))
        return call


class Body:
    """A creature in PyBullet, which numbers links in an order of its own."""

    def __init__(self, client: Client, actor: Actor, stage: Stage) -> None:
        creature, _, (place, (w, x, y, z)), _ = actor
        with TemporaryDirectory() as folder:
            (path := Path(folder, "creature.urdf")).write_text(
                to_urdf(creature, stage.world, False)
            )
            self.id = client.loadURDF(str(path), place, (x, y, z, w), flags=_LOADING)
        infos = [client.getJointInfo(self.id, i) for i in range(client.getNumJoints(self.id))]
        joint_named = {info[1].decode(): info[0] for info in infos}
        link_named = {info[12].decode(): info[0] for info in infos} | {"part0": -1}
        self.links = [link_named[f"part{i}"] for i in range(len(creature.parts))]
        self.joints = [joint_named[f"part{part}_{hinge}"] for part, hinge in creature.hinges]
        # By default, it slows every link and brakes every joint.
        client.changeDynamics(self.id, -1, linearDamping=0, angularDamping=0)
        for joint in self.joints:
            client.setJointMotorControl2(self.id, joint, pybullet.VELOCITY_CONTROL, force=0)
        for i, j in _overlapping_pairs(creature):
            client.setCollisionFilterPair(self.id, self.id, self.links[i], self.links[j], False)


class Bullet:
    def __init__(self, stage: Stage, rig: Rig) -> None:
        self._rig, self._stage = rig, stage
        try:
            self.client = client = Client()
            client.setGravity(0, 0, -rig.rules.gravity)
            client.setPhysicsEngineParameter(rig.rules.step_s, deterministicOverlappingPairs=1)
            self._floors = []
            if rig.rules.on_land:
                floor = client.createMultiBody(0, client.createCollisionShape(pybullet.GEOM_PLANE))
                self._floors.append((floor, -1))
            self.bodies = [Body(client, actor, stage) for actor in stage.actors]
        except pybullet.error as error:
            raise EngineError(str(error)) from None
        self._links = [(body.id, link) for body in self.bodies for link in body.links]
        self._felt = {self._links[part]: part for part in stage.felt}
        self.set_friction(True)
        self._read()

    def run(self, brains: Brains, record: Record) -> None:
        try:
            while between_steps_from_python(self._rig, brains, record):
                self._write()
                self.client.stepSimulation()
                self._read()
        except pybullet.error as error:
            raise EngineError(str(error)) from None

    def set_friction(self, on: bool) -> None:
        each = math.sqrt(self._stage.world.friction) * on  # It multiplies the two that meet.
        for body, link in self._floors + self._links:
            self.client.changeDynamics(body, link, lateralFriction=each)

    def halt(self) -> None:
        for body in self.bodies:
            self.client.resetBaseVelocity(body.id, ORIGIN, ORIGIN)
            for joint in body.joints:
                angle = self.client.getJointState(body.id, joint)[0]
                self.client.resetJointState(body.id, joint, angle, 0)
        self._read()

    def _write(self) -> None:
        client, (parts, hinges, vectors, _, rules) = self.client, self._rig
        loads = iter(hinges[:, at.LOAD].tolist())
        for body in self.bodies:
            if forces := [next(loads) for _ in body.joints]:
                client.setJointMotorControlArray(
                    body.id, body.joints, pybullet.TORQUE_CONTROL, forces=forces
                )
        if vectors[: at.TWIRL + 1].any():  # The root's row holds the change already.
            root, (x, y, z, w, *turn) = parts[0].tolist(), parts[0, : at.SIZE].tolist()
            client.resetBasePositionAndOrientation(self.bodies[0].id, (x, y, z), (*turn, w))
            motion = root[at.VELOCITY : at.SPIN], root[at.SPIN : at.FORCE]
            client.resetBaseVelocity(self.bodies[0].id, *motion)
            vectors[: at.TWIRL + 1] = 0
        if not rules.on_land:
            for link, row in zip(self._links, parts.tolist(), strict=True):
                force, torque = row[at.FORCE : at.TORQUE], row[at.TORQUE : at.TOUCH]
                client.applyExternalForce(*link, force, row[: at.TURN], pybullet.WORLD_FRAME)
                client.applyExternalTorque(*link, torque, pybullet.WORLD_FRAME)

    def _read(self) -> None:
        client, parts, poses, motions, angles = self.client, self._rig.parts, [], [], []
        for body in self.bodies:
            states = [
                (*client.getBasePositionAndOrientation(body.id), *client.getBaseVelocity(body.id))
            ]
            if body.links[1:]:
                states += client.getLinkStates(body.id, body.links[1:], 1, 1)
            for place, (x, y, z, w), *_, velocity, spin in states:
                poses.append((*place, w, x, y, z))
                motions.append(velocity + spin)
            if body.joints:
                angles += [state[:2] for state in client.getJointStates(body.id, body.joints)]
        parts[:, : at.SIZE], parts[:, at.VELOCITY : at.FORCE] = poses, motions
        if angles:
            self._rig.hinges[:, : at.LOAD] = angles
        for part in self._felt.values():
            untouch(parts, part)
        for point in client.getContactPoints() if self._felt else ():
            _, one, other, one_link, other_link, _, _, toward_one, gap, *_ = point
            on_floor = not {(one, -1), (other, -1)}.isdisjoint(self._floors)
            reach = at.FEELS_FLOOR_M if on_floor else _TOUCHING_M
            for link, sign in (((one, one_link), -1), ((other, other_link), 1)):
                if gap < reach and link in self._felt:
                    touch(parts, self._felt[link], scale(toward_one, sign))
