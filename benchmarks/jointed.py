"""Time jointed creatures against a plain PyBullet loop and bare `mj_step`, on an idle machine.

python -m benchmarks.jointed
"""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import mujoco
import numba
import numpy as np

import amble
from amble.envs.tasks import TASKS
from amble.envs.trials import trial_for
from amble.physics.rigid import mujoco_calls
from amble.runs.defaults import resolve
from benchmarks.plain_bullet import distance_m
from benchmarks.speed import AMBLE, seconds

WORLD = amble.JointedWorld()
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
    """A job that calls `mj_step` from each state of the trial. It has no model to build, no
    settling and no brain.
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
        "from a run": evolved(task, folder),
        "quadruped, direct brain": drawn(8, encoding="direct", body="quadruped"),
        "30 to 40 parts": drawn(3, 30, encoding="sims", size=40),
    }


def engines(name: str, task: str, creatures: list) -> None:
    on_land, bare = TASKS[task].on_land, [bare_steps(each, task) for each in creatures]

    def ours(**options):
        return lambda: amble.evaluate(creatures, task, WORLD, **options)

    def plain():
        return [distance_m(each, WORLD, on_land) for each in creatures]

    jobs = ours(), ours(workers=2), plain, lambda: [job() for job in bare]
    one, two, theirs, steps, bullet = seconds(*jobs, ours(engine="pybullet"), repeats=3)
    travel = np.median(np.divide(plain(), [result.distance_m for result in ours()()]))
    print(
        f"{task}, {name} ({np.mean([len(each.parts) for each in creatures]):.1f} parts): "
        f"{1e3 * one / len(creatures):.1f} ms; {theirs / one:.1f} x plain PyBullet (median travel "
        f"{travel:.0%} of ours); {one / steps:.2f} x the time of bare mj_step; two threads "
        f"{one / two:.2f} x; {bullet / one:.0f} x the time in amble's PyBullet engine"
    )


def interfaces(task: str, creatures: list, folder: Path) -> None:
    files = [folder / f"{task}{number}.json" for number in range(len(creatures))]
    for file, creature in zip(files, creatures, strict=True):
        amble.save(creature, file)

    command = [*AMBLE, "simulate", "--quick", "--workers", "1", *files]
    batch, cli = seconds(
        lambda: amble.evaluate(creatures),
        lambda: subprocess.run(command, check=True, capture_output=True),
        repeats=2,
    )
    print(f"{task}: amble simulate {cli - batch:.2f} s more than evaluate")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for task in ("walk", "swim"):
            found = samples(task, Path(folder))
            for name, creatures in found.items():
                engines(name, task, creatures)
            interfaces(task, found["from a run"], Path(folder))


if __name__ == "__main__":
    main()
