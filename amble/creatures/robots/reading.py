"""How to read a creature file, and what reading it found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.creatures.kinds import Creature
from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError

MAX_CELLS = 2**22


@dataclass(frozen=True)
class RobotFile:
    """A path with the choices for reading it. It may stand wherever a creature's path may."""

    path: Path
    dialect: str | None = None
    body_only: bool = False
    depth: int | None = None
    object_name: str | None = None

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Reading:
    """`creature` is None where `unsupported` names anything; `body` is its materials alone."""

    format: str
    figures: dict[str, Any]
    creature: Creature | None
    body: Creature | None
    unsupported: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    dialect: str | None = None
    dialect_reason: str | None = None

    @classmethod
    def of(cls, format_name: str, creature: Creature) -> "Reading":
        """For a file that holds a creature as amble has it."""
        if isinstance(creature, VoxelCreature):
            world = creature.world
            figures, body = grid_figures(creature.materials), VoxelCreature(creature.materials)
            figures |= {"voxel_size_m": world and world.voxel_size}
            figures |= {"period_s": world and world.period}
            return cls(format_name, figures, creature, body)
        figures = {"parts": len(creature.parts), "hinges": len(creature.hinges)}
        figures |= {"length_m": creature.length_m}
        return cls(format_name, figures, creature, creature.with_brain(None))

    def report(self) -> dict[str, Any]:
        """The file's own figures, then what amble makes of it."""
        creature = self.creature
        made: dict[str, Any] = {}
        if creature is not None:
            made = {"task": creature.task or "walk", "brain": creature.brain is not None}
            made |= {"world": creature.world and creature.world.model_dump()}
        if isinstance(creature, VoxelCreature):
            made |= {"per_voxel": list(creature.properties)}
        return {
            "format": self.format,
            **self.figures,
            "dialect": self.dialect,
            "dialect_reason": self.dialect_reason,
            "unsupported": self.unsupported,
            "fault": self.body and self.body.fault,
            "notes": self.notes,
            **made,
        }

    def taken(self, body_only: bool = False) -> Creature:
        if (creature := self.body if body_only else self.creature) is not None:
            return creature
        way_out = "" if self.body is None else ". --body-only takes just the body"
        raise InputError(f"not supported: {'; '.join(self.unsupported)}{way_out}")


def counts(cells: NDArray[np.integer[Any]]) -> dict[str, Any]:
    codes, numbers = np.unique(cells[cells != 0], return_counts=True)
    per_material = dict(zip(map(str, codes), numbers.tolist(), strict=True))
    return {"filled": int(numbers.sum()), "count_per_material": per_material}


def grid_figures(cells: NDArray[np.integer[Any]]) -> dict[str, Any]:
    shape, index_sum = list(cells.shape), [int(axis.sum()) for axis in np.nonzero(cells)]
    return {"shape": shape, **counts(cells), "shape_xyz": shape, "index_sum_xyz": index_sum}


def box_around(cells: NDArray[Any]) -> tuple[slice, ...]:
    """The slices that crop a grid to its filled cells, of which it must have one."""
    return tuple(slice(int(axis.min()), int(axis.max()) + 1) for axis in np.nonzero(cells))


def require_grid(*sides: int) -> None:
    if min(sides) < 1 or np.prod(sides, dtype=object) > MAX_CELLS:
        size = " x ".join(map(str, sides))
        raise InputError(f"a grid must have from 1 to {MAX_CELLS:,} cells, got {size}")
