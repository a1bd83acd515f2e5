"""A run's speed against evaluations, as a figure."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from amble.files import replacing
from amble.runs.run import Run

BEST, MEDIAN, AUDITED = "#1f4fb8", "#9db4dd", "#e0452f"


def draw_speeds(axes: Axes, run: Run) -> None:
    """The best speed so far and each generation's median, in mm/s as the search saw them."""
    world = run.experiment.world
    evaluations = [row.evaluations for row in run.history]
    best = np.array([row.best_speed_m_s for row in run.history], dtype=float) * 1000
    edges = np.array([row.median_fitness for row in run.history], dtype=float)
    median = edges * world.voxel_size / (world.cycles * world.period) * 1000
    dots = {"marker": "o", "markersize": 4 if len(evaluations) < 15 else 0, "clip_on": False}
    axes.plot(evaluations, median, color=MEDIAN, label="generation's median", **dots)
    axes.step(evaluations, best, where="post", color=BEST, lw=2.5, label="best so far", **dots)
    axes.set(xlabel="evaluations", ylabel="speed (mm/s)", xlim=(0, run.evaluations))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)


def save_progress(run: Run, path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    draw_speeds(axes, run)
    if run.champion is not None:
        point = run.champion.id + 1, run.champion.audited_speed_m_s * 1000
        axes.plot(*point, "*", color=AUDITED, ms=14, clip_on=False, label="champion, audited")
    settings = run.experiment
    axes.set_title(f"{settings.encoding} by {settings.search}, seed {settings.seed}", loc="left")
    axes.set_ylim(bottom=0)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    with replacing(path) as draft:
        figure.savefig(draft)
