"""The iterated prisoner's dilemma (Axelrod 1987, "The Evolution of Strategies").

A strategy is bits, 0 to cooperate and 1 to defect: its reply to each history, then the history that
it assumes before the first move. A history is a number in binary, with the oldest round first, and
in each round the player's own move first.
"""

from collections.abc import Callable
from statistics import fmean
from typing import Any, ClassVar

import numpy as np

from amble.creatures.bits import BitSpace
from amble.creatures.spaces import Array
from amble.envs.problems.base import Game, Problem
from amble.errors import InputError

MOVES = 151
PAYOFFS = (3, 0, 5, 1)  # For CC, CD, DC and DD.
_LETTERS = "CD"
_HISTORY_BITS = {4**rounds + 2 * rounds: 2 * rounds for rounds in (1, 2, 3, 4)}  # By size.


def _strategy(reply: Callable[[int, int, int], int], assumed: int = 0) -> Array:
    """`reply` takes the player's last move, the other's last, and the other's before that."""
    replies = [reply(history >> 1 & 1, history & 1, history >> 2 & 1) for history in range(16)]
    return np.array([*replies, *[assumed] * 4])


FIXED = {
    "always cooperate": _strategy(lambda own, other, before: 0),
    "always defect": _strategy(lambda own, other, before: 1),
    "tit for tat": _strategy(lambda own, other, before: other),
    "suspicious tit for tat": _strategy(lambda own, other, before: other, assumed=1),
    "tit for two tats": _strategy(lambda own, other, before: other & before),
    "two tits for tat": _strategy(lambda own, other, before: other | before),
    "grudger": _strategy(lambda own, other, before: own | other),
    "Pavlov": _strategy(lambda own, other, before: own ^ other),
}


def _unpacked(strategy: Array) -> tuple[list[int], int, int]:
    """Its replies, the history that it starts from, and how many there are."""
    bits, histories = strategy.tolist(), 2 ** _HISTORY_BITS[len(strategy)]
    return bits, int("".join(map(str, bits[histories:])), 2), histories


def rounds_of(first: Array, second: Array) -> list[int]:
    """Each round of a game as the first player sees it: 0 to 3 for CC, CD, DC and DD."""
    (replies, seen, count), (their_replies, they_saw, their_count) = map(_unpacked, (first, second))
    rounds: list[int] = []
    met: dict[tuple[int, int], int] = {}
    while len(rounds) < MOVES:
        if (start := met.setdefault((seen, they_saw), len(rounds))) < len(rounds):
            return (rounds + rounds[start:] * (MOVES // (len(rounds) - start)))[:MOVES]  # A cycle.
        own, other = replies[seen], their_replies[they_saw]
        rounds.append(2 * own + other)
        seen = (4 * seen + 2 * own + other) % count
        they_saw = (4 * they_saw + 2 * other + own) % their_count
    return rounds


def payoffs(first: Array, second: Array) -> tuple[float, float]:
    """Each player's mean for a move."""
    both, betrayed, betraying, neither = map(rounds_of(first, second).count, range(4))
    reward, sucker, temptation, punishment = PAYOFFS
    shared = reward * both + punishment * neither
    return (
        (shared + sucker * betrayed + temptation * betraying) / MOVES,
        (shared + temptation * betrayed + sucker * betraying) / MOVES,
    )


def _spelt(moves: list[int]) -> str:
    return "".join(_LETTERS[move] for move in moves)


class Dilemma(Problem):
    """Play the prisoner's dilemma against eight fixed strategies. Fitness is the mean payoff."""

    defaults: ClassVar[dict[str, Any]] = {"encoding": "binary", "size": 70, "evaluations": 3000}
    ga_options: ClassVar = {"population": 20, "tournament": 2, "elites": 1}

    def space(self, size: int) -> BitSpace:
        if size not in _HISTORY_BITS:
            raise InputError(
                f"a strategy has 6, 20, 70 or 264 bits, to remember 1 to 4 rounds; size is {size}"
            )
        return BitSpace(size, _LETTERS)

    def fitness(self, phenotype: Array, precise: bool = False) -> float:
        return fmean(payoffs(phenotype, other)[0] for other in FIXED.values())

    def encoding_options(self, encoding: str, size: int) -> dict[str, Any]:
        """Fixed players bring about few of the histories, so most flips change nothing."""
        return {"flips": 1 + size // 32} if encoding in ("binary", "direct") else {}

    def describe(self, phenotype: Array) -> str:
        bits, _, histories = _unpacked(phenotype)
        lines = [f"Replies {_spelt(bits[:histories])}, assuming {_spelt(bits[histories:])} before"]
        for name, other in (FIXED | {"itself": phenotype}).items():
            moves = _spelt([each >> 1 for each in rounds_of(phenotype, other)[:20]])
            own, theirs = payoffs(phenotype, other)
            lines.append(f"  against {name:<22} {own:.2f} to {theirs:.2f}, playing {moves}...")
        return "\n".join(lines)


class DilemmaContest(Dilemma, Game):
    """Coevolve players of the prisoner's dilemma. Fitness is the mean payoff against each other."""

    defaults: ClassVar = Dilemma.defaults | {"evaluations": 19_000, "pairing": "all", "species": 1}
    ga_options: ClassVar = Dilemma.ga_options | {"elites": 0, "mutation_chance": 0.3}
    top_score = max(PAYOFFS)

    def encoding_options(self, encoding: str, size: int) -> dict[str, Any]:
        return {}

    def meet(self, first: Array, second: Array) -> tuple[float, float]:
        return payoffs(first, second)
