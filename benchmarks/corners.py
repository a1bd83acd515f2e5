"""Look for slow corners of the voxel engine: the time for a voxel's step, in each kind of trial."""

from functools import partial

import numpy as np

import amble
from amble.envs.trials import trial_for
from amble.parallel import worker_count
from amble.runs.defaults import resolve
from amble.worlds import WORLDS
from benchmarks.speed import noisy_bodies, seconds, smooth_bodies, sprint

SPRINT = WORLDS["sprint"]


def with_brains(bodies: list) -> list:
    """Each has a random CTRNN, which feels the floor and drives the muscles in every tick."""
    rng, creatures = np.random.default_rng(0), []
    for body in bodies:
        experiment = resolve({"encoding": "ctrnn", "body": amble.VoxelCreature(body)})
        encoding = experiment.new_encoding(experiment.space)
        creatures.append(encoding.phenotype(encoding.random(rng)))
    return creatures


def voxel_steps(bodies: list, task: str, world: amble.World, precise: bool) -> int:
    trials = [trial_for(body, task, world) for body in bodies]
    return sum(
        len(started.lattice.columns)
        * started.timing.steps_per_tick
        * trial.ticks(world.total_cycles)
        for trial in trials
        for started in [trial.start(precise)]
    )


def corners() -> None:
    usual = smooth_bodies(8, 10)
    cases = {
        "5^3": (smooth_bodies(30, 5),),
        "20^3": (smooth_bodies(2, 20),),
        "40^3": (smooth_bodies(1, 40),),
        "noisy 10^3": (noisy_bodies(8, 10, 0.7),),
        "noisy 20^3": (noisy_bodies(1, 20, 0.7),),
        "sparse 10^3": (noisy_bodies(8, 10, 0.4),),
        "bone of 500 MPa": (usual[:3], "walk", SPRINT.replace(hard_modulus=5e8)),
        "water": (usual, "swim"),
        "rough terrain": (usual, "terrain", SPRINT.replace(terrain="rough")),
        "steps": (usual, "terrain", SPRINT.replace(terrain="steps")),
        "closed-loop brain": (with_brains(usual),),
        "precise": (usual[:3], "walk", SPRINT, True),
    }
    usual_steps = voxel_steps(usual, "walk", SPRINT, False)
    for name, given in cases.items():
        bodies, task, world, precise = (*given, *("walk", SPRINT, False)[len(given) - 1 :])
        job = partial(amble.evaluate, bodies, task, world, precise=precise)
        assert all(each.status == "ok" for each in job()), (
            "a trial that ends early would flatter us"
        )
        base, taken = seconds(sprint(usual), job, repeats=3)
        each = taken / voxel_steps(bodies, task, world, precise)
        print(
            f"{name}: {1e3 * taken / len(bodies):.1f} ms a body; {1e9 * each:.1f} ns a voxel-step, "
            f"{each * usual_steps / base:.2f} x that of 10^3"
        )


def cores() -> None:
    count = worker_count(None)
    for name, bodies in {
        "many of 10^3": smooth_bodies(20 * count, 10),
        "one 20^3": smooth_bodies(1, 20),
        "one 40^3": smooth_bodies(1, 40),
    }.items():
        one, every = seconds(sprint(bodies), sprint(bodies, workers=count), repeats=3)
        print(f"{name}: {one / every:.2f} x as fast on {count} cores")


def main() -> None:
    corners()
    cores()
