"""Sims' five steps of mutation, his crossover and his grafting. The rates are amble's own."""

from collections.abc import Callable
from typing import Any, TypeVar

from amble.encodings.sims.dice import Dice
from amble.encodings.sims.graph import (
    CENTRAL,
    MAX_EDGES,
    MAX_NEURONS,
    REAL_GENES,
    Edge,
    Graph,
    Neuron,
    Node,
    Wire,
)

Genes = TypeVar("Genes", Node, Edge, Wire)
_CHOICES = {Node: ("joint", "recursion"), Edge: ("face", "reflection", "terminal_only", "target")}
_NEGATE, _RETARGET, _USE_NEWCOMER = 0.1, 0.25, 0.3
_EDGE_CHANGES = 0.1  # Edges added, and edges removed, for each expected mutation of the body.


def _nudged(genes: Genes, name: str, dice: Dice, step: float) -> Genes:
    value, (low, high) = getattr(genes, name), REAL_GENES[type(genes)][name]
    if low < 0 and value and dice.chance(_NEGATE):
        value = -value
    else:
        value += dice.gauss(0, step * max(abs(value), (high - low) / 6))
    return genes._replace(**{name: min(max(value, low), high)})


def _perturbed(genes: Any, dice: Dice, chance: float, step: float, nodes: int) -> Any:
    for name in REAL_GENES[type(genes)]:
        genes = _nudged(genes, name, dice, step) if dice.chance(chance) else genes
    for name in _CHOICES[type(genes)]:
        if not dice.chance(chance):
            continue
        if name == "terminal_only":
            genes = genes._replace(terminal_only=not genes.terminal_only)
        else:
            value = dice.randrange(nodes) if name == "target" else dice.choice_for(name)
            genes = genes._replace(**{name: value})
    return genes


def _mutated_body(graph: Graph, dice: Dice, mutations: float, step: float) -> Graph:
    count, edges = len(graph.nodes), sum(len(node.edges) for node in graph.nodes)
    chance = mutations / (8 * count + 10 * edges)
    nodes = [_perturbed(node, dice, chance, step, count) for node in graph.nodes]
    nodes.append(dice.node())  # It lasts only if an edge comes to lead to it.
    for number, node in enumerate(nodes[:count]):
        kept = [_perturbed(edge, dice, chance, step, len(nodes)) for edge in node.edges]
        kept = [edge for edge in kept if not dice.chance(_EDGE_CHANGES * mutations / edges)]
        if len(kept) < MAX_EDGES and dice.chance(2 * _EDGE_CHANGES * mutations / count):
            kept.append(dice.edge(dice.randrange(len(nodes))))
        nodes[number] = node._replace(edges=tuple(kept))
    return _reachable_nodes(graph._replace(nodes=tuple(nodes)))


def _with_circuits(graph: Graph, change: Callable[[int, tuple[Neuron, ...]], Any]) -> Graph:
    nodes = (n._replace(neurons=tuple(change(i, n.neurons))) for i, n in enumerate(graph.nodes))
    return Graph(tuple(nodes), tuple(change(CENTRAL, graph.central)))


def _with_wires(graph: Graph, change: Callable[[int, Wire], Wire]) -> Graph:
    """`change` sees only the wires that something reads."""

    def changed(place: int, used: tuple[Wire, ...], wires: tuple[Wire, ...]) -> Any:
        return (*(change(place, wire) for wire in used), *wires[len(used) :])

    nodes = (
        n._replace(effectors=changed(i, n.driven, n.effectors)) for i, n in enumerate(graph.nodes)
    )
    return _with_circuits(
        graph._replace(nodes=tuple(nodes)),
        lambda place, neurons: (
            n._replace(inputs=changed(place, n.read, n.inputs)) for n in neurons
        ),
    )


