"""Memory on the GPU. It is kept between launches, since freeing it waits for every kernel."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda
from numpy.typing import DTypeLike

_ALIGNMENT = 256


class Arena:
    """A stream, and one buffer that a launch's arrays are cut from."""

    def __init__(self) -> None:
        self.stream = cuda.stream()
        self._buffer, self._used = cuda.device_array(_ALIGNMENT, np.uint8), 0

    def clear(self) -> None:
        self._used = 0

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Any:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if self._used + size > len(self._buffer):  # What was cut from the old one keeps it alive.
            self._buffer, self._used = cuda.device_array(2 * (self._used + size), np.uint8), 0
        start, self._used = self._used, self._used + -(-size // _ALIGNMENT) * _ALIGNMENT
        return self._buffer[start : start + size].view(dtype).reshape(shape)

    def upload(self, value: Any) -> Any:
        """An array, or named tuples of them."""
        if isinstance(value, tuple):
            return type(value)(*map(self.upload, value))
        if not value.size:  # Numba cannot cut out nothing.
            return self.empty((1, *value.shape[1:]), value.dtype)
        there = self.empty(value.shape, value.dtype)
        there.copy_to_device(value, stream=self.stream)
        return there


_idle: list[Arena] = []


@contextmanager
def borrowed_arena() -> Iterator[Arena]:
    try:
        arena = _idle.pop()
    except IndexError:
        arena = Arena()
    yield arena
    arena.clear()
    _idle.append(arena)
