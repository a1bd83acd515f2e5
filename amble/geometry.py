"""Vectors and quaternions (w, x, y, z) as tuples, for kernels and for plain Python alike."""

import math
from typing import Any, TypeAlias

from amble.compiled import inline

Value: TypeAlias = Any  # A number, SIMD lanes or a NumPy array.
Vector: TypeAlias = tuple[Value, Value, Value]
Turn: TypeAlias = tuple[Value, Value, Value, Value]

ORIGIN = (0.0, 0.0, 0.0)
UNTURNED = (1.0, 0.0, 0.0, 0.0)


@inline
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(a: Vector, factor: Value) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def times(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def dot(a: Vector, b: Vector) -> Value:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def rotate(turn: Turn, a: Vector) -> Vector:
    axis = turn[1], turn[2], turn[3]
    twice = scale(cross(axis, a), 2.0)
    return add(add(a, scale(twice, turn[0])), cross(axis, twice))


@inline
def unrotate(turn: Turn, a: Vector) -> Vector:
    return rotate((-turn[0], turn[1], turn[2], turn[3]), a)


def compose(outer: Turn, inner: Turn) -> Turn:
    """The turn that applies `inner` first."""
    x, y, z = add(scale(inner[1:], outer[0]), scale(outer[1:], inner[0]))
    u, v, w = cross(outer[1:], inner[1:])
    return outer[0] * inner[0] - dot(outer[1:], inner[1:]), x + u, y + v, z + w


def about(axis: int, angle: float) -> Turn:
    sine = math.sin(angle / 2)
    return math.cos(angle / 2), sine * (axis == 0), sine * (axis == 1), sine * (axis == 2)


@inline
def get3(table: Any, row: int, column: int) -> Vector:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@inline
def get4(table: Any, row: int, column: int) -> Turn:
    x, y, z = get3(table, row, column + 1)
    return table[row, column], x, y, z


@inline
def put3(table: Any, row: int, column: int, a: Vector) -> None:
    table[row, column], table[row, column + 1], table[row, column + 2] = a
