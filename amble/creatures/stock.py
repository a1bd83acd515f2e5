"""Creatures that ship with amble. Stored runs name the stock bodies, so none may ever change."""

import math
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np

from amble.creatures.jointed import JointedCreature, Part
from amble.creatures.kinds import Creature
from amble.creatures.voxel import Material, VoxelCreature
from amble.geometry import about, compose


def quadruped() -> JointedCreature:
    """Nine jointed parts: a torso and four sprawling legs, with universal hips and hinged knees."""
    parts = [Part((0.8, 0.36, 0.16))]
    for end, side in product((1, -1), repeat=2):
        outward = about(2, side * math.pi / 2)
        hip = (0.3 * end, 0.18 * side, 0)
        parts.append(Part((0.26, 0.12, 0.12), 0, hip, outward, "universal", (0.8, 0.6), 1))
        down = compose(about(1, 1.2), about(0, math.pi / 2))
        parts.append(
            Part((0.4, 0.1, 0.1), len(parts) - 1, (0.13, 0, 0), down, "revolute", (0.7,), 2)
        )
    return JointedCreature(parts)


def snake() -> JointedCreature:
    """Seven jointed segments in a row, each free to bend both ways."""
    size, tail = (0.28, 0.1, 0.2), (0.14, 0, 0)
    rest = [Part(size, i, tail, joint="universal", limits=(1.0, 0.5), colour=3) for i in range(6)]
    return JointedCreature([Part(size), *rest])


def arch() -> VoxelCreature:
    """A 6x4x4 arch of voxels, whose two legs swell in turn."""
    body = np.zeros((6, 4, 4), np.int8)
    body[:, :, 3] = Material.SOFT
    body[:, :, 2] = body[:2, :, :2] = Material.MUSCLE
    body[4:, :, :2] = Material.COUNTER_MUSCLE
    return VoxelCreature(body)


def usual_body(on_land: bool) -> str:
    return "quadruped" if on_land else "snake"


STOCK: dict[str, Callable[[], Creature]] = {"quadruped": quadruped, "snake": snake, "arch": arch}

CHAMPIONS_FOLDER = Path(__file__).with_name("champions")
CHAMPIONS = {  # Evolved by benchmarks/champions.py. Each has its own task and world.
    "voxel-walker": "A soft robot that walks.",
    "voxel-swimmer": "A soft robot that swims.",
    "voxel-jumper": "A soft robot that jumps.",
    "voxel-follower": "A soft robot whose brain walks it to a light.",
    "voxel-water-follower": "A soft robot whose brain swims it, slowly, toward a light.",
    "voxel-hiker": "A soft robot that crosses rough ground.",
    "jointed-walker": "A Sims creature that walks.",
    "jointed-swimmer": "A Sims creature that swims.",
    "jointed-jumper": "A Sims creature that jumps.",
    "jointed-follower": "A Sims creature that walks to a light.",
    "jointed-water-follower": "A Sims creature that swims to a light.",
}
