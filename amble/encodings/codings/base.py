"""A coding stands between a search and the genes of any `VectorEncoding`, and varies them its way.

`joined` makes the two one class, with the options of both.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, TypeVar

import numpy as np
from pydantic import create_model

from amble.creatures.bounds import Bounds, limits_of
from amble.creatures.spaces import Array, Space, Vector
from amble.encodings.base import Encoding
from amble.encodings.vectors import VectorEncoding, as_genes
from amble.errors import InputError
from amble.settings import Settings

_OF_MUTATION = {"mutation_rate", "step", "shared_step"}  # A coding has no use for these.
_ABILITIES = ("space_type", "makes_brains", "evolves_properties")


class CodingOptions(Settings):
    bounds: Bounds | None = None  # Left out, the range that the genes have of their own.
    log: bool = False  # Whether equal steps are equal ratios.


Options = TypeVar("Options", bound=CodingOptions)


class Coding(Encoding[Array, Options]):
    inner_type: ClassVar[type[VectorEncoding[Any]]]
    inner_options: ClassVar[set[str]]

    def __init__(self, space: Space[Any], options: Options) -> None:
        super().__init__(space, options)
        theirs = options.model_dump(include=self.inner_options)
        self.inner = self.inner_type(space, self.inner_type.options_type(**theirs))
        self.dimensions = self.inner.dimensions
        self.bounded = options.bounds is not None or math.isfinite(self.inner.bound)
        low, high = limits_of(options.bounds or self.inner.gene_range, self.dimensions)
        if options.log and low.min() <= 0:
            raise InputError("log is for positive numbers: give it bounds above 0")
        ends: Array = np.log([low, high]) if options.log else np.array([low, high])
        self._low, self._width = ends[0], ends[1] - ends[0]

    @abstractmethod
    def shares(self, genome: Array) -> Array:
        """How far each number lies along its range, from 0 to 1."""

    def first_shares(self, rng: np.random.Generator) -> Array:
        """As the inner encoding would start, unless the range is not its own."""
        if self.options.bounds or self.options.log:
            return rng.random(self.dimensions)
        return np.asarray((self.inner.random(rng) - self._low) / self._width)

    def genes(self, genome: Array) -> Vector:
        """The inner encoding's genome."""
        numbers = self._low + self.shares(genome) * self._width
        return as_genes(np.exp(numbers) if self.options.log else numbers)

    def decode(self, genome: Array) -> Any:
        return self.inner.decode(self.genes(genome))

    def growth(self, genome: Array) -> Iterator[Array]:
        return self.inner.growth(self.genes(genome))

    def penalty(self, genome: Array) -> float:
        has_one = self.inner_type.penalty is not Encoding.penalty  # Most would decode for nothing.
        return self.inner.penalty(self.genes(genome)) if has_one else 0.0


@cache
def joined(coding: type[Coding[Any]], inner: type[VectorEncoding[Any]]) -> type[Coding[Any]]:
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in inner.options_type.model_fields.items()
        if name not in _OF_MUTATION
    }
    if shared := sorted(fields.keys() & coding.options_type.model_fields):
        raise InputError(f"{inner.__name__} and its coding both have an option {shared[0]!r}")
    name = coding.__name__ + inner.__name__
    options = create_model(f"{name}Options", __base__=coding.options_type, **fields)
    own = {"inner_type": inner, "inner_options": set(fields), "options_type": options}
    own |= {key: getattr(inner, key) for key in _ABILITIES}
    return type(name, (coding,), own | {"__doc__": coding.__doc__, "__module__": coding.__module__})
