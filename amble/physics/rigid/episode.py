"""All that happens between two steps of an engine: sensing, thinking, muscles and water."""

import math

from amble.compiled import inline, kernel
from amble.creatures.boxes import Floats, reach
from amble.creatures.brains import Sense
from amble.geometry import (
    ORIGIN,
    Vector,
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
from amble.physics.circuit import Circuit, clip, clock, effort, think
from amble.physics.rigid import rig as at
from amble.physics.rigid.energy import is_paid_for
from amble.physics.rigid.momentum import foresee, mean_of, restore, take_stock
from amble.physics.rigid.rig import Brains, Record, Rig

_MAX_SPEED_M_S = 200.0
_MAX_DEPTH_M = 1.0
_CLEAR_M = 0.02  # PyBullet's contacts reach this far.


@inline
def _clearance(parts: Floats, part: int) -> float:
    size = get3(parts, part, at.SIZE)
    return float(
        parts[part, at.CENTRE + 2] - reach(get4(parts, part, at.TURN), size, (0.0, 0.0, 1.0))
    )


@inline
def _is_adrift(rig: Rig) -> bool:
    """Whether one creature is alone, and clear of the floor."""
    for part in range(len(rig.parts) if rig.rules.on_land else 0):
        if _clearance(rig.parts, part) < _CLEAR_M:
            return False
    return rig.rules.rival == len(rig.parts)


@inline
def _is_sound(rig: Rig) -> bool:
    """NaN is not."""
    sound = not rig.rules.on_land or rig.parts[0, at.CENTRE + 2] > -_MAX_DEPTH_M
    for part in range(len(rig.parts)):
        velocity = get3(rig.parts, part, at.VELOCITY)
        sound &= dot(velocity, velocity) < _MAX_SPEED_M_S**2
    for hinge in range(len(rig.hinges)):
        sound &= abs(rig.hinges[hinge, at.SPEED]) < rig.rules.fastest_hinge
    return bool(sound)


@inline
def _note(rig: Rig, record: Record, row: int) -> None:
    parts, lowest = rig.parts, math.inf
    for part in range(len(parts)):
        clearance = _clearance(parts, part)
        lowest = min(lowest, clearance) if part < rig.rules.rival else lowest
        for column in range(at.SIZE):
            record.poses[row, part, column] = parts[part, column]
        record.poses[row, part, at.SIZE] = clearance
    put3(record.centres, row, 0, mean_of(parts, 0, rig.rules.rival, at.CENTRE))
    record.centres[row, 3] = lowest


@inline
def bearing(parts: Floats, part: int, goal: Vector) -> Vector:
    """The unit direction to `goal`, in the part's frame."""
    way = sub(goal, get3(parts, part, at.CENTRE))
    return unrotate(get4(parts, part, at.TURN), scale(way, 1 / math.sqrt(dot(way, way) + 1e-12)))


@inline
def _reading(rig: Rig, sense: int, site: int, channel: int) -> float:
    parts, rules = rig.parts, rig.rules
    if sense == Sense.CLOCK:
        return clock(rig.counts[at.STEP] * rules.step_s, channel)
    if sense == Sense.ANGLE:
        limit = rig.hinges[site, at.FREE_ANGLE] + rules.spring_angle
        return float(rig.hinges[site, at.ANGLE] / limit)
    if sense == Sense.CONTACT:
        return float(parts[site, at.TOUCH + channel])
    contested = rules.cube < len(parts)
    if sense == Sense.LIGHT:
        goal = get3(parts, rules.cube, at.CENTRE) if contested else get3(rig.vectors, at.LIGHT, 0)
    elif contested:
        first, end = (rules.rival, rules.cube) if site < rules.rival else (0, rules.rival)
        goal = mean_of(parts, first, end, at.CENTRE)
    else:
        return 0.0
    return 0.0 if math.isnan(goal[0]) else float(bearing(parts, site, goal)[channel])


@inline
def _decide(rig: Rig, brain: Circuit) -> None:
    sensors = brain.sensors
    for i in range(len(sensors)):
        brain.signals[1 + i] = _reading(rig, sensors[i, 0], sensors[i, 1], sensors[i, 2])
    think(brain)
    for i in range(len(brain.effectors)):
        rig.hinges[brain.effectors[i, 0], at.DRIVE] = effort(brain, i)


@inline
def _load_hinges(rig: Rig) -> None:
    hinges, rules = rig.hinges, rig.rules
    for i in range(len(hinges)):
        drive = clip(hinges[i, at.DRIVE] + hinges[i, at.PUSH], 1.0)
        hinges[i, at.ACTIVATION] += rules.response * (drive - hinges[i, at.ACTIVATION])
        free = hinges[i, at.FREE_ANGLE]
        past = hinges[i, at.ANGLE] - clip(hinges[i, at.ANGLE], max(free, 0.0))
        # A limit that is tighter than its spring can hold only part of the muscle.
        allowed = hinges[i, at.ACTIVATION] * (1 + min(free, 0.0) / rules.spring_angle)
        pull = hinges[i, at.STRENGTH] * (allowed - past / rules.spring_angle)
        hinges[i, at.LOAD] = pull - hinges[i, at.DAMPING] * hinges[i, at.SPEED]


@inline
def _resisted(parts: Floats, part: int, motion: int, drag: int) -> Vector:
    turn = get4(parts, part, at.TURN)
    local = times(unrotate(turn, get3(parts, part, motion)), get3(parts, part, drag))
    return sub(ORIGIN, rotate(turn, local))


@inline
def between_steps(rig: Rig, brains: Brains, record: Record) -> bool:
    """Take in the engine's state and set its loads. False once `record` is full or it blew up."""
    parts, counts, rules = rig.parts, rig.counts, rig.rules
    adrift = _is_adrift(rig)
    if counts[at.STEPPED] and counts[at.ADRIFT] and adrift:
        restore(rig)
    if not (_is_sound(rig) and is_paid_for(rig)):
        counts[at.DIVERGED] = 1
        return False
    counts[at.STEPPED] = 0
    if counts[at.STEP] % rules.steps_per_tick == 0:
        _note(rig, record, counts[at.ROW])
        counts[at.ROW] += 1
        if counts[at.ROW] == len(record.centres):
            return False
    if counts[at.AWAKE] and counts[at.STEP] % rules.steps_per_thought == 0:
        for brain in brains:
            _decide(rig, brain)
    _load_hinges(rig)
    for part in range(0 if rules.on_land else len(parts)):
        put3(parts, part, at.FORCE, _resisted(parts, part, at.VELOCITY, at.DRAG))
        put3(parts, part, at.TORQUE, _resisted(parts, part, at.SPIN, at.SPIN_DRAG))
    if adrift:
        # Once restored it has what it was due, to rounding. The precise setting measures again.
        if rules.precise or not counts[at.ADRIFT]:
            take_stock(rig)
        foresee(rig)
    counts[at.ADRIFT], counts[at.STEPPED] = adrift, 1
    counts[at.STEP] += 1
    return True


@kernel
def between_steps_from_python(rig: Rig, brains: Brains, record: Record) -> bool:
    return between_steps(rig, brains, record)
