"""The baseline: a walk or a swim in PyBullet, as one would write it in Python and NumPy.

It has amble's masses, muscles, water and time step, so that it does the same job. It is spared the
momentum guard, the checks for a blow-up and the recording, and reuses one connection.
"""

import math
from types import SimpleNamespace

import numpy as np
import pybullet as p

from amble.creatures.mechanics import drag_of
from amble.physics.rigid import assembly
from amble.physics.rigid import rig as at
from amble.physics.rigid.bullet_engine import Body
from benchmarks.numpy_brain import NumpyBrain


class PlainBullet:
    def __init__(self, creature, world, on_land: bool) -> None:
        if not p.isConnected():
            p.connect(p.DIRECT)
        p.resetSimulation()
        p.setGravity(0, 0, -world.gravity * on_land)
        p.setTimeStep(dt := 1 / world.steps_per_second)
        self.floor = p.createMultiBody(0, p.createCollisionShape(p.GEOM_PLANE)) if on_land else None
        (actor,) = assembly.cast(creature, None, world, on_land)
        body = Body(p, actor, SimpleNamespace(world=world))
        self.id, self.links, self.joints = body.id, body.links, body.joints
        for link in self.links:
            p.changeDynamics(self.id, link, lateralFriction=1)
        rig = assembly.rig_of([actor], world, on_land, precise=False)
        self.strength, self.damping, self.free = rig.hinges[:, at.STRENGTH : at.DRIVE].T
        self.rules, self.mass, self.drag = rig.rules, actor.mechanics.mass, drag_of(creature, world)
        self.creature, self.world, self.activation = creature, world, np.zeros(len(self.joints))
        self.brain = NumpyBrain(creature.brain, dt / 2)
        sensors = list(enumerate(creature.brain.sensors))
        self.clocks = [(i, s.channel) for i, s in sensors if s.sense == "clock"]
        self.touches = [(i, s.site, s.channel) for i, s in sensors if s.sense == "contact"]
        angles = [(i, creature.hinges.index(s[1:])) for i, s in sensors if s.sense == "angle"]
        self.angles = np.reshape(angles, (-1, 2)).astype(int).T
        self.readings, self.steps = np.zeros(len(sensors)), 0

    def states(self):
        base = (*p.getBasePositionAndOrientation(self.id), *p.getBaseVelocity(self.id))
        return [base, *p.getLinkStates(self.id, self.links[1:], 1)]

    def centre(self):
        return self.mass @ [state[0] for state in self.states()] / self.mass.sum()

    def sense(self, angles):
        for i, channel in self.clocks:
            self.readings[i] = math.sin(
                2 * math.pi * (self.steps * self.rules.step_s + channel / 4)
            )
        self.readings[self.angles[0]] = (angles / (self.free + self.rules.spring_angle))[
            self.angles[1]
        ]
        points = p.getContactPoints(self.id) if self.touches else ()
        for i, part, face in self.touches:
            normals = [
                point[7]
                for point in points
                if point[3] == self.links[part] and point[8] < at.FEELS_FLOOR_M
            ]
            if normals and face < 6:
                turn = np.reshape(p.getMatrixFromQuaternion(self.states()[part][1]), (3, 3))
                local = -np.array(normals) @ turn
                facing = np.hstack([local, -local]).argmax(axis=1)
                normals = np.flatnonzero(facing == face // 2 + 3 * (face % 2))
            self.readings[i] = 1 if len(normals) else -1
        return self.readings

    def swim(self):
        states = self.states()
        turns = np.reshape([p.getMatrixFromQuaternion(state[1]) for state in states], (-1, 3, 3))
        local = np.array([state[-2:] for state in states]) @ turns * self.drag.reshape(-1, 2, 3)
        loads = (-local @ turns.transpose(0, 2, 1)).tolist()
        for link, state, (force, torque) in zip(self.links, states, loads, strict=True):
            p.applyExternalForce(self.id, link, force, state[0], p.WORLD_FRAME)
            p.applyExternalTorque(self.id, link, torque, p.WORLD_FRAME)

    def run(self, seconds: float, awake: bool = True) -> None:
        for _ in range(round(seconds * self.world.steps_per_second)):
            angles, speeds = np.array([s[:2] for s in p.getJointStates(self.id, self.joints)]).T
            if awake:
                drive = self.brain.think(self.sense(angles))
                self.activation += self.rules.response * (drive - self.activation)
                self.steps += 1
            past = (angles - angles.clip(-self.free, self.free)) / self.rules.spring_angle
            torques = self.strength * (self.activation - past) - self.damping * speeds
            p.setJointMotorControlArray(
                self.id, self.joints, p.TORQUE_CONTROL, forces=torques.tolist()
            )
            if self.floor is None:
                self.swim()
            p.stepSimulation()

    def settle(self) -> None:
        p.changeDynamics(self.floor, -1, lateralFriction=0)
        for _ in range(3 * self.world.settle_cycles):
            height = self.centre()[2]
            self.run(1 / 3, awake=False)
            if abs(self.centre()[2] - height) < 0.001:
                break
        p.changeDynamics(self.floor, -1, lateralFriction=self.world.friction)


def distance_m(creature, world, on_land: bool) -> float:
    simulation = PlainBullet(creature, world, on_land)
    if on_land:
        simulation.settle()
    simulation.run(world.warmup_cycles)
    start = simulation.centre()
    simulation.run(world.cycles)
    return float(np.linalg.norm((simulation.centre() - start)[: 2 if on_land else 3]))
