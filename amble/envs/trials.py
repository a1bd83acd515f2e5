"""A creature with its task and its world, ready to start in whichever engine is its own."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeAlias

import numpy as np

from amble.creatures.boxes import Floats
from amble.creatures.jointed import MAX_LENGTH_M, JointedCreature, Part
from amble.creatures.kinds import (
    Body,
    Creature,
    as_creature,
    as_jointed,
    as_voxel,
    kind_of,
    world_of_kind,
)
from amble.envs.tasks import LIGHT_DISTANCE_EDGES, TASKS, Task, TaskLike, find_task, task_name
from amble.errors import InputError
from amble.physics.rigid.simulation import RigidSimulation
from amble.physics.voxel.assembly import PRECISE, QUICK
from amble.physics.voxel.simulation import VoxelSimulation
from amble.worlds import AnyWorld, World, WorldLike

Simulation: TypeAlias = VoxelSimulation | RigidSimulation

BLOCK = JointedCreature([Part((0.4, 0.4, 0.4))])  # The rival of a creature that has none.


class Status(StrEnum):
    OK = "ok"
    DIVERGED = "diverged"
    EMPTY = "empty"
    DISCONNECTED = "disconnected"
    NO_MUSCLE = "no_muscle"
    OVERSIZED = "oversized"
    OVERLAPPING = "overlapping"
    UNTRIED = "untried"

    def __repr__(self) -> str:
        return repr(self.value)


_FAULTS = {
    Status.EMPTY: "is empty",
    Status.DISCONNECTED: "is in several pieces: voxels join only across a shared face",
    Status.NO_MUSCLE: "has no muscle (material 3 or 4, or a joint that is not rigid)",
    Status.OVERSIZED: f"is oversized: cut off as it grew, or over {MAX_LENGTH_M:g} m long",
    Status.OVERLAPPING: "has parts that overlap, and are not parent and child",
}


def body_status(creature: Creature) -> Status:
    """Whether a body can be put to a task, and if not, why."""
    return Status(creature.fault or "ok")


def require_usable(creature: Creature, name: str = "the body") -> None:
    """For where a result with a status has no place, such as a film or an environment."""
    if (status := body_status(creature)) in _FAULTS:
        raise InputError(f"{name} {_FAULTS[status]}")


def require_kind(task: str, kind: str) -> None:
    if kind not in find_task(task).kinds:
        able = ", ".join(name for name, each in TASKS.items() if kind in each.kinds)
        raise InputError(f"the task {task} is not for {kind} creatures, which can: {able}")


@dataclass(frozen=True)
class Trial:
    creature: Creature
    task: Task
    world: AnyWorld
    rival: JointedCreature | None = None
    threads: int = 1  # That a large voxel body may use. They change no result.

    def ticks(self, cycles: float) -> int:
        return round(cycles * self.world.ticks_per_cycle)

    def among(self, trials: int, workers: int) -> "Trial":
        """With its share of the threads that so few trials would leave idle."""
        return replace(self, threads=workers // trials) if workers >= 2 * trials else self

    def start(self, precise: bool, case: int = 0, every_touch: bool = False) -> Simulation:
        creature, world, on_land = self.creature, self.world, self.task.on_land
        simulation: Simulation = (
            VoxelSimulation(
                as_voxel(creature), world, PRECISE if precise else QUICK, on_land, self.threads
            )
            if isinstance(world, World)
            else RigidSimulation(
                as_jointed(creature), world, precise, on_land, self.rival, every_touch
            )
        )
        shine(simulation, self.task.lights, case)
        return simulation


def far_light_m(directions: Floats, case: int, world: AnyWorld) -> Floats:
    """From a creature to its light."""
    return np.asarray(LIGHT_DISTANCE_EDGES * world.edge_m * directions[case % len(directions)])


def shine(simulation: Simulation, directions: Floats, case: int) -> None:
    """Put the light far off from where the creature is now, if the task has one."""
    if len(directions):
        simulation.light_m[:] = simulation.centre_m + far_light_m(
            directions, case, simulation.world
        )


def trial_for(
    body: Body,
    task: TaskLike | None = None,
    world: WorldLike | None = None,
    engine: str | None = None,
    rival: Body | None = None,
) -> Trial:
    """What is not named is the creature's own, or else the usual one.

    A user's task is imported only if it is named here, and not if the creature names it.
    """
    creature = as_creature(body)
    name, kind = task_name(task or creature.task or "walk"), kind_of(creature)
    chosen = find_task(name, may_import=bool(task))
    require_kind(name, kind)
    where = world_of_kind(kind, creature.world if world is None else world, engine, chosen.world)
    where = chosen.checked_setting(where)
    if rival is None:
        return Trial(creature, chosen, where, BLOCK if chosen.contested else None)
    if not chosen.contested:
        raise InputError(f"a rival is for the task cube, not {name}")
    require_usable(opponent := as_jointed(rival), "the rival")
    return Trial(creature, chosen, where, opponent)
