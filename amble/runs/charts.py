"""A run's speed against evaluations, as a figure."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.typing import NDArray

from amble.files import replacing
from amble.plugins import short_name
from amble.render.scene import Frame
from amble.runs.experiment import Experiment
from amble.runs.run import Run
from amble.runs.store import Generation

BEST, MEDIAN, AUDITED = "#1f4fb8", "#9db4dd", "#e0452f"
_MOST_POINTS = 2000  # More than a chart has pixels across.


def best_so_far(run: Run, rows: Iterable[Generation]) -> NDArray[np.float64]:
    """For each of its `rows`: the search's best speed in m/s, or fitness if it is not timed."""
    timed = run.experiment.timed
    return np.array([r.best_speed_m_s if timed else r.best_fitness for r in rows], float)


def plotted(experiment: Experiment) -> tuple[float, str]:
    """What a chart multiplies a score by, and the label of that axis."""
    if not experiment.timed:
        return 1, f"fitness ({unit})" if (unit := experiment.fitness_unit) else "fitness"
    return (1, "speed (m/s)") if experiment.kind else (1000, "speed (mm/s)")


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)


def draw_speeds(axes: Axes, run: Run) -> None:
    """The best so far and each generation's median, as the search saw them."""
    world, (scale, label) = run.experiment.world, plotted(run.experiment)
    rows = run.history.outline(_MOST_POINTS)
    evaluations, best = [row.evaluations for row in rows], best_so_far(run, rows) * scale
    median = np.array([row.median_fitness for row in rows], dtype=float) * scale
    if run.experiment.timed:
        median *= world.fitness_unit_m / (world.cycles * world.period)
        axes.set_ylim(
            1.08 * min(run.score * scale, 0),
            1.08 * max(np.nan_to_num(best).max(), run.score * scale, 1e-9),
        )
    dots: dict[str, Any] = {
        "marker": "o",
        "markersize": 4 if len(evaluations) < 15 else 0,
        "clip_on": False,
    }
    costed = run.experiment.cost and run.experiment.timed
    name = "median, less its cost" if costed else "generation's median"
    axes.plot(evaluations, median, color=MEDIAN, label=name, **dots)
    name = "generation's best" if run.experiment.pairing else "best so far"
    name = "fittest so far" if costed else name
    axes.step(evaluations, best, where="post", color=BEST, lw=2.5, label=name, **dots)
    axes.set(xlabel="evaluations", ylabel=label, xlim=(0, run.evaluations))
    firsts = [next(same) for _, same in groupby(run.stages, lambda stage: stage.name)]
    for stage in firsts if firsts[1:] else []:
        axes.axvline(stage.start, color="0.5", lw=0.8, ls=":")
        top = stage.start == 0  # Where the curves are not: they start low and end high.
        axes.annotate(
            stage.name,
            (stage.start, top),
            (3, -2 if top else 4),
            ("data", "axes fraction"),
            "offset points",
            color="0.4",
            size=8,
            rotation=90,
            va="top" if top else "bottom",
        )
    tidy(axes)


def save_progress(run: Run, path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    draw_speeds(axes, run)
    if run.champion is not None and run.experiment.simulated and not run.experiment.pairing:
        point = run.champion.id + 1, run.score * plotted(run.experiment)[0]
        axes.plot(*point, "*", color=AUDITED, ms=14, clip_on=False, label="champion, audited")
    settings = run.experiment
    method = f"{short_name(settings.encoding)} by {short_name(settings.search)}"
    axes.set_title(f"{method}, seed {settings.seed}", loc="left")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    with replacing(path) as draft:
        figure.savefig(draft)


class GrowingChart:
    """The same figure as pixels. It is drawn once, and uncovered from the left frame by frame."""

    def __init__(self, run: Run, width: int, height: int) -> None:
        self.width, (self._scale, _) = width, plotted(run.experiment)
        dpi = min(height / 5.5, width / 3.5)
        figure = Figure(figsize=((width + 0.5) / dpi, (height + 0.5) / dpi), dpi=dpi)
        canvas = FigureCanvasAgg(figure)
        axes = figure.add_axes((0.21, 0.22, 0.71, 0.66))
        draw_speeds(axes, run)
        axes.locator_params(axis="x", nbins=4, integer=True)
        figure.legend(loc="lower center", bbox_to_anchor=(0.5, 0.01), frameon=False)
        self._to_pixels, self._radius = axes.transData, 0.06 * dpi

        def pixels() -> Frame:
            canvas.draw()  # type: ignore[no-untyped-call]
            return np.array(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]

        self._full = pixels()
        for line in axes.lines:
            line.set_visible(False)
        self._bare = pixels()

    def picture(self, evaluations: float, marked: tuple[int, float]) -> Frame:
        """The curves as far as `evaluations`, with a dot at (evaluations, score)."""
        points = self._to_pixels.transform([(evaluations, 0), (marked[0], marked[1] * self._scale)])
        (edge, _), (x, y) = points
        frame, shown = self._bare.copy(), round(edge + self._radius / 2)
        frame[:, :shown] = self._full[:, :shown]
        y, reach = len(frame) - y, self._radius + 1
        spot = np.s_[
            max(int(y - reach), 0) : int(y + reach) + 1, int(x - reach) : int(x + reach) + 1
        ]
        rows, columns = np.indices(frame[spot].shape[:2])
        away = np.hypot(rows + spot[0].start + 0.5 - y, columns + spot[1].start + 0.5 - x)
        cover = np.clip(self._radius + 0.5 - away, 0, 1)[..., None]
        frame[spot] = frame[spot] * (1 - cover) + 255 * np.array(to_rgb(AUDITED)) * cover
        return frame
