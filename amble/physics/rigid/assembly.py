"""From creatures and a world to the tables of the episode loop."""

import math
from collections.abc import Sequence

import numpy as np

from amble.creatures.boxes import Floats
from amble.creatures.brains import Sense
from amble.creatures.jointed import JointedCreature, Part, corners_of
from amble.creatures.mechanics import drag_of, mechanics_of
from amble.geometry import ORIGIN, UNTURNED, Turn, Vector, about, compose, rotate
from amble.physics.circuit import NO_BRAIN, Circuit, circuit_of
from amble.physics.rigid import rig as at
from amble.physics.rigid.rig import Actor, Brains, Rig, Rules
from amble.worlds import JointedWorld

CUBE = JointedCreature([Part((0.25, 0.25, 0.25), colour=7)])
STARTING_LINE_M = 0.75  # From the cube's centre.
RESPONSE_S = 0.04  # A muscle's time constant. Without it, buzzing would beat any gait.
_SPRING_STEPS = 2.4  # A limit's spring spans this many steps at `joint_speed`. Under 2 is unstable.
_LEAN = compose(about(0, 0.07), about(1, 0.09))  # So that nothing starts balanced on edge.
_DROP_M = 0.002

Place = tuple[Vector, Turn]


def _turned_corners(creature: JointedCreature, turn: Turn) -> tuple[Floats, Turn]:
    points = np.array(rotate(turn, tuple(corners_of(creature.boxes).T)))
    return points, compose(turn, creature.parts[0].turn)


def _alone(creature: JointedCreature, on_land: bool) -> Place:
    if not on_land:
        return ORIGIN, creature.parts[0].turn
    (_, _, z), turn = _turned_corners(creature, _LEAN)
    return (0.0, 0.0, _DROP_M - z.min()), turn


def _behind_the_line(creature: JointedCreature, side: int) -> Place:
    """Behind a plane that leans back at 45 degrees, so that toppling brings nobody nearer."""
    (x, _, z), turn = _turned_corners(creature, about(2, math.pi * (side > 0)))
    back = STARTING_LINE_M + (z - z.min() - side * x).max()
    return (side * back, 0.0, _DROP_M - z.min()), turn


def cast(
    creature: JointedCreature, rival: JointedCreature | None, world: JointedWorld, on_land: bool
) -> list[Actor]:
    """The creature alone; or the creature, its rival and the cube between them."""
    entries = [(creature, _alone(creature, on_land))]
    if rival is not None:
        entries = [
            (each, _behind_the_line(each, side)) for each, side in ((creature, -1), (rival, 1))
        ]
        entries.append((CUBE, ((0.0, 0.0, CUBE.parts[0].size[2] / 2), UNTURNED)))
    actors, first = [], 0
    for each, place in entries:
        actors.append(Actor(each, mechanics_of(each, world), place, first))
        first += len(each.parts)
    return actors


def rig_of(actors: Sequence[Actor], world: JointedWorld, on_land: bool, precise: bool) -> Rig:
    count, substeps = actors[-1].first + len(actors[-1].creature.parts), 2 if precise else 1
    step_s = 1 / (world.steps_per_second * substeps)
    firsts = [actor.first for actor in actors[1:]] or [count, count]
    rules = Rules(
        step_s=step_s,
        steps_per_thought=substeps,
        steps_per_tick=world.steps_per_second // world.ticks_per_cycle * substeps,
        gravity=world.gravity * on_land,
        on_land=on_land,
        precise=precise,
        response=-math.expm1(-step_s / RESPONSE_S),
        spring_angle=_SPRING_STEPS * world.joint_speed / world.steps_per_second,
        fastest_hinge=float(world.steps_per_second),  # A radian a step.
        rival=firsts[0],
        cube=firsts[1],
    )
    parts, fittings = np.zeros((count, at.PART_COLUMNS)), []
    parts[:, at.TOUCH : at.MASS] = -1
    for creature, (mass, inertia, strength, damping), _, first in actors:
        own = parts[first : first + len(mass)]
        own[:, : at.VELOCITY], own[:, at.MASS] = creature.boxes, mass
        own[:, at.INERTIA : at.DRAG] = inertia
        if not on_land:
            own[:, at.DRAG :] = drag_of(creature, world)
        for part, hinge in creature.hinges:
            free = creature.parts[part].limits[hinge] - rules.spring_angle
            fittings.append((strength[part], damping[part], free))
    hinges, vectors = np.zeros((len(fittings), at.HINGE_COLUMNS)), np.zeros((at.VECTOR_ROWS, 3))
    hinges[:, at.STRENGTH : at.DRIVE] = np.reshape(fittings, (-1, 3))
    vectors[at.LIGHT] = np.nan
    return Rig(parts, hinges, vectors, np.zeros(at.COUNTS, np.int64), rules)


IDLE = circuit_of(NO_BRAIN, 1, False)._replace(steps=0)


def brains_of(actors: Sequence[Actor], world: JointedWorld, precise: bool) -> Brains:
    """Their sensors' sites and their muscles are rows of the rig's tables."""
    circuits: list[Circuit] = [IDLE, IDLE]
    first_hinge = 0
    for number, (creature, _, _, first) in enumerate(actors):
        row_of = {hinge: first_hinge + i for i, hinge in enumerate(creature.hinges)}
        first_hinge += len(row_of)
        if brain := creature.brain:
            circuits[number] = made = circuit_of(brain, 1 / world.steps_per_second, precise)
            made.sensors[:, 1] = [
                row_of[site, channel] if sense == "angle" else first + site
                for sense, site, channel in brain.sensors
            ]
            made.effectors[:, 0] = [row_of[site, channel] for site, channel, _ in brain.effectors]
    return circuits[0], circuits[1]


def felt_by(brains: Brains) -> list[int]:
    rows = (row for brain in brains for row in brain.sensors.tolist())
    return sorted({site for sense, site, _ in rows if sense == Sense.CONTACT})
