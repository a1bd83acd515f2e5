"""Films of a creature, of a run's champion, and of its evolution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import Field

from amble.creatures.files import load
from amble.creatures.voxel import Body, VoxelCreature, as_creature
from amble.envs.evaluation import require_usable, start, world_for
from amble.errors import InputError
from amble.files import replacing
from amble.parallel import thread_map, worker_count
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.render.captions import Caption
from amble.render.floor import TILE_EDGES
from amble.render.scene import Frame, Scene
from amble.render.video import FRAME_RATES, write_video
from amble.runs.charts import GrowingChart
from amble.runs.run import Run, open_run
from amble.runs.store import Individual
from amble.settings import Settings
from amble.units import length_text, speed_text
from amble.worlds import World, WorldLike

_SECONDS_A_CYCLE = 0.5
_CYCLES, _CYCLES_A_CHAMPION = 20, 5
_MOST_CHAMPIONS = 8
_MOST_DRAWERS = 3  # Threads. More would only wait for the encoder, holding frames.
_CHART_SHARE = 0.36
_MAX_FRAMES = 100_000
_MAX_GIF_PIXELS = 5 * 10**8  # ffmpeg holds every frame of a GIF until it has chosen the palette.


class FilmOptions(Settings):
    width: int = Field(ge=160, le=3840, multiple_of=2)
    height: int = Field(ge=90, le=2160, multiple_of=2)
    slowdown: float = Field(ge=0.01, le=1e9)
    cycles: int = Field(ge=1)


@dataclass(frozen=True)
class Take:
    """A creature filmed over the last cycles of its trial, with its caption."""

    scene: Scene
    caption: Caption
    size: tuple[int, int]

    def frame(self, progress: float) -> Frame:
        times = self.scene.trajectory.time_s
        time_s = times[0] + progress * (times[-1] - times[0])
        return self.caption.stamp(self.scene.picture(time_s, *self.size))


def _take(
    creature: VoxelCreature, world: World, title: str, options: FilmOptions, precise: bool
) -> Take:
    require_usable(creature)
    simulation = start(creature, world, precise)
    scored_from = world.unscored_cycles * TICKS_PER_CYCLE
    before = simulation.advance((world.total_cycles - options.cycles) * TICKS_PER_CYCLE)
    filmed = simulation.advance(options.cycles * TICKS_PER_CYCLE, record=True)
    if simulation.diverged:
        raise InputError("the simulation diverged, so there is nothing to film")
    speed = before.followed_by(filmed)[scored_from:].speed_m_s
    pace = f"Slowed {options.slowdown:g} times" if options.slowdown != 1 else "Real time"
    caption = Caption(
        title,
        f"{speed_text(speed)}  ·  {world.edges_per_cycle(speed):.2f} voxels a cycle",
        f"{pace}  ·  tiles are {length_text(TILE_EDGES * world.voxel_size)}",
        options.width,
        options.height,
    )
    return Take(Scene(creature.materials, filmed, world), caption, (options.width, options.height))


def _successive_champions(run: Run) -> list[Individual]:
    """The first and last record holders, and some between that are evenly spaced in fitness."""
    records = {row.best_id: row.best_fitness for row in run.history if row.best_id is not None}
    if not records:
        raise InputError(f"{run.folder} has no creature that could be simulated")
    ids, fitness = list(records), np.array(list(records.values()))
    if len(ids) > _MOST_CHAMPIONS:
        goals = np.linspace(fitness[0], fitness[-1], _MOST_CHAMPIONS)
        ids = [ids[i] for i in np.unique(np.abs(fitness[:, None] - goals).argmin(axis=0))]
    return [run.individuals[id_] for id_ in ids]


def _evolution_shots(
    run: Run, champions: list[Individual], options: FilmOptions
) -> Iterator[Callable[[float], Frame]]:
    """The quick setting is filmed, so that each caption is a point on the search's curve."""
    chart = GrowingChart(run, round(options.width * _CHART_SHARE), options.height)
    stage = options.model_copy(update={"width": options.width - chart.width})
    ends = [champion.id + 1 for champion in champions[1:]] + [run.evaluations]

    def frame(take: Take, champion: Individual, end: int, progress: float) -> Frame:
        born = run.history[champion.generation].evaluations
        reached = born + min(1.3 * progress, 1) * max(end - born, 0)
        curve = chart.picture(reached, marked=(born, champion.speed_m_s))
        return np.hstack([take.frame(progress), curve])

    for champion, end in zip(champions, ends, strict=True):
        title, last = f"Generation {champion.generation}", run.history[-1].generation
        if champion is champions[-1] and champion.generation < last:
            title = f"Generations {champion.generation} to {last}"
        take = _take(champion.creature, run.experiment.world, title, stage, precise=False)
        yield partial(frame, take, champion, end)


