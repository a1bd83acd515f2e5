"""Pictures of a recorded voxel creature."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from amble.physics.trajectory import Trajectory
from amble.render.camera import Camera, Floats, aim, side_bearing
from amble.render.floor import HAZE, draw_floor
from amble.render.raster import rasterise
from amble.render.shading import SAMPLES, Faces, draw_faces
from amble.render.shadows import floor_stain, sun_view
from amble.render.skin import Skin, skin_of
from amble.worlds import World

Frame = NDArray[np.uint8]  # (height, width, 3)

_MIN_RADIUS = 3.0
_FROM_THE_FRONT = side_bearing(np.array([1.0, 0]))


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
        self._targets = self.smoothed((low + high) / 2)
        self.mean_height = float(self._targets[:, 2].mean())
        reach = np.maximum(high - self._targets, self._targets - low)
        self.radius = max(float(np.linalg.norm(reach, axis=1).max()) * 0.9, _MIN_RADIUS)
        self._bearing = side_bearing(trajectory.centre_m[-1] - trajectory.centre_m[0])

    def smoothed(self, values: Floats) -> Floats:
        """Averaged over about a cycle around their trend, so that the gait does not shake them."""
        times = self.trajectory.time_s
        trend = np.linspace(values[0], values[-1], len(values))
        frames_a_cycle = len(values) * self.world.period / (times[-1] - times[0])
        return np.asarray(trend + gaussian_filter1d(values - trend, frames_a_cycle, axis=0))

    def time_at(self, progress: float) -> float:
        times = self.trajectory.time_s
        return float(times[0] + progress * (times[-1] - times[0]))

    def target(self, time_s: float) -> Floats:
        times = self.trajectory.time_s
        return np.array([np.interp(time_s, times, axis) for axis in self._targets.T])

    def vertices(self, time_s: float) -> Floats:
        times = self.trajectory.time_s
        frame = float(np.interp(time_s, times, np.arange(len(times))))
        return self.skin.vertices(self.trajectory, frame, self.world.voxel_size)

    def picture(self, time_s: float, width: int, height: int) -> Frame:
        camera = aim(self.target(time_s), self.radius, self._bearing, width, height)
        return draw(self.skin, self.vertices(time_s), camera, width, height)


def radius_at_rest(materials: NDArray[np.int8]) -> float:
    cells = np.argwhere(materials)
    diagonal = float(np.linalg.norm(np.ptp(cells, axis=0) + 1)) if len(cells) else 0
    return max(0.52 * diagonal, _MIN_RADIUS)


def portrait(materials: NDArray[np.int8], radius: float, width: int, height: int) -> Frame:
    """A body at rest on the floor, in a view that would hold a sphere of `radius`."""
    cells = np.argwhere(materials)
    if not len(cells):
        return np.full((height, width, 3), HAZE, np.uint8)
    centres = (cells - cells.min(axis=0) + 0.5).astype(np.float32)[None]
    upright = np.tile(np.float32([1, 0, 0, 0]), (1, len(cells), 1))  # type: ignore[arg-type]
    rest = Trajectory(
        np.zeros(1), np.zeros((1, 3)), centres, upright, np.ones_like(centres[..., 0])
    )
    skin, middle = skin_of(materials), (np.ptp(cells, axis=0) + 1) / 2
    camera = aim(middle, radius, _FROM_THE_FRONT, width, height)
    return draw(skin, skin.vertices(rest, 0, 1), camera, width, height)


class LiveView:
    """Pictures of a creature whose future is not known, as in a Gymnasium environment."""

    def __init__(self, materials: NDArray[np.int8], world: World) -> None:
        self.world, self.skin = world, skin_of(materials)
        self._radius = 1.15 * radius_at_rest(materials)

    def picture(self, trajectory: Trajectory, width: int, height: int) -> Frame:
        """The last frame of `trajectory`."""
        edge = self.world.voxel_size
        vertices = self.skin.vertices(trajectory, len(trajectory) - 1, edge)
        target = np.append(trajectory.centre_m[-1, :2] / edge, 0.45 * self._radius)
        camera = aim(target, self._radius, _FROM_THE_FRONT, width, height)
        return draw(self.skin, vertices, camera, width, height)
