"""One creature's trial, simulated for the camera and captioned."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from amble.creatures.jointed import JointedCreature
from amble.envs.evaluation import Result, result_of, run_trial
from amble.envs.trials import Simulation, Trial, require_usable
from amble.errors import InputError
from amble.physics.rigid.assembly import CUBE
from amble.physics.rigid.simulation import RigidSimulation
from amble.physics.trajectory import Trajectory
from amble.render.captions import Caption
from amble.render.scene import Frame, Scene, skin_for
from amble.runs.reel import FilmOptions
from amble.units import length_text, speed_text
from amble.worlds import World

_TURNS = np.radians((-60, 120, -100, -110, 130, 90))  # From each light's direction to the next's.
_LIGHT_AWAY_M, _PATIENCE_CYCLES = 1.5, 6  # Beyond the body's length; and before it moves anyway.
_GLANCE_TICKS = 3


@dataclass(frozen=True)
class Take:
    scene: Scene
    caption: Caption
    size: tuple[int, int]

    def frame(self, progress: float) -> Frame:
        return self.caption.stamp(self.scene.picture(self.scene.time_at(progress), *self.size))


def staged(trial: Trial, filmed: Trajectory) -> Scene:
    skin = skin_for(trial.creature, *((trial.rival, CUBE) if trial.rival else ()))
    return Scene(skin, filmed, trial.world, trial.task.on_land)


def _chase(simulation: Simulation, trial: Trial, cycles: int) -> Trajectory:
    """A trial's light is too far off to see. This one is near, and moves on once it is reached."""
    assert isinstance(simulation, RigidSimulation)
    assert isinstance(trial.creature, JointedCreature)
    length, legs, lights, due = trial.creature.length_m, [], 0, 0
    start = simulation.centre_m
    while simulation.tick < trial.ticks(cycles) and not simulation.diverged:
        near = np.linalg.norm(simulation.light_m - simulation.centre_m) < length / 2
        if near or simulation.tick >= due:
            angle = _TURNS[np.arange(lights := lights + 1) % len(_TURNS)].sum()
            place = simulation.centre_m + (length + _LIGHT_AWAY_M) * np.array(
                [np.cos(angle), np.sin(angle), 0]
            )
            simulation.light_m[:] = *place[:2], start[2]
            due = simulation.tick + trial.ticks(_PATIENCE_CYCLES)
        legs.append(simulation.advance(_GLANCE_TICKS))
    return reduce(Trajectory.followed_by, legs)


def scene_of(trial: Trial, cycles: int, precise: bool) -> tuple[Scene, Result]:
    """The last `cycles` of a trial, and its result."""
    require_usable(trial.creature)
    total, simulation = trial.world.total_cycles, trial.start(precise)
    if len(trial.task.lights):
        filmed, result = _chase(simulation, trial, cycles), run_trial(trial, precise)
    elif cycles > total:
        raise InputError(f"cycles is {cycles}, but a trial has only {total}")
    else:
        before = simulation.advance(trial.ticks(total - cycles))
        filmed = simulation.advance(trial.ticks(cycles), record=True)
        scored = before.followed_by(filmed)[trial.ticks(trial.world.unscored_cycles) :]
    if simulation.diverged:
        raise InputError("the simulation diverged, so there is nothing to film")
    return staged(trial, filmed), result if len(trial.task.lights) else result_of(trial, [scored])


def _achievement(trial: Trial, result: Result) -> str:
    speed = result.speed_m_s
    if trial.task.contested:
        return f"orange {result.fitness:.2f}  ·  blue {2 - result.fitness:.2f}"
    if not trial.task.timed:
        return f"clears {length_text(result.fitness)}"
    if len(trial.task.lights):
        return f"{speed_text(speed)} toward a far light"
    if isinstance(trial.world, World):
        return f"{speed_text(speed)}  ·  {trial.world.edges_per_cycle(speed):.2f} voxels a cycle"
    assert isinstance(trial.creature, JointedCreature)
    return f"{speed_text(speed)}  ·  {speed / trial.creature.length_m:.2f} lengths a second"


def take_of(trial: Trial, title: str, options: FilmOptions, precise: bool) -> Take:
    scene, result = scene_of(trial, options.cycles, precise)
    size = options.width, options.height
    return Take(
        scene,
        Caption(title, _achievement(trial, result), options.footnote(trial.world), *size),
        size,
    )
