"""The tables that the episode loop and an engine share, and what an engine must do."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline
from amble.creatures.boxes import CENTRE, SIZE, TURN, Floats
from amble.creatures.brains import ANY_FACE
from amble.creatures.jointed import JointedCreature
from amble.creatures.mechanics import Mechanics
from amble.geometry import Turn, Vector, get4, unrotate
from amble.physics.circuit import Circuit
from amble.worlds import JointedWorld

__all__ = ["CENTRE", "SIZE", "TURN"]

# Columns of `parts`, after a box's own. The engine writes its pose, motion and touch, and
# applies its force and torque. All of those are in the world's frame, about its centre.
VELOCITY, SPIN, FORCE, TORQUE, TOUCH = 10, 13, 16, 19, 22
MASS, INERTIA, DRAG, SPIN_DRAG, PART_COLUMNS = 29, 30, 33, 36, 39
# Columns of `hinges`. The engine writes the first two, and applies the third.
ANGLE, SPEED, LOAD, STRENGTH, DAMPING, FREE_ANGLE, DRIVE, PUSH, ACTIVATION = range(9)
LAST_SPEED, HINGE_COLUMNS = 9, 10
# Rows of `vectors`. The engine adds the first three to the first root's place, velocity and spin.
# ENERGY holds the last total, and how much of it nothing has paid for.
SHIFT, KICK, TWIRL, DUE_CENTRE, DUE_VELOCITY, DUE_SPIN, LIGHT, ENERGY, VECTOR_ROWS = range(9)
# Places in `counts`.
STEP, ROW, STEPPED, ADRIFT, AWAKE, DIVERGED, COUNTS = range(7)

# A face feels the floor from this far. In MuJoCo a sliding foot skips, and in PyBullet it does not.
FEELS_FLOOR_M = 0.015


class Rules(NamedTuple):
    step_s: float
    steps_per_thought: int
    steps_per_tick: int
    gravity: float
    on_land: bool
    precise: bool
    response: float  # The share of its way to a new drive that a muscle goes in a step.
    spring_angle: float  # Over which a limit's spring grows to the muscle's whole strength.
    fastest_hinge: float
    rival: int  # The first part of the rival, and of the cube. Alone, both are the count of parts.
    cube: int


class Rig(NamedTuple):
    parts: Floats
    hinges: Floats
    vectors: Floats
    counts: NDArray[np.int64]
    rules: Rules


class Record(NamedTuple):
    """Row t is the state t ticks into the call."""

    centres: Floats  # (ticks + 1, 4): the first creature's centre of mass, and its clearance.
    poses: NDArray[np.float32]  # (ticks + 1, parts, 8): centre, turn, and clearance.


Brains: TypeAlias = tuple[Circuit, Circuit]


class Actor(NamedTuple):
    creature: JointedCreature
    mechanics: Mechanics
    place: tuple[Vector, Turn]  # Of its root, at the start.
    first: int  # Its first row of `parts`.


class Stage(NamedTuple):
    """All that an engine needs to build its model."""

    actors: Sequence[Actor]
    world: JointedWorld
    felt: Sequence[int]  # The parts whose touch somebody reads.


class Engine(Protocol):
    """It has no muscles, joint limits or water: the episode loop gives it those as loads."""

    def __init__(self, stage: Stage, rig: Rig) -> None:
        """Build the model, and write its state into `rig`. Raise EngineError if that fails."""

    def run(self, brains: Brains, record: Record) -> None:
        """Step for as long as `between_steps` asks. Raise EngineError if the engine fails."""

    def set_friction(self, on: bool) -> None: ...

    def halt(self) -> None:
        """Take away every velocity."""


class EngineError(Exception):
    pass


@inline
def touch(parts: Floats, part: int, outward: Vector) -> None:
    """Mark the face that looks most along a contact's normal: +x, -x, +y, -y, +z or -z."""
    local = unrotate(get4(parts, part, TURN), outward)
    axis = 0 if abs(local[0]) >= abs(local[1]) else 1
    axis = axis if abs(local[axis]) >= abs(local[2]) else 2
    parts[part, TOUCH + 2 * axis + int(local[axis] < 0)] = 1
    parts[part, TOUCH + ANY_FACE] = 1


@inline
def untouch(parts: Floats, part: int) -> None:
    for face in range(ANY_FACE + 1):
        parts[part, TOUCH + face] = -1
