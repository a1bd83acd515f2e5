"""A film of several creatures in lanes, over the spans that the audit scores."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from amble.envs.tasks import Terrain
from amble.envs.trials import Trial, require_usable
from amble.errors import InputError
from amble.parallel import thread_map
from amble.render.lanes import Entry, Runner, Track
from amble.runs.reel import film_options, write_film
from amble.runs.takes import staged
from amble.units import speed_text

MOST_ROWS = 24
_MOST_CYCLES = 40  # Filmed, unless more are asked for.
_LANE_ASPECT = 0.2  # A lane's height, as a share of its width, if it spans the film.
_SECONDS_A_CYCLE = 0.25


def _entry(label: str, trial: Trial | None, cycles: float) -> Entry:
    if trial is None:
        return Entry(label, "no champion", None)
    world, simulation = trial.world, trial.start(precise=True)
    span, shown = trial.ticks(world.cycles), max(trial.ticks(cycles), 1)
    simulation.advance(trial.ticks(world.total_cycles))
    filmed = simulation.advance(shown, record=True)
    path = filmed.followed_by(simulation.advance(2 * span - shown, trial.task.records))
    if simulation.diverged:
        return Entry(label, "diverged", None)
    # As in the audit, each span is measured from its own start.
    first, second = (
        np.array([0, *(trial.task.distance_m(part[: tick + 2]) for tick in range(span))])
        for part in (path, path[span:])
    )
    travel_m = np.concatenate([first, first[-1] + second[1:]])
    speed = travel_m[-1] / (2 * world.cycles * world.period)
    travel, along_x = travel_m[: len(filmed)] / world.edge_m, isinstance(trial.task, Terrain)
    return Entry(label, speed_text(speed), Runner(staged(trial, filmed), travel, along_x))


def race(
    field: Sequence[tuple[str, Trial | None]],
    out: Path,
    given: dict[str, Any],
    workers: int,
    columns: int = 1,
) -> Path:
    rows = math.ceil(len(field) / columns)
    trials = [trial for _, trial in field if trial is not None]
    if not trials or rows > MOST_ROWS:
        raise InputError(f"a race takes 1 to {MOST_ROWS} creatures, got {len(trials)}")
    for label, trial in field:
        if trial is not None:
            require_usable(trial.creature, f"the body of {label}")
    chosen = trials[0].world
    audited = 2 * chosen.cycles
    aspect = _LANE_ASPECT / math.sqrt(columns) * rows + 0.025
    options = film_options(out, chosen, given, min(audited, _MOST_CYCLES), aspect, _SECONDS_A_CYCLE)
    if options.cycles > audited:
        raise InputError(f"cycles is {options.cycles:g}, but a race has only {audited}")
    if options.height < 20 * rows:
        raise InputError(f"{rows} lanes need a height of {20 * rows} or more")
    entries = list(thread_map(lambda each: _entry(*each, options.cycles), field, workers))
    if not any(entry.runner for entry in entries):
        raise InputError("the simulation diverged, so there is nothing to film")
    footnote = f"Audited speeds  ·  {options.footnote(chosen)}"
    track = Track(entries, columns, footnote, options.width, options.height)
    return write_film(out, [track.frame], 1, options, chosen, workers)
