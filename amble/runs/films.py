"""Films of a creature, of a run's champion, and of its evolution."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from amble.creatures.kinds import Body, Creature, as_creature, as_jointed, kind_of
from amble.envs.evaluation import run_trial
from amble.envs.tasks import TaskLike
from amble.envs.trials import Status, Trial, trial_for
from amble.errors import InputError
from amble.parallel import thread_map, worker_count
from amble.render.scene import Frame
from amble.runs.charts import GrowingChart, best_so_far
from amble.runs.genome_picture import draw_genome
from amble.runs.growth_film import growth_of, growth_sheet, growth_shot
from amble.runs.races import race
from amble.runs.reel import (
    FilmOptions,
    Shot,
    check_destination,
    film_options,
    grid_for,
    tiled,
    write_film,
)
from amble.runs.run import Run, load, open_run
from amble.runs.store import Generation, Individual
from amble.runs.takes import Take, take_of
from amble.worlds import WorldLike

Source: TypeAlias = Run | str | PathLike[str] | Body

_CYCLES, _CYCLES_A_CHAMPION, _CYCLES_AFTER_GROWTH = 20, 5, 10
_MOST_CHAMPIONS, _MOST_PANELS = 8, 9
_CHART_SHARE = 0.36


def _milestones(run: Run) -> list[Generation]:
    """Where the first and last record holders came, and some between, evenly spaced in fitness.

    Contests' scores do not grow, so those are spaced in time.
    """
    rows = run.history.records()
    if not rows:
        raise InputError(f"{run.folder} has no creature that could be simulated")
    if len(rows) <= _MOST_CHAMPIONS:
        return rows
    rise = np.array(
        [row.generation if run.experiment.pairing else row.best_fitness for row in rows]
    )
    goals = np.linspace(rise[0], rise[-1], _MOST_CHAMPIONS)
    return [rows[i] for i in np.unique(np.abs(rise[:, None] - goals).argmin(axis=0))]


def _facing(trial: Trial, rival: Individual | None, precise: bool) -> Trial:
    """Against `rival`, unless that match blows up: the block will do for a film."""
    if rival is None or not trial.task.contested:
        return trial
    match = replace(trial, rival=as_jointed(rival.creature))
    return match if run_trial(match, precise).status == Status.OK else trial


def _evolution_shots(
    run: Run, milestones: list[Generation], options: FilmOptions
) -> Iterator[Shot]:
    """The quick setting is filmed, so that each caption is a point on the search's curve."""
    chart = GrowingChart(run, round(options.width * _CHART_SHARE), options.height)
    stage = options.model_copy(update={"width": options.width - chart.width})
    ends = [row.evaluations for row in milestones[1:]] + [run.evaluations]

    def frame(take: Take, row: Generation, end: int, progress: float) -> Frame:
        reached = row.evaluations + min(1.3 * progress, 1) * (end - row.evaluations)
        curve = chart.picture(reached, marked=(row.evaluations, best_so_far(run, [row])[0]))
        return np.hstack([take.frame(progress), curve])

    for row, end in zip(milestones, ends, strict=True):
        assert row.best_id is not None
        title, last = f"Generation {row.generation}", run.history[-1].generation
        if row is milestones[-1] and row.generation < last:
            title = f"Generations {row.generation} to {last}"
        rival = run.rival_of(row.best_id, row.generation)
        trial = _facing(trial_for(run.individuals[row.best_id].creature), rival, precise=False)
        yield partial(frame, take_of(trial, title, stage, precise=False), row, end)


def champion_trial(run: Run, **named: Any) -> Trial:
    """A contest's champion meets the rival that its run bred."""
    champion = run.require_champion()
    trial = trial_for(champion.creature, **named)
    return _facing(trial, run.rival_of(champion.id), precise=True)


def _opened(source: Source) -> Source:
    if isinstance(source, Run):
        return source
    is_folder = isinstance(source, str | PathLike) and Path(source).is_dir()
    return open_run(source) if is_folder else source  # type: ignore[arg-type]


def _subject(source: Source, named: dict[str, Any]) -> tuple[Trial, str]:
    if isinstance(source, Run):
        return champion_trial(source, **named), f"Generation {source.require_champion().generation}"
    if isinstance(source, str | PathLike):
        return trial_for(load(source), **named), Path(source).stem
    return trial_for(as_creature(source), **named), ""


def _is_field(source: object) -> bool:
    """Whether this is a list of sources, and not a body written as nested lists."""
    whole = Run, str, PathLike, Creature
    return isinstance(source, list | tuple) and any(
        isinstance(each, whole) or (isinstance(each, np.ndarray) and each.ndim == 3)
        for each in source
    )


def _entrant(source: Source, lane: int, named: dict[str, Any]) -> tuple[str, Trial]:
    trial, title = _subject(source := _opened(source), named)
    return source.folder.resolve().name if isinstance(source, Run) else title or str(lane), trial


def _usual_cycles(trial: Trial) -> float:
    return _CYCLES if len(trial.task.lights) else min(_CYCLES, trial.world.cycles)


