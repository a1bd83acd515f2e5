from collections import Counter

import numpy as np
import pytest
from conftest import founders, small_run
from hypothesis import given
from hypothesis import strategies as st
from test_runs import record

import amble
from amble import JointedCreature, Part
from amble.creatures.boxes import corners
from amble.creatures.stock import snake
from amble.geometry import about
from amble.physics.rigid import rig as at
from amble.physics.rigid.assembly import STARTING_LINE_M
from amble.physics.rigid.simulation import RigidSimulation
from amble.search.pairings import PAIRINGS, Tournament

BRIEF = {
    "task": "cube",
    "encoding": "sims",
    "world": {"cycles": 1},
    "search_options": {"population": 5},
}


def played(pairing, sizes, seed=0):
    """The higher id always wins."""
    teams = [list(range(100 * i, 100 * i + size)) for i, size in enumerate(sizes)]
    tournament = Tournament(pairing, teams, [t[0] for t in teams], np.random.default_rng(seed))
    pairs = []
    for matches in tournament.rounds():
        for first, second in matches:
            score = 1 + np.tanh((first % 100 - (second or 0) % 100) / 20)
            tournament.record((first, second), (score, 2 - score))
        pairs += matches
    return teams, pairs, tournament.fitness()


@pytest.mark.parametrize(
    ("pairing", "one", "two"),
    [("all", 28, 64), ("random", 4, 8), ("knockout", 7, 15), ("best", 8, 16)],
)
def test_each_pairing_costs_its_known_number_of_contests(pairing, one, two):
    assert [len(played(pairing, sizes)[1]) for sizes in ([8], [8, 8])] == [one, two]


