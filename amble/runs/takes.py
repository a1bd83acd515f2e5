"""One creature's trial, simulated for the camera and captioned."""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, cycle

import numpy as np

from amble.creatures.boxes import Floats
from amble.creatures.jointed import JointedCreature
from amble.envs.evaluation import Result, result_of, run_trial
from amble.envs.tasks import Follow, Jump, Terrain
from amble.envs.trials import Simulation, Status, Trial, require_usable
from amble.errors import InputError
from amble.physics.rigid.assembly import CUBE
from amble.physics.trajectory import Trajectory
from amble.physics.voxel.ground import ground_of, height_at
from amble.render.captions import Caption
from amble.render.scene import Frame, Scene, skin_for
from amble.runs.reel import FilmOptions
from amble.units import length_text, speed_text
from amble.worlds import World

_TURNS = np.radians((-60, 120, -100, -110, 130, 90))  # From each light's direction to the next's.
# Edges from the body's own length to the light, and cycles before that moves on anyway.
_JOINTED_CHASE, _VOXEL_CHASE = (7.5, 6), (2, 10)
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
    jump = isinstance(trial.task, Jump) and isinstance(trial.world, World)
    return Scene(skin, filmed, trial.world, trial.task.on_land, jump)


def _ground_m(trial: Trial, place_m: Floats) -> float:
    if not isinstance(world := trial.world, World):
        return 0.0
    x, y = place_m[:2, None] / world.edge_m
    return float(height_at(ground_of(world, trial.task.on_land), x, y)[0]) * world.edge_m


def _chase(simulation: Simulation, trial: Trial, cycles: float) -> Trajectory:
    """A trial's light is too far off to see. This one is near, and moves on once it is reached."""
    creature, edge = trial.creature, trial.world.edge_m
    if isinstance(creature, JointedCreature):
        length, (beyond, patience) = creature.length_m, _JOINTED_CHASE
    else:
        length, (beyond, patience) = math.hypot(*creature.extent) * edge, _VOXEL_CHASE
        simulation.advance(trial.ticks(trial.world.settle_cycles))
    height = simulation.centre_m[2] - _ground_m(trial, simulation.centre_m)
    angles, legs, due = accumulate(cycle(_TURNS)), [], 0
    end = simulation.tick + max(trial.ticks(cycles), 1)
    while simulation.tick < end and not simulation.diverged:
        near = np.linalg.norm(simulation.light_m - simulation.centre_m) < length / 2
        if near or simulation.tick >= due:
            angle, (x, y, _), away = next(angles), simulation.centre_m, length + beyond * edge
            simulation.light_m[:] = x + away * np.cos(angle), y + away * np.sin(angle), height
            simulation.light_m[2] += _ground_m(trial, simulation.light_m)
            due = simulation.tick + trial.ticks(patience)
        legs.append(simulation.advance(_GLANCE_TICKS, record=True))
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
        raise InputError(f"cycles is {cycles:g}, but a trial has only {total:g}")
    shown = max(trial.ticks(cycles), 1)
    before = simulation.advance(trial.ticks(total) - shown)
    filmed = simulation.advance(shown, record=True)
    if simulation.diverged:
        raise InputError(_NOTHING_TO_FILM)
    scored = before.followed_by(filmed)[trial.ticks(trial.world.unscored_cycles) :]
    if trial.task.records:  # Its score may need each voxel in the cycles that were not filmed.
        return staged(trial, filmed), run_trial(trial, precise)
    return staged(trial, filmed), result_of(trial, [scored])


def _crossing(world: World) -> str:
    height = length_text(world.terrain_height * world.edge_m)
    angle = math.degrees(math.atan2(world.terrain_height, world.terrain_spacing))
    return {
        "slope": f"{'down' if angle < 0 else 'up'} a slope of {abs(angle):.0f}°",
        "steps": f"up steps of {height}",
        "rings": f"over rings of {height}",
    }.get(world.terrain, f"over {world.terrain} ground")


def achievement(trial: Trial, result: Result) -> str:
    task, world, speed = trial.task, trial.world, result.speed_m_s
    if task.contested:
        return f"orange {result.fitness:.2f}  ·  blue {2 - result.fitness:.2f}"
    if type(task) is Jump:
        height = f"clears {length_text(result.fitness * world.fitness_unit_m)}"
        return f"{height}  ·  {result.fitness:.2f} voxels" if isinstance(world, World) else height
    if not task.timed:
        return f"fitness {result.fitness:.4g}"
    if isinstance(task, Follow):
        return f"{speed_text(speed)} toward a far light"
    if isinstance(world, World):
        way = f" {_crossing(world)}" if isinstance(task, Terrain) else ""
        return f"{speed_text(speed)}{way}  ·  {world.edges_per_cycle(speed):z.2f} voxels a cycle"
    assert isinstance(trial.creature, JointedCreature)
    return f"{speed_text(speed)}  ·  {speed / trial.creature.length_m:.2f} lengths a second"


def take_of(trial: Trial, title: str, options: FilmOptions, precise: bool) -> Take:
    scene, result = scene_of(trial, options.cycles, precise)
    size = options.width, options.height
    return Take(
        scene,
        Caption(title, achievement(trial, result), options.footnote(trial.world), *size),
        size,
    )
