from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from amble.analysis.comparison.findings import judge_pairs
from amble.analysis.comparison.significance import (
    LEVEL,
    can_tell,
    fewest_runs,
    holm,
    mann_whitney,
    median_interval,
)
from amble.runs.defaults import resolve
from amble.runs.loop import generations
from amble.runs.store import open_store

samples = st.lists(st.integers(0, 6), min_size=2, max_size=6)


@pytest.mark.parametrize(
    ("first", "second", "u", "p"),
    [
        ([6, 7, 8, 9, 10], [1, 2, 3, 4, 5], 25, 2 / 252),
        ([1, 2, 4], [3, 5, 6], 1, 4 / 20),
        # The example in the documentation of scipy.stats.mannwhitneyu.
        ([19, 22, 16, 29, 24], [20, 11, 17, 12], 17, 1 / 9),
        ([0, 0, 0, 0], [1, 2, 3, 4], 0, 2 / 70),
        ([5, 5], [5, 5, 5], 3, 1),
    ],
)
def test_mann_whitney_gives_the_answers_found_by_counting(first, second, u, p):
    assert mann_whitney(first, second) == pytest.approx((u, p, u / len(first) / len(second)))


@given(samples, samples)
def test_with_ties_p_is_the_share_of_splits_as_lopsided(first, second):
    def wins(these, those):
        return sum((a > b) + (a == b) / 2 for a in these for b in those)

    pooled, pairs = first + second, len(first) * len(second)
    gaps = [
        abs(wins([pooled[i] for i in chosen], np.delete(pooled, chosen)) - pairs / 2)
        for chosen in combinations(range(len(pooled)), len(first))
    ]
    found = mann_whitney(first, second)
    assert found.superiority == pytest.approx(wins(first, second) / pairs)
    assert found.p == pytest.approx(np.mean(np.array(gaps) >= gaps[0]))


def test_holm_steps_down_and_never_reorders():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]
    assert holm([]) == []


@pytest.mark.parametrize(("methods", "runs"), [(2, 4), (3, 5), (4, 5), (5, 6), (8, 7)])
def test_the_fewest_runs_are_exactly_those_at_which_a_clean_sweep_passes(methods, runs):
    def any_passes(count):
        scores = {str(m): list(range(100 * m, 100 * m + count)) for m in range(methods)}
        return any(pair.different for pair in judge_pairs({"": scores}))

    tests = methods * (methods - 1) // 2
    assert fewest_runs(tests) == runs
    assert (any_passes(runs - 1), any_passes(runs)) == (False, True)
    assert (can_tell(runs - 1, runs - 1, tests), can_tell(runs, runs, tests)) == (False, True)


def false_alarms(draw, methods, runs, trials):
    def alarm():
        scores = {str(method): list(draw(runs)) for method in range(methods)}
        return any(pair.different for pair in judge_pairs({"": scores}))

    return sum(alarm() for _ in range(trials))


@pytest.mark.parametrize(("methods", "runs"), [(2, 5), (2, 30), (4, 6)])
@pytest.mark.parametrize("failing", [0, 0.4])
def test_equal_methods_are_called_different_no_more_often_than_the_level(methods, runs, failing):
    rng, trials = np.random.default_rng(0), 500

    def draw(count):
        return rng.lognormal(size=count) * (rng.random(count) >= failing)

    assert 0 < false_alarms(draw, methods, runs, trials) <= stats.binom.ppf(0.99, trials, LEVEL)


@pytest.mark.slow
def test_two_copies_of_a_real_method_keep_the_level_and_a_better_one_is_found(tmp_path):
    def best(seed, search):
        small = {"size": 5, "evaluations": 40, "search_options": {"population": 5}}
        experiment = resolve({"task": "table-level", "search": search, "seed": seed, **small})
        with open_store(":memory:") as store:
            store.create()
            return list(generations(experiment, store, tmp_path, 1, print))[-1].best_fitness

    trials, seeds = 200, iter(range(10**6))
    alarms = false_alarms(lambda n: [best(next(seeds), "ga") for _ in range(n)], 2, 5, trials)
    assert alarms <= stats.binom.ppf(0.99, trials, LEVEL)
    unequal = {search: [best(seed, search) for seed in range(40)] for search in ("ga", "random")}
    assert judge_pairs({"": unequal})[0].different


def test_a_pair_is_put_with_the_better_first():
    (pair,) = judge_pairs({"here": {"slow": [1, 2, 3, 4], "fast": [5, 6, 7, 9]}})
    assert (pair.first, pair.effect, pair.median_difference) == ("fast", 1, 4)


def test_the_bootstrap_interval_covers_the_true_median_about_as_often_as_it_says():
    median, low, high = median_interval(np.random.default_rng(0).lognormal(size=(21, 400)))
    assert 0.9 < np.mean((low <= 1) & (high >= 1)) < 0.98
    assert np.all((low <= median) & (median <= high))
    assert median_interval([1, 2, 9]).tolist() == [2, 1, 9]
    assert np.isnan(median_interval([3])[1:]).all()
