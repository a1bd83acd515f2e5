"""Large arrays in a search's `memory`, where a list of numbers would be slow to store."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np

from amble.creatures.spaces import Array


def packed(array: Array) -> dict[str, Any]:
    return {
        "shape": list(array.shape),
        "float64": b64encode(array.astype("<f8").tobytes()).decode(),
    }


def unpacked(value: Any) -> Array:
    """A new array, from what `packed` gave or from nested lists."""
    if isinstance(value, dict):
        value = np.frombuffer(b64decode(value["float64"]), "<f8").reshape(value["shape"])
    return np.array(value, float)