def _subject(source: Run | str | PathLike[str] | Body) -> tuple[VoxelCreature, str]:
    if isinstance(source, Run):
        champion = source.require_champion()
        return champion.creature, f"Generation {champion.generation}"
    if isinstance(source, str | PathLike):
        return load(source), Path(source).stem
    return as_creature(source), ""


def film(
    source: Run | str | PathLike[str] | Body,
    out: str | PathLike[str],
    *,
    evolution: bool = False,
    world: WorldLike | None = None,
    width: int | None = None,
    height: int | None = None,
    slowdown: float | None = None,
    cycles: int | None = None,
    workers: int | None = None,
) -> Path:
    """Write an `.mp4`, a `.gif` or a `.png` of a run's champion, a creature file or a body.

    With `evolution`, film a run's successive champions beside its fitness curve. The film shows
    the last `cycles` of each trial, `slowdown` times slower than life; a png is its last moment.
    """
    out, workers = Path(out), worker_count(workers)
    suffix = out.suffix.lower()
    if suffix not in (*FRAME_RATES, ".png"):
        raise InputError(f"{out}: a film is written as .mp4, .gif or .png")
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"cannot write {out}: it must be a file in a folder that exists")
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        source = open_run(source)

    def options_for(world: World, usual_cycles: int) -> FilmOptions:
        across = width if width is not None else 640 if suffix == ".gif" else 1280
        watchable = max(float(f"{_SECONDS_A_CYCLE / world.period:.2g}"), 1)
        options = FilmOptions(
            width=across,
            height=2 * round(across * 9 / 32) if height is None else height,
            slowdown=watchable if slowdown is None else slowdown,
            cycles=min(usual_cycles, world.cycles) if cycles is None else cycles,
        )
        if options.cycles > world.total_cycles:
            raise InputError(f"cycles is {cycles}, but a trial has only {world.total_cycles}")
        return options

    shots: Iterator[Callable[[float], Frame]]
    if evolution:
        if not isinstance(source, Run) or world is not None:
            raise InputError("an evolution film needs a run folder, and uses that run's world")
        chosen = source.experiment.world
        options = options_for(chosen, _CYCLES_A_CHAMPION)
        champions = _successive_champions(source)[-1 if suffix == ".png" else 0 :]
        shots, count = _evolution_shots(source, champions, options), len(champions)
    else:
        creature, title = _subject(source)
        chosen = world_for(creature, world)
        options = options_for(chosen, _CYCLES)
        shots, count = iter([_take(creature, chosen, title, options, precise=True).frame]), 1

    if suffix == ".png":
        with replacing(out) as draft:
            Image.fromarray(next(shots)(1.0)).save(draft)
        return out
    frames = max(round(options.cycles * chosen.period * options.slowdown * FRAME_RATES[suffix]), 1)
    most = _MAX_GIF_PIXELS // (options.width * options.height) if suffix == ".gif" else _MAX_FRAMES
    if count * frames > most:
        raise InputError(
            f"this film would have {count * frames:,} frames, over the limit of {most:,}: "
            "lower the slowdown, the cycles or the width"
        )
    jobs = (partial(shot, index / frames) for shot in shots for index in range(frames))
    pictures = thread_map(lambda job: job(), jobs, min(workers, _MOST_DRAWERS), ahead=2)
    write_video(out, pictures, options.width, options.height)
    return out
