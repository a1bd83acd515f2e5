"""The rule of Cheney et al. 2013 that turns five values a cell into a material."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def paint(present: NDArray[np.bool_], scores: NDArray[Any]) -> NDArray[np.int8]:
    """Fill each present cell with the material that scores highest.

    `present` is `[x, y, z]`, and `scores` is `[x, y, z, material - 1]`.
    """
    return np.where(present, scores.argmax(axis=-1) + 1, 0).astype(np.int8)
