"""The genes: a directed graph whose nodes are parts, each with a circuit of its own."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

from pydantic import Field

from amble.creatures.brains import PORTS, SIMS_FUNCTIONS
from amble.creatures.files import contents
from amble.creatures.jointed import JOINTS
from amble.errors import InputError
from amble.settings import one_of, validated

FORMAT = "amble-sims-genome"
MAX_NODES, MAX_EDGES, MAX_NEURONS, MAX_RECURSION = 8, 4, 8, 8
FACES = ("+x", "-x", "+y", "-y", "+z", "-z")
REFLECTIONS = ("none", "mirrored", "both")
SCOPES = ("self", "parent", "child", "central")
# What a wire may read, and how many channels each has. "side" is 1, or -1 in a mirrored part.
SOURCES = {"constant": 1, "side": 1, "neuron": 1, "angle": 3, "contact": 6, "light": 3, "rival": 3}
# How many inputs a function reads, where that is more than one.
_ARITY = dict.fromkeys(("product", "divide", "min", "max", "greater-than", "smooth", "memory"), 2)
_ARITY |= dict.fromkeys(("sum", "sum-threshold", "if", "interpolate"), PORTS)
_ARITY |= dict.fromkeys(("oscillate-wave", "oscillate-saw"), PORTS)
CENTRAL = -1  # Where a node's number would be.

Count = Annotated[int, Field(ge=0, lt=2**31)]
Side = Annotated[float, Field(ge=0.08, le=0.7)]
Limit = Annotated[float, Field(ge=0.3, le=1.3)]
Share = Annotated[float, Field(ge=-1.0, le=1.0)]
Tilt = Annotated[float, Field(ge=-0.8, le=0.8)]


class Wire(NamedTuple):
    """`number` is a neuron's key or a sensor's channel. `which` picks among parts in the scope."""

    source: Annotated[str, one_of("source", SOURCES)] = "constant"
    weight: Annotated[float, Field(ge=-3.0, le=3.0)] = 0.0
    scope: Annotated[str, one_of("scope", SCOPES)] = "self"
    number: Count = 0
    which: Count = 0


Wires = tuple[Wire, Wire, Wire]
UNWIRED = (Wire(), Wire(), Wire())


class Neuron(NamedTuple):
    key: Count
    function: Annotated[str, one_of("function", SIMS_FUNCTIONS)]
    inputs: Wires = UNWIRED

    @property
    def read(self) -> tuple[Wire, ...]:
        return self.inputs[: _ARITY.get(self.function, 1)]


Neurons = Annotated[tuple[Neuron, ...], Field(max_length=MAX_NEURONS)]


class Edge(NamedTuple):
    target: Count
    face: Annotated[str, one_of("face", FACES)] = "+x"
    across: Share = 0.0  # Where on that face, along its two axes in turn.
    up: Share = 0.0
    roll: Annotated[float, Field(ge=-1.571, le=1.571)] = 0.0
    pitch: Tilt = 0.0
    yaw: Tilt = 0.0
    scale: Annotated[float, Field(ge=0.5, le=1.25)] = 1.0
    reflection: Annotated[str, one_of("reflection", REFLECTIONS)] = "none"
    terminal_only: bool = False


class Node(NamedTuple):
    length: Side = 0.3
    width: Side = 0.15
    height: Side = 0.15
    joint: Annotated[str, one_of("joint", JOINTS)] = "revolute"
    limit_1: Limit = 0.7
    limit_2: Limit = 0.7
    limit_3: Limit = 0.7
    recursion: Annotated[int, Field(ge=1, le=MAX_RECURSION)] = 1
    edges: Annotated[tuple[Edge, ...], Field(max_length=MAX_EDGES)] = ()
    neurons: Neurons = ()
    effectors: Wires = UNWIRED

    @property
    def driven(self) -> tuple[Wire, ...]:
        return self.effectors[: len(JOINTS[self.joint])]


class Graph(NamedTuple):
    """The first node is the root."""

    nodes: Annotated[tuple[Node, ...], Field(min_length=1, max_length=MAX_NODES)]
    central: Neurons = ()

    def circuit(self, place: int) -> tuple[Neuron, ...]:
        return self.central if place == CENTRAL else self.nodes[place].neurons

    def in_scope(self, place: int, scope: str) -> list[int]:
        """Whose circuits a wire at `place` may read. Every part is the central circuit's child."""
        if scope in ("self", "central"):
            return [place if scope == "self" else CENTRAL]
        if place == CENTRAL:
            return list(range(len(self.nodes))) if scope == "child" else []
        if scope == "child":
            return [edge.target for edge in self.nodes[place].edges]
        return [i for i, node in enumerate(self.nodes) if place in [e.target for e in node.edges]]

    def neurons_read(self, place: int, wire: Wire) -> Iterator[tuple[int, Neuron]]:
        for other in self.in_scope(place, wire.scope) if wire.source == "neuron" else ():
            yield from ((other, each) for each in self.circuit(other) if each.key == wire.number)


def _real_genes(kind: type) -> dict[str, tuple[float, float]]:
    """The name and range of each of a kind's genes that is a real number."""
    hints = {
        name: get_args(hint) for name, hint in get_type_hints(kind, include_extras=True).items()
    }
    bounds = {name: args[1].metadata for name, args in hints.items() if args[:1] == (float,)}
    return {name: (low.ge, high.le) for name, (low, high) in bounds.items()}


REAL_GENES: dict[type, dict[str, tuple[float, float]]] = {
    kind: _real_genes(kind) for kind in (Wire, Neuron, Edge, Node, Graph)
}


def checked_graph(given: object) -> Graph:
    graph: Graph = validated(Graph, given)
    for number, node in enumerate(graph.nodes):
        if stray := [edge.target for edge in node.edges if edge.target >= len(graph.nodes)]:
            raise InputError(f"node {number} has an edge to node {stray[0]}, and there is none")
    return graph


def _named(genes: Any) -> Any:
    if hasattr(genes, "_fields"):
        return {name: _named(value) for name, value in genes._asdict().items()}
    return list(map(_named, genes)) if isinstance(genes, tuple) else genes


def to_document(graph: Graph) -> dict[str, Any]:
    return {"format": FORMAT, "version": 1, **_named(graph)}


def from_document(document: object) -> tuple[Graph, dict[str, Any]]:
    """The graph, and the world and task that the file gives its creature."""
    if not isinstance(document, dict) or "nodes" not in document:
        raise InputError('not a genome: expected a JSON object with "nodes"')
    genes = contents(document, FORMAT, 1, (*Graph._fields, "world", "task"))
    trial = {key: genes.pop(key) for key in ("world", "task") if key in genes}
    return checked_graph(genes), trial
