"""What every Gymnasium environment shares: an episode is one trial, and a step is one tick."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import NDArray

from amble.envs.trials import Status, Trial, require_usable
from amble.errors import InputError, unknown_name
from amble.physics.trajectory import Trajectory
from amble.render.scene import LiveView

Floats = NDArray[np.float32]
Info = dict[str, Any]

_BOUND = 1e6
_PICTURE = (640, 480)
_SCORED_FIELDS = ("time_s", "centre_m", "clearance_m", "light_m")


class TrialEnv(gymnasium.Env[Floats, Floats], ABC):
    """With every action zero, an episode's rewards sum to the score that `evaluate` gives it."""

    actuator: ClassVar[str]

    def __init__(
        self, trial: Trial, actions: int, observations: int, precise: bool, render_mode: str | None
    ) -> None:
        modes = self.metadata["render_modes"]
        if render_mode not in (None, *modes):
            raise InputError(unknown_name("render mode", render_mode, modes))
        require_usable(trial.creature)
        self.creature, self.task, self.world = trial.creature, trial.task, trial.world
        self.precise, self.render_mode, self._trial = precise, render_mode, trial
        self._action_count = actions
        self.action_space = Box(-1, 1, (actions,), np.float32)
        self.observation_space = Box(-_BOUND, _BOUND, (observations,), np.float32)
        self._view = LiveView(self.creature, self.world, self.task.on_land) if render_mode else None
        self._scored_from = trial.ticks(self.world.unscored_cycles)
        self._last_tick = trial.ticks(self.world.total_cycles)
        self._running = False

    @abstractmethod
    def _begin(self, options: Info) -> Any:
        """A simulation, at the episode's first tick."""

    @abstractmethod
    def _fill(self, observation: Floats) -> None: ...

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self._simulation = self._begin(options or {})
        first = vars(self._simulation.advance(0))
        self._path = {
            name: np.zeros((self._last_tick + 1, *first[name].shape[1:]))
            for name in _SCORED_FIELDS
            if first[name] is not None
        }
        self._fitness, self._running = 0.0, True
        self._advance(0)
        return self._observe()

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        if not self._running:
            raise ResetNeeded("the episode has not begun or is over: call reset()")
        action = np.asarray(action, np.float32)
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            raise InputError(
                f"an action is {self._action_count} finite numbers, one for each "
                f"{self.actuator}; got {action!r:.60} of shape {action.shape}"
            )
        self._simulation.command(action.clip(-1, 1))
        self._advance(1)
        before, diverged = self._fitness, self._simulation.diverged
        if diverged:
            self._fitness = min(self.task.worst_fitness, before)
        elif len(self._scored) > 1:
            self._fitness = self.task.score(self._scored, self.world)
        timed_out = not diverged and self._simulation.tick == self._last_tick
        self._running = not (diverged or timed_out)
        observation, info = self._observe()
        return observation, self._fitness - before, diverged, timed_out, info

    def render(self) -> Any:
        return self._view.picture(self._latest, *_PICTURE) if self._view else None

    def _advance(self, ticks: int) -> None:
        self._latest: Trajectory = self._simulation.advance(ticks, record=True)
        tick, latest, so_far = self._simulation.tick, vars(self._latest), {}
        for name, frames in self._path.items():
            frames[tick] = latest[name][-1]
            so_far[name] = frames[self._scored_from : tick + 1]
        self._scored = Trajectory(**so_far)

    def _travel_m(self) -> NDArray[np.float64]:
        path = self._scored.centre_m
        return np.asarray(path[-1] - path[0]) if len(path) else np.zeros(3)

    def _observe(self) -> tuple[Floats, Info]:
        observation = np.zeros(self.observation_space.shape or (), np.float32)
        if self._simulation.diverged:
            return observation, {"status": Status.DIVERGED, "distance_m": 0.0}
        tick = self._simulation.tick
        angle = 2 * math.pi * tick / self.world.ticks_per_cycle
        observation[:3] = math.sin(angle), math.cos(angle), tick / self._last_tick
        self._fill(observation[3:])
        distance_m = self.task.distance_m(self._scored) if len(self._scored) else 0.0
        return observation, {"status": Status.OK, "distance_m": distance_m}
