"""What the learned encodings share: they are fitted to phenotypes, or given a trained map."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array
from amble.encodings.base import Genome, Invertible, Options
from amble.encodings.learned.files import Header, Map, read_map
from amble.errors import InputError, concerning
from amble.extras import require
from amble.settings import Settings

FEWEST_EXAMPLES = 10
# These options are fixed once a map is trained. The rest say how to evolve through it.
TRAINING_OPTIONS = ("latent", "channels", "noise", "training_steps")


class TrainingOptions(Settings):
    training_steps: int = Field(default=600, ge=0, le=10**7)


def torch_part(name: str) -> ModuleType:
    return require(f"amble.encodings.learned.{name}", "learn", "a learned encoding")


class Learned(Invertible[Genome, Options]):
    """An encoding that cannot decode until `use` has given it a map."""

    name: ClassVar[str]
    model: Any

    @abstractmethod
    def build(self, models: Any) -> Any:
        """An untrained autoencoder, from the module `models`."""

    def _untrained(self) -> Any:
        return self.build(torch_part("models"))

    def fit(self, phenotypes: Sequence[Any], rng: np.random.Generator, cost: int = 0) -> Map:
        """Train a map on phenotypes that took `cost` evaluations to find."""
        examples = np.array([self._input(self.space.to_array(each)) for each in phenotypes])
        distinct = require_enough(examples)
        options = self.options.model_dump(include=set(TRAINING_OPTIONS))
        weights = torch_part("training").train(
            self._untrained, examples, options["training_steps"], int(rng.integers(2**63))
        )
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise InputError(f"training diverged: these {self.space.plural} are out of scale")
        kind = {"encoding": self.name, "phenotypes": self.space.plural, "size": self.space.size}
        origin = {"options": options, "examples": distinct, "evaluations": cost}
        return Map(Header.of(kind | origin), weights)

    def load(self, path: Path) -> None:
        trained = read_map(path)
        with concerning(path):
            self.use(trained)

    def use(self, trained: Map) -> None:
        header, training = trained.header, torch_part("training")
        made_for = header.encoding, header.phenotypes, header.size
        if made_for != (wanted := (self.name, self.space.plural, self.space.size)):
            kind = "a {} for {} of size {}".format
            raise InputError(f"the map is {kind(*made_for)}, but this needs {kind(*wanted)}")
        for key, value in self.options.model_dump(include=set(TRAINING_OPTIONS)).items():
            if header.options.get(key) != value:
                raise InputError(f"the map has {key} = {header.options.get(key)}, not {value}")
        try:
            self.model = training.restore(self._untrained, trained.weights)
        except RuntimeError:
            raise InputError("the map's weights do not fit the network in its header") from None
        self._run: Callable[[Any, Array], Array] = training.run

    def _input(self, array: Array) -> Array:
        return array if self.space.symbols else array / self.space.scale

    def _output(self, array: Array) -> Array:
        return np.asarray(array.argmax(0) if self.space.symbols else array * self.space.scale)


def require_enough(examples: Iterable[Array]) -> int:
    """How many of the examples are distinct."""
    count = len({example.tobytes() for example in examples})
    if count < FEWEST_EXAMPLES:
        raise InputError(
            f"too little training data: a map needs at least {FEWEST_EXAMPLES} distinct examples, "
            f"and has {count}"
        )
    return count
