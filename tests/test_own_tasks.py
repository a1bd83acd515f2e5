import json
import sys

import numpy as np
import pytest
from conftest import BRIEF_WORLD, run_amble, small_run, waving
from test_docs import blocks

import amble
from amble import InputError, plugins
from amble.creatures.stock import snake


class Sink(amble.Task):
    """Never positive, and best for a flat body."""

    def score(self, scored, world):
        return -scored.positions_m[..., 2].max() / world.edge_m


def task(**attributes):
    return type("Faulty", (Sink,), attributes)


@pytest.fixture
def tutorial(tmp_path, monkeypatch):
    """The folder of the tutorial's module, which nothing has imported."""
    (tmp_path / "limbo.py").write_text(blocks("docs/own-task.md", "python")[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    forget_limbo()


def forget_limbo():
    sys.modules.pop("limbo", None)
    plugins.known.pop("limbo:Limbo", None)


def test_the_tutorial_evolves_a_creature_whose_run_imports_nothing_unasked(tutorial):
    made = {}
    exec(blocks("docs/own-task.md", "python")[1], made)
    run = made["run"]
    assert made["tall"].fitness < -10 < -1 < made["low"].fitness
    assert run.champion.fitness > run.history[0].median_fitness + 1
    assert run.experiment.world.gravity == 1.62

    forget_limbo()
    again = amble.open_run(run.folder)
    assert again.summary == json.loads((run.folder / "summary.json").read_text())
    assert {each.creature.task for each in again.individuals} == {"limbo:Limbo"}
    champion = amble.load(run.folder / "champion.json")
    for use in (
        lambda: amble.evaluate([champion]),
        lambda: amble.audit(champion),
        lambda: amble.film(run.folder, "again.png"),
        lambda: amble.resume(run.folder, 200),
        lambda: amble.evolvability(run.folder),
        lambda: amble.interpolate(run.folder),
        lambda: amble.merge([run.folder]),
        lambda: amble.evolve(body=run.folder),
    ):
        with pytest.raises(InputError, match="importing it runs its code"):
            use()
    assert "limbo" not in sys.modules
    assert amble.evaluate([champion], "limbo:Limbo")[0].fitness == run.champion.fitness
    trusted = run_amble("simulate", run.folder, "--quick", "--trust", "--json")
    assert json.loads(trusted.stdout)["fitness"] == run.champion.fitness


@pytest.mark.parametrize("jointed", [False, True])
def test_a_score_sees_every_piece_over_the_scored_span_alone(jointed, walker):
    body, seen = waving(snake()) if jointed else walker, []
    spy = task(score=lambda self, scored, world: seen.append(scored) or -1)
    (result,) = amble.evaluate([body], spy, BRIEF_WORLD)
    (whole,) = amble.evaluate([body], "walk", BRIEF_WORLD, record=True)
    frames = 1 + BRIEF_WORLD["cycles"] * (30 if jointed else 16)
    assert np.array_equal(seen[0].positions_m, whole.trajectory.positions_m[-frames:])
    assert (result.fitness, result.distance_m) == (-1, whole.distance_m)
    assert amble.audit(body, BRIEF_WORLD, spy).audited_fitness == -1


def test_each_light_is_a_trial(walker):
    def along_y(self, scored, world):
        return scored.light_m[0, 1] / world.edge_m

    lit = task(lights=[(0, 9, 0), (1, 0, 0)], score=along_y)
    assert amble.evaluate([walker], lit, BRIEF_WORLD)[0].fitness == pytest.approx(250, abs=0.1)


def test_negative_scores_choose_the_champion_and_a_failed_mutant_is_no_better(tmp_path):
    run = small_run(tmp_path / "run", task=Sink, encoding="direct", size=3)
    sound = [each.fitness for each in run.individuals if each.status == "ok"]
    assert len(sound) < run.evaluations
    assert run.score == run.summary["champion"]["audited_fitness"] < 0
    assert run.score == pytest.approx(max(sound), abs=0.05)
    done = amble.evolvability(run, mutants=40, walks=1, steps=1)
    assert np.loadtxt(done.folder / "mutants.csv", delimiter=",", skiprows=1, usecols=2).max() < 0


def test_a_jointed_champion_keeps_its_task(tmp_path):
    run = small_run(tmp_path, task=Sink, encoding="sims", evaluations=12)
    for name in ("champion.json", "genome.json"):
        assert amble.evaluate([amble.load(tmp_path / name)])[0].fitness == run.champion.fitness < 0


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (
            task(score=lambda *_: float("nan")),
            "Faulty.score must return one finite number, got nan",
        ),
        (task(score=lambda *_: None), "finite number, got None"),
        (task(score=lambda *_: np.zeros(3)), r"array of shape \(3,\)"),
        (task(setting=lambda self, world: None), "must return a world"),
        (task(setting=lambda self, w: w.replace(gravity=w.gravity / 2)), "do not scale"),
        (task(senses=("smell",)), "senses"),
        (task(lights=[(1, 0)]), "lights"),
        (task(lights=[(0, 0, 0)]), "length 0"),
        (task(kinds=("jointed",)), "not for voxel creatures"),
        (type("Half", (amble.Task,), {}), "must define score"),
        (Sink(), "the class itself"),
        (dict, "not a subclass of Task"),
        ("no_such_module:Thing", "cannot import no_such_module"),
    ],
)
def test_an_unusable_task_is_refused_by_name_before_a_run_begins(given, cause, walker, tmp_path):
    with pytest.raises(InputError, match=cause):
        amble.evaluate([walker], given, BRIEF_WORLD)
    with pytest.raises(InputError, match=cause):
        small_run(tmp_path, task=given, kind="voxel")
    assert not list(tmp_path.iterdir())
