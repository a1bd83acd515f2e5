"""A Sims genome's graph, beside the body that it grows."""

import json
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path as Curve

from amble.creatures.boxes import Floats
from amble.creatures.files import read_json
from amble.creatures.jointed import MAX_PARTS, colour
from amble.encodings.sims.encoding import creature_of
from amble.encodings.sims.graph import Edge, Graph, Node, checked_graph, from_document
from amble.errors import InputError
from amble.files import replacing
from amble.render.scene import portrait, radius_at_rest
from amble.runs.run import Run

_RADIUS = 0.42
_MARGINS = {"left": 0.01, "right": 0.99, "bottom": 0.09, "top": 0.93, "wspace": 0.02}
_INK = "#1c2436"
_REFLECTED = {"none": "", "mirrored": " mirrored", "both": " pair"}
_KEY = (
    "A node gives its joint, recursion limit and neurons, in its parts' colour (white: none).\n"
    "An edge gives the parent's face and the scale. Dashed: terminal only."
)


def _toward(angle: float) -> Floats:
    return np.array([np.cos(angle), np.sin(angle)])


def _curve(start: Floats, end: Floats, earlier: int, looped: bool) -> Floats:
    """The four points of a Bezier curve, clear of `earlier` ones between the same nodes."""
    if looped:
        outward = np.arctan2(start[1], start[0]) + (0, 1, -1, 2)[earlier] * 1.0
        out, back = _toward(outward + 0.4), _toward(outward - 0.4)
        return start + _RADIUS * np.array([out, 3.1 * out, 3.1 * back, back])
    heading, bend = np.arctan2(*(end - start)[::-1]), 0.3 + 0.42 * earlier
    out, back = _toward(heading + bend), -_toward(heading - bend)
    reach = _RADIUS + np.linalg.norm(end - start) / 4
    return np.array(
        [start + _RADIUS * out, start + reach * out, end + reach * back, end + _RADIUS * back]
    )


def _draw_edge(axes: Axes, edge: Edge, points: Floats) -> None:
    path = Curve(points, [Curve.MOVETO, *[Curve.CURVE4] * 3])
    style: dict[str, Any] = {"ls": "--" if edge.terminal_only else "-", "lw": 1.5, "color": _INK}
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="->", mutation_scale=16, **style))
    x, y = np.array([1, 3, 3, 1]) / 8 @ points
    label = f"{edge.face}{_REFLECTED[edge.reflection]}\n{edge.scale:.0%}"
    backing = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.9}
    axes.text(x, y, label, size=8, ha="center", va="center", bbox=backing, linespacing=1)


def _draw_node(
    axes: Axes, node: Node, number: int, place: Floats, size: float, grown: bool
) -> None:
    fill = colour(number) if grown else "white"
    axes.add_patch(Circle(tuple(place), _RADIUS, fc=fill, ec=_INK, lw=1 if number else 3))
    neurons = f"{len(node.neurons)} neuron{'s' * (len(node.neurons) != 1)}"
    lines = [*["root"] * (number == 0), node.joint, f"up to {node.recursion}", neurons]
    axes.text(place[0], place[1], "\n".join(lines), size=size, ha="center", va="center")


def _draw_graph(axes: Axes, graph: Graph, grown: set[int]) -> None:
    count = len(graph.nodes)
    ring = max(0.36 * count, 1.0) if count > 1 else 1e-6
    places = [ring * _toward(np.pi - 2 * np.pi * i / count) for i in range(count)]
    edge = ring + 2.9 * _RADIUS
    drawn = Counter[tuple[int, int]]()
    for number, node in enumerate(graph.nodes):
        _draw_node(axes, node, number, places[number], min(21 / edge, 11), number in grown)
        for each in node.edges:
            ends = number, each.target
            _draw_edge(
                axes,
                each,
                _curve(places[number], places[each.target], drawn[ends], number == each.target),
            )
            drawn[ends] += 1
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")


def _graph_of(source: object) -> Graph:
    if isinstance(source, Run) and source.experiment.encoding == "sims":
        return checked_graph(json.loads(source.individuals[source.require_champion().id].genome))
    if isinstance(source, str | PathLike):
        graph: Graph = read_json(Path(source), lambda document: from_document(document)[0])
        return graph
    raise InputError("a genome is drawn from one run of the sims encoding, or one genome file")


def draw_genome(source: object, path: Path) -> Path:
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: a genome is drawn as .png")
    creature = creature_of(graph := _graph_of(source), MAX_PARTS)
    figure = Figure(figsize=(11, 6), dpi=130)
    left, right = figure.subplots(1, 2, gridspec_kw=_MARGINS)
    _draw_graph(left, graph, {part.colour for part in creature.parts})
    left.set_title(f"Genome: nodes {len(graph.nodes)}, central neurons {len(graph.central)}")
    right.imshow(portrait(creature, 0.95 * radius_at_rest(creature), 800, 800))
    neurons = len(creature.brain.neurons) if creature.brain else 0
    parts = f"{len(creature.parts)}{' and growing' * creature.unfinished}"
    right.set_title(f"Creature: parts {parts}, neurons {neurons}")
    for axes in (left, right):
        axes.set_axis_off()
    figure.supxlabel(_KEY, size=9, color="0.35", x=0.02, ha="left")
    with replacing(path) as draft:
        figure.savefig(draft)
    return path
