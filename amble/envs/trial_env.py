"""What every Gymnasium environment shares: an episode is one trial, and a step is one tick."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from os import PathLike
from pkgutil import resolve_name
from typing import Any, ClassVar, TypeAlias

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from amble.creatures.kinds import Body
from amble.envs.tallies import Tally, tally_for
from amble.envs.trials import Status, Trial, require_usable
from amble.errors import InputError, unknown_name
from amble.physics.rigid.observation import RigidPilot
from amble.physics.voxel.observation import VoxelPilot
from amble.render.scene import LiveView

Floats: TypeAlias = NDArray[np.float32]
Info: TypeAlias = dict[str, Any]
BodyOrFile: TypeAlias = Body | str | PathLike[str]

# The registered ids name a reader from further up, which knows genomes and run folders too.
FILE_READER = "amble.creatures.files:read_creature"
_CLOCK = ("clock.sin", "clock.cos", "elapsed")
_BOUND = 1e6
_PICTURE = (640, 480)


def loaded(body: BodyOrFile, reader: str) -> Body:
    return resolve_name(reader)(body) if isinstance(body, str | PathLike) else body


class TrialEnv(gymnasium.Env[Floats, Floats], ABC):
    """With every action zero, an episode's rewards sum to the score that `evaluate` gives it.

    `action_labels[i]` and `observation_labels[i]` say what index i stands for.
    """

    actuator: ClassVar[str]

    def __init__(
        self,
        trial: Trial,
        actions: Iterable[str],
        observations: Iterable[str],
        precise: bool,
        render_mode: str | None,
        shows_fitness: bool = False,
    ) -> None:
        modes = self.metadata["render_modes"]
        if render_mode not in (None, *modes):
            raise InputError(unknown_name("render mode", render_mode, modes))
        if trial.task.contested:
            raise InputError("a contest has two players, and is not a Gymnasium environment")
        require_usable(trial.creature)
        self.creature, self.task, self.world = trial.creature, trial.task, trial.world
        self.precise, self.render_mode, self._trial = precise, render_mode, trial
        head = [*_CLOCK, "fitness"] if shows_fitness else _CLOCK
        self.action_labels, self.observation_labels = [*actions], [*head, *observations]
        self._shows_fitness, self._head = shows_fitness, len(head)
        self._action_shape, self._size = (len(self.action_labels),), len(self.observation_labels)
        self.action_space = Box(-1, 1, self._action_shape, np.float32)
        self.observation_space = Box(-_BOUND, _BOUND, (self._size,), np.float32)
        self._view = LiveView(self.creature, self.world, self.task.on_land) if render_mode else None
        self._scored_from = trial.ticks(self.world.unscored_cycles)
        self._last_tick = trial.ticks(self.world.total_cycles)
        self._running = False

    @abstractmethod
    def _begin(self, case: int) -> VoxelPilot | RigidPilot:
        """With its simulation at the episode's first tick."""

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        cases = self.task.cases
        case = (options or {}).get("light", self.np_random.integers(len(cases)))
        if case not in cases:
            raise InputError(f"the option light is from 0 to {cases[-1]}, got {case!r}")
        self._pilot = self._begin(int(case))
        self._simulation = self._pilot.simulation
        self._tally: Tally | None = None
        self._fitness, self._running = 0.0, True
        if self._view:
            self._shown = self._simulation.advance(0, record=True)
        observation = np.empty(self._size, np.float32)
        self._pilot.observe(observation[self._head :])
        return observation, self._finish(observation)

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        if not self._running:
            raise ResetNeeded("the episode has not begun or is over: call reset()")
        given, observation = np.asarray(action, np.float32, "C"), np.empty(self._size, np.float32)
        fits = given.shape == self._action_shape
        reading = self._pilot.step(given, observation[self._head :]) if fits else None
        if reading is None:
            raise InputError(
                f"an action is {len(self.action_labels)} finite numbers, one for each "
                f"{self.actuator}; got {given!r:.60} of shape {given.shape}"
            )
        before, diverged = self._fitness, self._simulation.diverged
        timed_out = not diverged and self._simulation.tick == self._last_tick
        if diverged:
            self._fitness = min(self.task.worst_fitness, before)
        elif self._tally:
            self._tally.add(reading)
            self._fitness = self._tally.score
        if timed_out and len(self.task.cases) == 1:  # Of several, only the mean has a floor.
            self._fitness = max(self._fitness, self.task.least_fitness)
        self._running = not (diverged or timed_out)
        return observation, self._fitness - before, diverged, timed_out, self._finish(observation)

    def render(self) -> Any:
        """After a blow-up, the last frame that was drawn."""
        if self._view is None:
            return None
        if not self._simulation.diverged:
            self._shown = self._simulation.advance(0, record=True)
        return self._view.picture(self._shown, *_PICTURE)

    def _finish(self, observation: Floats) -> Info:
        """Put the clock in the observation, and begin to score if it is time."""
        if self._simulation.diverged:
            observation[:] = 0
            return {"status": Status.DIVERGED, "distance_m": 0.0}
        tick = self._simulation.tick
        if tick == self._scored_from:
            self._tally = tally_for(self._trial, self._simulation)
            self._pilot.measure_travel_from(self._tally.start_m)
        angle = 2 * math.pi * tick / self.world.ticks_per_cycle
        observation[0], observation[1] = math.sin(angle), math.cos(angle)
        observation[2] = tick / self._last_tick
        if self._shows_fitness:
            observation[3] = self._fitness
        return {"status": Status.OK, "distance_m": self._tally.distance_m if self._tally else 0.0}
