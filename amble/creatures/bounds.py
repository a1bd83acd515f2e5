"""The least and the greatest value of each number in a vector."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from amble.errors import InputError

Limits: TypeAlias = tuple[NDArray[np.float64], NDArray[np.float64]]
_FARTHEST = 1e20
_FINEST = 1e-5  # Of a range to its ends' size. Vectors have single precision.


def _checked(given: Any) -> Any:
    try:
        pairs = np.array(given.split(",") if isinstance(given, str) else given, float)
    except (ValueError, TypeError, OverflowError):
        pairs = np.zeros(0)
    if pairs.ndim not in (1, 2) or pairs.shape[-1] != 2 or not pairs.size:
        raise InputError(
            f"bounds must be a low and a high, or such a pair for each number, got {given!r:.60}"
        )
    low, high = pairs.T
    if not abs(pairs).max() <= _FARTHEST or not np.all(low < high):
        raise InputError(f"bounds must rise, within {_FARTHEST:g} of 0, got {given!r:.60}")
    if np.any(high - low < _FINEST * abs(pairs).max(axis=-1)):
        raise InputError(f"bounds are too close for numbers of 7 digits: {given!r:.60}")
    return pairs.tolist()


Bounds: TypeAlias = Annotated[list[Any], BeforeValidator(_checked)]


def limits_of(bounds: Any, count: int) -> Limits:
    """The lows and the highs of `count` numbers, from one pair or a pair for each."""
    pairs = np.array(bounds, float)
    if pairs.ndim == 2 and len(pairs) != count:
        raise InputError(f"bounds has {len(pairs)} pairs, for {count} numbers")
    low, high = np.broadcast_to(pairs, (count, 2)).T
    return low, high
