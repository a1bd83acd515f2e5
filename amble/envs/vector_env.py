"""Copies of an environment, stepped together by threads: what `gymnasium.make_vec` gives."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import median
from typing import Any, ClassVar, TypeAlias

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import TimeLimit
from numpy.typing import ArrayLike, NDArray

from amble.envs.creature_env import CreatureEnv
from amble.envs.trial_env import Floats, Info
from amble.envs.voxel_env import VoxelEnv
from amble.errors import InputError, unknown_name
from amble.parallel import worker_count

Flags: TypeAlias = NDArray[np.bool_]
_MODES = [mode.value for mode in AutoresetMode]
_TRIAL_STEPS, _STEPS_BETWEEN_TRIALS = 7, 400


def quickest_of(counts: Sequence[int]) -> Generator[int, float, None]:
    """Yields a number of threads for each step, and is sent the time that the step took.

    Threads slow down small bodies, which spend much of a step under the GIL, and busy machines.
    """
    while True:
        taken: dict[int, list[float]] = {count: [] for count in counts}
        for count in counts:
            for _ in range(_TRIAL_STEPS):
                taken[count].append((yield count))
        best = min(counts, key=lambda count: median(taken[count]))
        for _ in range(_STEPS_BETWEEN_TRIALS):
            yield best


class TrialVectorEnv(VectorEnv[Floats, Floats, NDArray[Any]]):
    """Gives what `SyncVectorEnv` does, whatever the number of `workers`.

    With `workers=None`, it times a few steps now and then, and uses as many cores as pay.
    `settings` are those of one environment. Its attributes, such as the labels, are in `envs`.
    """

    single: ClassVar[type[VoxelEnv] | type[CreatureEnv]]

    def __init__(
        self,
        num_envs: int = 1,
        workers: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(num_envs, int | np.integer) or num_envs < 1:
            raise InputError(f"num_envs must be a whole number from 1 up, got {num_envs!r}")
        if autoreset_mode not in (*AutoresetMode, *_MODES):
            raise InputError(unknown_name("autoreset mode", autoreset_mode, _MODES))
        self.num_envs, self.autoreset_mode = num_envs, AutoresetMode(autoreset_mode)
        most = min(worker_count(workers), int(num_envs))
        counts = sorted({min(2**power, most) for power in range(most.bit_length() + 1)})
        self._tuner = quickest_of(counts if workers is None else [most])
        self._threads = next(self._tuner)
        first = self.single(**settings)
        settings["body"] = first.creature  # So that a file is read once.
        self.envs: list[gymnasium.Env[Floats, Floats]] = [first]
        self.envs += [self.single(**settings) for _ in range(num_envs - 1)]
        if max_episode_steps is not None:
            self.envs = [TimeLimit(env, max_episode_steps) for env in self.envs]
        self.metadata = first.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = first.render_mode
        self.single_action_space = first.action_space
        self.single_observation_space = first.observation_space
        self.action_space = batch_space(first.action_space, num_envs)
        self.observation_space = batch_space(first.observation_space, num_envs)
        self._observations: list[Floats | None] = [None] * num_envs
        self._ended, self._every = [False] * num_envs, np.ones(num_envs, bool)
        self._pool = ThreadPoolExecutor(max(most - 1, 1))

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Floats, Info]:
        """Environment i gets `seed + i`. The option `reset_mask` picks which are reset."""
        count, options = self.num_envs, dict(options or {})
        if seed is None or isinstance(seed, int | np.integer):
            seed = [None if seed is None else int(seed) + i for i in range(count)]
        seeds, mask = list(seed), np.asarray(options.pop("reset_mask", np.ones(count, bool)))
        if len(seeds) != count:
            raise InputError(f"seed is one number or a list of {count}, got {len(seeds)}")
        if mask.shape != (count,) or mask.dtype != bool:
            raise InputError(f"reset_mask is {count} booleans, got {mask!r:.60}")
        if not mask.all():
            self._require_begun()
        chosen, infos = np.flatnonzero(mask).tolist(), Info()
        starts = self._map(lambda i: self.envs[i].reset(seed=seeds[i], options=options), chosen)
        for i, (observation, info) in zip(chosen, starts, strict=True):
            self._observations[i], self._ended[i] = observation, False
            infos = self._add_info(infos, info, i)
        return np.array(self._observations), infos

    def step(self, actions: ArrayLike) -> tuple[Floats, NDArray[np.float64], Flags, Flags, Info]:
        self._require_begun()
        if self.autoreset_mode == AutoresetMode.DISABLED and any(self._ended):
            raise ResetNeeded("an episode is over: call reset() with the option reset_mask")
        given = np.asarray(actions, np.float32)
        # Checked here, so that a bad row leaves every environment as it was.
        if given.shape != self.action_space.shape or not np.isfinite(given).all():
            raise InputError(
                f"actions are finite numbers of shape {self.action_space.shape}; "
                f"got {given!r:.60} of shape {given.shape}"
            )
        start = time.perf_counter()
        steps = self._map(lambda i: self._step(i, given[i]), range(self.num_envs))
        self._threads = self._tuner.send(time.perf_counter() - start)
        observations, rewards, terminated, truncated, each_info = zip(*steps, strict=True)
        self._observations = list(observations)
        flags = np.array(terminated), np.array(truncated)
        return np.array(observations), np.array(rewards), *flags, self._merged(each_info)

    def render(self) -> tuple[Any, ...]:
        self._require_begun()
        return tuple(self._map(lambda i: self.envs[i].render(), range(self.num_envs)))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return tuple(env.get_wrapper_attr(name) for env in self.envs)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_pool"):
            self._pool.shutdown(wait=False)

    def _require_begun(self) -> None:
        if self._observations[-1] is None:
            raise ResetNeeded("the episodes have not begun: call reset()")

    def _merged(self, each_info: Sequence[Info]) -> Info:
        """What `_add_info` builds, which would take a tenth of a small creature's step."""
        if max(map(len, each_info)) == 2:  # None has a final observation.
            return {
                "status": np.array([info["status"] for info in each_info], object),
                "_status": self._every.copy(),
                "distance_m": np.array([info["distance_m"] for info in each_info]),
                "_distance_m": self._every.copy(),
            }
        infos = Info()
        for i, info in enumerate(each_info):
            infos = self._add_info(infos, info, i)
        return infos

    def _step(self, index: int, action: Floats) -> tuple[Floats, Any, bool, bool, Info]:
        env = self.envs[index]
        if self._ended[index]:
            self._ended[index], (observation, info) = False, env.reset()
            return observation, 0.0, False, False, info
        observation, reward, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                final = {"final_obs": observation, "final_info": info}
                observation, info = env.reset()
                info = final | info
            else:
                self._ended[index] = True
        return observation, reward, terminated, truncated, info

    def _map(self, job: Callable[[int], Any], indices: Iterable[int]) -> list[Any]:
        """A task for each thread, this one included, costs far less than one for each index."""
        if self._threads == 1:
            return list(map(job, indices))
        results = dict.fromkeys(indices)
        waiting = iter(list(results))

        def drain() -> None:
            for index in waiting:
                results[index] = job(index)

        helpers = [self._pool.submit(drain) for _ in range(self._threads - 1)]
        try:
            drain()
        except BaseException:
            wait(helpers)
            raise
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return list(results.values())


class VoxelVectorEnv(TrialVectorEnv):
    single = VoxelEnv


class CreatureVectorEnv(TrialVectorEnv):
    single = CreatureEnv
