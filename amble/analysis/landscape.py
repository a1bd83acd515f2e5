"""Random plane slices of fitness around a champion's genome."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import Annotated, Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from pydantic import Field

from amble.analysis.drawing import conclude, new_figure, save_figure
from amble.analysis.subject import Analysis, finished, genome_under_study, scores
from amble.creatures.spaces import Array
from amble.encodings.base import Encoding
from amble.errors import InputError
from amble.files import write_csv
from amble.parallel import worker_count
from amble.runs.folder import claimed, vacant_folder
from amble.runs.progress import counted
from amble.runs.run import Run
from amble.settings import Settings

_TRIAL_MUTANTS = 100
_MAX_POINTS = 10**6
_COLOURS = "magma"  # Dark is unfit, and light fit.


class Slicing(Settings):
    radii: list[Annotated[float, Field(gt=0, le=1e6)]] = Field(min_length=1, max_length=8)
    planes: int = Field(ge=1, le=8)
    points: int = Field(ge=3, le=301)
    seed: int = Field(ge=0)


def mutation_length(encoding: Encoding[Any, Any], genome: Any, rng: np.random.Generator) -> float:
    """The median distance that a mutation moves the numbers, when it keeps their count."""
    centre = np.asarray(encoding.to_numbers(genome), float)
    mutants = (encoding.mutate(genome, rng) for _ in range(_TRIAL_MUTANTS))
    moved = (np.asarray(encoding.to_numbers(mutant)) for mutant in mutants)
    lengths = [np.linalg.norm(each - centre) for each in moved if each.shape == centre.shape]
    if not any(lengths):
        raise InputError("no mutation moves this genome's numbers, so a radius has no unit")
    return float(np.median([length for length in lengths if length]))


def _heat_maps(fitness: Array, radii: Sequence[float]) -> Figure:
    planes, _, points, _ = fitness.shape
    figure = new_figure(3 * len(radii) + 1.2, 3 * planes + 0.4)
    cells = figure.subplots(planes, len(radii), squeeze=False)
    shared = Normalize(fitness.min(), fitness.max())
    for (plane, column), axes in np.ndenumerate(cells):
        edge = radii[column] * points / (points - 1)
        image = axes.imshow(
            fitness[plane, column].T, _COLOURS, shared, origin="lower", extent=(-edge, edge) * 2
        )
        axes.plot(0, 0, "+", color="#00b8d9", ms=9, mew=1.6)
        axes.set_title(f"plane {plane + 1}, radius {radii[column]:g}", size=10)
    figure.supxlabel("mutation lengths from the champion (+)", size=10)
    figure.colorbar(image, ax=cells, label="fitness", shrink=0.8)
    return figure


def _surfaces(fitness: Array, radii: Sequence[float]) -> Figure:
    figure = new_figure(4 * len(radii), 4)
    shared, points = Normalize(fitness.min(), fitness.max()), fitness.shape[-1]
    for column, radius in enumerate(radii):
        axes: Any = figure.add_subplot(1, len(radii), column + 1, projection="3d")
        a, b = np.meshgrid(*[np.linspace(-radius, radius, points)] * 2, indexing="ij")
        axes.plot_surface(a, b, fitness[column], cmap=_COLOURS, norm=shared, lw=0)
        axes.set(title=f"plane 1, radius {radius:g}", zlabel="fitness")
        if np.ptp(fitness):
            axes.set_zlim(fitness.min(), fitness.max())
        axes.set_box_aspect(None, zoom=0.85)
        axes.locator_params(nbins=4)
    return figure


def landscape(
    run: Run | str | PathLike[str],
    *,
    radii: Sequence[float] = (1, 3, 10),
    planes: int = 2,
    points: int | None = None,
    seed: int = 1,
    out: str | PathLike[str] | None = None,
    trust: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> Analysis:
    """Score a grid of `points` by `points` on random `planes` through a run's champion.

    `radii` are in mutation lengths. `points` is odd: by default 21, or 101 with no physics.
    """
    run, workers = finished(run), worker_count(workers)
    usual = 21 if run.experiment.simulated else 101
    slicing = Slicing(
        radii=np.atleast_1d(radii).tolist(),
        planes=planes,
        points=usual if points is None else points,
        seed=seed,
    )
    if slicing.points % 2 == 0:
        raise InputError(f"points must be odd, so that the champion is one of them; got {points}")
    shape = slicing.planes, len(slicing.radii), slicing.points, slicing.points
    if math.prod(shape) > _MAX_POINTS:
        raise InputError(f"that is {math.prod(shape):,} points, over the limit of {_MAX_POINTS:,}")
    folder = vacant_folder(out, run.folder / "landscape")
    encoding, genome, parent = genome_under_study(run, trust)
    centre = encoding.to_numbers(genome)
    if centre is None or len(centre) < 2:
        raise InputError(
            f"a landscape needs a genome of two or more real numbers, which {run.stages[-1].name} "
            "does not have in this run"
        )
    rng = np.random.default_rng(slicing.seed)
    unit = mutation_length(encoding, genome, rng)
    bases = np.linalg.qr(rng.standard_normal((slicing.planes, len(centre), 2))).Q
    half = slicing.points // 2
    offsets = np.arange(-half, half + 1) / half
    fitness = np.empty(shape)
    rows = []
    lines = list(np.ndindex(fitness.shape[:3]))
    for plane, column, line in counted(lines, slicing.points) if progress else lines:
        radius = slicing.radii[column]
        places = radius * np.stack([np.full_like(offsets, offsets[line]), offsets], axis=1)
        genomes = (encoding.with_numbers(genome, centre + unit * bases[plane] @ p) for p in places)
        try:
            results = scores(run, list(map(encoding.phenotype, genomes)), workers)
        except InputError as error:
            raise InputError(
                f"a landscape sets genes to any number, and decode must clip them: {error}"
            ) from None
        fitness[plane, column, line] = [result.fitness for result in results]
        for place, result in zip(places.tolist(), results, strict=True):
            rows.append((plane + 1, radius, *place, result.fitness, result.status.value))
    with claimed(folder):
        save_figure(_heat_maps(fitness, slicing.radii), folder / "slices")
        save_figure(_surfaces(fitness[0], slicing.radii), folder / "surface")
        write_csv(folder / "slices.csv", ("plane", "radius", "a", "b", "fitness", "status"), rows)
        medians = np.median(fitness, axis=(0, 2, 3)).tolist()
        numbers = {
            "stage": run.stages[-1].name,
            "parent": parent.id,
            "parent_fitness": parent.fitness,
            "mutation_length": unit,
            "best_fitness": float(fitness.max()),
            "median_fitness": {f"{r:g}": m for r, m in zip(slicing.radii, medians, strict=True)},
        }
        return conclude(folder, numbers)
