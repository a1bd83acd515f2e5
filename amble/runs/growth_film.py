"""A run's champion as it grows from its genome."""

import math
from itertools import islice

import numpy as np

from amble.encodings import ENCODINGS
from amble.encodings.base import Encoding
from amble.errors import InputError
from amble.render.captions import Caption
from amble.render.growing import Growing
from amble.render.scene import Frame
from amble.runs.reel import FilmOptions, Shot, grid_for, tiled
from amble.runs.run import Run

_MOST_PANELS, _MOST_STEPS = 6, 1000
_GROWING_SHARE = 0.85  # Of the shot. It then rests on the finished body.


def growth_of(run: Run) -> Growing:
    champion = run.require_champion()
    stage = run.stage_of(champion.id)
    encoding = run.encoding(stage)
    genome = encoding.from_bytes(run.individuals[champion.id].genome)
    stages = [np.array(body) for body in islice(encoding.growth(genome), _MOST_STEPS + 1)]
    if not stages:
        able = (name for name, (kind, *_) in ENCODINGS.items() if kind.growth != Encoding.growth)
        raise InputError(
            f"the champion of {run.folder} comes from {stage.method.encoding}, "
            f"which grows no voxel body step by step; these do: {', '.join(able)}"
        )
    if len(stages) > _MOST_STEPS or {body.shape for body in stages} != {encoding.shape}:
        raise InputError(f"growth must yield up to {_MOST_STEPS} arrays of shape {encoding.shape}")
    return Growing(stages)


def _frame(growing: Growing, step: float, width: int, height: int, zoom: float = 1) -> Frame:
    body = growing.body(step)
    count = int(np.count_nonzero(body))
    title, size = f"Step {math.ceil(step)}", f"{count} voxel{'s' * (count != 1)}"
    return Caption(title, size, "", width, height, zoom).stamp(growing.picture(body, width, height))


def growth_shot(growing: Growing, options: FilmOptions) -> Shot:
    last = len(growing.stages) - 1
    return lambda progress: _frame(
        growing, last * min(progress / _GROWING_SHARE, 1), options.width, options.height
    )


def growth_sheet(growing: Growing, options: FilmOptions) -> Shot:
    """Steps side by side, from the first to the last."""
    steps = np.unique(np.linspace(0, len(growing.stages) - 1, _MOST_PANELS).round()).tolist()
    rows, columns = grid_for(len(steps))
    size = options.width // columns, options.height // rows
    return lambda progress: tiled([_frame(growing, step, *size, 1.6) for step in steps], options)
