"""What every task with no physics offers."""

import sys
from abc import ABC, abstractmethod
from numbers import Real
from textwrap import shorten
from typing import Any, ClassVar

import numpy as np

from amble.creatures.spaces import Array, Space
from amble.errors import InputError

_LONGEST_ANSWER = 300


class Problem(ABC):
    """A fitness function. `defaults` and `ga_options` are the settings that suit it."""

    defaults: ClassVar[dict[str, Any]]
    ga_options: ClassVar[dict[str, Any]]
    compared: ClassVar[str] = ""  # The methods that `compare` runs unasked, if not just the usual.
    populations = 20  # To gather training data from.
    gather_task: str | None = None  # What they are scored on, if not this.

    @abstractmethod
    def space(self, size: int) -> Space[Any]: ...

    @abstractmethod
    def fitness(self, phenotype: Any, precise: bool = False) -> float: ...

    def describe(self, phenotype: Any) -> str:
        """The answer, for people to read; empty if it has no short form."""
        return ""

    def encoding_options(self, encoding: str, size: int) -> dict[str, Any]:
        """Those of a built-in encoding that suit it."""
        return {}


class Game(Problem):
    """Its phenotypes coevolve by playing each other. `fitness` is a yardstick for the champion."""

    top_score: ClassVar[float]

    @abstractmethod
    def meet(self, first: Any, second: Any) -> tuple[float, float]: ...


def finite_number(value: Any, source: str) -> float:
    """What a user's `source` returned as a score."""
    value = value.item() if isinstance(value, np.ndarray | np.generic) and not value.ndim else value
    if not isinstance(value, Real) or not abs(value) <= sys.float_info.max:  # type: ignore[operator]
        got = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else repr(value)
        raise InputError(f"{source} must return one finite number, got {got:.60}")
    return float(value)


def numbers_text(numbers: Array) -> str:
    return shorten(" ".join(f"{each:.4g}" for each in numbers), _LONGEST_ANSWER, placeholder=" ...")


def bits_text(bits: Array) -> str:
    return "".join(map(str, bits.tolist()))
