"""Pictures of a recorded creature."""

import math
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from amble.creatures.boxes import SIZE, TURN
from amble.creatures.jointed import JointedCreature, corners_of
from amble.creatures.kinds import Creature
from amble.creatures.voxel import VoxelCreature
from amble.physics.trajectory import Trajectory
from amble.physics.voxel.ground import Ground, ground_of, height_at
from amble.render.box_skin import BoxSkin, box_skin
from amble.render.camera import (
    ELEVATION,
    Camera,
    Floats,
    aim,
    clear_elevation,
    downhill_bearing,
    side_bearing,
)
from amble.render.floor import HAZE
from amble.render.picture import FLOOR, SEA, draw, is_terrain
from amble.render.picture import Frame as Frame
from amble.render.skin import Skin, VoxelSkin, skin_of
from amble.render.water import levelled, raised
from amble.worlds import AnyWorld, JointedWorld, World

_MIN_RADIUS, _ABOVE_THE_BED = 3.0, 2.0  # In edges.
_MARGIN = 1.12
_FROM_THE_FRONT = side_bearing(np.array([1.0, 0]))
_UNDER_THE_FEET = math.radians(9)  # An elevation that shows the gap under a jump.


def skin_for(creature: Creature, *others: JointedCreature) -> Skin:
    if isinstance(creature, JointedCreature):
        return box_skin([creature, *others])
    return skin_of(creature)


def _standing(skin: Skin, world: AnyWorld, on_land: bool) -> tuple[Skin, Ground]:
    """The ground, and a skin that is pressed flat at z = 0 only if that is where the ground is."""
    if not isinstance(world, World):
        return skin, FLOOR if on_land else SEA
    assert isinstance(skin, VoxelSkin)
    ground = ground_of(world, on_land)
    return replace(skin, floor=-math.inf) if is_terrain(ground) else skin, ground


class Scene:
    """A creature's recorded motion, with a camera that glides along beside it.

    For a `jump` it keeps low and does not rise with the body.
    """

    def __init__(
        self,
        skin: Skin,
        trajectory: Trajectory,
        world: AnyWorld,
        on_land: bool = True,
        jump: bool = False,
    ) -> None:
        trajectory = trajectory if on_land else levelled(trajectory, world.edge_m)
        outline = skin.outline(trajectory, world.edge_m)
        if not on_land:
            rise = _ABOVE_THE_BED - outline[..., 2].min()
            trajectory, outline = (
                raised(trajectory, rise * world.edge_m),
                outline + np.array([0, 0, rise]),
            )
        self.trajectory, self.world, self._jump = trajectory, world, jump
        self.skin, self.ground = _standing(skin, world, on_land)
        if trajectory.light_m is not None:
            outline = np.concatenate([outline, trajectory.light_m[:, None] / world.edge_m], axis=1)
        low, high = outline.min(axis=1), outline.max(axis=1)
        if jump:
            under = height_at(self.ground, *(trajectory.centre_m[:, :2] / world.edge_m).T)
            low[:, 2], high[:, 2] = under, under + (high[:, 2] - under).max()
        self._targets = self.smoothed((low + high) / 2)
        self.mean_height = float(self._targets[:, 2].mean())
        reach = np.maximum(high - self._targets, self._targets - low)
        self.radius = max(float(np.linalg.norm(reach, axis=1).max()) * 0.9, _MIN_RADIUS)
        self._bearing = side_bearing(trajectory.centre_m[-1] - trajectory.centre_m[0])
        self._elevation = _UNDER_THE_FEET if jump else ELEVATION
        if is_terrain(self.ground):
            self._bearing = downhill_bearing(self.ground)
            self._elevation = self.elevation_from(self._bearing)
        right, down, _ = aim(np.zeros(3), 1, self._bearing, 1, 1).axes
        self._spans = abs((outline - self._targets[:, None]) @ np.array([right, down]).T).max(
            axis=(0, 1)
        )

    def elevation_from(self, bearing: float) -> float:
        if not is_terrain(self.ground):
            return ELEVATION
        return clear_elevation(self.ground, self._targets, self.radius, bearing)

    def smoothed(self, values: Floats) -> Floats:
        """Averaged over about a cycle around their trend, so that the gait does not shake them."""
        times = self.trajectory.time_s
        trend = np.linspace(values[0], values[-1], len(values))
        frames_a_cycle = len(values) * self.world.period / (times[-1] - times[0])
        return np.asarray(trend + gaussian_filter1d(values - trend, frames_a_cycle, axis=0))

    def time_at(self, progress: float) -> float:
        """Only a still reaches the end, and that of a jump is taken at its peak."""
        times, clearances = self.trajectory.time_s, self.trajectory.clearance_m
        if self._jump and progress == 1 and clearances is not None:
            return float(times[clearances.argmax()])
        return float(times[0] + progress * (times[-1] - times[0]))

    def target(self, time_s: float) -> Floats:
        times = self.trajectory.time_s
        return np.array([np.interp(time_s, times, axis) for axis in self._targets.T])

    def seen_by(self, camera: Camera, time_s: float, width: int, height: int) -> Frame:
        times, lights, edge = self.trajectory.time_s, self.trajectory.light_m, self.world.edge_m
        frame = float(np.interp(time_s, times, np.arange(len(times))))
        light = None if lights is None else lights[int(frame)] / edge
        vertices = self.skin.vertices(self.trajectory, frame, edge)
        return draw(self.skin, vertices, camera, width, height, self.ground, light)

    def picture(self, time_s: float, width: int, height: int) -> Frame:
        radius = self.radius
        if isinstance(self.skin, BoxSkin):  # Long and thin, it would be lost in its sphere.
            spans = self._spans * min(width, height) / (width, height)
            radius = max(_MARGIN * float(spans.max()), 0.6 * radius)
        camera = aim(self.target(time_s), radius, self._bearing, width, height, self._elevation)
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


