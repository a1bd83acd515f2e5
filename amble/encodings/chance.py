"""Drawing from a generator."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def pick(choices: Sequence[T], rng: np.random.Generator) -> T:
    """Unlike `rng.choice`, it is quick, and leaves a string a string."""
    return choices[int(rng.random() * len(choices))]
