"""Evolvability in pictures: the offspring gallery, the signature and mutation walks."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from amble.analysis import mutants as breeding
from amble.analysis.drawing import (
    COLOURS,
    add_legend,
    conclude,
    gallery,
    literal,
    new_figure,
    save_figure,
)
from amble.analysis.mutants import Offspring, Sampling
from amble.analysis.subject import Analysis, finished
from amble.creatures.spaces import Space
from amble.files import write_csv
from amble.parallel import worker_count
from amble.runs.charts import tidy
from amble.runs.folder import claimed, vacant_folder
from amble.runs.run import Run

Broods = Mapping[str, Sequence[Offspring]]  # Those of each method's runs.
_GALLERY_COLUMNS, _SIGNATURE_COLUMNS = 8, 4
_CHANGE = "fitness minus the parent's"


def family(run: Run, brood: Offspring) -> tuple[list[Any], list[str]]:
    """The parent and its first mutants, in the order drawn, with a title for each."""
    assert brood.parent is not None
    space = run.experiment.space
    phenotypes = list(map(space.from_plain, brood.shown))
    titles = [f"{brood.outcome(each)}: {each.fitness:.4g}" for each in brood.mutants]
    parent = run.individuals[brood.parent].phenotype
    return [parent, *phenotypes], [f"PARENT: {brood.fitness:.4g}", *titles[: len(phenotypes)]]


def _span(values: Any) -> tuple[float, float]:
    low, high = min(float(np.min(values)), 0), max(float(np.max(values)), 0)
    margin = 0.05 * (high - low) or 0.5
    return low - margin, high + margin


def signature_figure(broods: Broods, space: Space[Any]) -> Figure:
    """The parent is at the top right. An evolvable encoding has many mutants far below it."""
    points = {
        name: np.array([(m.fitness - b.fitness, m.novelty) for b in each for m in b.mutants]).T
        for name, each in broods.items()
    }
    across, down = map(_span, np.hstack(list(points.values())))
    rows = math.ceil(len(points) / _SIGNATURE_COLUMNS)
    columns = math.ceil(len(points) / rows)
    figure = new_figure(max(2.5 * columns + 1, 5.5), 2.6 * rows + 0.6 + (columns == 1))
    cells = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    shared = LogNorm(1 / max(each.shape[1] for each in points.values()) - 1e-9, 1)
    for axes, (name, (change, novelty)) in zip(cells, points.items(), strict=False):
        weights = np.full(len(change), 1 / len(change))
        style: dict[str, Any] = {"gridsize": 20, "norm": shared, "cmap": "viridis_r", "lw": 0.2}
        bins = axes.hexbin(
            change, novelty, weights, reduce_C_function=np.sum, extent=(*across, *down), **style
        )
        axes.axvline(0, color="0.5", lw=0.8, ls=":")
        axes.set(xlim=across, ylim=down[::-1])
        axes.set_title(literal(fill(name, 26)), size=10)
        axes.tick_params(labelbottom=True)
    for axes in cells[len(points) :]:
        axes.set_visible(False)
    figure.supxlabel(_CHANGE, size=10)
    figure.supylabel(f"novelty ({space.distance_unit})", size=10)
    figure.colorbar(bins, ax=cells, label="share of mutants", shrink=0.8)
    return figure


def walks_figure(broods: Broods, space: Space[Any], styles: Mapping[str, Any]) -> Figure:
    figure = new_figure(9, 3.8)
    left, right = figure.subplots(1, 2)
    for name, each in broods.items():
        walks = np.array([np.array(walk) - (0, b.fitness) for b in each for walk in b.walks])
        for axes, values in ((left, walks[..., 0]), (right, walks[..., 1])):
            low, middle, high = np.percentile(values, (25, 50, 75), axis=0)
            axes.fill_between(
                range(len(low)), low, high, color=styles[name]["color"], alpha=0.13, lw=0
            )
            axes.plot(middle, label=literal(name), **styles[name])
    for axes, label in ((left, f"novelty ({space.distance_unit})"), (right, _CHANGE)):
        axes.set(xlabel="mutations, with no selection", ylabel=label)
        axes.locator_params(axis="x", integer=True)
        tidy(axes)
    add_legend(figure, left)
    return figure


def evolvability(
    run: Run | str | PathLike[str],
    *,
    mutants: int = 500,
    walks: int = 10,
    steps: int = 20,
    seed: int = 1,
    out: str | PathLike[str] | None = None,
    trust: bool = False,
    workers: int | None = None,
) -> Analysis:
    """Score one-step `mutants` of a run's champion, and unselected `walks` of so many `steps`."""
    run, sampling = finished(run), Sampling(mutants=mutants, walks=walks, steps=steps, seed=seed)
    folder, space = vacant_folder(out, run.folder / "evolvability"), run.experiment.space
    brood = breeding.breed(run, sampling, worker_count(workers), trust)
    name = run.stages[-1].name
    phenotypes, titles = family(run, brood)
    rows = math.ceil(len(phenotypes) / _GALLERY_COLUMNS)
    pictures = new_figure(12, 1.7 * rows)
    gallery(np.ravel(pictures.subplots(rows, _GALLERY_COLUMNS)).tolist(), phenotypes, titles)
    with claimed(folder):
        save_figure(pictures, folder / "gallery", [".png"])
        save_figure(signature_figure({name: [brood]}, space), folder / "signature")
        styles = {name: {"color": COLOURS[0]}}
        save_figure(walks_figure({name: [brood]}, space, styles), folder / "walks")
        write_csv(folder / "mutants.csv", breeding.MUTANT_COLUMNS, breeding.mutant_rows(brood))
        write_csv(folder / "walks.csv", breeding.WALK_COLUMNS, breeding.walk_rows(brood))
        about = {"stage": name, "parent": brood.parent, "parent_fitness": brood.fitness}
        return conclude(folder, about | breeding.shares([brood]))
