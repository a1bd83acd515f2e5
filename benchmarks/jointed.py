"""Time jointed creatures against a plain PyBullet loop and bare `mj_step`, on an idle machine.

python -m benchmarks.jointed [--cpu]
"""

import argparse
import ctypes
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mujoco
import numba
import numpy as np

import amble
from amble.envs.tasks import TASKS
from amble.envs.trials import trial_for
from amble.physics.rigid import mujoco_calls
from amble.runs.defaults import resolve
from benchmarks.gym import shares
from benchmarks.plain_bullet import distance_m
from benchmarks.speed import command, saved, seconds

WORLD = amble.JointedWorld()
EVOLVED, QUADRUPED, LARGE = "from a run", "quadruped, direct brain", "30 to 40 parts"
mj_step = mujoco_calls.library.mj_step
mj_step.argtypes, mj_step.restype = [ctypes.c_size_t] * 2, None


@numba.njit
def replay(model, data, qpos, qvel, loads, states):
    for state in states:
        for i in range(len(qvel)):
            qvel[i], loads[i] = state[i], state[len(qvel) + i]
        for i in range(len(qpos)):
            qpos[i] = state[2 * len(qvel) + i]
        mj_step(model, data)


def bare_steps(creature, task):
    """A job that calls `mj_step` from each state of the trial. It has the trial's own model,
    built beforehand, and no settling and no brain.
    """
    simulation = trial_for(creature, task, WORLD).start(precise=False)
    engine, states = simulation.engine, []
    engine._rig = simulation.rig._replace(rules=simulation.rig.rules._replace(steps_per_tick=1))
    for _ in range(WORLD.total_cycles * WORLD.steps_per_second):
        before = engine.qvel.copy(), engine.qpos.copy()
        simulation.advance(1)
        states.append(np.concatenate([before[0], engine.loads, before[1]]))
    model = mujoco.MjModel.from_xml_string(engine.text)
    data = mujoco.MjData(model)
    views, states = (data.qpos, data.qvel, data.qfrc_applied), np.array(states)
    return lambda: replay(model._address, data._address, *views, states)


def evolved(task: str, folder: Path) -> list:
    settings = {"task": task, "seed": 7, "video": False, "progress": False}
    run = amble.evolve(encoding="sims", evaluations=3000, out=folder / task, **settings)
    return [each.creature for each in run.individuals[::100] if each.status == "ok"]


def samples(task: str, folder: Path) -> dict[str, list]:
    def drawn(count, fewest=0, **settings):
        experiment, rng, found = resolve(settings | {"task": task}), np.random.default_rng(0), []
        encoding = experiment.new_encoding(experiment.space)
        genome = encoding.random(rng)
        while len(found) < count:
            child = encoding.mutate(encoding.graft(genome, encoding.random(rng), rng), rng)
            parts = [len(encoding.phenotype(each).parts) for each in (genome, child)]
            genome = child if parts[1] >= parts[0] else genome
            creature = encoding.phenotype(child)
            # A trial that diverges stops early, which would flatter us.
            if parts[1] >= fewest and amble.evaluate([creature], task)[0].status == "ok":
                found.append(creature)
        return found

    return {
        EVOLVED: evolved(task, folder),
        QUADRUPED: drawn(8, encoding="direct", body="quadruped"),
        LARGE: drawn(3, 30, encoding="sims", size=40),
    }


def engines(name: str, task: str, creatures: list, timed: Callable) -> None:
    bare = [bare_steps(each, task) for each in creatures]
    ours = partial(amble.evaluate, creatures, task, WORLD)

    def set_up():
        for each in creatures:
            trial_for(each, task, WORLD).start(precise=False)

    jobs = ours, lambda: [job() for job in bare], set_up, partial(ours, workers=2)
    one, steps, start, two = timed(*jobs)
    print(
        f"{task}, {name} ({np.mean([len(each.parts) for each in creatures]):.1f} parts): "
        f"{1e3 * one / len(creatures):.1f} ms; {one / steps:.2f} x the time of bare mj_step "
        f"({start / steps:.2f} to build and settle); two threads {one / two:.2f} x"
    )


def against_bullet(name: str, task: str, creatures: list, timed: Callable) -> None:
    def plain():
        travel[:] = [distance_m(each, WORLD, TASKS[task].on_land) for each in creatures]

    travel, ours = [], partial(amble.evaluate, creatures, task, WORLD)
    *ones, theirs = timed(ours, ours, ours, plain, repeats=1)
    share = np.median(np.divide(travel, [result.distance_m for result in ours()]))
    print(
        f"{task}, {name}: {theirs / np.median(ones):.1f} x plain PyBullet "
        f"(median travel {share:.0%} of ours)"
    )


def settings(task: str, creatures: list, timed: Callable) -> None:
    ours = partial(amble.evaluate, creatures, task, WORLD)
    jobs = ours, partial(ours, precise=True), partial(ours, engine="pybullet")
    one, precise, bullet = timed(*jobs, repeats=1)
    print(
        f"{task}, quadruped: precise takes {precise / one:.1f} x the time; "
        f"amble's PyBullet engine {bullet / one:.0f} x"
    )


def simulate(files: list[Path], **variables: str) -> Callable[[], object]:
    return command("simulate", "--quick", "--workers", 1, *files, **variables)


def interfaces(task: str, creatures: list, folder: Path, timed: Callable) -> None:
    jobs = partial(amble.evaluate, creatures), simulate(saved(creatures, folder))
    batch, cli = timed(*jobs, repeats=1)
    print(f"{task}: amble simulate {cli - batch:.2f} s more than evaluate")
    # Random torques make other contacts than a creature's own gait does, so they are left out.
    shares(f"amble/Creature{task.title()}-v0", creatures[::3], {"zero": 0}, timed)


def start_up(creature: amble.JointedCreature, folder: Path, clock: Callable[[], float]) -> None:
    """Each is the whole of `amble simulate` for one creature, from the command to its end."""
    job, start = simulate(saved([creature], folder), NUMBA_CACHE_DIR=str(folder / "cache")), clock()
    job()
    first = clock() - start
    (later,) = seconds(job, repeats=2, clock=clock)
    print(f"jointed start-up: {first:.1f} s with nothing compiled, then {later:.2f} s")


def cpu_seconds() -> float:
    """With those of finished child processes."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main(clock: Callable[[], float] = time.perf_counter) -> None:
    timed = partial(seconds, repeats=3, clock=clock)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for task in ("walk", "swim"):
            found = samples(task, folder)
            for name, creatures in found.items():
                engines(name, task, creatures, timed)
                if name != LARGE:  # The baseline's largest bodies fly off.
                    against_bullet(name, task, creatures[:: 2 if name == EVOLVED else 1], timed)
            settings(task, found[QUADRUPED][:4], timed)
            interfaces(task, found[EVOLVED], folder, timed)
        start_up(found[QUADRUPED][0], folder, clock)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    main(cpu_seconds if parser.parse_args().cpu else time.perf_counter)
