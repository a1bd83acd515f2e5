"""The path between two champions, through a latent space and cell by cell, or gene by gene."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from pydantic import Field

from amble.analysis.drawing import COLOURS, conclude, gallery, new_figure, save_figure
from amble.analysis.gene_path import gene_path
from amble.analysis.latent import (
    End,
    attribute_vectors,
    bottleneck_for,
    code_of,
    shared_map,
    varied_individuals,
)
from amble.analysis.subject import Analysis, finished
from amble.creatures.bits import BitSpace
from amble.creatures.spaces import ArraySpace
from amble.encodings.learned.files import Map, write_map
from amble.encodings.vectors import as_genes
from amble.envs.evaluation import Result, evaluate
from amble.envs.trials import Status, trial_for
from amble.errors import InputError
from amble.files import write_csv
from amble.parallel import worker_count
from amble.render.captions import Caption
from amble.render.scene import Frame, portrait, radius_at_rest
from amble.runs.charts import plotted, tidy
from amble.runs.examples import read_examples
from amble.runs.experiment import Experiment
from amble.runs.folder import claimed, map_name, vacant_folder
from amble.runs.reel import FilmOptions, Shot, film_options, write_film
from amble.runs.run import Run, load
from amble.runs.takes import take_of
from amble.settings import Settings
from amble.units import score_text

_STRENGTHS = (-2.0, -1.0, 0.0, 1.0, 2.0)
_MOST_RIVALS = 1000  # Of a run's record holders, when the least like its champion is sought.
_CYCLES_A_STEP = 3


class Stepping(Settings):
    steps: int = Field(ge=2, le=41)
    seed: int = Field(ge=0)


class Point(NamedTuple):
    at: float  # The share of the way along, or the strength of an edit.
    phenotype: Any
    result: Result


def _points(
    places: Sequence[float], phenotypes: list[Any], experiment: Experiment, workers: int
) -> list[Point]:
    results = evaluate(phenotypes, experiment.task, experiment.world, workers, precise=True)
    return list(map(Point, places, phenotypes, map(experiment.charged, results, phenotypes)))


def _score(point: Point, experiment: Experiment) -> float:
    return point.result.speed_m_s if experiment.timed else point.result.fitness


def _label(point: Point, experiment: Experiment) -> str:
    if point.result.status != Status.OK:
        return point.result.status.value.replace("_", " ")
    return score_text(_score(point, experiment), experiment.timed)


def _strip(paths: Mapping[str, list[Point]], experiment: Experiment) -> Figure:
    steps, (scale, label) = max(map(len, paths.values())), plotted(experiment)
    figure = new_figure(max(1.4 * steps, 6), 2.6 + 1.65 * len(paths))
    above, below = figure.subfigures(
        2, 1, squeeze=False, height_ratios=(1.65 * len(paths), 2.6)
    ).flat
    cells, chart = above.subplots(len(paths), steps, squeeze=False), below.subplots()
    points = [point for path in paths.values() for point in path]
    titles = [_label(point, experiment) for point in points]
    gallery(cells.ravel().tolist(), [point.phenotype for point in points], titles)
    for row, colour, (name, path) in zip(cells, COLOURS, paths.items(), strict=False):
        row[0].set_ylabel(name, color=colour, weight="bold")
        scores = [_score(point, experiment) * scale for point in path]
        chart.plot([point.at for point in path], scores, "o-", color=colour, label=name)
    margin = 0.5 / (steps - 1) - 0.03
    chart.set(xlabel="share of the way from the first champion to the second", ylabel=label)
    chart.set_xlim(-max(margin, 0.01), 1 + max(margin, 0.01))
    chart.legend(frameon=False)
    tidy(chart)
    return figure


def _edits(edits: Mapping[str, list[Point]], experiment: Experiment) -> Figure:
    figure = new_figure(1.7 * len(_STRENGTHS), 1.85 * len(edits) + 0.3)
    cells = figure.subplots(len(edits), len(_STRENGTHS), squeeze=False)
    phenotypes, titles = [], []
    for row, (trait, points) in zip(cells, edits.items(), strict=True):
        row[0].set_ylabel(trait, weight="bold")
        for point in points:
            value = experiment.space.traits(point.phenotype).get(trait)
            phenotypes.append(point.phenotype)
            titles.append(
                ("" if value is None else f"{value:.3g}  ·  ") + _label(point, experiment)
            )
    gallery(cells.ravel().tolist(), phenotypes, titles)
    for axes, strength in zip(cells[-1], _STRENGTHS, strict=True):
        axes.set_xlabel(f"{strength:+g} vector" if strength else "unedited")
    return figure


def _half(name: str, point: Point, experiment: Experiment, options: FilmOptions) -> Shot:
    title, creature = f"{name.capitalize()}, {point.at:.0%}", point.phenotype
    if point.result.status == Status.OK:
        return take_of(
            trial_for(creature, experiment.task, experiment.world), title, options, precise=True
        ).frame
    size = options.width, options.height
    still = portrait(creature, radius_at_rest(creature), *size)
    Caption(title, point.result.status.value.replace("_", " "), "", *size).stamp(still)
    return lambda progress: still


def _film(
    paths: Mapping[str, list[Point]], experiment: Experiment, out: Path, workers: int
) -> None:
    world = experiment.world
    options = film_options(out, world, {}, min(_CYCLES_A_STEP, world.cycles), aspect=0.45)
    half = options.replace(width=options.width // len(paths))

    def frame(halves: list[Shot], progress: float) -> Frame:
        return np.hstack([shot(progress) for shot in halves])

    def shots() -> Iterator[Shot]:
        for pair in zip(*paths.values(), strict=True):
            yield partial(
                frame, [_half(n, p, experiment, half) for n, p in zip(paths, pair, strict=True)]
            )

    write_film(out, shots(), max(map(len, paths.values())), options, world, workers)


def _ends(run: Run, other: Run | str | PathLike[str] | None) -> tuple[End, End]:
    space, champion = run.experiment.space, run.require_champion()
    first = End(champion.phenotype, run, champion.id)
    if other is None:
        records = sorted(row.best_id for row in run.history.records() if row.best_id is not None)
        later = records[len(records) // 3 :: len(records) // _MOST_RIVALS + 1]
        rivals = (End(run.individuals[i].phenotype, run, i) for i in later)
        return first, max(rivals, key=lambda end: space.distance(first.phenotype, end.phenotype))
    if isinstance(other, Run) or Path(other).is_dir():
        second = finished(other)
        held, rival = second.experiment.space, second.require_champion()
        if (held.plural, held.size) != (space.plural, space.size):
            raise InputError(
                f"{second.folder} holds {held.plural} of size {held.size}, "
                f"not {space.plural} of size {space.size}"
            )
        return first, End(rival.phenotype, second, rival.id)
    if not isinstance(space, ArraySpace):
        return first, End(load(other))
    if run.experiment.properties:
        return first, End(space.checked(load(other)))
    found = read_examples([other], space, 1).phenotypes
    if len(found) != 1:
        raise InputError(f"{other} holds {len(found)} {space.plural}, and an end takes one")
    return first, End(found[0])


class Explored(NamedTuple):
    paths: dict[str, list[Point]]
    edits: dict[str, list[Point]]
    trained: Map | None = None


def _through_a_map(
    run: Run,
    ends: tuple[End, End],
    shares: Sequence[float],
    given_map: str | PathLike[str] | None,
    seed: int,
    workers: int,
) -> Explored:
    experiment, space = run.experiment, run.experiment.space
    assert isinstance(space, ArraySpace)
    first, second = (end.phenotype for end in ends)
    runs = list(dict.fromkeys(end.run for end in ends if end.run))
    fit, saved = varied_individuals(runs), given_map or (shared_map(runs) if ends[1].run else None)
    examples = [each.phenotype for each in fit]
    encoding, trained = bottleneck_for(run, saved, examples, [first, second], seed)
    start, end = (code_of(end, encoding, saved) for end in ends)

    def decoded(places: Sequence[float], direction: Any) -> list[Point]:
        phenotypes = [encoding.decode(as_genes(start + at * direction)) for at in places]
        return _points(places, phenotypes, experiment, workers)

    blends = [space.blend(first, second, share) for share in shares]
    paths = {
        "latent": decoded(shares, end - start),
        "direct": _points(shares, blends, experiment, workers),
    }
    traits = [space.traits(each.phenotype) | {"fitness": each.fitness} for each in fit]
    vectors = attribute_vectors(np.array([encoding.encode(each) for each in examples]), traits)
    return Explored(
        paths, {t: decoded(_STRENGTHS, vector) for t, vector in vectors.items()}, trained
    )


def interpolate(
    run: Run | str | PathLike[str],
    other: Run | str | PathLike[str] | None = None,
    *,
    map: str | PathLike[str] | None = None,
    steps: int = 9,
    seed: int = 1,
    video: bool = True,
    out: str | PathLike[str] | None = None,
    trust: bool = False,
    workers: int | None = None,
) -> Analysis:
    """Go from a run's champion to `other`'s in so many `steps`, and edit it one trait at a time.

    `other` is a run or a file; left out, it is the most unlike of the run's later record holders.
    `map` is a saved bottleneck; left out, it is the runs' own, or else one is trained on them.
    Jointed creatures, and any with a brain, have no map: their genes are blended. Nor have
    bits, or bodies with evolved properties, which go cell by cell.
    """
    run, stepping, workers = finished(run), Stepping(steps=steps, seed=seed), worker_count(workers)
    run.experiment.import_task(trust)
    experiment, space = run.experiment, run.experiment.space
    folder = vacant_folder(out, run.folder / "interpolate")
    ends = _ends(run, other)
    first, second = (end.phenotype for end in ends)
    if not space.distance(first, second):
        raise InputError("both ends are the same: name another run or file to go to")
    shares = np.linspace(0, 1, stepping.steps).tolist()
    has_cells = isinstance(space, ArraySpace) and not any(
        getattr(e, "brain", None) for e in (first, second)
    )
    if has_cells and not experiment.properties and not isinstance(space, BitSpace):
        paths, edits, trained = _through_a_map(run, ends, shares, map, stepping.seed, workers)
    elif map:
        raise InputError(
            "a map has no place for a brain, a joint, bits or evolved properties, "
            "so these ends cannot use one"
        )
    else:
        if has_cells and isinstance(space, ArraySpace):
            name, blends = "direct", [space.blend(first, second, share) for share in shares]
        else:
            name, blends = "genes", gene_path(*ends, shares, trust)
        paths, edits, trained = Explored({name: _points(shares, blends, experiment, workers)}, {})

    def rows(groups: Mapping[str, list[Point]]) -> Iterator[tuple[object, ...]]:
        for name, points in groups.items():
            for at, phenotype, result in points:
                speed = [result.speed_m_s] * experiment.timed
                yield (
                    name,
                    at,
                    result.status.value,
                    result.fitness,
                    *speed,
                    *space.traits(phenotype).values(),
                )

    columns = ("status", "fitness", *["speed_m_s"] * experiment.timed, *space.traits(first))
    with claimed(folder):
        if trained:
            write_map(folder / map_name(1), trained)
        save_figure(_strip(paths, experiment), folder / "strip")
        write_csv(folder / "path.csv", ("path", "share", *columns), rows(paths))
        if edits:
            save_figure(_edits(edits, experiment), folder / "attributes", [".png"])
        if "latent" in paths:
            write_csv(folder / "attributes.csv", ("trait", "strength", *columns), rows(edits))
        if video and experiment.simulated:
            _film(paths, experiment, folder / "path.mp4", workers)
        numbers: dict[str, Any] = {"distance": space.distance(first, second)}
        if latent := paths.get("latent"):
            pairs = (first, latent[0].phenotype), (second, latent[-1].phenotype)
            numbers["map_error_at_the_ends"] = [space.distance(*pair) for pair in pairs]
        numbers["mean_fitness"] = {
            name: float(np.mean([p.result.fitness for p in path])) for name, path in paths.items()
        }
        return conclude(folder, numbers | ({"traits": list(edits)} if latent else {}))
