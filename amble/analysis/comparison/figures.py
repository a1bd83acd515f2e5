"""A contest's curves and final scores, as numbers and as figures."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from amble.analysis.comparison.findings import Contender, Contest
from amble.analysis.comparison.significance import median_interval
from amble.analysis.drawing import COLOURS, add_legend, literal, new_figure
from amble.creatures.spaces import Array
from amble.runs.charts import best_so_far, plotted, tidy

AXES = {"evaluations": "evaluations", "wall_s": "wall time (s)", "cpu_s": "CPU time (s)"}
_CURVE_POINTS = 120
_BASELINE = "#8a8f98"
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)))

Styles = Mapping[str, dict[str, Any]]


class Curve(NamedTuple):
    x: Array
    median: Array
    low: Array
    high: Array


def styles_for(contests: Sequence[Contest]) -> Styles:
    """A method keeps its colour in every figure, wherever it finishes."""
    every = {each.name: each for contest in contests for each in contest.contenders}
    baselines = [name for name in sorted(every) if every[name].is_baseline][:1]
    others = [name for name in sorted(every) if name not in baselines]
    styles: dict[str, dict[str, Any]] = {name: {"color": _BASELINE} for name in baselines}
    for number, name in enumerate(others):
        lap, colour = divmod(number, len(COLOURS))
        styles[name] = {"color": COLOURS[colour], "linestyle": _DASHES[lap % len(_DASHES)]}
    return styles


def curve_of(contender: Contender, axis: str) -> Curve:
    """The best so far, from when every run has a score. A finished run holds its last."""
    runs, clock = contender.runs, attrgetter(axis)
    skipped = [contender.experiment.first_contender]
    firsts = (run.history[run.history.at("evaluations", skipped)[0].generation + 1] for run in runs)
    lasts = (run.history[-1] for run in runs)
    x = np.linspace(max(map(clock, firsts)), max(map(clock, lasts)), _CURVE_POINTS)
    x = np.unique(x.round() if axis == "evaluations" else x)
    best = [np.nan_to_num(best_so_far(run, run.history.at(axis, x))) for run in runs]
    return Curve(x, *median_interval(best))


def curves_figure(
    contest: Contest, curves: Mapping[str, Mapping[str, Curve]], styles: Styles
) -> Figure:
    """A panel for each axis in `curves`."""
    figure, (scale, label) = new_figure(9, 4.2), plotted(contest.experiment)
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    for axes, (axis, by_name) in zip(panels, curves.items(), strict=True):
        for name, (x, median, low, high) in by_name.items():
            axes.fill_between(
                x, low * scale, high * scale, color=styles[name]["color"], alpha=0.1, lw=0
            )
            ends: dict[str, Any] = {"marker": "o", "markevery": [-1], "ms": 4, "clip_on": False}
            axes.plot(x, median * scale, lw=2, label=literal(name), **styles[name], **ends)
        axes.set_xlabel(AXES[axis])
        axes.set_xlim(left=0)
        tidy(axes)
    panels[0].set_ylabel(f"best {label}" + " so far" * (not contest.experiment.pairing))
    if contest.experiment.timed:
        panels[0].set_ylim(bottom=0)
    add_legend(figure, panels[0])
    return figure


def scores_figure(contests: Sequence[Contest], styles: Styles) -> Figure:
    """Every run as a dot, over its method's median and interval."""
    rows = [(contest, each) for contest in contests for each in contest.contenders]
    figure, (scale, label) = new_figure(9, 0.9 + 0.45 * len(rows)), plotted(contests[0].experiment)
    axes, names = figure.subplots(), []
    for row, (contest, contender) in enumerate(rows):
        colour, scores = styles[contender.name]["color"], np.array(contender.scores) * scale
        median, low, high = median_interval(scores)
        if len(scores) > 1:
            axes.barh(row, high - low, 0.6, low, color=colour, alpha=0.18).patches[
                0
            ].sticky_edges.x.clear()
        axes.vlines(median, row - 0.3, row + 0.3, color=colour, lw=2.5)
        spread = np.linspace(-0.16, 0.16, len(scores)) * (len(scores) > 1)
        axes.plot(
            scores, row + spread, "o", color=colour, ms=5.5, mec="white", mew=0.6, clip_on=False
        )
        several = len(contests) > 1
        names.append(literal(fill(f"{contest.condition}: " * several + contender.name, 48)))
        if row and contender is contest.contenders[0]:
            axes.axhline(row - 0.5, color="0.75", lw=0.8)
    axes.set_yticks(range(len(rows)), names)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    if contests[0].experiment.timed and min(min(each.scores) for _, each in rows) >= 0:
        axes.set_xlim(left=0)
    axes.set_xlabel(f"audited {label}" if contests[0].experiment.simulated else label)
    tidy(axes)
    return figure
