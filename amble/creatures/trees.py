"""Expression trees, written flat: each function comes before its arguments."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from amble.creatures.spaces import Array

Node: TypeAlias = str | float  # A function's name, a variable's name, or a constant.
Tree: TypeAlias = tuple[Node, ...]
T = TypeVar("T")

MAX_NODES = 200
_NEAR_ZERO = 1e-9


def _divided(above: Array, below: Array) -> Array:
    """Koza's protected division, which gives 1 for a division by zero."""
    return np.where(np.abs(below) > _NEAR_ZERO, np.divide(above, below), 1.0)


_UNARY: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sin": lambda angle: np.sin(np.float32(np.pi) * angle),
    "tanh": np.tanh,
}
_BINARY: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": _divided,
    "min": np.minimum,
    "max": np.maximum,
}
_FUNCTIONS = _UNARY | _BINARY
_ARITIES: dict[Node, int] = {**dict.fromkeys(_UNARY, 1), **dict.fromkeys(_BINARY, 2)}


def arity(node: Node) -> int:
    return _ARITIES.get(node, 0)


def subtree_end(tree: Tree, start: int) -> int:
    """Just past the subtree whose root is at `start`; past the tree's end if that is unfinished."""
    end = start + 1
    while start < min(end, len(tree)):
        end += arity(tree[start])
        start += 1
    return end


def fold(tree: Tree, leaf: Callable[[Any], T], branch: Callable[..., T]) -> T:
    """From the leaves up: `leaf(node)` at each leaf, and `branch(name, *arguments)` above them."""
    stack: list[T] = []
    for node in reversed(tree):
        if not (count := arity(node)):
            stack.append(leaf(node))
        elif count == 1:
            stack.append(branch(node, stack.pop()))
        else:
            stack.append(branch(node, stack.pop(), stack.pop()))
    return stack.pop()


def depth(tree: Tree) -> int:
    """0 for a lone leaf."""
    return fold(tree, lambda node: 0, lambda name, *below: 1 + max(below))


def values(tree: Tree, variables: Mapping[str, Array]) -> Array:
    """At each point that `variables` list, in their precision. An overflow is left as it is."""
    like = next(iter(variables.values()))
    with np.errstate(all="ignore"):
        found = fold(
            tree,
            lambda node: variables[node] if isinstance(node, str) else like.dtype.type(node),
            lambda name, *arguments: _FUNCTIONS[name](*arguments),
        )
    return found if found.shape else np.full_like(like, found)
