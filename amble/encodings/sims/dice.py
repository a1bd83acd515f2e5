"""Random genes, for founders and for mutation to add."""

from collections.abc import Collection
from random import Random
from typing import Any

from amble.creatures.brains import SIMS_FUNCTIONS
from amble.creatures.jointed import JOINTS
from amble.encodings.sims.graph import (
    CENTRAL,
    FACES,
    MAX_RECURSION,
    REAL_GENES,
    REFLECTIONS,
    SCOPES,
    SOURCES,
    Edge,
    Graph,
    Neuron,
    Node,
    Wire,
)

_SOURCE_ODDS = {
    "constant": 3,
    "side": 1,
    "neuron": 6,
    "angle": 2,
    "contact": 1,
    "light": 4,
    "rival": 1,
}
_ALWAYS_THERE = ("constant", "side", "neuron", "angle")
_TEMPO = 0  # The key of the central neuron that new oscillators take their frequency from.


class Dice(Random):
    """Python's generator, since NumPy's is slow for one number at a time."""

    def __init__(self, seed: int, senses: Collection[str]) -> None:
        super().__init__(seed)
        self._sources = [
            name
            for name, odds in _SOURCE_ODDS.items()
            for _ in range(odds if name in (*_ALWAYS_THERE, *senses) else 0)
        ]

    def chance(self, odds: float) -> bool:
        return self.random() < odds

    def key(self) -> int:
        return self.randrange(1, 2**31)

    def choice_for(self, name: str) -> Any:
        """A value for the gene of that name, which is not a real number."""
        if name == "recursion":
            return self.randint(1, self.randint(2, MAX_RECURSION))
        if name == "reflection":
            return self.choices(REFLECTIONS, (5, 1, 4))[0]
        return self.choice(
            {"joint": tuple(JOINTS), "face": ("+x", *FACES), "function": SIMS_FUNCTIONS}[name]
        )

    def wire(self, graph: Graph, place: int) -> Wire:
        source, weight, which = self.choice(self._sources), self.uniform(-2, 2), self.randrange(12)
        if source == "neuron":
            scopes = ((scope, other) for scope in SCOPES for other in graph.in_scope(place, scope))
            offers = [(scope, each.key) for scope, other in scopes for each in graph.circuit(other)]
            return (
                Wire(source, weight, *self.choice(offers), which) if offers else Wire(weight=weight)
            )
        scope = "child" if place == CENTRAL else self.choice(("self", "self", "parent", "child"))
        return Wire(
            source, weight, scope, self.randrange(SOURCES[source]), which * self.chance(0.5)
        )

    def neuron(self, graph: Graph, place: int) -> Neuron:
        inputs = self.wire(graph, place), self.wire(graph, place), self.wire(graph, place)
        return Neuron(self.key(), self.choice_for("function"), inputs)

    def edge(self, target: int) -> Edge:
        """Half of its numbers stay square and centred, or few bodies would be regular."""
        reals = {
            name: self.uniform(*ends) for name, ends in REAL_GENES[Edge].items() if self.chance(0.5)
        }
        chosen = {name: self.choice_for(name) for name in ("face", "reflection")}
        return Edge(target, terminal_only=self.chance(0.15), **chosen, **reals)  # type: ignore[arg-type]

    def node(self) -> Node:
        """It starts with an oscillator, whose phase moves on by a step from its parent's."""
        reals = {name: self.uniform(*ends) for name, ends in REAL_GENES[Node].items()}
        reals[self.choice(("width", "height"))] = self.uniform(0.08, 0.2)
        phase, wave = self.key(), self.key()
        step = Wire(self.choice(("constant", "constant", "side")), self.uniform(-2, 2))
        tempo = Wire("neuron", 1.0, "central", _TEMPO)
        neurons = (
            Neuron(phase, "sum", (Wire("neuron", 1.0, "parent", phase), step, Wire())),
            Neuron(
                wave, "oscillate-wave", (tempo, Wire(weight=1.0), Wire("neuron", 1.0, number=phase))
            ),
        )
        chosen = {name: self.choice_for(name) for name in ("joint", "recursion")}
        node = Node(neurons=neurons, **chosen, **reals)  # type: ignore[arg-type]
        first, second, third = (
            Wire("neuron", self.uniform(-1.5, 1.5), number=wave)
            if self.chance(0.7)
            else self.wire(Graph((node,)), 0)
            for _ in range(3)
        )
        return node._replace(effectors=(first, second, third))

    def graph(self) -> Graph:
        count = self.randint(1, 4)
        nodes = []
        for number in range(count):
            targets = [number + 1] * (number + 1 < count) + [number] * self.chance(0.5)
            targets += [self.randrange(count)] * self.chance(0.3)
            nodes.append(self.node()._replace(edges=tuple(map(self.edge, targets))))
        tempo = Neuron(_TEMPO, "sum", (Wire(weight=self.uniform(0.5, 2)), Wire(), Wire()))
        return Graph(tuple(nodes), (tempo,))
