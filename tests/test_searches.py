"""Known answers for the searches, with no physics."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble.creatures.spaces import VectorSpace
from amble.errors import InputError
from amble.runs.defaults import resolve
from amble.search.afpo import dominators
from amble.search.base import FAILED, Scored
from amble.search.novelty import novelty


class Point(amble.VectorEncoding):
    dimensions, space_type = 8, VectorSpace

    def decode(self, genome):
        return genome


def new_search(name, **options):
    method = {"encoding": Point, "search": name, "search_options": options}
    experiment = resolve({"task": "table", "size": 8, **method})
    return experiment.new_search(experiment.space)


def evolved(search, evaluations, fitness, traits=lambda genome: {}, seed=0):
    """Each generation, once it has been told."""
    rng, born = np.random.default_rng(seed), 0
    while born < evaluations:
        genomes = [proposal.genome for proposal in search.ask(rng)]
        scored = [Scored(born + i, g, fitness(g), traits(g)) for i, g in enumerate(genomes)]
        search.tell(scored)
        born += len(scored)
        yield scored


def best_of(generations):
    return max(each.fitness for scored in generations for each in scored)


def sphere(genome):
    return -float(np.linalg.norm(genome.astype(float)))


def on_a_plane(genome):
    """Under the names of a vector's traits."""
    return {"mean": float(genome[0]), "spread": float(genome[1])}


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
        ("ga", {"replacement": "steady-state", "brood": 9999}, "under the population"),
        ("mu-lambda", {"parents": 30}, "fewer parents"),
        ("mu-lambda", {"parents": 3, "mates": 4}, "mates is 4"),
        ("afpo", {"newcomers": 16}, "under the population"),
        ("afpo", {"minimise": "voxels"}, "unknown trait of vectors 'voxels'"),
        ("novelty", {"descriptors": "travel_x"}, "Choices: mean, spread"),
        ("novelty", {"descriptors": "mean,Mean"}, "named twice"),
        ("novelty", {"descriptors": []}, "at least 1"),
        ("map-elites", {"descriptors": "a,b,c,d"}, "up to 4,096 cells"),
        ("map-elites", {"ranges": {"mean": [1, 1]}}, "from low to high"),
        ("map-elites", {"ranges": {"voxels": [0, 1]}}, "the descriptors are mean, spread"),
        ("cooperative", {}, "cannot evolve"),
    ],
)
def test_options_that_cannot_work_are_refused(name, options, fault):
    with pytest.raises(InputError, match=fault):
        new_search(name, **options)


@pytest.mark.parametrize(("successes", "trend"), [(0, -1), (1, 0), (2, 1)])
def test_the_step_holds_steady_at_one_success_in_five(successes, trend):
    search = told(new_search("one-plus-one", population=1), [0])
    for trial in range(5):
        told(search, [trial if trial < successes else FAILED], trial + 1)
    assert np.sign(round(search.memory["log_step"], 9)) == trend


def test_the_one_fifth_rule_closes_on_a_sphere_at_a_steady_rate():
    search = new_search("one-plus-one", population=1)
    distances = np.array([-search.survivors[0].fitness for _ in evolved(search, 800, sphere)])
    assert np.mean(np.diff(distances) < 0) == pytest.approx(1 / 5, abs=0.07)
    # Rechenberg's best rate is 0.202 / dimensions a trial.
    assert 0.1 < 8 * np.log(distances[0] / distances[-1]) / 800 < 0.25


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"selection": "plus", "mates": 1},
        {"recombination": "discrete", "mates": 2, "step_sizes": "each"},
    ],
)
def test_self_adapted_steps_shrink_with_the_distance_to_the_top(options):
    search = new_search("mu-lambda", **options)
    assert best_of(evolved(search, 2400, sphere)) > -1e-3
    assert np.median(search.memory["log_steps"]) < np.log(1e-2)


def test_a_step_for_each_gene_learns_the_scale_of_its_axis():
    search, scales = new_search("mu-lambda", step_sizes="each"), np.geomspace(1, 1000, 8)
    best_of(evolved(search, 2400, lambda genome: sphere(genome * scales)))
    assert np.corrcoef(np.mean(search.memory["log_steps"], axis=0), np.log(scales))[0, 1] < -0.7


@pytest.mark.parametrize(("selection", "left"), [("comma", [7, 6]), ("plus", [3, 7])])
def test_only_plus_selection_keeps_parents(selection, left):
    search = new_search("mu-lambda", population=4, parents=2, selection=selection)
    for first_id, fitness in ((0, [0, 0, 1, 9]), (4, [0, 1, 2, 3])):
        search.ask(np.random.default_rng(0))
        told(search, fitness, first_id)
    assert [each.id for each in search.survivors] == left


@pytest.mark.parametrize(("recombination", "genes"), [("mean", {50}), ("discrete", {0, 100})])
def test_recombination_averages_genes_or_deals_them_out(recombination, genes):
    search = new_search("mu-lambda", population=3, parents=2, recombination=recombination)
    search.ask(rng := np.random.default_rng(0))
    search.tell([Scored(i, np.full(8, 100.0 * i), -i) for i in range(3)])
    child, parents = search.ask(rng)[0]
    assert (set(child.round(-1).tolist()), parents) == (genes, (0, 1))


