"""What every film shares: its size and pace, its limits, and writing its frames."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image
from pydantic import Field

from amble.errors import InputError
from amble.files import replacing
from amble.parallel import thread_map
from amble.render.floor import TILE_EDGES
from amble.render.scene import Frame
from amble.render.video import FRAME_RATES, write_video
from amble.settings import Settings
from amble.units import length_text
from amble.worlds import AnyWorld

Shot: TypeAlias = Callable[[float], Frame]  # The picture at a share of the way through.

MAX_HEIGHT = 2160
_MOST_DRAWERS = 3  # Threads. More would only wait for the encoder, holding frames.
_LEAST_SECONDS = 1  # That a trial of only a cycle or so is stretched to.
_MAX_FRAMES = 100_000
_MAX_GIF_PIXELS = 5 * 10**8  # ffmpeg holds every frame of a GIF until it has chosen the palette.


class FilmOptions(Settings):
    width: int = Field(ge=160, le=3840, multiple_of=2)
    height: int = Field(ge=90, le=MAX_HEIGHT, multiple_of=2)
    slowdown: float = Field(ge=0.01, le=1e9)
    cycles: float = Field(gt=0)

    def footnote(self, world: AnyWorld) -> str:
        pace = f"Slowed {self.slowdown:g} times" if self.slowdown != 1 else "Real time"
        return f"{pace}  ·  tiles are {length_text(TILE_EDGES * world.edge_m)}"


def check_destination(out: Path) -> None:
    if out.suffix.lower() not in (*FRAME_RATES, ".png"):
        raise InputError(f"{out}: a film is written as .mp4, .gif or .png")
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"cannot write {out}: it must be a file in a folder that exists")


def film_options(
    out: Path,
    world: AnyWorld,
    given: dict[str, Any],
    cycles: float,
    aspect: float = 9 / 16,
    seconds_a_cycle: float = 0.5,
) -> FilmOptions:
    """What was `given`, with the usual value for each that is None."""
    given = {key: value for key, value in given.items() if value is not None}
    usual = FilmOptions(
        width=given.get("width", 640 if out.suffix.lower() == ".gif" else 1280),
        height=90,
        slowdown=max(
            float(f"{max(seconds_a_cycle, _LEAST_SECONDS / cycles) / world.period:.2g}"), 1
        ),
        cycles=cycles,
    )
    height = min(max(2 * round(usual.width * aspect / 2), 90), MAX_HEIGHT)
    return usual.replace(**{"height": height} | given)


def grid_for(count: int) -> tuple[int, int]:
    """Rows and columns of panels."""
    columns = math.ceil(math.sqrt(count))
    return math.ceil(count / columns), columns


def tiled(panels: Sequence[Frame], options: FilmOptions) -> Frame:
    """One frame of them all, on the grid that `grid_for` gives, with white between."""
    columns, (high, wide, _) = grid_for(len(panels))[1], panels[0].shape
    whole = np.full((options.height, options.width, 3), 255, np.uint8)
    for number, panel in enumerate(panels):
        top, left = number // columns * high, number % columns * wide
        whole[top : top + high - 2, left : left + wide - 2] = panel[:-2, :-2]
    return whole


def write_film(
    out: Path,
    shots: Iterable[Shot],
    count: int,
    options: FilmOptions,
    world: AnyWorld,
    workers: int,
) -> Path:
    """Write `count` shots one after another; a png is the first one's last moment."""
    suffix = out.suffix.lower()
    if suffix == ".png":
        with replacing(out) as draft:
            Image.fromarray(next(iter(shots))(1.0)).save(draft)
        return out
    frames = max(round(options.cycles * world.period * options.slowdown * FRAME_RATES[suffix]), 1)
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
