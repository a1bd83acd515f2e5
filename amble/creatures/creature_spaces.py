"""Phenotypes that are not arrays: jointed creatures, and brains for a given body."""

import json
from abc import abstractmethod
from collections.abc import Collection
from typing import Any

from amble.creatures.brains import Brain
from amble.creatures.files import from_document, to_document
from amble.creatures.jointed import MAX_PARTS, JointedCreature
from amble.creatures.kinds import Creature, as_jointed, kind_of
from amble.creatures.layouts import SIGNAL_IN_SIGNAL_OUT, Layout, layout_of
from amble.creatures.spaces import Phenotype, Space, feature_distance
from amble.errors import InputError


class DocumentSpace(Space[Phenotype]):
    axes, distance_unit = 0, "distance in weights and shapes"

    @abstractmethod
    def features(self, phenotype: Phenotype) -> dict[Any, float]: ...

    def to_bytes(self, phenotype: Phenotype) -> bytes:
        return json.dumps(self.to_plain(phenotype), separators=(",", ":")).encode()

    def from_bytes(self, stored: bytes) -> Phenotype:
        return self.from_plain(json.loads(stored))

    def distance(self, first: Phenotype, second: Phenotype) -> float:
        return feature_distance(self.features(first), self.features(second))


def _brain_traits(brain: Brain | None) -> dict[str, float]:
    return {
        "neurons": len(brain.neurons) if brain else 0,
        "links": len(brain.links) if brain else 0,
    }


class JointedSpace(DocumentSpace[JointedCreature]):
    """Bodies of up to `size` parts, with their brains. The task gives `senses` a use."""

    plural, largest, moves = "jointed creatures", MAX_PARTS, True

    def __init__(self, size: int, senses: Collection[str]) -> None:
        super().__init__(size)
        self.senses = tuple(senses)

    def checked(self, given: Any) -> JointedCreature:
        if (count := len(as_jointed(given).parts)) > self.size:
            raise InputError(f"a body of {count} parts does not fit size {self.size}")
        return as_jointed(given)

    def to_plain(self, phenotype: JointedCreature) -> Any:
        return to_document(phenotype)

    def from_plain(self, plain: Any) -> JointedCreature:
        return as_jointed(from_document(plain))

    def features(self, phenotype: JointedCreature) -> dict[Any, float]:
        found = phenotype.brain.features() if phenotype.brain else {}
        for number, part in enumerate(phenotype.parts):
            found["joint", number, part.parent, part.joint] = 1.0
            values = enumerate((*part.size, *part.anchor, *part.turn, *part.limits))
            found |= {("part", number, index): value for index, value in values}
        return found | {"unfinished": phenotype.unfinished}

    def traits(self, phenotype: JointedCreature) -> dict[str, float]:
        shape = {"parts": len(phenotype.parts), "length_m": phenotype.length_m}
        return shape | _brain_traits(phenotype.brain)

    def work(self, phenotype: JointedCreature) -> int:
        return len(phenotype.hinges)


class BrainSpace(DocumentSpace[Any]):
    """`body` with each brain that it could have. With no body, the brains themselves."""

    plural = "brains"

    def __init__(self, body: Creature | None, senses: Collection[str] = ()) -> None:
        super().__init__(2)
        self.body, self.senses, self.moves = body, tuple(senses), body is not None

    def layout(self, regions: int) -> Layout:
        if self.body is None:
            return SIGNAL_IN_SIGNAL_OUT
        return layout_of(self.body, self.senses, regions)

    def checked(self, given: Any) -> Any:
        brain = given.brain if isinstance(given, Creature) else given
        if not isinstance(brain, Brain):
            raise InputError(f"expected a brain, got {given!r:.60}")
        if self.body is None and {*brain.sensors} - {*SIGNAL_IN_SIGNAL_OUT.sensors}:
            raise InputError("a brain with no body has one sensor, the signal")
        if isinstance(given, Creature) and (not self.body or kind_of(given) != kind_of(self.body)):
            raise InputError(f"that brain is for a {kind_of(given)} body")
        return brain if self.body is None else self.body.with_brain(brain)

    def _brain(self, phenotype: Any) -> Brain:
        brain: Brain = phenotype if self.body is None else phenotype.brain
        return brain

    def to_plain(self, phenotype: Any) -> Any:
        return self._brain(phenotype).document()

    def from_plain(self, plain: Any) -> Any:
        return self.checked(Brain.of(plain))

    def features(self, phenotype: Any) -> dict[Any, float]:
        return self._brain(phenotype).features()

    def traits(self, phenotype: Any) -> dict[str, float]:
        return _brain_traits(self._brain(phenotype))