def _one(trial: Trial, title: str, out: Path, given: dict[str, Any], workers: int) -> Path:
    options = film_options(out, trial.world, given, _usual_cycles(trial))
    take = take_of(trial.among(1, workers), title, options, precise=True)
    return write_film(out, [take.frame], 1, options, trial.world, workers)


def _growth(
    source: object, named: dict[str, Any], out: Path, given: dict[str, Any], workers: int
) -> Path:
    if not isinstance(source, Run):
        raise InputError("a growth film needs one run folder, since a body alone has no genome")
    growing, trial = growth_of(source), champion_trial(source, **named)
    options = film_options(out, trial.world, given, min(_CYCLES_AFTER_GROWTH, trial.world.cycles))
    if out.suffix.lower() == ".png":
        shots = [growth_sheet(growing, options)]
    else:
        shots = [growth_shot(growing, options), take_of(trial, "Grown", options, True).frame]
    return write_film(out, shots, len(shots), options, trial.world, workers)


def _panels(field: list[tuple[str, Trial]], out: Path, given: dict[str, Any], workers: int) -> Path:
    if len(field) > _MOST_PANELS:
        raise InputError(f"up to {_MOST_PANELS} of these can be filmed together, got {len(field)}")
    first, (rows, columns) = field[0][1], grid_for(len(field))
    options = film_options(out, first.world, given, _usual_cycles(first), 0.7 * rows / columns)
    width, height = options.width // columns, options.height // rows
    panel = options.model_copy(update={"width": width, "height": height})
    takes = list(thread_map(lambda each: take_of(each[1], each[0], panel, True), field, workers))

    def frame(progress: float) -> Frame:
        return tiled([take.frame(progress) for take in takes], options)

    return write_film(out, [frame], 1, options, first.world, workers)


def _several(
    field: list[tuple[str, Trial]], out: Path, given: dict[str, Any], workers: int
) -> Path:
    (name, first), *others = field
    for _, other in others:
        if kind_of(other.creature) != kind_of(first.creature):
            raise InputError("voxel and jointed creatures cannot be filmed together")
        for key in ("task", "world"):
            if getattr(other, key) != getattr(first, key):
                raise InputError(
                    f"these creatures come from different {key}s: name one for the film"
                )
    if first.task.raced:
        return race(field, out, given, workers)
    if first.task.contested and len(field) == 2:
        match = trial_for(first.creature, "cube", first.world, rival=field[1][1].creature)
        return _one(match, f"{name} against {field[1][0]}", out, given, workers)
    return _panels(field, out, given, workers)


def film(
    source: Source | Sequence[Source],
    out: str | PathLike[str],
    *,
    evolution: bool = False,
    genome: bool = False,
    growth: bool = False,
    task: TaskLike | None = None,
    world: WorldLike | None = None,
    engine: str | None = None,
    width: int | None = None,
    height: int | None = None,
    slowdown: float | None = None,
    cycles: float | None = None,
    workers: int | None = None,
) -> Path:
    """Write an `.mp4`, a `.gif` or a `.png` of a run's champion, a creature file or a body.

    A list of walkers or swimmers race, and two contend for the cube; any others are shown side by
    side. With `evolution`, film a run's successive champions beside its fitness curve. The film
    shows the last `cycles` of each trial, `slowdown` times slower than life; a png is its last
    moment. `task`, `world` and `engine` are each creature's own unless named. With `genome`, draw
    the graph of a `sims` run's champion, or of a genome file, beside its body. With `growth`, film
    the champion of an `lsystem` or `grn` run growing, then moving; a png shows up to six steps.
    """
    out, workers = Path(out), worker_count(workers)
    check_destination(out)
    if evolution + genome + growth > 1:
        raise InputError("evolution, genome and growth are different pictures: ask for one")
    if genome:
        return draw_genome(_opened(source), out)  # type: ignore[arg-type]
    given = {"width": width, "height": height, "slowdown": slowdown, "cycles": cycles}
    named = {"task": task, "world": world, "engine": engine}
    if growth:
        return _growth(_opened(source), named, out, given, workers)  # type: ignore[arg-type]
    if _is_field(source) and not evolution:
        field = [_entrant(each, lane, named) for lane, each in enumerate(source, 1)]  # type: ignore[arg-type]
        return _several(field, out, given, workers)
    source = _opened(source)  # type: ignore[arg-type]
    if not evolution:
        return _one(*_subject(source, named), out, given, workers)
    if not isinstance(source, Run) or any(value is not None for value in named.values()):
        raise InputError("an evolution film needs a run folder, and uses that run's task and world")
    chosen = source.experiment.world
    cycles = chosen.cycles if source.experiment.pairing else min(_CYCLES_A_CHAMPION, chosen.cycles)
    options = film_options(out, chosen, given, cycles)
    milestones = _milestones(source)[-1 if out.suffix.lower() == ".png" else 0 :]
    shots = _evolution_shots(source, milestones, options)
    return write_film(out, shots, len(milestones), options, chosen, workers)
