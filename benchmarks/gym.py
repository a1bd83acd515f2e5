"""Time the Gymnasium environments against `amble.evaluate`, resets included."""

from collections.abc import Callable
from functools import partial
from itertools import cycle, product

import gymnasium
import numpy as np

import amble
from amble.creatures.stock import arch
from benchmarks.speed import seconds, smooth_bodies

COPIES = 8


def episode(env, scale: float) -> Callable[[], None]:
    """A job that plays a single or a vector environment, with actions drawn beforehand."""
    env.action_space.seed(0)
    actions = [scale * env.action_space.sample() for _ in range(50)]
    is_any = any if hasattr(env, "num_envs") else bool

    def play() -> None:
        env.reset(seed=0)
        for action in cycle(actions):
            _, _, terminated, truncated, _ = env.step(action)
            assert not is_any(terminated), "an episode that ends early would flatter us"
            if is_any(truncated):
                break

    return play


def shares(name: str, bodies: list, scales: dict[str, float], timed: Callable) -> None:
    """On one thread. Following is scored with four lights, and an episode has one."""
    taken = []
    for body in bodies:
        env = gymnasium.make(name, body=body)
        vector = gymnasium.make_vec(name, COPIES, body=body, workers=1)
        batch = partial(amble.evaluate, [body], env.spec.kwargs["task"])
        jobs = [episode(each, scale) for each in (env, vector) for scale in scales.values()]
        trials = np.repeat([len(env.unwrapped.task.cases), 1, COPIES], [1, *[len(scales)] * 2])
        taken.append(timed(batch, *jobs) / trials)
    batch, *played = np.sum(taken, axis=0)
    ways = product(("make", "make_vec"), scales)
    figures = (f"{batch / t:.0%} ({', '.join(way)})" for way, t in zip(ways, played, strict=True))
    print(f"{name}, of evaluate's speed: {'; '.join(figures)}")


def threads(name: str, label: str, body: object) -> None:
    for copies in (2, COPIES):
        envs = [gymnasium.make_vec(name, copies, body=body, workers=n) for n in (1, 2, None)]
        one, two, usual = seconds(*(episode(each, 1) for each in envs), repeats=3)
        print(
            f"{name}, {copies} of {label}: two threads {one / two:.2f} x; usual {one / usual:.2f} x"
        )


def main() -> None:
    timed = partial(seconds, repeats=1)
    bodies = smooth_bodies(3, 10)
    for name in (each for each in gymnasium.registry if each.startswith("amble/Voxel")):
        shares(name, bodies, {"zero": 0, "random": 1}, timed)
    threads("amble/VoxelWalk-v0", "a 10^3 body", bodies[0])
    threads("amble/VoxelWalk-v0", "the arch", arch())
    threads("amble/CreatureWalk-v0", "the quadruped", "quadruped")
