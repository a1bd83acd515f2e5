"""The costs of Cheney et al. 2013: a body loses the share of its fitness that it uses of a grid."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.creatures.voxel import Material, VoxelCreature
from amble.errors import look_up


def _shared_faces(body: NDArray[Any]) -> int:
    turned = (np.moveaxis(body > 0, axis, 0) for axis in range(3))
    return sum(int(np.count_nonzero(filled[1:] & filled[:-1])) for filled in turned)


COSTS: dict[str, Callable[[NDArray[Any]], int]] = {
    "voxels": lambda body: int(np.count_nonzero(body)),
    "muscle": lambda body: int(np.count_nonzero(body >= Material.MUSCLE)),
    "faces": _shared_faces,
}


def cost_name(given: object) -> str | None:
    names: dict[str, str | None] = {"none": None} | {name: name for name in COSTS}
    return look_up("cost", given, names)


def less_cost(score: float, cost: str, body: VoxelCreature, grid: tuple[int, ...]) -> float:
    """A negative score falls by the same share, so that a cost is never a reward."""
    count = COSTS[cost]
    share = count(body.materials) / max(count(np.full(grid, Material.MUSCLE)), 1)
    return score * (1 - share if score >= 0 else 1 + share)