def test_dominators_are_counted_and_equals_do_not_dominate():
    costs = np.array([[0, 3], [1, 1], [3, 0], [1, 1], [2, 2], [3, 3]])
    assert dominators(costs).tolist() == [0, 0, 0, 0, 2, 5]


def test_afpo_keeps_a_weak_newcomer_over_a_fitter_elder():
    search = told(new_search("afpo", population=4), [5, 4, 3, 2])
    asked = search.ask(np.random.default_rng(0))
    assert [proposal.parents for proposal in asked] == [(0,), (1,), (2,), ()]
    told(search, [1, 6, 1, 0], 4)
    assert ([each.id for each in search.survivors], search.memory["ages"]) == ([5, 7, 0], [1, 0, 1])


def test_afpo_keeps_the_front_of_its_further_objectives():
    search = new_search("afpo", population=4, minimise="mean")
    scores = [(5, 9), (4, 9), (3, 2), (1, 1)]
    search.tell([Scored(i, None, f, {"mean": mean}) for i, (f, mean) in enumerate(scores)])
    assert [each.id for each in search.survivors] == [0, 2, 3]


def test_novelty_is_the_mean_distance_to_the_nearest_others():
    points, archive = np.array([[0.0, 7], [1, 7], [10, 7]]), np.array([[3.0, 7]])
    assert novelty(points, archive, 2) * np.std([0, 1, 10, 3]) == pytest.approx([2, 1.5, 8])


@pytest.mark.parametrize("seed", range(3))
def test_novelty_escapes_a_trap_that_holds_a_search_for_fitness(seed):
    def trap(genome):
        """Every slope leads to the middle, but the high ground is far out."""
        return 1.0 if (away := -sphere(genome[:2])) > 6 else -away

    def best(name, **options):
        return best_of(evolved(new_search(name, **options), 900, trap, on_a_plane, seed))

    assert best("novelty") == 1
    assert max(best("ga"), best("random"), best("novelty", fitness_weight=1)) <= 0


@pytest.mark.parametrize(
    ("name", "options", "most"),
    [("novelty", {"archive": 20}, 30), ("map-elites", {"cells": 3}, 9), ("afpo", {}, 15)],
)
def test_what_a_search_keeps_is_bounded(name, options, most):
    search = new_search(name, **options)
    for _ in evolved(search, 1500, sphere, on_a_plane):
        assert len(search.survivors) <= most
        assert len(json.dumps(search.memory)) < 1200


@given(seed=st.integers(0, 999))
def test_each_cell_holds_the_fittest_that_ever_fell_in_it(seed):
    search = new_search("map-elites", cells=4, ranges={"mean": [-2, 2], "spread": [0, 4]})
    records = {}
    for scored in evolved(search, 120, sphere, on_a_plane, seed):
        for each in scored:
            place = np.digitize(each.genome[0], [-1, 0, 1]), np.digitize(each.genome[1], [1, 2, 3])
            records[place] = max(records.get(place, (FAILED,)), (each.fitness, each.id))
        elites = {tuple(place): id_ for id_, *place in search.stored_archive()["elites"]}
        assert elites == {place: id_ for place, (_, id_) in records.items()}


def test_a_free_range_stretches_to_all_that_was_seen_and_keeps_the_best():
    search = new_search("map-elites", descriptors="mean")
    everyone = [each for scored in evolved(search, 600, sphere, on_a_plane) for each in scored]
    means = [each.traits["mean"] for each in everyone]
    assert search.stored_archive()["ranges"] == [[min(means), max(means)]]
    assert search.survivors[0].fitness == max(each.fitness for each in everyone)
    assert len(search.survivors) == 10


def test_bodies_and_brains_take_turns_beside_the_others_best():
    experiment = resolve({"encoding": "team", "size": 3, "search_options": {"population": 6}})
    search, rng = experiment.new_search(experiment.space), np.random.default_rng(0)
    generations, best = evolved(search, 60, lambda _: rng.random()), None
    for number, scored in enumerate(generations):
        if best:
            kept = number % 2  # The first to change is the body, which is part 0.
            assert all(each.genome[kept] is best.genome[kept] for each in scored)
            assert all(each.genome[1 - kept] is not best.genome[1 - kept] for each in scored)
        best = max([*scored, best or scored[0]], key=lambda each: each.fitness)
        assert all(best.id in ids and len(ids) <= 11 for ids in search.memory["populations"])


def test_cma_es_takes_the_path_of_its_library_left_to_itself():
    from cmaes import CMA

    search, rng = new_search("cmaes", population=8), np.random.default_rng(0)
    told(search, range(8))
    plain = CMA(np.zeros(8), search.encoding.options.step, population_size=8)
    for seed in range(10):
        plain.reseed_rng(int(np.random.default_rng(seed).integers(2**32)))
        genomes = [genome for genome, _ in search.ask(np.random.default_rng(seed))]
        assert np.array(genomes) == pytest.approx(
            np.array([plain.ask() for _ in genomes]), abs=1e-5
        )
        fitness = rng.random(8)
        search.tell([Scored(0, *each) for each in zip(genomes, fitness, strict=True)])
        plain.tell([(g.astype(float), -f) for g, f in zip(genomes, fitness, strict=True)])
        search.memory = json.loads(json.dumps(search.memory))
