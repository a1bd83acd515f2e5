"""A bracketed L-system (Lindenmayer 1968), whose string a turtle turns into a voxel body."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array, BodySpace
from amble.creatures.voxel import VoxelCreature
from amble.encodings.base import Encoding
from amble.encodings.chance import pick
from amble.encodings.grown import turtle
from amble.encodings.grown.turtle import FORWARD, POP, PUSH, Pen
from amble.errors import InputError
from amble.settings import Settings

MAX_SYMBOLS = 400  # In the grown string.
MAX_RULE = 24
_MOST_EDITS = 20  # In one mutation, to find one that shows in the grown string.
_BUD_CHANCE, _BRANCH_CHANCE = 0.7, 0.6
_LETTERS = "ABCDEGH"  # F is the turtle's.
_PENS = np.array([Pen(math.radians(30), 0.25, 0.25), Pen(math.radians(120), 0.8, 0.6)])


def rewritings(axiom: str, rules: Mapping[str, str]) -> Iterator[str]:
    """The axiom, then each rewriting of all its symbols at once, until one would be too long."""
    word, table = axiom, str.maketrans(dict(rules))
    while len(word) <= MAX_SYMBOLS:
        yield word
        word = word.translate(table)


def _depths(word: str) -> list[int]:
    """How many brackets are open before each symbol, and after the last."""
    return list(accumulate(((s == PUSH) - (s == POP) for s in word), initial=0))


def _is_rule(word: str) -> bool:
    depths = _depths(word)
    return 0 < len(word) <= MAX_RULE and min(depths) == 0 == depths[-1]


def _stretch(word: str, rng: np.random.Generator) -> slice:
    """One symbol, or one whole branch."""
    start, depths = pick([i for i, symbol in enumerate(word) if symbol != POP], rng), _depths(word)
    return slice(start, depths.index(depths[start], start + 1))


class Grammar(NamedTuple):
    rules: tuple[str, ...]  # For A, which is the axiom, then B and so on.
    pen: tuple[float, ...]  # Each of a `Pen`'s numbers, from 0 at its least to 1 at its most.


class GrammarOptions(Settings):
    rules: int = Field(default=4, ge=1, le=len(_LETTERS))
    rewrites: int = Field(default=3, ge=1, le=20)
    step: float = Field(default=0.05, ge=0, le=1)  # Of the pen's numbers, as a share of each range.
    structure_rate: float = Field(default=0.8, ge=0, le=1)  # The chance that a rule changes too.


class LSystem(Encoding[Grammar, GrammarOptions]):
    """An L-system: rules rewrite a string, and a turtle lays branches of voxels as it reads it."""

    options_type = GrammarOptions
    space: BodySpace

    def __init__(self, space: BodySpace, options: GrammarOptions) -> None:
        super().__init__(space, options)
        self._letters = _LETTERS[: options.rules]
        inks = "".join(s for s, own in turtle.MATERIALS.items() if own in space.tissue.allowed)
        self._inks = inks + "".join(s for s in inks if s in "mc")  # Muscle is drawn twice as often.
        self._kinds = self._inks, self._letters, "".join(turtle.TURNS), "".join(turtle.GIRTHS)

    def _phrase(self, rng: np.random.Generator) -> str:
        """Turn, take a material, draw, and perhaps bud; as a branch or not."""
        inks, letters, turns, _ = self._kinds
        phrase = pick(turns, rng) + pick(inks, rng) + FORWARD
        phrase += pick(letters, rng) * (rng.random() < _BUD_CHANCE)
        return PUSH + phrase + POP if rng.random() < _BRANCH_CHANCE else phrase

    def random(self, rng: np.random.Generator) -> Grammar:
        rules = [
            "".join(self._phrase(rng) for _ in range(pick((2, 3), rng))) for _ in self._letters
        ]
        return Grammar(tuple(rules), tuple(rng.random(len(Pen._fields)).tolist()))

    def _edited(self, rule: str, rng: np.random.Generator) -> str:
        cut = _stretch(rule, rng)
        old = rule[cut]
        match pick(("swap", "swap", "swap", "insert", "sprout", "delete", "bracket"), rng):
            case "swap":
                new = pick(next((kind for kind in self._kinds if old in kind), [old]), rng)
            case "insert":
                new = pick(pick((*self._kinds, FORWARD), rng), rng) + old
            case "sprout":
                new = old + PUSH + self._phrase(rng).strip(PUSH + POP) + POP
            case "bracket":
                new = old[1:-1] if old[1:] else PUSH + old + POP
            case _:
                new = ""
        return rule[: cut.start] + new + rule[cut.stop :]

    def _with_rule(self, genome: Grammar, place: int, rule: str) -> Grammar:
        rules = (*genome.rules[:place], rule, *genome.rules[place + 1 :])
        return genome._replace(rules=rules) if _is_rule(rule) else genome

    def mutate(self, genome: Grammar, rng: np.random.Generator) -> Grammar:
        child, grown = genome, self._words(genome)[-1]
        for _ in range(_MOST_EDITS * (rng.random() < self.options.structure_rate)):
            place = pick(range(len(genome.rules)), rng)
            child = self._with_rule(child, place, self._edited(child.rules[place], rng))
            if self._words(child)[-1] != grown:
                break
        return self.with_numbers(child, rng.normal(genome.pen, self.options.step))

    def crossover(self, fitter: Grammar, other: Grammar, rng: np.random.Generator) -> Grammar:
        """One rule is the other parent's."""
        place = pick(range(len(fitter.rules)), rng)
        return self._with_rule(fitter, place, other.rules[place])

    def _words(self, genome: Grammar) -> list[str]:
        words = rewritings(self._letters[0], dict(zip(self._letters, genome.rules, strict=True)))
        return list(islice(words, self.options.rewrites + 1))

    def _strokes(self, genome: Grammar, word: str) -> Array:
        return turtle.strokes(word, Pen(*(_PENS[0] + np.ptp(_PENS, axis=0) * genome.pen).tolist()))

    def _body(self, genome: Grammar, word: str) -> VoxelCreature:
        return self.space.from_array(turtle.painted(self._strokes(genome, word), self.space.size))

    def growth(self, genome: Grammar) -> Iterator[Array]:
        return (self._body(genome, word).materials for word in self._words(genome))

    def decode(self, genome: Grammar) -> VoxelCreature:
        return self._body(genome, self._words(genome)[-1])

    def to_numbers(self, genome: Grammar) -> Array:
        return np.array(genome.pen)

    def with_numbers(self, genome: Grammar, numbers: Array) -> Grammar:
        return genome._replace(pen=tuple(numbers.clip(0, 1).tolist()))

    def to_bytes(self, genome: Grammar) -> bytes:
        return json.dumps(genome._asdict(), separators=(",", ":")).encode()

    def from_bytes(self, stored: bytes) -> Grammar:
        try:
            rules, pen = Grammar(**json.loads(stored))
            sound = len(rules) == len(self._letters) and len(pen) == len(Pen._fields)
            sound &= all(isinstance(rule, str) and _is_rule(rule) for rule in rules)
            sound &= all(0 <= number <= 1 for number in pen)
        except (ValueError, TypeError, RecursionError):
            sound = False
        if not sound:
            raise InputError(
                f"a stored lsystem genome is damaged: it must have a pen and {len(self._letters)} "
                f"rules, of up to {MAX_RULE} symbols each with their brackets paired"
            )
        return Grammar(tuple(rules), tuple(pen))