@pytest.mark.parametrize("pairing", PAIRINGS)
@given(sizes=st.lists(st.integers(1, 9), min_size=1, max_size=2), seed=st.integers(0, 99))
def test_everybody_plays_and_two_species_meet_only_each_other(pairing, sizes, seed):
    teams, pairs, fitness = played(pairing, sizes, seed)
    assert sorted(fitness) == [each for team in teams for each in team]
    assert all(0 <= score <= 2 for score in fitness.values())
    assert len(sizes) == 1 or all(first // 100 != second // 100 for first, second in pairs)
    if pairing in ("all", "best") or (pairing, len(sizes)) == ("knockout", 1):
        assert all(max(team, key=fitness.get) == team[-1] for team in teams)


def test_contestants_start_opposite_each_other_behind_a_leaning_plane():
    tall = JointedCreature([Part((0.2, 0.2, 1.5))])
    for creature in (tall, *founders(4)):
        simulation = RigidSimulation(creature, amble.JointedWorld(), rival=creature)
        parts, count = simulation.rig.parts, len(creature.parts)
        points = corners(parts[:, :3], parts[:, 3:7], parts[:, 7:10])
        own, other = points[:count].reshape(-1, 3), points[count:-1].reshape(-1, 3)
        assert other == pytest.approx(own * [-1, -1, 1])
        assert (own[:, 0] + own[:, 2]).max() == pytest.approx(-STARTING_LINE_M, abs=0.003)


def test_the_score_is_sims_formula_on_the_gaps_to_the_cube():
    low = JointedCreature(
        [Part((0.4, 0.4, 0.2)), Part((0.2, 0.2, 0.2), 0, (0, 0.2, 0), (1, 0, 0, 0), "twist")]
    )
    high = JointedCreature([low.parts[0]._replace(size=(0.4, 0.4, 0.4)), low.parts[1]])
    near, far = STARTING_LINE_M + 0.2, STARTING_LINE_M + 0.4
    (won,), (lost,) = (
        amble.evaluate([low], "cube", rival=high),
        amble.evaluate([high], "cube", rival=low),
    )
    assert won.fitness == pytest.approx(1 + (far - near) / (far + near), abs=0.01)
    assert won.fitness + lost.fitness == pytest.approx(2, abs=1e-3)


def test_each_side_senses_the_cube_and_its_rival_ahead_with_its_own_brain():
    sensors = [("light", 0, 0), ("rival", 0, 0)]

    def seer(gain):
        links = [(1, 0, 0, gain), (2, 1, 0, gain)]
        return snake().with_brain(amble.Brain(sensors, ["sum"] * 2, links, [(1, 0, 0), (1, 1, 1)]))

    simulation = RigidSimulation(seer(0.01), amble.JointedWorld(), rival=seer(0.02))
    simulation.advance(1)
    drives = simulation.rig.hinges[:, at.DRIVE]
    assert drives[[0, 1, 12, 13]] == pytest.approx([0.01, 0.01, 0.02, 0.02], rel=0.01)


def test_a_long_arm_reaches_the_cube_pushes_it_and_beats_the_block():
    arm = Part((1.6, 0.1, 0.1), 0, (0.3, 0, -0.1), about(2, np.pi / 2), "revolute", (1.57,))
    swing = amble.Brain([], ["sum"], [(0, 0, 0, -0.2)], [(1, 0, 0)])
    sweeper = JointedCreature([Part((0.6, 1.2, 0.4)), arm], brain=swing)
    still, swung = amble.evaluate([sweeper.with_brain(None), sweeper], "cube", record=True)
    assert (still.fitness, swung.fitness > 1.6) == (pytest.approx(1, abs=0.03), True)
    assert np.ptp(swung.trajectory.positions_m[:, -1], axis=0).max() > 0.01


@pytest.mark.parametrize("species", [1, 2])
@pytest.mark.parametrize("pairing", PAIRINGS)
def test_a_contest_run_spends_its_budget_exactly_however_it_is_cut(
    tmp_path, monkeypatch, pairing, species
):
    for name in ("save_progress", "draw_genome"):
        monkeypatch.setattr(f"amble.runs.results.{name}", lambda *_: None)
    monkeypatch.setattr("amble.envs.audit.is_installed", lambda _: False)
    settings = BRIEF | {"pairing": pairing, "species": species}
    run = small_run(tmp_path / "whole", evaluations=57, workers=1, **settings)
    small_run(tmp_path / "pieces", evaluations=2, workers=3, **settings)
    for budget in (26, 57):
        amble.resume(tmp_path / "pieces", budget, progress=False)
    assert record(tmp_path / "whole") == record(tmp_path / "pieces")
    seasons = [run.season(number) for number in range(len(run.history))]
    assert sum(len(season.matches) for season in seasons) == run.evaluations == 57
    assert Counter(each.species for each in seasons[1].standings) == dict.fromkeys(
        range(species), 5
    )
    first, second, *scores = seasons[1].matches[0]
    rivals = [run.individuals[each].creature for each in (first, second)]
    assert (
        amble.evaluate(rivals[:1], rival=rivals[1])[0].fitness
        == scores[0]
        == pytest.approx(2 - scores[1])
    )


def test_all_meet_the_other_species_last_best_and_species_never_mix(tmp_path):
    run = small_run(tmp_path, evaluations=50, **BRIEF)
    species = {}
    for number in range(len(run.history)):
        season = run.season(number)
        species |= {each.id: each.species for each in season.standings}
        bests = {best.species: best.id for best in run.season(number - 1).bests}
        assert not number or all(m.second == bests[1 - species[m.first]] for m in season.matches)
    assert all(species[p] == species[each.id] for each in run.individuals for p in each.parents)
    assert species[run.rival_of(run.champion.id).id] != species[run.champion.id]
    assert amble.load(tmp_path / "rival.json").parts == run.rival_of(run.champion.id).creature.parts
    assert amble.evolvability(run, mutants=2, walks=1, steps=1).numbers["parent"] == run.champion.id
    amble.film(run, tmp_path / "e.png", evolution=True)


def test_a_run_finishes_and_is_filmed_even_if_every_match_blows_up(tmp_path, monkeypatch):
    advance = RigidSimulation.advance

    def fragile(self, *arguments, **options):
        self.diverged |= len(self.actors[1].creature.parts) > 1
        return advance(self, *arguments, **options)

    monkeypatch.setattr(RigidSimulation, "advance", fragile)
    run = small_run(tmp_path, evaluations=20, video=True, **BRIEF)
    assert {match[2:] for match in run.season(1).matches} == {(0, 0)}
    assert (tmp_path / "champion.mp4").exists()


@pytest.mark.parametrize(
    "method",
    [{"encoding": "neat"}, {"encoding": "ctrnn", "search": "cmaes"}, {"encoding": "direct"}],
)
def test_brains_coevolve_under_their_own_searches(tmp_path, method):
    settings = BRIEF | {"body": "snake"} | method
    small_run(tmp_path / "whole", evaluations=45, **settings)
    amble.resume(
        small_run(tmp_path / "pieces", evaluations=23, **settings).folder, 45, progress=False
    )
    assert record(tmp_path / "whole") == record(tmp_path / "pieces")


def test_a_knockout_of_players_ranks_a_later_loser_above_an_earlier_one(tmp_path):
    settings = {"task": "dilemma-contest", "pairing": "knockout", "evaluations": 15 * 8}
    run = amble.evolve(out=tmp_path, search_options={"population": 16}, progress=False, **settings)
    for season in map(run.season, range(8)):
        rounds = Counter(id_ for match in season.matches for id_ in match[:2])
        ranked = [rounds[each.id] for each in sorted(season.standings, key=lambda e: e.fitness)]
        assert ranked == [1] * 8 + [2] * 4 + [3] * 2 + [4] * 2
