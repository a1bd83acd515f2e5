"""A MAP-Elites archive as a figure: each elite in its cell, over a bar that shows its fitness."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from amble.creatures.jointed import JointedCreature
from amble.creatures.kinds import Creature
from amble.creatures.spaces import Array
from amble.files import replacing
from amble.plugins import short_name
from amble.render.scene import portrait, radius_at_rest
from amble.runs.archive import Archive
from amble.runs.charts import AUDITED
from amble.runs.experiment import Experiment
from amble.runs.store import Individual

_GRID_INCHES, _DPI = 9.0, 150
_BAR = 0.16  # Of a cell's height.
_MOST_NUMBERED = 16  # Cells along a side. With more, their figures would be too small to read.
_LABELS = {
    "muscle": "share that is muscle",
    "hard": "share that is hard",
    "length_m": "length (m)",
}
Cells = dict[tuple[int, int], Individual]


def _flattened(archive: Archive) -> Cells:
    """Along the first two descriptors, with the fittest of any others."""
    cells: Cells = {}
    for place, elite in archive.items():
        cells.setdefault((place[0], place[1] if place[1:] else 0), elite)
    return cells


def _portraits(cells: Cells, columns: int, rows: int) -> Array:
    """Voxel bodies are all to one scale. Jointed ones differ too much in length for that."""
    side = round(_GRID_INCHES * _DPI / columns)
    creatures = {place: elite.creature for place, elite in cells.items()}
    largest, height = max(map(radius_at_rest, creatures.values())), round(side * (1 - _BAR))
    sheet = np.zeros((rows, side, columns, side, 4), np.uint8)
    for (column, row), creature in creatures.items():
        radius = radius_at_rest(creature) if isinstance(creature, JointedCreature) else largest
        picture = portrait(creature, 0.95 * radius, side, height)
        sheet[-1 - row, :height, column] = np.dstack([picture, np.full((height, side), 255)])
    return sheet.reshape(rows * side, columns * side, 4)


def _mark_fitness(axes: Axes, cells: Cells, scale: ScalarMappable, bar: float, count: int) -> None:
    for (x, y), elite in cells.items():
        colour = tuple(scale.to_rgba(np.array([elite.fitness]))[0])
        axes.add_patch(Rectangle((x, y), 1, bar, facecolor=colour))
        if count <= _MOST_NUMBERED:
            ink = "black" if colour[1] > 0.65 else "white"
            text, size = f"{elite.fitness:.3g}", min(80 / count, 12)
            axes.text(x + 0.5, y + bar / 2, text, color=ink, size=size, ha="center", va="center")
    fittest = max(cells, key=lambda place: cells[place].fitness)
    axes.add_patch(
        Rectangle(fittest, 1, 1, fill=False, color=AUDITED, lw=2, zorder=3, clip_on=False)
    )


def _label(axes: Axes, archive: Archive) -> None:
    axes.set_yticks([])
    for axis, (name, edges) in zip((axes.xaxis, axes.yaxis), archive.edges.items(), strict=False):
        ticks = np.arange(0, len(edges), 1 + len(edges) // _MOST_NUMBERED)
        axis.set_ticks(ticks, [f"{edges[tick]:z.4g}" for tick in ticks], size=8)
        axis.set_ticks(np.arange(len(edges)), minor=True)
        axis.set_label_text(_LABELS.get(name, name), parse_math=False)
    axes.grid(which="both", color="white", lw=1.5)
    axes.spines[:].set_visible(False)


def draw_archive(archive: Archive, experiment: Experiment, path: Path) -> None:
    """Where the bodies are all alike, or there are none, the bar fills the cell."""
    cells, columns = _flattened(archive), archive.shape[0]
    rows = columns if archive.shape[1:] else 1
    size = _GRID_INCHES + 1.6, max(_GRID_INCHES * rows / columns, 1.2) + 0.9
    figure = Figure(figsize=size, dpi=_DPI, layout="compressed")
    axes = figure.subplots()
    axes.set(xlim=(0, columns), ylim=(0, rows), aspect=1, facecolor="0.95")
    best = next(iter(cells.values()))
    if bodies := isinstance(best.phenotype, Creature) and experiment.body is None:
        axes.imshow(_portraits(cells, columns, rows), extent=(0, columns, 0, rows))
    fitness = [elite.fitness for elite in cells.values()]
    scale = ScalarMappable(Normalize(min(fitness), max(fitness)), "viridis")
    unit = experiment.fitness_unit
    figure.colorbar(scale, ax=axes, fraction=0.03, label=f"fitness ({unit})" if unit else "fitness")
    _mark_fitness(axes, cells, scale, _BAR if bodies else 1, columns)
    _label(axes, archive)
    filled = f"{len(archive)} of {np.prod(archive.shape)} cells filled"
    method = f"{short_name(experiment.encoding)}, seed {experiment.seed}"
    axes.set_title(f"{method}: {filled}; the fittest is outlined", loc="left")
    with replacing(path) as draft:
        figure.savefig(draft)
