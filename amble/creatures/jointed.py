"""A jointed creature: a tree of boxes, as in Sims 1994, "Evolving Virtual Creatures"."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, StrictBool

from amble.creatures.boxes import SIZE, TURN, Floats, any_overlap, corners, widest_m
from amble.creatures.brains import ANY_FACE, Brain
from amble.errors import InputError, concerning
from amble.geometry import ORIGIN, UNTURNED, add, compose, rotate
from amble.plugins import name_of
from amble.settings import Number, one_of, validated
from amble.worlds import JointedWorld, WorldLike, get_jointed_world

MAX_PARTS = 40  # With three links to a joint, PyBullet can hold no more.
MAX_LENGTH_M = 4.0
MIN_SIDE_M = 0.02
# The hinges of each joint, from the parent outward: 0 twists about the part's x, 1 and 2 bend it.
JOINTS: dict[str, tuple[int, ...]] = {
    "rigid": (),
    "revolute": (2,),
    "twist": (0,),
    "universal": (2, 1),
    "bend-twist": (2, 0),
    "twist-bend": (0, 2),
    "spherical": (2, 1, 0),
}
MAX_LIMIT = math.pi / 2  # Further, and a part would swing through its parent.
MAX_MIDDLE_LIMIT = 0.7  # Toward a right angle, a spherical joint's outer hinges line up and lock.
_USUAL_LIMIT = 0.7
_CHANNELS = {"clock": 2, "contact": ANY_FACE + 1, "light": 3, "rival": 3}
_COLOURS = (
    (0.96, 0.55, 0.20),
    (0.25, 0.66, 0.85),
    (0.92, 0.32, 0.36),
    (0.42, 0.78, 0.40),
    (0.66, 0.47, 0.86),
    (0.98, 0.80, 0.28),
    (0.94, 0.56, 0.74),
    (0.90, 0.90, 0.92),
)

Side = Annotated[Number, Field(ge=MIN_SIDE_M, le=MAX_LENGTH_M)]


class Part(NamedTuple):
    """A box whose -x face is joined, at its middle, to `anchor` in the parent's frame."""

    size: tuple[Side, Side, Side]
    parent: Annotated[int, Field(ge=-1)] = -1
    anchor: tuple[Number, Number, Number] = ORIGIN
    turn: tuple[Number, Number, Number, Number] = UNTURNED  # From the parent's frame, at rest.
    joint: Annotated[str, one_of("joint", JOINTS)] = "rigid"
    limits: tuple[Annotated[Number, Field(ge=0.05, le=MAX_LIMIT)], ...] = ()  # Radians each way.
    colour: Annotated[int, Field(ge=0, le=1000)] = 0

    @property
    def hinges(self) -> tuple[int, ...]:
        return JOINTS[self.joint]

    @property
    def offset(self) -> tuple[float, float, float]:
        """Its centre in the parent's frame, at rest."""
        return add(self.anchor, rotate(self.turn, (self.size[0] / 2, 0, 0)))


def colour(number: int) -> tuple[float, float, float]:
    """Red, green and blue from 0 to 1."""
    return _COLOURS[number % len(_COLOURS)]


def rest_boxes(parts: Sequence[Part]) -> Floats:
    rows = [(*ORIGIN, *parts[0].turn, *parts[0].size)]
    for part in parts[1:]:
        centre, turn = rows[part.parent][:TURN], rows[part.parent][TURN:SIZE]
        rows.append(
            (*add(centre, rotate(turn, part.offset)), *compose(turn, part.turn), *part.size)  # type: ignore[arg-type]
        )
    return np.array(rows)


def corners_of(boxes: Floats) -> Floats:
    """(8 * boxes, 3)"""
    return corners(boxes[:, :TURN], boxes[:, TURN:SIZE], boxes[:, SIZE:]).reshape(-1, 3)


def _length_m(boxes: Floats) -> float:
    return widest_m(np.ascontiguousarray(corners_of(boxes)))


def fault_of(parts: Sequence[Part]) -> str | None:
    boxes = rest_boxes(parts)
    if any_overlap(boxes, np.array([part.parent for part in parts])):
        return "overlapping"
    if _length_m(boxes) > MAX_LENGTH_M:
        return "oversized"
    return None if any(part.hinges for part in parts) else "no_muscle"


