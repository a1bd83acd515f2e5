"""Arithmetic over a `Value`: SIMD lanes or a scalar when compiled, a NumPy array in Python."""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from amble.compiled import inline
from amble.geometry import Value, Vector
from amble.physics.voxel.lanes import lanes, less_bits, round_down, select_less, square_root

# A bare Python literal would promote scalar float32 arithmetic to float64.
ZERO, HALF, ONE, TWO = (np.float32(number) for number in (0, 0.5, 1, 2))
NO_LENGTH = np.float32(1e-12)


def sqrt(a: Value) -> Value:
    return np.sqrt(a)


def floor(a: Value) -> Value:
    return np.floor(a)


def if_less(a: Value, b: Value, then: Value, otherwise: Value) -> Value:
    return np.where(a < b, then, otherwise)


def any_less(a: Value, b: Value) -> bool:
    return bool(np.any(a < b))


@overload(sqrt, jit_options={"forceinline": True}, strict=False)
def _compiled_sqrt(a: Any) -> Any:
    return (lambda a: square_root(a)) if a == lanes else (lambda a: math.sqrt(a))


@overload(floor, jit_options={"forceinline": True}, strict=False)
def _compiled_floor(a: Any) -> Any:
    return (lambda a: round_down(a)) if a == lanes else (lambda a: np.float32(math.floor(a)))


@overload(if_less, jit_options={"forceinline": True}, strict=False)
def _compiled_if_less(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    if lanes in (a, b, then, otherwise):
        return lambda a, b, then, otherwise: select_less(a, b, then, otherwise)
    return lambda a, b, then, otherwise: then if a < b else otherwise


@overload(any_less, jit_options={"forceinline": True}, strict=False)
def _compiled_any_less(a: Any, b: Any) -> Any:
    return (lambda a, b: less_bits(a, b) != 0) if lanes in (a, b) else (lambda a, b: a < b)


@inline
def like(other: Value, number: Value) -> Value:
    """`number`, in the type of `other`."""
    return if_less(ZERO, ONE, number, other)


@inline
def at_least(a: Value, least: Value) -> Value:
    return if_less(a, least, least, a)


@inline
def at_most(a: Value, most: Value) -> Value:
    return if_less(most, a, most, a)


@inline
def add_cross(start: Vector, a: Vector, b: Vector) -> Vector:
    """`start + a x b`, ordered so that it is all fused multiply-adds."""
    return (
        start[0] + a[1] * b[2] - a[2] * b[1],
        start[1] + a[2] * b[0] - a[0] * b[2],
        start[2] + a[0] * b[1] - a[1] * b[0],
    )
