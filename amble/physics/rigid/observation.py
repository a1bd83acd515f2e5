"""A jointed creature under a controller outside the engine, and all that it can feel."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import kernel
from amble.creatures.boxes import Floats
from amble.creatures.jointed import JointedCreature
from amble.geometry import ORIGIN, Vector, get3, get4, sub, unrotate
from amble.physics.circuit import clip
from amble.physics.rigid import rig as at
from amble.physics.rigid.episode import bearing
from amble.physics.rigid.rig import Record, Rig
from amble.physics.rigid.simulation import RigidSimulation

Singles = NDArray[np.float32]
Reading = tuple[float, float, float, float]  # The centre of mass and clearance, in m.

_VECTORS = ("travel", "up", "root.velocity", "root.spin", "light")
_FACES = ("+x", "-x", "+y", "-y", "+z", "-z")


def hinge_names(creature: JointedCreature) -> list[str]:
    return [f"hinge[{part},{hinge}]" for part, hinge in creature.hinges]


def labels(creature: JointedCreature) -> Iterator[str]:
    """One for each number that `RigidPilot` observes."""
    yield from map(".".join, product(_VECTORS, "xyz"))
    yield "root.height"
    yield from map(".".join, product(hinge_names(creature), ("angle", "speed")))
    yield from (f"part[{i}].touch{face}" for i in range(len(creature.parts)) for face in _FACES)


class Gauges(NamedTuple):
    record: Record  # Of one tick.
    start_m: Floats  # (1, 3): where scoring began, or NaN.
    weight: float  # Of an action.


@kernel
def push(rig: Rig, gauges: Gauges, action: Singles) -> bool:
    for number in action:
        if not math.isfinite(number):
            return False
    for i in range(len(rig.hinges)):
        rig.hinges[i, at.PUSH] = gauges.weight * clip(action[i], 1.0)
    return True


@kernel
def observe(rig: Rig, gauges: Gauges, out: Singles) -> Reading:
    parts, hinges, reading = rig.parts, rig.hinges, get4(gauges.record.centres, 1, 0)
    turn, light = get4(parts, 0, at.TURN), get3(rig.vectors, at.LIGHT, 0)
    travel = sub(reading[:3], get3(gauges.start_m, 0, 0))
    count = 0
    for vector in (
        ORIGIN if math.isnan(travel[0]) else unrotate(turn, travel),
        unrotate(turn, (0.0, 0.0, 1.0)),
        unrotate(turn, get3(parts, 0, at.VELOCITY)),
        unrotate(turn, get3(parts, 0, at.SPIN)),
        ORIGIN if math.isnan(light[0]) else bearing(parts, 0, light),
    ):
        out[count], out[count + 1], out[count + 2] = vector
        count += 3
    out[count] = parts[0, at.CENTRE + 2] * rig.rules.on_land
    for hinge in range(len(hinges)):
        out[count + 1], out[count + 2] = hinges[hinge, at.ANGLE], hinges[hinge, at.SPEED]
        count += 2
    for part in range(len(parts)):
        for face in range(len(_FACES)):
            count += 1
            out[count] = parts[part, at.TOUCH + face]
    return reading


class RigidPilot:
    """Steps a simulation. Nothing here checks the lengths of actions and observations."""

    def __init__(self, simulation: RigidSimulation) -> None:
        self.simulation = simulation
        poses = np.zeros((2, len(simulation.rig.parts), at.SIZE + 1), np.float32)
        record = Record(np.zeros((2, 4)), poses)
        self._gauges = Gauges(record, np.full((1, 3), np.nan), simulation.command_weight)

    def measure_travel_from(self, centre_m: Vector) -> None:
        self._gauges.start_m[0] = centre_m

    def observe(self, out: Singles) -> None:
        observe(self.simulation.rig, self._gauges, out)

    def step(self, action: Singles, out: Singles) -> Reading | None:
        """The centre of mass and clearance a tick later, or None if `action` is not finite."""
        if not push(self.simulation.rig, self._gauges, action):
            return None
        if not self.simulation.diverged:
            self.simulation.run(self._gauges.record)
        return observe(self.simulation.rig, self._gauges, out)
