"""A film of several creatures in lanes, over the spans that the audit scores."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from amble.creatures.voxel import VoxelCreature
from amble.envs.evaluation import require_usable, start, world_for
from amble.errors import InputError
from amble.parallel import thread_map
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.render.lanes import Entry, Runner, Track
from amble.render.scene import Scene
from amble.runs.reel import film_options, write_film
from amble.units import speed_text
from amble.worlds import World, WorldLike

MOST_ROWS = 24
_MOST_CYCLES = 40  # Filmed, unless more are asked for.
_LANE_ASPECT = 0.2  # A lane's height, as a share of its width, if it spans the film.
_SECONDS_A_CYCLE = 0.25


def _entry(label: str, creature: VoxelCreature | None, world: World, cycles: int) -> Entry:
    if creature is None:
        return Entry(label, "no champion", None)
    simulation, span = start(creature, world, precise=True), world.cycles * TICKS_PER_CYCLE
    simulation.advance(world.total_cycles * TICKS_PER_CYCLE)
    filmed = simulation.advance(cycles * TICKS_PER_CYCLE, record=True)
    path = filmed.followed_by(simulation.advance(2 * span - cycles * TICKS_PER_CYCLE))
    if simulation.diverged:
        return Entry(label, "diverged", None)
    # As in the audit, each span is measured from its own start.
    first, second = (
        np.hypot(*(part[:, :2] - part[0, :2]).T)
        for part in (path.centre_m[: span + 1], path.centre_m[span:])
    )
    travel_m = np.concatenate([first, first[-1] + second[1:]])
    speed = travel_m[-1] / (2 * world.cycles * world.period)
    scene = Scene(creature.materials, filmed, world)
    return Entry(
        label, speed_text(speed), Runner(scene, travel_m[: len(filmed)] / world.voxel_size)
    )


def race(
    field: Sequence[tuple[str, VoxelCreature | None]],
    out: Path,
    world: WorldLike | None,
    given: dict[str, Any],
    workers: int,
    columns: int = 1,
) -> Path:
    rows = math.ceil(len(field) / columns)
    creatures = [creature for _, creature in field if creature is not None]
    if not creatures or rows > MOST_ROWS:
        raise InputError(f"a race takes 1 to {MOST_ROWS} creatures, got {len(creatures)}")
    for label, creature in field:
        if creature is not None:
            require_usable(creature, f"the body of {label}")
    chosen, *others = (world_for(creature, world) for creature in creatures)
    if any(other != chosen for other in others):
        raise InputError("these creatures come from different worlds: name one for the race")
    audited = 2 * chosen.cycles
    aspect = _LANE_ASPECT / math.sqrt(columns) * rows + 0.025
    options = film_options(out, chosen, given, min(audited, _MOST_CYCLES), aspect, _SECONDS_A_CYCLE)
    if options.cycles > audited:
        raise InputError(f"cycles is {options.cycles}, but a race has only {audited}")
    if options.height < 20 * rows:
        raise InputError(f"{rows} lanes need a height of {20 * rows} or more")
    entries = list(thread_map(lambda each: _entry(*each, chosen, options.cycles), field, workers))
    if not any(entry.runner for entry in entries):
        raise InputError("the simulation diverged, so there is nothing to film")
    footnote = f"Audited speeds  ·  {options.footnote(chosen)}"
    track = Track(entries, columns, footnote, options.width, options.height)
    return write_film(out, [track.frame], 1, options, chosen, workers)
