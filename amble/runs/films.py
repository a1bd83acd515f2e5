"""Films of a creature, of a run's champion, and of its evolution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from amble.creatures.files import load
from amble.creatures.voxel import Body, VoxelCreature, as_creature
from amble.envs.evaluation import require_usable, start, world_for
from amble.errors import InputError
from amble.parallel import worker_count
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.render.captions import Caption
from amble.render.scene import Frame, Scene
from amble.runs.charts import GrowingChart
from amble.runs.races import race
from amble.runs.reel import FilmOptions, Shot, check_destination, film_options, write_film
from amble.runs.run import Run, open_run
from amble.runs.store import Individual
from amble.units import speed_text
from amble.worlds import World, WorldLike

Source: TypeAlias = Run | str | PathLike[str] | Body

_CYCLES, _CYCLES_A_CHAMPION = 20, 5
_MOST_CHAMPIONS = 8
_CHART_SHARE = 0.36


@dataclass(frozen=True)
class Take:
    """A creature filmed over the last cycles of its trial, with its caption."""

    scene: Scene
    caption: Caption
    size: tuple[int, int]

    def frame(self, progress: float) -> Frame:
        return self.caption.stamp(self.scene.picture(self.scene.time_at(progress), *self.size))


def scene_of(
    creature: VoxelCreature, world: World, cycles: int, precise: bool
) -> tuple[Scene, float]:
    """The last `cycles` of a trial, and its speed over the scored span."""
    require_usable(creature)
    if cycles > world.total_cycles:
        raise InputError(f"cycles is {cycles}, but a trial has only {world.total_cycles}")
    simulation = start(creature, world, precise)
    before = simulation.advance((world.total_cycles - cycles) * TICKS_PER_CYCLE)
    filmed = simulation.advance(cycles * TICKS_PER_CYCLE, record=True)
    if simulation.diverged:
        raise InputError("the simulation diverged, so there is nothing to film")
    scored = before.followed_by(filmed)[world.unscored_cycles * TICKS_PER_CYCLE :]
    return Scene(creature.materials, filmed, world), scored.speed_m_s


def take_of(
    creature: VoxelCreature, world: World, title: str, options: FilmOptions, precise: bool
) -> Take:
    scene, speed = scene_of(creature, world, options.cycles, precise)
    caption = Caption(
        title,
        f"{speed_text(speed)}  ·  {world.edges_per_cycle(speed):.2f} voxels a cycle",
        options.footnote(world),
        options.width,
        options.height,
    )
    return Take(scene, caption, (options.width, options.height))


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


def _evolution_shots(run: Run, champions: list[Individual], options: FilmOptions) -> Iterator[Shot]:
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
        take = take_of(champion.creature, run.experiment.world, title, stage, precise=False)
        yield partial(frame, take, champion, end)


def _opened(source: Source) -> Source:
    if isinstance(source, Run):
        return source
    is_folder = isinstance(source, str | PathLike) and Path(source).is_dir()
    return open_run(source) if is_folder else source  # type: ignore[arg-type]


def _subject(source: Source) -> tuple[VoxelCreature, str]:
    if isinstance(source, Run):
        champion = source.require_champion()
        return champion.creature, f"Generation {champion.generation}"
    if isinstance(source, str | PathLike):
        return load(source), Path(source).stem
    return as_creature(source), ""


def _is_field(source: object) -> bool:
    """Whether this is a list of sources, and not a body written as nested lists."""
    whole = Run, str, PathLike, VoxelCreature
    return isinstance(source, list | tuple) and any(
        isinstance(each, whole) or (isinstance(each, np.ndarray) and each.ndim == 3)
        for each in source
    )


def _racer(source: Source, lane: int) -> tuple[str, VoxelCreature]:
    creature, title = _subject(source := _opened(source))
    return source.folder.resolve().name if isinstance(source, Run) else title or str(lane), creature


def film(
    source: Source | Sequence[Source],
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

    A list of them race. With `evolution`, film a run's successive champions beside its fitness
    curve. The film shows the last `cycles` of each trial, `slowdown` times slower than life; a png
    is its last moment.
    """
    out, workers = Path(out), worker_count(workers)
    check_destination(out)
    given = {"width": width, "height": height, "slowdown": slowdown, "cycles": cycles}
    if _is_field(source) and not evolution:
        field = [_racer(each, lane) for lane, each in enumerate(source, 1)]  # type: ignore[arg-type]
        return race(field, out, world, given, workers)
    source = _opened(source)  # type: ignore[arg-type]
    if evolution:
        if not isinstance(source, Run) or world is not None:
            raise InputError("an evolution film needs a run folder, and uses that run's world")
        chosen = source.experiment.world
        options = film_options(out, chosen, given, min(_CYCLES_A_CHAMPION, chosen.cycles))
        champions = _successive_champions(source)[-1 if out.suffix.lower() == ".png" else 0 :]
        shots = _evolution_shots(source, champions, options)
        return write_film(out, shots, len(champions), options, chosen, workers)
    creature, title = _subject(source)
    chosen = world_for(creature, world)
    options = film_options(out, chosen, given, min(_CYCLES, chosen.cycles))
    take = take_of(creature, chosen, title, options, precise=True)
    return write_film(out, [take.frame], 1, options, chosen, workers)
