"""Who meets whom in a generation of contests (Sims 1994, "Evolving 3D Morphology and Behavior
by Competition"). Contestants are ids, in a team for each species.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, product
from statistics import fmean
from typing import TypeAlias

import numpy as np

PAIRINGS = ("best", "all", "random", "knockout")

Pair: TypeAlias = tuple[int, int | None]  # None stands in for a rival when there is nobody.
Teams: TypeAlias = Sequence[Sequence[int]]


def _shuffled(team: Sequence[int], rng: np.random.Generator) -> list[int]:
    return [team[i] for i in rng.permutation(len(team))]


def _paired_off(teams: Teams, rng: np.random.Generator) -> list[Pair]:
    """Everybody plays. Where the numbers do not fit, some play twice."""
    first, second = _shuffled(teams[0], rng), _shuffled(teams[-1], rng)
    if len(teams) == 1:
        first, second = first[::2], first[1::2]
    if len(first) < len(second):
        return list(zip(cycle(first), second))
    return list(zip(first, cycle(second)))


class Tournament:
    """Play each of `rounds` in turn, and `record` its results before taking the next."""

    def __init__(
        self,
        pairing: str,
        teams: Teams,
        bests: Sequence[int | None],
        rng: np.random.Generator,
        top_score: float = 2,
    ) -> None:
        self._top_score = top_score
        self._pairing, self._teams, self._bests, self._rng = pairing, teams, bests, rng
        self._scores: dict[int, list[float]] = defaultdict(list)
        self._rounds_reached: dict[int, int] = {}

    def rounds(self) -> Iterator[list[Pair]]:
        teams, rng = self._teams, self._rng
        if not all(teams) or sum(map(len, teams)) < 2:
            yield [(each, None) for team in teams for each in team]
        elif self._pairing == "best":
            bests = [
                team[int(rng.integers(len(team)))] if best is None else best
                for team, best in zip(teams, self._bests, strict=True)
            ]
            yield [
                (each, best) for team, best in zip(teams, bests[::-1], strict=True) for each in team
            ]
        elif self._pairing == "all":
            yield list(product(teams[0], teams[1]) if teams[1:] else combinations(teams[0], 2))
        elif self._pairing == "random":
            yield _paired_off(teams, rng)
        else:
            yield from self._knockout()

    def _knockout(self) -> Iterator[list[Pair]]:
        """In one species each winner goes on. Of two, the better half of each does."""
        teams = [list(team) for team in self._teams]
        while True:
            if len(teams) == 1:
                order = _shuffled(teams[0], self._rng)
                byes, pairs = (
                    order[len(order) // 2 * 2 :],
                    list(zip(order[::2], order[1::2], strict=False)),
                )
                yield list(pairs)
                teams = [[max(pair, key=self._latest) for pair in pairs] + byes]
                over = len(teams[0]) == 1
            else:
                yield _paired_off(teams, self._rng)
                over = max(map(len, teams)) == 1
                teams = [
                    sorted(t, key=self._latest, reverse=True)[: (len(t) + 1) // 2] for t in teams
                ]
            for each in (each for team in teams for each in team):
                self._rounds_reached[each] = self._rounds_reached.get(each, 0) + 1
            if over:
                return

    def _latest(self, contestant: int) -> float:
        return self._scores[contestant][-1]

    def record(self, pair: Pair, scores: tuple[float, float]) -> None:
        self._scores[pair[0]].append(scores[0])
        if pair[1] is not None and self._pairing != "best":  # The best is scored as a challenger.
            self._scores[pair[1]].append(scores[1])

    def fitness(self) -> dict[int, float]:
        """Up to the top score, for each who has played: its mean, or how far a knockout took it."""
        if not self._rounds_reached:
            return {each: fmean(scores) for each, scores in self._scores.items()}
        steps = max(self._rounds_reached.values()) + 1
        return {
            each: (self._top_score * self._rounds_reached.get(each, 0) + scores[-1]) / steps
            for each, scores in self._scores.items()
        }
