"""A surface of quads; and a voxel body's, whose corners follow the voxels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from amble.compiled import kernel
from amble.creatures.voxel import Material, VoxelCreature
from amble.geometry import add, get3, get4, rotate, scale
from amble.physics.trajectory import Trajectory
from amble.render.camera import Floats
from amble.render.colours import voxel_colours

Integers = NDArray[np.int64]

_CORNERS = np.array(list(product((0, 1), repeat=3)))  # Corner number = 4 x + 2 y + z.
_CORNER_BIT = np.array([4, 2, 1])
_AXES = np.eye(3, dtype=np.int64)
_CREVICE_SHADE = 0.17  # Light lost at a corner for each voxel that overhangs it.


@dataclass(frozen=True)
class Skin(ABC):
    quads: Integers  # (quads, 4) vertices, anticlockwise from outside.
    colours: Floats  # (quads, 3)
    openness: Floats  # (quads, 4): how much of the sky each corner sees.

    @abstractmethod
    def outline(self, trajectory: Trajectory, edge_m: float) -> Floats:
        """(frames, points, 3) in edges: the box around these points is the box around the body."""

    @abstractmethod
    def vertices(self, trajectory: Trajectory, frame: float, edge_m: float) -> Floats:
        """(vertices, 3) in edges, at a frame that may lie between two recorded ones."""


def between(frames: NDArray[np.floating] | None, frame: float) -> Floats:
    assert frames is not None, "only a recorded trajectory can be drawn"
    before = min(int(frame), len(frames) - 1)
    first, second = frames[[before, min(before + 1, len(frames) - 1)]].astype(np.float64, order="C")
    return np.asarray(first + (frame - before) * (second - first))


@dataclass(frozen=True)
class VoxelSkin(Skin):
    vertex_of: Integers  # (voxels, 8): the vertex at each corner, or -1 inside the body.
    floor: float  # No corner is drawn under this height.

    def outline(self, trajectory: Trajectory, edge_m: float) -> Floats:
        centres = np.asarray(trajectory.positions_m)
        return np.stack([centres.min(axis=1) / edge_m - 0.5, centres.max(axis=1) / edge_m + 0.5], 1)

    def vertices(self, trajectory: Trajectory, frame: float, edge_m: float) -> Floats:
        return _place_vertices(
            self.vertex_of,
            between(trajectory.positions_m, frame) / edge_m,
            between(trajectory.orientations, frame),
            between(trajectory.edges_m, frame) / edge_m,
            self.floor,
        )


@kernel
def _place_vertices(
    vertex_of: Integers, centres: Floats, turns: Floats, edges: Floats, floor: float
) -> Floats:
    """Each vertex is the mean of the voxel corners that meet at it."""
    total = np.zeros((vertex_of.max() + 1, 4))
    for voxel in range(len(centres)):
        centre, turn = get3(centres, voxel, 0), get4(turns, voxel, 0)
        for corner in range(8):
            vertex = vertex_of[voxel, corner]
            if vertex < 0:
                continue
            offset = (corner >> 2) - 0.5, (corner >> 1 & 1) - 0.5, (corner & 1) - 0.5
            x, y, z = add(centre, rotate(turn, scale(offset, edges[voxel])))
            total[vertex, 0] += x
            total[vertex, 1] += y
            total[vertex, 2] += max(z, floor)
            total[vertex, 3] += 1
    vertices = np.empty((len(total), 3))
    for vertex in range(len(total)):
        for axis in range(3):
            vertices[vertex, axis] = total[vertex, axis] / total[vertex, 3]
    return vertices


def _joined_corners(cells: Integers, voxel_at: Integers) -> Integers:
    """(voxels, 8) labels. Corners join across shared faces only, so that limbs can part."""
    ends = []
    for axis in range(3):
        far = voxel_at[tuple((cells + _AXES[axis]).T)]
        near = np.flatnonzero(far >= 0)
        for corner in np.flatnonzero(_CORNERS[:, axis]):
            ends.append([8 * near + corner, 8 * far[near] + corner - _CORNER_BIT[axis]])
    first, second = np.concatenate(ends, axis=1)
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(8 * len(cells),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1]).reshape(-1, 8)


def skin_of(creature: VoxelCreature, floor: float = 0.0) -> VoxelSkin:
    padded = np.pad(creature.materials, 1)
    cells = np.argwhere(padded)
    voxel_at = np.full(padded.shape, -1)
    voxel_at[tuple(cells.T)] = np.arange(len(cells))
    labels = _joined_corners(cells, voxel_at)

    quads, owners, overhangs = [], [], []
    for axis, side in product(range(3), (0, 1)):
        u, v = _AXES[(axis + 1) % 3], _AXES[(axis + 2) % 3]
        ring = [(0, 0), (1, 0), (1, 1), (0, 1)][:: 1 if side else -1]
        outside = cells + (2 * side - 1) * _AXES[axis]
        exposed = np.flatnonzero(padded[tuple(outside.T)] == Material.EMPTY)
        corners = [(side * _AXES[axis] + i * u + j * v) @ _CORNER_BIT for i, j in ring]
        quads.append(labels[exposed][:, corners])
        owners.append(exposed)
        around = np.array(
            [[a, b, a + b] for i, j in ring for a, b in [((2 * i - 1) * u, (2 * j - 1) * v)]]
        )
        neighbours = outside[exposed, None, None] + around
        overhangs.append(np.count_nonzero(padded[tuple(np.moveaxis(neighbours, -1, 0))], axis=-1))

    used, numbered = np.unique(np.concatenate(quads), return_inverse=True)
    vertex_for_label = np.full(labels.max() + 1, -1)
    vertex_for_label[used] = np.arange(len(used))
    return VoxelSkin(
        numbered.reshape(-1, 4).astype(np.int64),
        voxel_colours(creature)[np.concatenate(owners)],
        1 - _CREVICE_SHADE * np.concatenate(overhangs),
        vertex_for_label[labels].astype(np.int64),
        floor,
    )