def portrait(
    creature: Creature, radius: float, width: int, height: int, within: VoxelCreature | None = None
) -> Frame:
    """A body at rest on the floor, in a view that would hold a sphere of `radius`.

    One that is part of a larger body `within` the same grid is seen where it would be in that.
    """
    rest, extent = _at_rest(creature)
    if not extent.any():
        return np.full((height, width, 3), HAZE, np.uint8)
    skin, edge = (
        skin_for(creature),
        JointedWorld.edge_m if isinstance(creature, JointedCreature) else 1,
    )
    vertices = skin.vertices(rest, 0, edge)
    if within is not None and isinstance(creature, VoxelCreature):
        own, whole = (np.argwhere(each.materials).min(axis=0) for each in (creature, within))
        vertices, extent = vertices + (own - whole), within.extent.astype(np.float64)
    return draw(
        skin, vertices, aim(extent / 2, radius, _FROM_THE_FRONT, width, height), width, height
    )


class LiveView:
    """Pictures of a creature whose future is not known, as in a Gymnasium environment."""

    def __init__(self, creature: Creature, world: AnyWorld, on_land: bool) -> None:
        self.world, self.on_land = world, on_land
        self.skin, self.ground = _standing(skin_for(creature), world, on_land)
        self._radius = 1.15 * radius_at_rest(creature)

    def picture(self, trajectory: Trajectory, width: int, height: int) -> Frame:
        """The last frame of `trajectory`."""
        edge = self.world.edge_m
        if not self.on_land:
            trajectory = raised(trajectory, self._radius * edge - trajectory.centre_m[-1, 2])
        target, bearing, elevation = trajectory.centre_m[-1] / edge, _FROM_THE_FRONT, ELEVATION
        if is_terrain(self.ground):
            bearing = downhill_bearing(self.ground)
            elevation = clear_elevation(self.ground, target[None], self._radius, bearing)
        elif self.on_land and not isinstance(self.world, JointedWorld):
            # Level, so that a hop shows, until the body would leave the picture.
            target[2] = max(0.45 * self._radius, target[2] - 0.4 * self._radius)
        camera = aim(target, self._radius, bearing, width, height, elevation)
        vertices = self.skin.vertices(trajectory, len(trajectory) - 1, edge)
        light = None if trajectory.light_m is None else trajectory.light_m[-1] / edge
        return draw(self.skin, vertices, camera, width, height, self.ground, light)
