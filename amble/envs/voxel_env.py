"""A voxel creature as a Gymnasium environment. docs/gymnasium.md gives the spaces and reward."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import NDArray

from amble.creatures.voxel import Body, Material, as_creature
from amble.envs.evaluation import Status, require_usable, start, world_for
from amble.envs.tasks import TASKS
from amble.errors import InputError, look_up, unknown_name
from amble.physics.trajectory import Trajectory
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.render.scene import LiveView
from amble.worlds import WorldLike

Floats = NDArray[np.float32]
Info = dict[str, Any]

_SHARED, _PER_VOXEL = 5, 7  # Numbers in an observation.
_BOUND = 1e6
_PICTURE = (640, 480)


def default_body() -> NDArray[np.int8]:
    """A 6x4x4 arch, whose two legs swell in turn."""
    body = np.zeros((6, 4, 4), np.int8)
    body[:, :, 3] = Material.SOFT
    body[:, :, 2] = body[:2, :, :2] = Material.MUSCLE
    body[4:, :, :2] = Material.COUNTER_MUSCLE
    return body


class VoxelEnv(gymnasium.Env[Floats, Floats]):
    """An episode is one trial. With every action zero, its rewards sum to `evaluate`'s fitness.

    `muscles[i]` is the cell of the body that action i drives, and `voxels[i]` is the cell that
    the i-th group of seven observations describes.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 32}  # noqa: RUF012

    def __init__(
        self,
        body: Body | None = None,
        task: str = "walk",
        world: WorldLike | None = None,
        precise: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(
                unknown_name("render mode", render_mode, self.metadata["render_modes"])
            )
        self.creature = as_creature(default_body() if body is None else body)
        require_usable(self.creature)
        self.task = look_up("task", task, TASKS)
        self.world = world_for(self.creature, world)
        self.precise, self.render_mode = precise, render_mode
        self.voxels = np.argwhere(self.creature.filled)
        self.muscles = np.argwhere(self.creature.muscles)
        self.action_space = Box(-1, 1, (len(self.muscles),), np.float32)
        self.observation_space = Box(
            -_BOUND, _BOUND, (_SHARED + _PER_VOXEL * len(self.voxels),), np.float32
        )
        self._view = LiveView(self.creature.materials, self.world) if render_mode else None
        self._scored_from = self.world.unscored_cycles * TICKS_PER_CYCLE
        self._last_tick = self.world.total_cycles * TICKS_PER_CYCLE
        self._running = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self._simulation = start(self.creature, self.world, self.precise)
        self._time_s = np.zeros(self._last_tick + 1)
        self._centre_m = np.zeros((self._last_tick + 1, 3))
        self._fitness, self._running = 0.0, True
        self._simulation.advance(self.world.settle_cycles * TICKS_PER_CYCLE)
        self._advance(0)
        return self._observe()

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        if not self._running:
            raise ResetNeeded("the episode has not begun or is over: call reset()")
        action = np.asarray(action, np.float32)
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            raise InputError(
                f"an action is {len(self.muscles)} finite numbers, one for each muscle; "
                f"got {action!r:.60} of shape {action.shape}"
            )
        self._simulation.command(action.clip(-1, 1))
        self._advance(1)
        before, diverged = self._fitness, self._simulation.diverged
        if diverged:
            self._fitness = self.task.worst_fitness
        elif len(self._scored) > 1:
            self._fitness = self.task.score(self._scored, self.world)
        timed_out = not diverged and self._simulation.tick == self._last_tick
        self._running = not (diverged or timed_out)
        observation, info = self._observe()
        return observation, self._fitness - before, diverged, timed_out, info

    def render(self) -> Any:
        return self._view.picture(self._latest, *_PICTURE) if self._view else None

    def _advance(self, ticks: int) -> None:
        self._latest = self._simulation.advance(ticks, record=True)
        tick = self._simulation.tick
        self._time_s[tick] = self._latest.time_s[-1]
        self._centre_m[tick] = self._latest.centre_m[-1]
        so_far = slice(self._scored_from, tick + 1)
        self._scored = Trajectory(self._time_s[so_far], self._centre_m[so_far])

    def _observe(self) -> tuple[Floats, Info]:
        simulation, latest, edge = self._simulation, self._latest, self.world.voxel_size
        observation = np.zeros(_SHARED + _PER_VOXEL * len(self.voxels), np.float32)
        if simulation.diverged:
            return observation, {"status": Status.DIVERGED, "distance_m": 0.0}
        assert latest.positions_m is not None
        assert latest.floor_contacts is not None
        centre = latest.centre_m[-1]
        travel = centre - self._scored.centre_m[0] if len(self._scored) else np.zeros(3)
        angle = 2 * math.pi * simulation.tick / TICKS_PER_CYCLE
        observation[:3] = math.sin(angle), math.cos(angle), simulation.tick / self._last_tick
        observation[3:5] = travel[:2] / edge
        voxels = observation[_SHARED:].reshape(-1, _PER_VOXEL).T
        voxels[:3] = latest.positions_m[-1].T
        voxels[:2] -= centre[:2, None].astype(np.float32)
        voxels[:3] /= edge
        voxels[3:6] = simulation.velocities_m_s().T * (self.world.period / edge)
        voxels[6] = latest.floor_contacts[-1]
        return observation, {"status": Status.OK, "distance_m": math.hypot(*travel[:2])}
