"""EvoGym's flat robots, stood upright and extruded along y."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from amble.creatures.robots.reading import Reading, RobotFile, box_around, counts, require_grid
from amble.creatures.voxel import MAX_SIDE, Material, VoxelCreature
from amble.errors import InputError, concerning, look_up
from amble.settings import validated

DEPTH = 4
MAX_OBJECTS, MAX_WORLD_SIDE = 100, 1000
_HORIZONTAL, _VERTICAL, _FIXED = 3, 4, 5
_MATERIALS = np.array([0, Material.HARD, Material.SOFT, 3, 4, Material.HARD])  # By EvoGym code.
_NO_WORLD = dict.fromkeys(("voxel_size_m", "period_s", "temp_amplitude", "gravity_m_s2"))
_Side = Annotated[int, Field(ge=1, le=MAX_WORLD_SIDE)]
_Joins = set[tuple[int, int]]


@dataclass(frozen=True)
class _Listed:
    indices: list[int]
    types: list[Annotated[int, Field(ge=0, le=_FIXED)]]
    neighbors: dict[int, list[int]] | None = None


@dataclass(frozen=True)
class _World:
    grid_width: _Side
    grid_height: _Side
    objects: Annotated[dict[str, _Listed], Field(min_length=1, max_length=MAX_OBJECTS)]


@dataclass(frozen=True)
class _Object:
    rows: NDArray[np.int8]  # [row, column], top first.
    connections: int
    has_cuts: bool

    @classmethod
    def of(cls, grid: NDArray[np.int8], joins: _Joins | None) -> "_Object":
        """`joins` holds pairs of flat indices into the grid; None joins all that touch."""
        index, full = np.arange(grid.size).reshape(grid.shape), grid > 0
        sides = ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:]))
        touching: _Joins = set()
        for one, other in sides:
            both = full[one] & full[other]
            touching.update(
                zip(index[one][both].tolist(), index[other][both].tolist(), strict=True)
            )
        pairs = touching if joins is None else {(min(pair), max(pair)) for pair in joins}
        return cls(grid, len(pairs), bool(touching - pairs))

    def figures(self) -> dict[str, Any]:
        rows = ["".join(map(str, row)) for row in self.rows.tolist()]
        shape = {"shape_xy": list(self.rows.shape[::-1])}
        return shape | counts(self.rows) | {"rows_top_first": rows, "connections": self.connections}


def _reading(robot: _Object, figures: dict[str, Any], depth: int | None) -> Reading:
    depth = validated(
        Annotated[int, Field(ge=1, le=MAX_SIDE)], DEPTH if depth is None else depth, "depth"
    )
    if max(robot.rows.shape) > MAX_SIDE:
        limit = f"a body over the limit of {MAX_SIDE} voxels a side"
        return Reading("evogym", figures, None, None, [limit])
    body = VoxelCreature(np.repeat(_MATERIALS[robot.rows[::-1].T][:, None], depth, axis=1))
    unsupported = ["fixed voxels (code 5)"] * bool((robot.rows == _FIXED).any())
    unsupported += ["cells that touch but are not joined"] * robot.has_cuts
    notes = [
        f"extruded {depth} voxels deep; its horizontal and vertical actuators become muscles in "
        "opposite phases, which swell on every axis"
    ]
    return Reading("evogym", figures, None if unsupported else body, body, unsupported, notes)


def from_arrays(rows: NDArray[Any], joins: NDArray[Any] | None, depth: int | None) -> Reading:
    require_grid(*rows.shape)
    if max(rows.shape) > MAX_WORLD_SIDE or not np.isin(rows, range(_FIXED + 1)).all():
        raise InputError(
            f"a 2D array is read as an EvoGym body: codes 0 to {_FIXED}, "
            f"at most {MAX_WORLD_SIDE} a side. amble's own body is a 3D array [x, y, z]"
        )
    pairs = None
    if joins is not None:
        listed = joins.ndim == 2 and len(joins) == 2 and joins.size <= 8 * rows.size
        if joins.size and not (listed and np.isin(joins, np.arange(rows.size)).all()):
            raise InputError("EvoGym's connections must be a 2 x n array of indices of its cells")
        pairs = set(zip(*joins.astype(int).reshape(2, -1).tolist(), strict=True))
    robot = _Object.of(rows.astype(np.int8), pairs)
    figures = robot.figures()
    return _reading(robot, {"shape": figures["shape_xy"]} | figures | _NO_WORLD, depth)


def _placed(listed: _Listed, world: _World) -> tuple[_Object, list[int]]:
    """An object cropped to its box, and that box's lower left corner."""
    grid = np.zeros((world.grid_height, world.grid_width), np.int8)
    if len(listed.indices) != len(listed.types) or not any(listed.types):
        raise InputError("it needs as many types as indices, and a cell that is not empty")
    if len(set(listed.indices)) < len(listed.indices):
        raise InputError("an index is given twice")
    for index in listed.indices:
        if not 0 <= index < grid.size:
            raise InputError(f"index {index} is outside the grid of {grid.size} cells")
    grid.flat[listed.indices] = listed.types
    joins = listed.neighbors and {(a, b) for a, near in listed.neighbors.items() for b in near}
    up, along = box_around(grid)
    whole = _Object.of(grid, None if listed.neighbors is None else set(joins or ()))
    return replace(whole, rows=grid[up, along][::-1]), [along.start, up.start]


def _robot_among(objects: dict[str, _Object]) -> str | None:
    active = [
        n for n, each in objects.items() if np.isin(each.rows, (_HORIZONTAL, _VERTICAL)).any()
    ]
    for names in (list(objects), active, [name for name in active if name == "robot"]):
        if len(names) == 1:
            return names[0]
    return None


def from_world(document: dict[str, Any], file: RobotFile) -> Reading:
    world: _World = validated(_World, document)
    require_grid(world.grid_width, world.grid_height, len(world.objects))
    objects, described = {}, {}
    for name, listed in world.objects.items():
        with concerning(f"object {name!r:.40}"):
            objects[name], origin = _placed(listed, world)
        described[name] = {"origin_xy": origin} | objects[name].figures()
    shape = [world.grid_width, world.grid_height]
    figures = {"shape": shape, **counts(np.concatenate([o.rows.ravel() for o in objects.values()]))}
    figures |= {"shape_xy": shape, "objects": described} | _NO_WORLD
    chosen = _robot_among(objects) if file.object_name is None else file.object_name
    if chosen is None:
        several = f"several objects; name one with --object: {', '.join(objects):.200}"
        return Reading("evogym", figures, None, None, [several])
    robot = look_up("object", chosen, objects)
    reading = _reading(robot, figures, file.depth)
    if others := [name for name, each in objects.items() if each is not robot]:
        reading.notes.append(f"took the object {chosen}, and left out {', '.join(others):.200}")
    return reading
