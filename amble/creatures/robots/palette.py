"""Sorting a creature's voxels into the few materials that a .vxa's palette has room for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from amble.creatures.robots.trial import PALETTE_TAGS, Floats, implied
from amble.creatures.voxel import COLOURS, Material, VoxelCreature
from amble.worlds import World

MOST_MATERIALS = 44  # The next would be written "]", which can end a CDATA section.
_GROUPED = (*PALETTE_TAGS, "amplitude", "phase")


@dataclass(frozen=True)
class Palette:
    """The first four entries are amble's four materials, so that a plain body keeps its codes."""

    entries: list[tuple[Material, dict[str, float]]]
    cells: NDArray[np.int64]  # [x, y, z]: positions among the entries, from 1.
    exact: dict[str, Floats]  # Every per-voxel property.
    rounded: list[str]  # Those that the entries only come near.


def _bins(values: Floats, most: int) -> NDArray[np.int64]:
    distinct, rank = np.unique(values, return_inverse=True)
    if len(distinct) <= most:
        return rank
    return np.digitize(values, np.linspace(distinct[0], distinct[-1], most + 1)[1:-1])


def _groups(kinds: NDArray[np.int8], columns: list[Floats]) -> NDArray[np.int64]:
    """The finest grouping that fits: each property gets as many bins as there is room for."""
    room = MOST_MATERIALS - len(COLOURS) + len(np.unique(kinds))
    for most in range(room, 0, -1):
        key = kinds.astype(np.int64)
        for column in columns:
            key = key * most + _bins(column, most)
        distinct, groups = np.unique(key, return_inverse=True)
        if len(distinct) <= room:
            break
    return groups


def palette_of(creature: VoxelCreature, world: World) -> Palette:
    filled, usual = creature.filled, implied(creature.materials, world)
    exact = usual | creature.properties
    for name in exact.keys() - PALETTE_TAGS.keys():
        exact[name] = np.where(creature.muscles, exact[name], usual[name])
    values = {name: exact[name][filled] for name in _GROUPED}
    values["phase"] = values["phase"] % 1
    kinds = creature.materials[filled]
    groups = _groups(kinds, [np.log(v) if n == "stiffness" else v for n, v in values.items()])
    plain = implied(np.array([[list(COLOURS)]], np.int8), world)
    entries = [(kind, {n: float(plain[n].flat[kind - 1]) for n in _GROUPED}) for kind in COLOURS]
    positions, rounded, taken = np.zeros(len(kinds), np.int64), set(), set()
    for group in np.unique(groups):
        members = groups == group
        kind, entry = Material(kinds[members][0]), {}
        for name, column in values.items():
            low, high = column[members].min(), column[members].max()
            entry[name] = float(column[members].mean().clip(low, high))
            rounded |= {name} if low < high else set()
        positions[members] = place = len(entries) + 1 if kind in taken else int(kind)
        entries[place - 1 : place] = [(kind, entry)]
        taken.add(kind)
    cells = np.zeros(filled.shape, np.int64)
    cells[filled] = positions
    return Palette(entries, cells, exact, [name for name in _GROUPED if name in rounded])
