"""A brain as plain data: sensors, neurons, weighted links and effectors. Time is in cycles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from amble.errors import InputError
from amble.settings import one_of, validated

MAX_NEURONS, MAX_LINKS = 100_000, 1_000_000
MAX_WEIGHT = 1e6
MAX_REGIONS = 64
SHORTEST_TIME_CONSTANT = 0.005
PORTS = 3  # A neuron's inputs: a, b and c.
ANY_FACE = 6


class Function(IntEnum):
    """Sims' 23, then the two that the other brains are made of."""

    SUM = 0
    PRODUCT = 1
    DIVIDE = 2
    MIN = 3
    MAX = 4
    ABS = 5
    SUM_THRESHOLD = 6
    GREATER_THAN = 7
    SIGN_OF = 8
    IF = 9
    INTERPOLATE = 10
    SIN = 11
    COS = 12
    ATAN = 13
    LOG = 14
    EXPT = 15
    SIGMOID = 16
    INTEGRATE = 17
    DIFFERENTIATE = 18
    SMOOTH = 19
    MEMORY = 20
    OSCILLATE_WAVE = 21
    OSCILLATE_SAW = 22
    TANH = 23
    LEAKY = 24


FUNCTIONS = {function.name.lower().replace("_", "-"): function for function in Function}
SIMS_FUNCTIONS = tuple(FUNCTIONS)[: Function.TANH]


class Sense(IntEnum):
    CLOCK = 0
    ANGLE = 1
    CONTACT = 2
    LIGHT = 3
    RIVAL = 4
    HEIGHT = 5
    SIGNAL = 6


SENSES = {sense.name.lower(): sense for sense in Sense}
Index = Annotated[int, Field(ge=0, lt=2**31)]


class Sensor(NamedTuple):
    sense: Annotated[str, one_of("sense", SENSES)]
    site: Index = 0  # A part, or a region of a voxel body.
    channel: Index = 0


class Effector(NamedTuple):
    site: Index
    channel: Index
    neuron: Index


class _Fields(NamedTuple):
    sensors: Annotated[tuple[Sensor, ...], Field(max_length=MAX_NEURONS)]
    neurons: Annotated[
        tuple[Annotated[str, one_of("function", FUNCTIONS)], ...], Field(max_length=MAX_NEURONS)
    ]
    links: Any
    effectors: Annotated[tuple[Effector, ...], Field(max_length=MAX_NEURONS)]
    time_constants: tuple[Annotated[float, Field(ge=0, le=1e6)], ...] = ()
    regions: Annotated[int, Field(ge=1, le=MAX_REGIONS)] = 1


@dataclass(frozen=True, eq=False, init=False)
class Brain:
    """docs/brains.md describes each field.

    A link is (source, neuron, port, weight). Source 0 is the constant 1; the sensors follow it,
    and then the neurons.
    """

    sensors: tuple[Sensor, ...]
    neurons: tuple[str, ...]
    links: NDArray[np.float64]
    effectors: tuple[Effector, ...]
    time_constants: tuple[float, ...]
    regions: int

    def __init__(
        self,
        sensors: Sequence[Any],
        neurons: Sequence[str],
        links: ArrayLike,
        effectors: Sequence[Any],
        time_constants: Sequence[float] = (),
        regions: int = 1,
    ) -> None:
        values = sensors, neurons, links, effectors, time_constants, regions
        given = validated(_Fields, dict(zip(_Fields._fields, values, strict=True)))
        count = len(given.neurons)
        links = _checked_links(links, (1 + len(given.sensors) + count, count, PORTS))
        vars(self).update(given._replace(links=links)._asdict())
        if any(effector.neuron >= count for effector in self.effectors):
            raise InputError(f"an effector reads a neuron past the brain's {count}")
        if len({effector[:2] for effector in self.effectors}) < len(self.effectors):
            raise InputError("two effectors drive the same muscle")
        if self.time_constants or "leaky" in self.neurons:
            if len(self.time_constants) != count:
                raise InputError(f"time_constants needs a number for each of {count} neurons")
            if self.fastest_time_constant < SHORTEST_TIME_CONSTANT:
                raise InputError(
                    f"a leaky neuron's time constant must be at least {SHORTEST_TIME_CONSTANT}"
                )

    @classmethod
    def of(cls, given: "Brain | Mapping[str, Any]") -> "Brain":
        return given if isinstance(given, Brain) else cls(*validated(_Fields, given, "brain"))

    @property
    def fastest_time_constant(self) -> float:
        """Infinite with no leaky neuron."""
        pairs = zip(self.neurons, self.time_constants, strict=False)
        return min((time for name, time in pairs if name == "leaky"), default=np.inf)

    def document(self) -> dict[str, Any]:
        ends, weights = self.links[:, :3].astype(int).T.tolist(), self.links[:, 3].tolist()
        return vars(self) | {"links": list(zip(*ends, weights, strict=True))}

    def features(self) -> dict[Any, float]:
        """Named numbers, of which two brains have the same only if they behave alike."""
        sources = [0, *self.sensors, *range(1, 1 + len(self.neurons))]
        found: dict[Any, float] = dict.fromkeys([*enumerate(self.neurons), *self.effectors], 1.0)
        for source, neuron, port, weight in self.document()["links"]:
            key = "link", sources[source], neuron, port
            found[key] = found.get(key, 0) + weight
        return found | {("time", i): time for i, time in enumerate(self.time_constants)}


def _checked_links(links: ArrayLike, ends: tuple[int, int, int]) -> NDArray[np.float64]:
    try:
        table = np.array(links)
    except ValueError:  # Rows of unequal length.
        table = np.array(None)
    if table.dtype.kind not in "iuf" or (table.size and table.shape[1:] != (4,)):
        raise InputError("each link is four numbers: source, neuron, port and weight")
    table = table.astype(np.float64).reshape(-1, 4)
    if len(table) > MAX_LINKS:
        raise InputError(f"a brain of {len(table):,} links is over the limit of {MAX_LINKS:,}")
    places = table[:, :3]
    sound = ((places >= 0) & (places < ends) & (places == np.floor(places))).all(axis=1)
    if not (sound := sound & (abs(table[:, 3]) <= MAX_WEIGHT)).all():
        raise InputError(
            f"link {sound.argmin()} is {table[sound.argmin()].tolist()}, but needs a source under "
            f"{ends[0]}, a neuron under {ends[1]}, a port under {PORTS} "
            f"and a weight within {MAX_WEIGHT:g}"
        )
    table.flags.writeable = False
    return table
