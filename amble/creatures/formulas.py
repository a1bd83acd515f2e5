"""Formulas in x. As a phenotype, a formula is its text, such as "x * (x + 1) + 1"."""

import ast
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import Polynomial

from amble.creatures.creature_spaces import DocumentSpace
from amble.creatures.spaces import Array
from amble.creatures.trees import MAX_NODES, Node, Tree, depth, fold
from amble.errors import InputError

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_LEAF_BINDING = 3
_MOST_CHARACTERS = 30 * MAX_NODES
_LARGEST_NUMBER = 1e30

Ratio: TypeAlias = tuple[Polynomial, Polynomial]


def _leaf_text(node: Node) -> str:
    return str(node).removesuffix(".0")


def formula_of(tree: Tree) -> str:
    """With only those brackets that `tree_of` needs to bring the same tree back."""

    def joined(sign: str, left: tuple[str, int], right: tuple[str, int]) -> tuple[str, int]:
        binding = _BINDING[sign]
        first = left[0] if left[1] >= binding else f"({left[0]})"
        second = right[0] if right[1] > binding else f"({right[0]})"
        return f"{first} {sign} {second}", binding

    return fold(tree, lambda node: (_leaf_text(node), _LEAF_BINDING), joined)[0]


def _flattened(syntax: ast.expr) -> Tree:
    tree: Tree
    match syntax:
        case ast.Name("x"):
            tree = ("x",)
        case ast.Constant(int() | float() as number) if number <= _LARGEST_NUMBER:
            tree = (float(number),)
        case ast.UnaryOp(ast.USub(), operand):
            tree = ("-", 0.0, *_flattened(operand))
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(power))) if 0 < power < MAX_NODES:
            tree = ("*",) * (power - 1) + _flattened(base) * power
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            tree = (_SIGNS[type(sign)], *_flattened(left), *_flattened(right))
        case _:
            raise ValueError(syntax)
    if len(tree) > MAX_NODES:
        raise ValueError(syntax)
    return tree


@lru_cache(maxsize=4096)
def tree_of(formula: str) -> Tree:
    try:
        if len(formula) > _MOST_CHARACTERS:
            raise ValueError(formula)
        return _flattened(ast.parse(formula.strip().replace("^", "**"), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            "expected a formula of x, numbers, + - * / and whole powers, "
            f"with up to {MAX_NODES} nodes; got {formula!r:.60}"
        ) from None


def _polynomial(*coefficients: Any) -> Polynomial:
    return Polynomial(np.array(list(map(Fraction, coefficients))))


def _combined(sign: str, left: Ratio, right: Ratio) -> Ratio:
    (a, b), (c, d) = left, right
    if sign == "/":
        return (a * d, b * c) if c.coef.any() else (b, b)
    return {"+": a * d + c * b, "-": a * d - c * b, "*": a * c}[sign], b * d


def _coefficients(tree: Tree) -> Array | None:
    def leaf(node: Node) -> Ratio:
        return _polynomial(0, 1) if node == "x" else _polynomial(str(node)), _polynomial(1)

    above, below = fold(tree, leaf, _combined)
    quotient, remainder = divmod(above, below)
    return None if remainder.coef.any() else quotient.coef


def multiplied_out(formula: str) -> str | None:
    """Such as "x^2 + 2*x + 1", by exact arithmetic; None if it is no polynomial."""
    if (coefficients := _coefficients(tree_of(formula))) is None:
        return None
    terms = []
    for power, factor in enumerate(coefficients):
        parts = [str(abs(factor))] * (abs(factor) != 1 or not power)
        parts += ["x" if power == 1 else f"x^{power}"] * (power > 0)
        terms += [f"{'-' if factor < 0 else '+'} {'*'.join(parts)}"] * bool(factor)
    text = " ".join(reversed(terms)) or "+ 0"
    return text[0].strip("+") + text[2:]


class FormulaSpace(DocumentSpace[str]):
    plural, distance_unit = "formulas", "distance in symbols"

    def __init__(self) -> None:
        super().__init__(2)

    def checked(self, given: Any) -> str:
        if not isinstance(given, str):
            raise InputError(f"expected a formula as text, got {given!r:.60}")
        return formula_of(tree_of(given))

    def to_plain(self, phenotype: str) -> Any:
        return phenotype

    def from_plain(self, plain: Any) -> str:
        return self.checked(plain)

    def features(self, phenotype: str) -> dict[Any, float]:
        return dict.fromkeys(enumerate(tree_of(phenotype)), 1.0)

    def traits(self, phenotype: str) -> dict[str, float]:
        return {"nodes": len(tree_of(phenotype)), "depth": depth(tree_of(phenotype))}
