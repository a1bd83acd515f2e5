"""A jointed creature under a controller outside the engine, and all that it can feel."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from amble.compiled import kernel
from amble.creatures.boxes import Floats
from amble.creatures.jointed import JointedCreature
from amble.geometry import ORIGIN, Vector, get3, get4, sub, unrotate
from amble.physics.rigid import rig as at
from amble.physics.rigid.episode import bearing
from amble.physics.rigid.rig import Record
from amble.physics.rigid.simulation import RigidSimulation

Singles = NDArray[np.float32]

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


@kernel
def _push(hinges: Floats, action: Singles, weight: float) -> bool:
    if not np.isfinite(action).all():
        return False
    for i in range(len(hinges)):
        hinges[i, at.PUSH] = weight * min(max(action[i], -1), 1)
    return True


@kernel
def _observe(
    parts: Floats, hinges: Floats, vectors: Floats, travel: Vector, on_land: bool, out: Singles
) -> None:
    turn, light = get4(parts, 0, at.TURN), get3(vectors, at.LIGHT, 0)
    in_root_frame = (
        unrotate(turn, travel),
        unrotate(turn, (0.0, 0.0, 1.0)),
        unrotate(turn, get3(parts, 0, at.VELOCITY)),
        unrotate(turn, get3(parts, 0, at.SPIN)),
        ORIGIN if math.isnan(light[0]) else bearing(parts, 0, light),
    )
    count, faces = 3 * len(_VECTORS), len(_FACES)
    for i in range(count):
        out[i] = in_root_frame[i // 3][i % 3]
    out[count] = parts[0, at.CENTRE + 2] * on_land
    for i in range(2 * len(hinges)):
        out[count + 1 + i] = hinges[i // 2, at.ANGLE + i % 2]
    for i in range(faces * len(parts)):
        out[count + 1 + 2 * len(hinges) + i] = parts[i // faces, at.TOUCH + i % faces]


class RigidPilot:
    """Steps a simulation. Nothing here checks the lengths of actions and observations."""

    def __init__(self, simulation: RigidSimulation) -> None:
        self.simulation, self._weight = simulation, simulation.command_weight
        poses = np.zeros((2, len(simulation.rig.parts), at.SIZE + 1), np.float32)
        self._record = Record(np.zeros((2, 4)), poses)
        self._start_m: Vector | None = None

    def measure_travel_from(self, centre_m: Vector) -> None:
        self._start_m = centre_m

    def observe(self, out: Singles, travel_m: Vector = ORIGIN) -> None:
        parts, hinges, vectors, _, rules = self.simulation.rig
        _observe(parts, hinges, vectors, travel_m, rules.on_land, out)

    def step(self, action: Singles, out: Singles) -> tuple[float, float, float, float] | None:
        """The centre of mass and clearance a tick later, or None if `action` is not finite."""
        if not _push(self.simulation.rig.hinges, action, self._weight):
            return None
        if not self.simulation.diverged:
            self.simulation.run(self._record)
        x, y, z, clearance = self._record.centres[1].tolist()
        self.observe(out, sub((x, y, z), self._start_m) if self._start_m else ORIGIN)
        return x, y, z, clearance
