"""From a graph to a body: a part for each visit to a node, breadth first from the root."""

import math
from typing import NamedTuple

from amble.creatures.jointed import JOINTS, MAX_LIMIT, MAX_MIDDLE_LIMIT, Part
from amble.encodings.sims.graph import FACES, Edge, Graph, Node
from amble.geometry import UNTURNED, about, compose

_SIDES_M = (0.06, 1.0)  # Scale builds up along a limb, but no further than this.
_OUTWARD = (  # Each takes a child's x to the normal of one of FACES.
    *(UNTURNED, about(2, math.pi)),
    *(about(2, math.pi / 2), about(2, -math.pi / 2)),
    *(about(1, -math.pi / 2), about(1, math.pi / 2)),
)


class Visit(NamedTuple):
    part: Part
    path: tuple[int, ...]  # The nodes from the root to this one.
    scale: float
    mirrored: bool


def _part(node: Node, number: int, scale: float) -> Part:
    length, width, height = (min(max(side * scale, _SIDES_M[0]), _SIDES_M[1]) for side in node[:3])
    return Part((length, width, height), colour=number)


def _limits(node: Node, edge: Edge) -> tuple[float, ...]:
    """A part that leans already may bend less, or it would swing into its parent."""
    room = MAX_LIMIT - math.acos(math.cos(edge.pitch) * math.cos(edge.yaw))
    axes = JOINTS[node.joint]
    middle = min(node.limit_2, MAX_MIDDLE_LIMIT) if len(axes) == 3 else node.limit_2
    genes = zip(axes, (node.limit_1, middle, node.limit_3), strict=False)
    return tuple(min(limit, room) if axis else limit for axis, limit in genes)


def _child(graph: Graph, parent: Visit, index: int, edge: Edge, reflected: bool) -> Visit:
    """A mirrored part keeps a right-handed frame, in which its y is the genome's -y."""
    node, face, mirrored = (
        graph.nodes[edge.target],
        FACES.index(edge.face),
        parent.mirrored ^ reflected,
    )
    shares = [edge.across, edge.up]
    shares.insert(face // 2, -1.0 if face % 2 else 1.0)
    x, y, z = (share * side / 2 for share, side in zip(shares, parent.part.size, strict=True))
    tilt = compose(about(2, edge.yaw), compose(about(1, edge.pitch), about(0, edge.roll)))
    w, i, j, k = compose(_OUTWARD[face], tilt)
    sign, scale = -1 if mirrored else 1, parent.scale * edge.scale
    part = _part(node, edge.target, scale)._replace(
        parent=index,
        anchor=(x, sign * y, z),
        turn=(w, sign * i, j, sign * k),
        joint=node.joint,
        limits=_limits(node, edge),
    )
    return Visit(part, (*parent.path, edge.target), scale, mirrored)


def grow(graph: Graph, most_parts: int) -> tuple[list[Visit], bool]:
    """The visits, and whether growth was cut off at `most_parts`."""
    visits = [Visit(_part(graph.nodes[0], 0, 1), (0,), 1.0, False)]
    for index, visit in enumerate(visits):
        node = graph.nodes[visit.path[-1]]
        at_limit = visit.path.count(visit.path[-1]) == node.recursion
        for edge in node.edges:
            spent = visit.path.count(edge.target) >= graph.nodes[edge.target].recursion
            if spent or (edge.terminal_only and not at_limit):
                continue
            for reflected in (
                (False, True) if edge.reflection == "both" else (edge.reflection != "none",)
            ):
                if len(visits) == most_parts:
                    return visits, True
                visits.append(_child(graph, visit, index, edge, reflected))
    return visits, False