@dataclass(frozen=True, eq=False, init=False)
class JointedCreature:
    """`parts` holds `Part`s or mappings, the root first and each after its parent.

    With no brain it is limp. `world` and `task` apply where no other is named. `unfinished`
    marks what was left when a genome's growth was cut off.
    """

    parts: tuple[Part, ...]
    brain: Brain | None
    world: JointedWorld | None
    task: str | None
    unfinished: bool

    def __init__(
        self,
        parts: Sequence[Part | Mapping[str, Any]],
        *,
        brain: Brain | Mapping[str, Any] | None = None,
        world: WorldLike | None = None,
        task: str | None = None,
        unfinished: bool = False,
    ) -> None:
        vars(self).update(
            parts=_checked_parts(parts),
            brain=None if brain is None else Brain.of(brain),
            world=None if world is None else get_jointed_world(world),
            task=None if task is None else name_of(validated(str, task, "task")),
            unfinished=validated(StrictBool, unfinished, "unfinished"),
        )
        self._check_brain()

    @cached_property
    def boxes(self) -> Floats:
        """At rest, with the root's centre at the origin."""
        return rest_boxes(self.parts)

    @cached_property
    def length_m(self) -> float:
        """The greatest distance between two of its points, at rest."""
        return _length_m(self.boxes)

    @cached_property
    def hinges(self) -> list[tuple[int, int]]:
        """(part, which of its joint's hinges) for each degree of freedom."""
        return [(i, k) for i, part in enumerate(self.parts) for k in range(len(part.hinges))]

    @cached_property
    def fault(self) -> str | None:
        """Why it cannot be put to a task."""
        return "oversized" if self.unfinished else fault_of(self.parts)

    def with_brain(self, brain: Brain | None) -> "JointedCreature":
        twin = self._with(brain=brain)
        twin._check_brain()
        return twin

    def in_world(self, world: JointedWorld, task: str | None = None) -> "JointedCreature":
        return self._with(world=world, task=task or self.task)

    def _with(self, **changes: Any) -> "JointedCreature":
        twin = copy(self)
        vars(twin).update(changes)
        return twin

    def _check_brain(self) -> None:
        if self.brain is None:
            return
        hinges = set(self.hinges)
        for sense, part, channel in self.brain.sensors:
            usual = part < len(self.parts) and channel < _CHANNELS.get(sense, 0)
            if not ((part, channel) in hinges if sense == "angle" else usual):
                raise InputError(f"this body has no {sense} sensor {channel} on part {part}")
        for part, channel, _ in self.brain.effectors:
            if (part, channel) not in hinges:
                raise InputError(
                    f"an effector drives hinge {channel} of part {part}: there is none"
                )


def _checked_parts(given: Any) -> tuple[Part, ...]:
    if not isinstance(given, list | tuple) or not given:
        raise InputError(f"parts must be a list of one or more parts, got {given!r:.60}")
    if len(given) > MAX_PARTS:
        raise InputError(f"a body of {len(given):,} parts is over the limit of {MAX_PARTS}")
    parts = list(validated(tuple[Part, ...], given, "parts"))
    for number, part in enumerate(parts):
        with concerning(f"part {number}"):
            parts[number] = _checked_part(part, parts[:number])
    return tuple(parts)


def _checked_part(part: Part, earlier: list[Part]) -> Part:
    if not earlier and (part.parent >= 0 or part.hinges):
        raise InputError("the root has no parent and no joint")
    if earlier and not 0 <= part.parent < len(earlier):
        raise InputError(f"its parent must be an earlier part, got {part.parent}")
    room = earlier[part.parent].size if earlier else ORIGIN
    if any(abs(place) > side / 2 + 1e-6 for place, side in zip(part.anchor, room, strict=True)):
        raise InputError(f"its anchor {list(part.anchor)} is outside its parent")
    limits = part.limits or (_USUAL_LIMIT,) * len(part.hinges)
    if len(limits) != len(part.hinges):
        raise InputError(f"a {part.joint} joint takes {len(part.hinges)} limits, got {len(limits)}")
    if len(limits) == 3 and limits[1] > MAX_MIDDLE_LIMIT:
        raise InputError(f"a spherical joint's second limit is at most {MAX_MIDDLE_LIMIT}")
    norm = math.hypot(*part.turn)
    if not 0.9 < norm < 1.1:
        raise InputError(f"its turn must be a unit quaternion w, x, y, z, got {list(part.turn)}")
    turn = part.turn if abs(norm - 1) < 1e-9 else tuple(each / norm for each in part.turn)
    return part._replace(limits=limits, turn=turn)  # type: ignore[arg-type]