def _mutated_circuits(graph: Graph, dice: Dice, mutations: float, step: float) -> Graph:
    neurons = [each for place in range(CENTRAL, len(graph.nodes)) for each in graph.circuit(place)]
    wires = sum(len(each.read) for each in neurons) + sum(len(node.driven) for node in graph.nodes)
    chance, newcomers = mutations / (wires + len(neurons) / 2 + 1), dict[int, Neuron]()

    def function(neuron: Neuron) -> Neuron:
        return (
            neuron._replace(function=dice.choice_for("function"))
            if dice.chance(chance / 2)
            else neuron
        )

    def rewired(place: int, wire: Wire) -> Wire:
        if not dice.chance(chance):
            return wire
        if wire.weight and not dice.chance(_RETARGET):
            return _nudged(wire, "weight", dice, step)
        if place in newcomers or not dice.chance(_USE_NEWCOMER):
            return dice.wire(graph, place)
        # The new neuron stands in the wire's way. Left loose, it would hardly ever be found.
        drawn = dice.neuron(graph, place)
        newcomers[place] = drawn._replace(inputs=(wire, *drawn.inputs[1:]))
        return Wire("neuron", 1.0, "self", drawn.key)

    varied = _with_wires(_with_circuits(graph, lambda _, own: map(function, own)), rewired)
    return _with_circuits(varied, lambda at, own: (*own, newcomers[at]) if at in newcomers else own)


def _reachable_nodes(graph: Graph) -> Graph:
    reached = [0]
    for number in reached:
        targets = dict.fromkeys(edge.target for edge in graph.nodes[number].edges)
        reached += [target for target in targets if target not in reached]
    if len(reached) == len(graph.nodes):
        return graph
    reached.sort()
    nodes = (
        node._replace(edges=tuple(e._replace(target=reached.index(e.target)) for e in node.edges))
        for node in map(graph.nodes.__getitem__, reached)
    )
    return graph._replace(nodes=tuple(nodes))


def tidied(graph: Graph) -> Graph:
    """Without the nodes that the root cannot reach, or the neurons that no effector needs."""
    graph = _reachable_nodes(graph)
    wires = [(place, wire) for place, node in enumerate(graph.nodes) for wire in node.driven]
    needed = set()
    for place, wire in wires:
        for other, neuron in graph.neurons_read(place, wire):
            if (other, neuron.key) not in needed:
                needed.add((other, neuron.key))
                wires += [(other, each) for each in neuron.read]
    # The central circuit's first neuron stays, for the oscillators of nodes yet to come.
    needed |= {(CENTRAL, neuron.key) for neuron in graph.central[:1]}
    return _with_circuits(
        graph, lambda at, own: [n for n in own if (at, n.key) in needed][:MAX_NEURONS]
    )


def mutated(graph: Graph, dice: Dice, mutations: float, step: float) -> Graph:
    """`mutations` are expected in all, however large the graph: half in the body."""
    body = _mutated_body(graph, dice, mutations / 2, step)
    return tidied(_mutated_circuits(body, dice, mutations / 2, step))


def _joined(nodes: list[Node], first: Graph, second: Graph) -> Graph:
    keys = {neuron.key for neuron in first.central}
    central = (*first.central, *(neuron for neuron in second.central if neuron.key not in keys))
    return tidied(Graph(tuple(nodes), central))


def crossed(first: Graph, second: Graph, dice: Dice) -> Graph:
    """Line the nodes up, and change source at one or two points."""
    if dice.chance(0.5):
        first, second = second, first
    shared = min(len(first.nodes), len(second.nodes))
    cuts = [dice.randint(1, shared) for _ in range(dice.randint(1, 2))]
    sources = [(first, second)[sum(cut <= i for cut in cuts) % 2] for i in range(shared + 1)]
    nodes = [source.nodes[i] for i, source in enumerate(sources[:-1])] + [
        *sources[-1].nodes[shared:]
    ]
    for number, node in enumerate(nodes):
        edges = (
            edge if edge.target < len(nodes) else edge._replace(target=dice.randrange(len(nodes)))
            for edge in node.edges
        )
        nodes[number] = node._replace(edges=tuple(edges))
    return _joined(nodes, first, second)


def grafted(first: Graph, second: Graph, dice: Dice) -> Graph:
    """Point one of the first's edges at one of the second's nodes."""
    count, nodes = len(first.nodes), list(first.nodes)
    target = count + dice.randrange(len(second.nodes))
    places = [(i, j) for i, node in enumerate(nodes) for j in range(len(node.edges))]
    number, index = dice.choice(places or [(0, 0)])
    edges = list(nodes[number].edges or [dice.edge(target)])
    edges[index] = edges[index]._replace(target=target)
    nodes[number] = nodes[number]._replace(edges=tuple(edges))
    for node in second.nodes:
        moved = (edge._replace(target=edge.target + count) for edge in node.edges)
        nodes.append(node._replace(edges=tuple(moved)))
    return _joined(nodes, first, second)
