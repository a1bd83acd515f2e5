"""Pictures of a recorded voxel creature."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from amble.physics.trajectory import Trajectory
from amble.render.camera import Camera, Floats, aim, side_bearing
from amble.render.floor import draw_floor
from amble.render.raster import rasterise
from amble.render.shading import SAMPLES, Faces, draw_faces
from amble.render.shadows import floor_stain, sun_view
from amble.render.skin import Skin, skin_of
from amble.worlds import World

Frame = NDArray[np.uint8]  # (height, width, 3)

_MIN_RADIUS = 3.0


def _lit_faces(skin: Skin, vertices: Floats, points: Floats, camera: Camera) -> Faces:
    corners = vertices[skin.quads]
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    to_sun, to_eye = -camera.sun_axes[2], -camera.axes[2]
    facing = np.maximum(normals @ to_sun, 0)
    halfway = (to_sun + to_eye) / np.linalg.norm(to_sun + to_eye)
    sky = 0.58 + 0.10 * normals[:, 2] + 0.14 * (normals @ to_eye)
    near_floor = 1 - 0.22 * np.exp(-corners[..., 2] / 0.8)
    return Faces(
        skin.quads,
        points,
        ambient=sky[:, None] * skin.openness * near_floor,
        direct=0.46 * facing,
        gloss=0.10 * np.maximum(normals @ halfway, 0) ** 16,
        colours=skin.colours,
        shadow_bias=1 + 3 / np.maximum(facing, 0.08),
    )


def draw(skin: Skin, vertices: Floats, camera: Camera, width: int, height: int) -> Frame:
    image = np.empty((height, width, 3), np.uint8)
    draw_floor(image, camera, floor_stain(vertices, skin.quads, camera.sun_axes[2]))
    pixels = camera.project(vertices, width, height)
    left, top = (
        np.clip(np.floor(pixels[:, :2].min(axis=0)), 0, (width, height)).astype(int).tolist()
    )
    right, low = (
        np.clip(np.ceil(pixels[:, :2].max(axis=0)), 0, (width, height)).astype(int).tolist()
    )
    points = (pixels - [left, top, 0]) * [SAMPLES, SAMPLES, 1]
    _, seen = rasterise(points, skin.quads, (right - left) * SAMPLES, (low - top) * SAMPLES)
    sun = sun_view(vertices, skin.quads, camera.sun_axes)
    draw_faces(image, left, top, seen, _lit_faces(skin, vertices, points, camera), sun)
    return image


class Scene:
    """A creature's recorded motion, with a camera that glides along beside it."""

    def __init__(self, materials: NDArray[np.int8], trajectory: Trajectory, world: World) -> None:
        assert trajectory.positions_m is not None, "only a recorded trajectory can be drawn"
        self.trajectory, self.world, self.skin = trajectory, world, skin_of(materials)
        low = trajectory.positions_m.min(axis=1) / world.voxel_size - 0.5
        high = trajectory.positions_m.max(axis=1) / world.voxel_size + 0.5
        middle = (low + high) / 2
        # Smoothed over about a cycle around its trend, so that the gait does not shake it.
        trend = np.linspace(middle[0], middle[-1], len(middle))
        cycles = (trajectory.time_s[-1] - trajectory.time_s[0]) / world.period
        self._targets = trend + gaussian_filter1d(middle - trend, len(middle) / cycles, axis=0)
        reach = np.maximum(high - self._targets, self._targets - low)
        self.radius = max(float(np.linalg.norm(reach, axis=1).max()) * 0.9, _MIN_RADIUS)
        self._bearing = side_bearing(trajectory.centre_m[-1] - trajectory.centre_m[0])

    def picture(self, time_s: float, width: int, height: int) -> Frame:
        times = self.trajectory.time_s
        frame = float(np.interp(time_s, times, np.arange(len(times))))
        target = np.array([np.interp(time_s, times, axis) for axis in self._targets.T])
        vertices = self.skin.vertices(self.trajectory, frame, self.world.voxel_size)
        camera = aim(target, self.radius, self._bearing, width, height)
        return draw(self.skin, vertices, camera, width, height)


class LiveView:
    """Pictures of a creature whose future is not known, as in a Gymnasium environment."""

    def __init__(self, materials: NDArray[np.int8], world: World) -> None:
        self.world, self.skin = world, skin_of(materials)
        extent = np.ptp(np.argwhere(materials), axis=0) + 1
        self._radius = max(0.6 * float(np.linalg.norm(extent)), _MIN_RADIUS)

    def picture(self, trajectory: Trajectory, width: int, height: int) -> Frame:
        """The last frame of `trajectory`."""
        edge = self.world.voxel_size
        vertices = self.skin.vertices(trajectory, len(trajectory) - 1, edge)
        target = np.append(trajectory.centre_m[-1, :2] / edge, 0.45 * self._radius)
        camera = aim(target, self._radius, side_bearing(np.array([1.0, 0])), width, height)
        return draw(self.skin, vertices, camera, width, height)
