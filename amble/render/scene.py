"""Pictures of a recorded creature."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from amble.creatures.boxes import SIZE, TURN
from amble.creatures.jointed import JointedCreature, corners_of
from amble.creatures.kinds import Creature
from amble.physics.trajectory import Trajectory
from amble.render.box_skin import BoxSkin, box_skin
from amble.render.camera import Camera, Floats, aim, side_bearing
from amble.render.floor import HAZE, LAND, WATER, draw_floor
from amble.render.raster import rasterise
from amble.render.shading import SAMPLES, Faces, draw_faces
from amble.render.shadows import floor_stain, sun_view
from amble.render.skin import Skin, skin_of
from amble.render.sparks import draw_light, draw_specks
from amble.render.water import levelled, raised
from amble.worlds import AnyWorld, JointedWorld

Frame = NDArray[np.uint8]  # (height, width, 3)

_MIN_RADIUS, _ABOVE_THE_BED = 3.0, 2.0  # In edges.
_MARGIN = 1.12
_FROM_THE_FRONT = side_bearing(np.array([1.0, 0]))


def _lit_faces(skin: Skin, vertices: Floats, points: Floats, camera: Camera) -> Faces:
    corners = vertices[skin.quads]
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    to_sun, to_eye = -camera.sun_axes[2], -camera.axes[2]
    facing = np.maximum(normals @ to_sun, 0)
    halfway = (to_sun + to_eye) / np.linalg.norm(to_sun + to_eye)
    sky = 0.58 + 0.10 * normals[:, 2] + 0.14 * (normals @ to_eye)
    near_floor = 1 - 0.22 * np.exp(-np.maximum(corners[..., 2], 0) / 0.8)
    return Faces(
        skin.quads,
        points,
        ambient=sky[:, None] * skin.openness * near_floor,
        direct=0.46 * facing,
        gloss=0.10 * np.maximum(normals @ halfway, 0) ** 16,
        colours=skin.colours,
        shadow_bias=1 + 3 / np.maximum(facing, 0.08),
    )


def skin_for(creature: Creature, *others: JointedCreature) -> Skin:
    if isinstance(creature, JointedCreature):
        return box_skin([creature, *others])
    return skin_of(creature.materials)


def draw(
    skin: Skin,
    vertices: Floats,
    camera: Camera,
    width: int,
    height: int,
    on_land: bool = True,
    light: Floats | None = None,
) -> Frame:
    image = np.empty((height, width, 3), np.uint8)
    stain = floor_stain(vertices, skin.quads, camera.sun_axes[2])
    draw_floor(image, camera, stain, LAND if on_land else WATER)
    if not on_land:
        draw_specks(image, camera)
    if light is not None:
        draw_light(image, camera, light)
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

    def __init__(
        self, skin: Skin, trajectory: Trajectory, world: AnyWorld, on_land: bool = True
    ) -> None:
        trajectory = trajectory if on_land else levelled(trajectory)
        outline = skin.outline(trajectory, world.edge_m)
        if not on_land:
            rise = _ABOVE_THE_BED - outline[..., 2].min()
            trajectory, outline = (
                raised(trajectory, rise * world.edge_m),
                outline + np.array([0, 0, rise]),
            )
        self.trajectory, self.world, self.skin, self.on_land = trajectory, world, skin, on_land
        if trajectory.light_m is not None:
            outline = np.concatenate([outline, trajectory.light_m[:, None] / world.edge_m], axis=1)
        low, high = outline.min(axis=1), outline.max(axis=1)
        self._targets = self.smoothed((low + high) / 2)
        self.mean_height = float(self._targets[:, 2].mean())
        reach = np.maximum(high - self._targets, self._targets - low)
        self.radius = max(float(np.linalg.norm(reach, axis=1).max()) * 0.9, _MIN_RADIUS)
        self._bearing = side_bearing(trajectory.centre_m[-1] - trajectory.centre_m[0])
        right, down, _ = aim(np.zeros(3), 1, self._bearing, 1, 1).axes
        self._spans = abs((outline - self._targets[:, None]) @ np.array([right, down]).T).max(
            axis=(0, 1)
        )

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

    def seen_by(self, camera: Camera, time_s: float, width: int, height: int) -> Frame:
        times, lights, edge = self.trajectory.time_s, self.trajectory.light_m, self.world.edge_m
        frame = float(np.interp(time_s, times, np.arange(len(times))))
        light = None if lights is None else lights[int(frame)] / edge
        vertices = self.skin.vertices(self.trajectory, frame, edge)
        return draw(self.skin, vertices, camera, width, height, self.on_land, light)

    def picture(self, time_s: float, width: int, height: int) -> Frame:
        radius = self.radius
        if isinstance(self.skin, BoxSkin):  # Long and thin, it would be lost in its sphere.
            spans = self._spans * min(width, height) / (width, height)
            radius = max(_MARGIN * float(spans.max()), 0.6 * radius)
        camera = aim(self.target(time_s), radius, self._bearing, width, height)
        return self.seen_by(camera, time_s, width, height)


def _at_rest(creature: Creature) -> tuple[Trajectory, Floats]:
    """Its pose on the floor in edges, and the far corner of the box from the origin around it."""
    if isinstance(creature, JointedCreature):
        points, edge = corners_of(creature.boxes), JointedWorld.edge_m
        centres, turns = creature.boxes[:, :TURN] - points.min(axis=0), creature.boxes[:, TURN:SIZE]
        extent = np.ptp(points, axis=0) / edge
    else:
        cells = np.argwhere(creature.materials)
        centres, extent = cells - cells.min(axis=0, initial=2**30) + 0.5, creature.extent * 1.0
        turns = np.tile([1.0, 0, 0, 0], (len(cells), 1))
    pose = (each.astype(np.float32)[None] for each in (centres, turns, np.ones(len(centres))))
    return Trajectory(np.zeros(1), np.zeros((1, 3)), *pose), extent  # type: ignore[arg-type]


def radius_at_rest(creature: Creature) -> float:
    return max(0.52 * float(np.linalg.norm(_at_rest(creature)[1])), _MIN_RADIUS)


def portrait(creature: Creature, radius: float, width: int, height: int) -> Frame:
    """A body at rest on the floor, in a view that would hold a sphere of `radius`."""
    rest, extent = _at_rest(creature)
    if not extent.any():
        return np.full((height, width, 3), HAZE, np.uint8)
    skin, edge = (
        skin_for(creature),
        JointedWorld.edge_m if isinstance(creature, JointedCreature) else 1,
    )
    camera = aim(extent / 2, radius, _FROM_THE_FRONT, width, height)
    return draw(skin, skin.vertices(rest, 0, edge), camera, width, height)


class LiveView:
    """Pictures of a creature whose future is not known, as in a Gymnasium environment."""

    def __init__(self, creature: Creature, world: AnyWorld, on_land: bool) -> None:
        self.world, self.skin, self.on_land = world, skin_for(creature), on_land
        self._radius = 1.15 * radius_at_rest(creature)

    def picture(self, trajectory: Trajectory, width: int, height: int) -> Frame:
        """The last frame of `trajectory`."""
        edge = self.world.edge_m
        if not self.on_land:
            trajectory = raised(trajectory, self._radius * edge - trajectory.centre_m[-1, 2])
        target = trajectory.centre_m[-1] / edge
        if self.on_land and not isinstance(self.world, JointedWorld):
            target[2] = 0.45 * self._radius
        camera = aim(target, self._radius, _FROM_THE_FRONT, width, height)
        vertices = self.skin.vertices(trajectory, len(trajectory) - 1, edge)
        light = None if trajectory.light_m is None else trajectory.light_m[-1] / edge
        return draw(self.skin, vertices, camera, width, height, self.on_land, light)
