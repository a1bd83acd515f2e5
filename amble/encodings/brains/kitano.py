"""Kitano's 1990 graph grammar. It grows the matrix of links; their weights are separate genes."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import BrainSpace
from amble.creatures.spaces import Array, Vector
from amble.encodings.base import Encoding
from amble.encodings.brains.base import BrainOptions, brain_on, equal_say, links_of
from amble.encodings.vectors import VectorOptions, as_genes, nudged, two_point

START = 2  # The symbols are 0, 1, and then the letters.
_DIGIT_RULES = np.array([np.zeros((2, 2)), np.ones((2, 2))], np.uint8)
_DIGIT_ODDS = (0.1, 0.2)  # That a drawn symbol is 0, and 1.


class Grammar(NamedTuple):
    rules: Array  # (letters, 2, 2): what replaces each.
    weights: Vector  # One for each link that there could be.


class KitanoOptions(BrainOptions, VectorOptions):
    hidden: int = Field(default=4, ge=0, le=64)
    letters: int = Field(default=8, ge=1, le=250)
    rule_rate: float = Field(default=0.02, ge=0, le=1)  # The chance that a symbol is redrawn.
    mutation_rate: float = Field(default=0.1, gt=0, le=1)
    step: float = Field(default=0.5, gt=0, le=1e6)


def link_matrix(rules: Array, rewrites: int) -> Array:
    """Every symbol becomes four, so many times. A letter that is left over is no link."""
    table, symbols = np.concatenate([_DIGIT_RULES, rules]), np.full((1, 1), START)
    for _ in range(rewrites):
        symbols = table[symbols].swapaxes(1, 2).reshape(2 * len(symbols), -1)
    return np.asarray(symbols == 1)


class Kitano(Encoding[Grammar, KitanoOptions]):
    """A brain wired by a grammar that rewrites each symbol of a matrix as four (Kitano)."""

    options_type, space_type = KitanoOptions, BrainSpace

    def __init__(self, space: BrainSpace, options: KitanoOptions) -> None:
        super().__init__(space, options)
        self.layout = space.layout(options.regions)
        self._neurons = options.hidden + len(self.layout.muscles)
        self._gains = equal_say(self.layout, self._neurons)

    def _symbols(self, rng: np.random.Generator) -> Array:
        letters = self.options.letters
        odds = [*_DIGIT_ODDS, *[(1 - sum(_DIGIT_ODDS)) / letters] * letters]
        return rng.choice(len(odds), (letters, 2, 2), p=odds).astype(np.uint8)

    def random(self, rng: np.random.Generator) -> Grammar:
        weights = rng.standard_normal(len(self._gains) * self._neurons)
        return Grammar(self._symbols(rng), as_genes(weights))

    def mutate(self, genome: Grammar, rng: np.random.Generator) -> Grammar:
        (rules, weights), options = genome, self.options
        rules = np.where(rng.random(rules.shape) < options.rule_rate, self._symbols(rng), rules)
        return Grammar(rules, nudged(weights, options, rng))

    def crossover(self, fitter: Grammar, other: Grammar, rng: np.random.Generator) -> Grammar:
        return Grammar(*(two_point(*pair, rng) for pair in zip(fitter, other, strict=True)))

    def decode(self, genome: Grammar) -> Brain:
        """A row is a source: the bias, a sensor or a neuron. The last columns are the neurons."""
        nodes = len(self._gains)
        linked = link_matrix(genome.rules, (nodes - 1).bit_length())[:nodes, :nodes]
        weights = genome.weights.clip(-1e3, 1e3).reshape(nodes, -1) * self._gains
        weights *= linked[:, nodes - self._neurons :]
        return brain_on(self.layout, ["tanh"] * self.options.hidden, [links_of(weights, 0, 0)])

    def to_bytes(self, genome: Grammar) -> bytes:
        return genome.rules.tobytes() + genome.weights.tobytes()

    def from_bytes(self, stored: bytes) -> Grammar:
        cut = 4 * self.options.letters
        rules = np.frombuffer(stored[:cut], np.uint8).reshape(-1, 2, 2)
        return Grammar(rules, np.frombuffer(stored[cut:], "<f4"))

    def to_numbers(self, genome: Grammar) -> Array:
        return genome.weights

    def with_numbers(self, genome: Grammar, numbers: Array) -> Grammar:
        return genome._replace(weights=as_genes(numbers))
