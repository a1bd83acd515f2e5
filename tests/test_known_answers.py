"""benchmarks/known_answers.py repeats these runs on ten seeds."""

from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import minimize_scalar

import amble
from amble.envs.problems.beam import THICKEST, THINNEST, best_beam
from amble.envs.problems.dilemma import FIXED, MOVES, payoffs

TIT_FOR_TAT = "CDCD" + "CC"


def fitness(task, phenotype):
    return amble.evaluate([phenotype], task=task)[0].fitness


def evolve(folder, **settings):
    return amble.evolve(out=folder, progress=False, **settings)


def test_onemax_is_solved(tmp_path):
    assert fitness("onemax", "1101") == fitness("onemax", [True, False, True, True]) == 3
    run = evolve(tmp_path, task="onemax")
    assert run.summary["champion"]["answer"] == "100 of 100 bits are set: " + "1" * 100


@pytest.mark.parametrize(
    ("task", "given", "cause"),
    [
        ("onemax", [0, 2], "each 0 or 1"),
        ("onemax", [0, 0.5], "each 0 or 1"),
        ("onemax", "CD", "each 0 or 1"),
        ("onemax", [[0], [0, 1]], "each 0 or 1"),
        ("dilemma", "CDCD", "6, 20, 70 or 264 bits"),
    ],
)
def test_what_is_not_bits_is_refused(task, given, cause):
    with pytest.raises(amble.InputError, match=cause):
        fitness(task, given)


def test_tit_for_tat_scores_what_it_should():
    # Six cooperate throughout. One always defects, and one takes turns with it from the first move.
    assert fitness("dilemma", TIT_FOR_TAT) == pytest.approx((6 * 3 + (150 + 75 * 5) / 151) / 8)
    assert payoffs(FIXED["always defect"], FIXED["always cooperate"]) == (5, 0)
    assert payoffs(FIXED["always defect"], FIXED["Pavlov"])[0] == (76 * 5 + 75) / 151
    assert payoffs(FIXED["always defect"], FIXED["tit for two tats"])[0] == (2 * 5 + 149) / 151


@given(seed=st.integers(0, 999), memories=st.tuples(st.integers(1, 4), st.integers(1, 4)))
def test_a_game_is_what_playing_every_move_gives(seed, memories):
    rng = np.random.default_rng(seed)
    players = [rng.integers(2, size=4**rounds + 2 * rounds) for rounds in memories]
    seen = ["".join(map(str, p[4**n :])) for p, n in zip(players, memories, strict=True)]
    totals = np.zeros(2)
    for _ in range(MOVES):
        first, second = (p[int(history, 2)] for p, history in zip(players, seen, strict=True))
        totals += [[(3, 3), (0, 5)], [(5, 0), (1, 1)]][first][second]
        seen = [f"{seen[0][2:]}{first}{second}", f"{seen[1][2:]}{second}{first}"]
    assert payoffs(*players) == pytest.approx(totals / MOVES)


def test_one_round_of_memory_evolves_to_the_best_of_all_64_strategies(tmp_path):
    best = max(fitness("dilemma", f"{number:06b}") for number in range(64))
    assert evolve(tmp_path, task="dilemma", size=6, evaluations=200).score == best


def test_three_rounds_of_memory_evolve_to_beat_tit_for_tat(tmp_path):
    assert evolve(tmp_path, task="dilemma").score > fitness("dilemma", TIT_FOR_TAT)


def test_coevolving_players_come_to_cooperate(tmp_path):
    run = evolve(tmp_path, task="dilemma-contest")
    medians = [row.median_fitness for row in run.history]
    assert medians[0] < 2.4 < 2.7 < fmean(medians[-20:])
    assert run.score == fitness("dilemma", run.champion.phenotype)
    match = run.season(5).matches[0]
    assert payoffs(*(run.individuals[id_].phenotype for id_ in match[:2])) == match[2:]


@pytest.mark.parametrize(("pairing", "species"), [("all", 1), ("best", 2), ("knockout", 1)])
def test_a_contest_of_players_resumes_within_a_generation(pairing, species, tmp_path):
    settings = {"task": "dilemma-contest", "pairing": pairing, "species": species}
    whole = evolve(tmp_path / "whole", evaluations=500, **settings)
    evolve(tmp_path / "part", evaluations=233, **settings)
    resumed = amble.resume(tmp_path / "part", 500, progress=False)
    assert (resumed.evaluations, resumed.champion.id) == (500, whole.champion.id)
    assert resumed.season(-1) == whole.season(-1)


def test_the_beams_optimum_is_what_numerical_methods_find():
    def best_section(near, far):
        def cost(thickness):
            return quad(lambda x: thickness + x**3 / (3 * thickness**3), near, far)[0]

        return minimize_scalar(cost, bounds=(THINNEST, THICKEST), options={"xatol": 1e-7}).x

    found = [best_section(i / 20, (i + 1) / 20) for i in reversed(range(20))]
    assert found == pytest.approx(best_beam(20), abs=1e-5)
    assert fitness("beam", found) == pytest.approx(1)
    # An even beam costs t + 1 / (12 t^3), and one that tapers smoothly 16 / 21.
    assert fitness("beam", [1.0] * 1000) == pytest.approx(16 / 21 / (13 / 12), rel=1e-3)


@pytest.mark.parametrize(("size", "evaluations"), [(5, 600), (20, 3000)])
def test_the_delta_coding_finds_the_taper(size, evaluations, tmp_path):
    run = evolve(tmp_path, task="beam", size=size, evaluations=evaluations)
    assert all(np.diff(each.phenotype).max() <= 0 for each in run.individuals[:60])
    assert run.champion.phenotype == pytest.approx(best_beam(size), abs=0.04)
    assert 0.998 < run.score <= 1


def test_the_delta_codings_steps_suit_a_beam_of_many_sections(tmp_path):
    assert evolve(tmp_path, task="beam", size=200, evaluations=60).score > 0.9
