"""Known answers for the searches, with no physics."""

import numpy as np
import pytest

import amble
from amble.errors import InputError
from amble.runs.defaults import resolve
from amble.search.base import Scored


class Point(amble.VectorEncoding):
    dimensions = 8

    def decode(self, genome):
        return genome


def new_search(name, **options):
    experiment = resolve({"encoding": Point, "search": name, "search_options": options})
    return experiment.new_search(experiment.space)


def told(search, fitness, first_id=0):
    search.tell([Scored(first_id + i, np.zeros(8, "<f4"), f) for i, f in enumerate(fitness)])
    return search


@pytest.mark.parametrize(
    ("options", "fitness", "odds"),
    [
        ({"selection": "roulette"}, [1, 4, 0, 5], [1, 4, 0, 5]),
        ({"selection": "roulette"}, [-3, -1, 2, -2], [0, 2, 5, 1]),
        ({"selection": "roulette"}, [-2, -2, -2, -2], [1, 1, 1, 1]),
        ({"selection": "roulette"}, [0, 0, 0, 0], [1, 1, 1, 1]),
        ({"selection": "roulette"}, [1e308, -1e308, 1e308, 0], [2, 0, 2, 1]),
        ({"selection": "rank"}, [1, 400, -9, 5], [2, 4, 1, 3]),
        ({"selection": "rank"}, [1, 1, 1, 5], [2, 2, 2, 4]),
        ({"selection": "truncation", "survival_rate": 0.5}, [1, 4, 0, 5], [0, 1, 0, 1]),
        ({"selection": "truncation", "survival_rate": 0.01}, [1, 4, 0, 5], [0, 0, 0, 1]),
        ({"tournament": 2}, [1, 4, 0, 5], [3, 5, 1, 7]),
    ],
)
def test_each_selection_picks_parents_at_its_textbook_odds(options, fitness, odds):
    search = new_search("ga", population=4000, crossover_rate=0, mutation_chance=0, **options)
    asked = told(search, fitness).ask(np.random.default_rng(0))
    counts = np.bincount([proposal.parents[0] for proposal in asked], minlength=4)
    assert counts / 4000 == pytest.approx(np.divide(odds, sum(odds)), abs=0.025)
    assert np.array_equal(counts > 0, np.greater(odds, 0))


@pytest.mark.parametrize(
    ("options", "children", "left"),
    [
        ({"elites": 0}, 4, [4, 5, 6, 7]),
        ({"elites": 2}, 4, [3, 1, 4, 5, 6, 7]),
        ({"replacement": "steady-state", "brood": 1}, 1, [3, 1, 0, 4]),
    ],
)
def test_the_ga_replaces_all_but_its_elites_or_only_its_worst(options, children, left):
    search = told(new_search("ga", population=4, **options), [1, 4, 0, 5])
    assert len(search.ask(np.random.default_rng(0))) == children
    assert [each.id for each in told(search, [-1] * children, 4).survivors] == left


@pytest.mark.parametrize(
    ("name", "options", "fault"),
    [
        ("ga", {"selection": "rulette"}, "roulette"),
        ("ga", {"replacement": "steady-state", "brood": 30}, "under the population"),
    ],
)
def test_options_that_cannot_work_are_refused(name, options, fault):
    with pytest.raises(InputError, match=fault):
        new_search(name, **options)
