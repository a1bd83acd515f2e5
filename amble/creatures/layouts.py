"""The sensors and muscles that a body offers a brain, and where on the body they lie."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from amble.creatures.boxes import TURN, Floats
from amble.creatures.brains import ANY_FACE, Sensor
from amble.creatures.jointed import JointedCreature
from amble.creatures.kinds import Creature
from amble.creatures.voxel import VoxelCreature

CLOCK = [Sensor("clock", 0, 0), Sensor("clock", 0, 1)]


class Layout(NamedTuple):
    sensors: list[Sensor]
    muscles: list[tuple[int, int]]  # Site and channel.
    places: dict[int, Floats]  # Of each site, from -1 to 1 along the body's longest side.
    regions: int = 1


SIGNAL_IN_SIGNAL_OUT = Layout([Sensor("signal")], [(0, 0)], {0: np.zeros(3)})


def layout_of(body: Creature, senses: Collection[str], regions: int) -> Layout:
    """`senses` are those that the task gives any use."""
    if isinstance(body, VoxelCreature):
        return _of_voxels(body, senses, regions)
    return _of_parts(body, senses)


def _spread(points: Floats) -> Floats:
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray((2 * points - low - high) / max((high - low).max(), 1e-9))


def _of_parts(body: JointedCreature, senses: Collection[str]) -> Layout:
    sensors = CLOCK + [Sensor("angle", *hinge) for hinge in body.hinges]
    if "contact" in senses:
        sensors += [Sensor("contact", part, ANY_FACE) for part in range(len(body.parts))]
    for sense in ("light", "rival"):
        sensors += [Sensor(sense, 0, axis) for axis in range(3) if sense in senses]
    return Layout(sensors, body.hinges, dict(enumerate(_spread(body.boxes[:, :TURN]))))


def _of_voxels(body: VoxelCreature, senses: Collection[str], regions: int) -> Layout:
    if not body.filled.any():
        return Layout(CLOCK, [], {0: np.zeros(3)}, regions)
    region_of = body.region_of(regions)
    sites, members, counts = np.unique(region_of, return_inverse=True, return_counts=True)
    cells = _spread(np.argwhere(body.filled).astype(float))
    centres = np.array([np.bincount(members, axis) for axis in cells.T]).T / counts[:, None]
    sensors = [Sensor(sense, site) for sense in ("contact", "height") for site in sites.tolist()]
    driven = np.unique(region_of[body.muscles[body.filled]]).tolist()
    places = dict(zip(sites.tolist(), centres, strict=True))
    if "light" in senses:  # The whole body sees it, so its site is one past the regions'.
        sensors += [Sensor("light", regions**3, axis) for axis in range(3)]
        places[regions**3] = np.zeros(3)
    return Layout(CLOCK + sensors, [(site, 0) for site in driven], places, regions)
