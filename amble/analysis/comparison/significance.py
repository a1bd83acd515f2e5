"""The statistics of a comparison. None assumes that scores are normal."""

import math
from collections.abc import Sequence
from itertools import combinations, count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.05
CONFIDENCE = 0.95
_RESAMPLES = 2000
_MOST_SPLITS = 50_000  # Ways to divide tied scores that are counted in full.
_MOST_EXACT_PAIRS = 2500


class Difference(NamedTuple):
    u: float
    p: float
    superiority: float  # Vargha and Delaney's A: how often a run of the first beats the second.


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> Difference:
    """Two-sided. It is exact for small samples, even with ties, as between runs that failed."""
    from scipy import stats  # Slow to import, and each process of a comparison loads this file.

    n, m = len(first), len(second)
    ranks = stats.rankdata([*first, *second])
    u = float(ranks[:n].sum() - n * (n + 1) / 2)
    tied = len(set(ranks)) < n + m
    if len(set(ranks)) == 1:
        p = 1.0
    elif tied and math.comb(n + m, n) <= _MOST_SPLITS:
        fewer = min(n, m)
        sums = np.array(list(map(sum, combinations(ranks.tolist(), fewer))))
        p = float(np.mean(abs(sums - fewer * (n + m + 1) / 2) >= abs(u - n * m / 2)))
    else:
        method = "exact" if not tied and n * m <= _MOST_EXACT_PAIRS else "asymptotic"
        p = float(stats.mannwhitneyu(first, second, method=method).pvalue)
    return Difference(u, p, u / (n * m))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted, so that the chance of any false claim in the family is at most the level."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return list(adjusted.tolist())


def can_tell(n: int, m: int, tests: int) -> bool:
    """Whether samples of these sizes could pass, even if every run of one beat all the other's."""
    return 2 * tests <= LEVEL * min(math.comb(n + m, n), 10**300)


def fewest_runs(tests: int) -> int:
    return next(runs for runs in count(1) if can_tell(runs, runs, tests))


def median_interval(scores: ArrayLike) -> NDArray[np.float64]:
    """The median of the rows, then the two ends of its percentile bootstrap interval."""
    from scipy import stats

    scores = np.asarray(scores, float)
    median = np.median(scores, axis=0)
    if len(scores) < 2:
        return np.array([median, median * np.nan, median * np.nan])
    low, high = stats.bootstrap(
        (scores,),
        np.median,
        n_resamples=_RESAMPLES,
        batch=100,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=0,
    ).confidence_interval
    return np.array([median, low, high])
