"""What the figures share: a plain style, galleries of phenotypes, and saving."""

import json
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from amble.analysis.subject import Analysis
from amble.creatures.brains import Brain
from amble.creatures.kinds import Creature
from amble.creatures.spaces import Array
from amble.files import replacing, write_text
from amble.render.scene import portrait, radius_at_rest
from amble.runs.folder import SUMMARY

# Okabe and Ito's, which readers with any kind of colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DPI = 130
_PORTRAIT_PIXELS = 220


def literal(text: str) -> str:
    """A user's words, kept from being read as mathematics or as a hidden label."""
    return text.replace("$", r"\$").lstrip("_")


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=DPI, layout="constrained")


def add_legend(figure: Figure, axes: Axes) -> None:
    """Below the figure, in as many columns as the names leave room for."""
    lines, names = axes.get_legend_handles_labels()
    columns = max(min(len(names), 105 // (max(map(len, names)) + 8)), 1)
    figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False)
    figure.set_figheight(figure.get_figheight() + 0.22 * (len(names) // columns))


def save_figure(figure: Figure, stem: Path, suffixes: Sequence[str] = (".png", ".svg")) -> None:
    for suffix in suffixes:
        with replacing(stem.with_name(stem.name + suffix)) as draft:
            figure.savefig(draft)


def conclude(folder: Path, numbers: dict[str, Any]) -> Analysis:
    write_text(folder / SUMMARY, json.dumps(numbers, indent=2) + "\n")
    return Analysis(folder, numbers)


def _draw_weights(axes: Axes, brain: Brain) -> None:
    """A row for each neuron and a column for each source; red excites."""
    weights = np.zeros((len(brain.neurons), 1 + len(brain.sensors) + len(brain.neurons)))
    np.add.at(weights, tuple(brain.links[:, 1::-1].T.astype(int)), brain.links[:, 3])
    axes.imshow(weights, cmap="RdBu_r", vmin=-5, vmax=5)


def _is_bits(array: Array) -> bool:
    return array.dtype.kind == "i"


def _draw_bits(axes: Axes, bits: Array) -> None:
    """In reading order; a one is dark."""
    width = int(np.ceil(np.sqrt(len(bits))))
    cells = np.pad(bits.astype(float), (0, -len(bits) % width), constant_values=np.nan)
    axes.imshow(cells.reshape(-1, width), cmap="Blues", vmin=-0.2, vmax=1.2, interpolation="none")


def gallery(cells: Sequence[Axes], phenotypes: Sequence[Any], titles: Sequence[str]) -> None:
    """Draw each phenotype in its cell, all to one scale, and blank any cells left over."""
    for axes in cells:
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
    first = phenotypes[0]
    if isinstance(first, Creature):
        radius = 0.92 * max(radius_at_rest(each) for each in phenotypes)
    for axes, phenotype, title in zip(cells, phenotypes, titles, strict=False):
        axes.set_title(title, size=8, pad=3)
        if isinstance(phenotype, Creature):
            axes.imshow(portrait(phenotype, radius, _PORTRAIT_PIXELS, _PORTRAIT_PIXELS))
        elif isinstance(phenotype, Brain):
            _draw_weights(axes, phenotype)
        elif isinstance(phenotype, str):
            is_words = phenotype.replace(" ", "").isalpha()  # In a formula, a dot would multiply.
            lines = fill(phenotype[:160].replace(" ", "·" if is_words else " "), 20)
            axes.text(0.5, 0.95, lines, family="monospace", size=7, ha="center", va="top")
        elif _is_bits(phenotype):
            _draw_bits(axes, phenotype)
        else:
            axes.plot(phenotype, color=COLOURS[0], lw=0.8)
            axes.set_ylim(np.min(phenotypes) - 1e-3, np.max(phenotypes) + 1e-3)
            axes.set_facecolor("#f0f3f8")
    if isinstance(first, np.ndarray) and not _is_bits(first):
        ends = [float(np.min(phenotypes)), float(np.max(phenotypes))]
        cells[0].set_yticks(ends, [f"{end:.5g}" for end in ends], size=7)
