"""From a graph's circuits to one brain: each part gets its own copy of its node's."""

from collections.abc import Sequence
from typing import Any

from amble.creatures.brains import Sensor
from amble.encodings.sims.graph import CENTRAL, SOURCES, Graph, Neuron, Wire
from amble.encodings.sims.growth import Visit

_MIRRORED_FACES = (0, 1, 3, 2, 4, 5)


def _handedness(visit: Visit, hinge: int) -> int:
    """In a mirror, turns about x and z go the other way."""
    return -1 if visit.mirrored and visit.part.hinges[hinge] != 1 else 1


class _Wiring:
    """It follows wires back from the effectors, so a neuron that none needs is never made."""

    def __init__(self, graph: Graph, visits: Sequence[Visit]) -> None:
        self.visits = visits
        self.circuits = {
            place: {neuron.key: neuron for neuron in graph.circuit(node)}
            for place, node in [(CENTRAL, CENTRAL), *enumerate(visit.path[-1] for visit in visits)]
        }
        self.sensors: dict[Sensor, int] = {}
        self.numbers: dict[tuple[int, int], int] = {}
        self.neurons: list[tuple[int, Neuron]] = []

    def _in_scope(self, place: int, scope: str) -> list[int]:
        if scope in ("self", "central"):
            return [place if scope == "self" else CENTRAL]
        if scope == "child":
            return [i for i, v in enumerate(self.visits) if place in (v.part.parent, CENTRAL)]
        return [self.visits[place].part.parent] if place > 0 else []

    def _offers(self, place: int, wire: Wire) -> bool:
        if wire.source == "neuron":
            return wire.number in self.circuits[place]
        return place != CENTRAL and (wire.source != "angle" or bool(self.visits[place].part.hinges))

    def _sensor(self, place: int, wire: Wire) -> tuple[Sensor, int]:
        visit, channel, sign = self.visits[place], wire.number % SOURCES[wire.source], 1
        if wire.source == "angle":
            channel %= len(visit.part.hinges)
            sign = _handedness(visit, channel)
        elif wire.source == "contact":
            channel = _MIRRORED_FACES[channel] if visit.mirrored else channel
        elif visit.mirrored and channel == 1:
            sign = -1
        return Sensor(wire.source, place, channel), sign

    def source(self, place: int, wire: Wire) -> tuple[int, float]:
        """A signal's number and its weight. Until the sensors are counted, neuron n is -1 - n."""
        if wire.source == "constant":
            return 0, wire.weight
        offers = [each for each in self._in_scope(place, wire.scope) if self._offers(each, wire)]
        if not offers:
            return 0, 0.0
        place = offers[wire.which % len(offers)]
        if wire.source == "side":
            return 0, -wire.weight if self.visits[place].mirrored else wire.weight
        if wire.source != "neuron":
            sensor, sign = self._sensor(place, wire)
            return self.sensors.setdefault(sensor, 1 + len(self.sensors)), sign * wire.weight
        if (place, wire.number) not in self.numbers:
            self.numbers[place, wire.number] = len(self.neurons)
            self.neurons.append((place, self.circuits[place][wire.number]))
        return -1 - self.numbers[place, wire.number], wire.weight


def wire_up(graph: Graph, visits: Sequence[Visit]) -> tuple[Any, Any, Any, Any]:
    """A brain's sensors, neurons, links and effectors."""
    wiring, effectors, links = _Wiring(graph, visits), [], []
    for place, visit in enumerate(visits):
        for hinge, wire in enumerate(
            graph.nodes[visit.path[-1]].effectors[: len(visit.part.hinges)]
        ):
            signed = wire._replace(weight=wire.weight * _handedness(visit, hinge))
            effectors.append((place, hinge, len(wiring.neurons)))
            wiring.neurons.append((place, Neuron(0, "sum", (signed, Wire(), Wire()))))
    for number, (place, neuron) in enumerate(wiring.neurons):  # It grows as it is read.
        for port, wire in enumerate(neuron.read):
            if wire.weight and (found := wiring.source(place, wire))[1]:
                links.append((found[0], number, port, found[1]))
    count = len(wiring.sensors)
    links = [(source if source >= 0 else count - source, *rest) for source, *rest in links]  # type: ignore[misc]
    return list(wiring.sensors), [n.function for _, n in wiring.neurons], links, effectors
