"""One creature's trial, simulated for the camera and captioned."""

from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, cycle

import numpy as np

from amble.creatures.jointed import JointedCreature
from amble.envs.evaluation import Result, result_of, run_trial
from amble.envs.trials import Simulation, Status, Trial, require_usable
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
_NOTHING_TO_FILM = "the simulation diverged, so there is nothing to film"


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


def _chase(simulation: Simulation, trial: Trial, cycles: float) -> Trajectory:
    """A trial's light is too far off to see. This one is near, and moves on once it is reached."""
    assert isinstance(simulation, RigidSimulation)
    assert isinstance(trial.creature, JointedCreature)
    length, height = trial.creature.length_m, simulation.centre_m[2]
    angles, legs, due = accumulate(cycle(_TURNS)), [], 0
    while simulation.tick < trial.ticks(cycles) and not simulation.diverged:
        near = np.linalg.norm(simulation.light_m - simulation.centre_m) < length / 2
        if near or simulation.tick >= due:
            angle, (x, y, _), away = next(angles), simulation.centre_m, length + _LIGHT_AWAY_M
            simulation.light_m[:] = x + away * np.cos(angle), y + away * np.sin(angle), height
            due = simulation.tick + trial.ticks(_PATIENCE_CYCLES)
        legs.append(simulation.advance(_GLANCE_TICKS))
    return reduce(Trajectory.followed_by, legs or [simulation.advance(0)])


def scene_of(trial: Trial, cycles: float, precise: bool) -> tuple[Scene, Result]:
    """The last `cycles` of a trial, and its result."""
    require_usable(trial.creature)
    total, simulation = trial.world.total_cycles, trial.start(precise)
    if len(trial.task.lights):  # The chase is for show, so a blow-up in it only ends the film.
        filmed, result = _chase(simulation, trial, cycles), run_trial(trial, precise)
        if result.status != Status.OK or len(filmed) < 2:
            raise InputError(_NOTHING_TO_FILM)
        return staged(trial, filmed), result
    if cycles > total:
        raise InputError(f"cycles is {cycles:g}, but a trial has only {total}")
    before = simulation.advance(trial.ticks(total - cycles))
    filmed = simulation.advance(trial.ticks(cycles), record=True)
    if simulation.diverged:
        raise InputError(_NOTHING_TO_FILM)
    scored = before.followed_by(filmed)[trial.ticks(trial.world.unscored_cycles) :]
    if trial.task.records:  # Its score may need each voxel in the cycles that were not filmed.
        return staged(trial, filmed), run_trial(trial, precise)
    return staged(trial, filmed), result_of(trial, [scored])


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
