"""AutoMap's two problems. benchmarks/automap.py runs them at the paper's size."""

import json

import numpy as np
import pytest

import amble
from benchmarks import automap


def fitness(task, phenotype):
    return amble.evaluate([phenotype], task=task)[0].fitness


def test_known_scores():
    assert fitness("table-level", [7, 7, 7]) == 0
    assert fitness("table-level", [1, 3]) == -1
    assert fitness("table", [-10, -30]) == -12
    assert fitness("scrabble", "the  qzx cat a Sat catsat") == 9


@pytest.mark.parametrize(
    ("task", "given", "cause"),
    [
        ("table", [1, np.nan], "not finite"),
        ("table", "words", "expected a vector"),
        ("table", [[1], [1, 2]], "expected a vector"),
        ("table", amble.VoxelCreature([[[3]]]), "scores vectors"),
        ("scrabble", "caf\u00e9", "alphabet"),
        ("scrabble", [1, 2], "expected a string"),
    ],
)
def test_a_phenotype_of_the_wrong_kind_is_refused(task, given, cause):
    with pytest.raises(amble.InputError, match=cause):
        fitness(task, given)


def test_a_problem_leaves_a_run_like_a_robots(tmp_path):
    run = amble.evolve(task="scrabble", evaluations=2000, out=tmp_path, progress=False)
    answer = json.loads((tmp_path / "champion.json").read_text())
    assert answer["fitness"] == fitness("scrabble", answer["phenotype"]) == run.score
    assert run.score == max(each.fitness for each in run.individuals) > run.history[0].best_fitness
    with pytest.raises(amble.InputError, match="no physics"):
        amble.film(run, tmp_path / "film.mp4")
    with pytest.raises(amble.InputError, match="cannot make the strings"):
        amble.evolve(task="scrabble", encoding="cppn")


@pytest.mark.slow
def test_tables_sink_at_once_through_the_bottleneck_slowly_through_the_denoiser(tmp_path):
    drops, ends = {}, {}
    for name, method in list(automap.table_methods(tmp_path, populations=20).items())[:3]:
        run = automap.run(tmp_path / name, task="table", evaluations=300 * 201, **method)
        early, ends[name] = automap.mean_heights(run, (100, 200))
        drops[name] = early - ends[name]
    assert abs(ends["bottleneck"]) < 20
    assert ends["direct"] > 900
    # The paper's denoiser loses 6.3 in each hundred generations, and its direct encoding nothing.
    assert 3 < drops["denoiser"] < 12
    assert abs(drops["direct"]) < 1


def test_one_command_gathers_level_tables_and_counts_none_of_them_as_short(tmp_path):
    done = amble.compare(
        "bottleneck", task="table", runs=1, baseline=False, out=tmp_path, progress=False
    )
    run = amble.open_run(tmp_path / "bottleneck-ga-seed1")
    gathered, first = run.individuals[14_999], run.individuals[15_000]
    assert gathered.fitness == fitness("table-level", gathered.phenotype)
    assert (first.parents, first.phenotype.mean() > 900) == ((), True)
    assert done.rows[0].fitness == fitness("table", run.champion.phenotype)
    assert abs(run.champion.phenotype).max() < 10
    curves = np.genfromtxt(tmp_path / "report/curves.csv", delimiter=",", skip_header=1)
    assert curves[0, 3:5] == pytest.approx([15_300, run.history[50].best_fitness])


@pytest.mark.slow
def test_the_denoiser_leads_at_scrabble_after_100_generations(tmp_path):
    trained = automap.scrabble_map(tmp_path, populations=30, each=2000, steps=400)
    done = amble.compare(
        ["direct", {"name": "denoiser", "map": trained}],
        task="scrabble",
        evaluations=50 * 101,
        runs=8,
        baseline=False,
        out=tmp_path / "both",
        workers=1,
        progress=False,
    )
    assert done.verdict.startswith("denoiser is the best.")
    assert "The budgets are not equal" in done.verdict
