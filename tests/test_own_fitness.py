import sys

import numpy as np
import pytest
from conftest import small_run

import amble
from amble import InputError, plugins


def near_two(x):
    x -= 2  # It may change what it is given.
    return -np.sum(x**2)


def test_a_function_of_a_vector_is_maximised_within_its_bounds(tmp_path):
    seen, bounds = [], [(-1, 0.1), (1, 9)]

    def watched(x):
        seen.append(x.copy())
        return near_two(x)

    run = small_run(tmp_path, fitness=watched, size=2, bounds=bounds, evaluations=400)
    assert run.champion.phenotype == pytest.approx([0.1, 2], abs=0.05)
    assert np.max(seen, axis=0)[0] == 0.1
    assert np.min(seen, axis=0)[1] >= 1


def test_a_function_of_bits_may_count_past_255(tmp_path):
    run = small_run(tmp_path, task="bits", fitness=sum, size=600, evaluations=16)
    assert run.score == sum(run.champion.phenotype) > 255


def test_a_function_of_a_body_is_given_no_empty_one_and_leaves_a_creature(tmp_path):
    def top(body):
        return np.argwhere(body)[:, 2].max() - np.count_nonzero(body) / 100

    options = {"encoding_options": {"fill": 0.02}, "materials": 1, "video": True}
    run = small_run(tmp_path, task="voxels", fitness=top, encoding="direct", **options)
    assert "empty" in {each.status for each in run.individuals}
    creature = amble.load(tmp_path / "champion.json")
    assert top(creature.materials) == run.score
    assert amble.evaluate([creature, run.champion.creature])[1].status == "ok"
    assert np.unique(creature.materials).tolist() == [0, 3]


def test_each_lambda_resumes_its_own_run_while_its_program_lasts(tmp_path, monkeypatch):
    up = small_run(tmp_path / "up", task="bits", fitness=lambda bits: bits.sum(), evaluations=9)
    small_run(tmp_path / "down", task="bits", fitness=lambda bits: -bits.sum(), evaluations=9)
    assert all(e.fitness == e.phenotype.sum() for e in amble.resume(up, 30).individuals)
    monkeypatch.setattr(plugins, "known", {})
    with pytest.raises(InputError, match="define its fitness with def"):
        amble.resume(up, 70, trust=True)


def test_a_comparison_runs_a_function_and_imports_it_again_only_on_trust(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "students.py").write_text("def Top(x):\n    return x.min()\n")
    settings = {"fitness": "students:Top", "bounds": "0,1", "size": 2, "evaluations": 40}
    quietly = {"workers": 1, "progress": False}
    done = amble.compare("gray", runs=1, baseline=False, out="both", **settings, **quietly)
    del plugins.known["students:Top"], sys.modules["students"]

    run = amble.open_run(done.folder / "gray-ga-seed1")
    assert run.score == pytest.approx(run.champion.phenotype.min())
    for attempt in (
        lambda: amble.resume(run, 50),
        lambda: amble.resume(done.folder, 50),
        lambda: amble.resume(done.folder, encodings="real"),
        lambda: amble.evolvability(run),
    ):
        with pytest.raises(InputError, match="--trust"):
            attempt()
    assert "students" not in sys.modules
    assert amble.resume(run, 50, trust=True, **quietly).evaluations == 50


@pytest.mark.parametrize("name", ["builtins:exec", "numpy:sum", "__main__:console_main"])
def test_a_folder_cannot_call_a_function_just_because_it_is_loaded(name, tmp_path):
    (tmp_path / "experiment.toml").write_text(f'task = "vector"\nfitness = "{name}"\n')
    with pytest.raises(InputError, match="--trust"):
        amble.resume(tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"fitness": lambda x: x[99]}, r"raised IndexError at line \d+ of .*test_own_fitness.py"),
        ({"fitness": lambda: 1}, "raised TypeError: .* takes 0 positional"),
        ({"fitness": lambda x: sys.exit()}, "raised SystemExit"),
        ({"fitness": lambda x: np.nan}, "one finite number, got nan"),
        ({"fitness": lambda x: 10**400}, "one finite number, got 1000"),
        ({"fitness": lambda x: None}, "one finite number, got None"),
        ({"fitness": lambda x: "7"}, "one finite number, got '7'"),
        ({"fitness": lambda x: x}, r"got an array of shape \(4,\)"),
        ({"fitness": 7}, "takes a function"),
        ({"fitness": "near_two"}, "not of the form module:function"),
        ({"fitness": "math:pi"}, "not a function"),
        ({"fitness": near_two, "task": "walk"}, "walk has its own"),
        ({"fitness": near_two, "task": "bits", "bounds": (0, 1)}, "bounds is for the task vector"),
        ({"fitness": near_two, "encoding": "cppn", "cost": "voxels"}, "physics, which voxels is"),
        ({"task": near_two}, "given as fitness"),
        ({"task": "math:sqrt"}, "given as fitness"),
        ({"task": "bits"}, "needs your function"),
    ],
)
def test_a_bad_fitness_is_refused_in_a_line_before_a_folder_is_made(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as refusal:
        small_run(tmp_path / "run", **settings)
    assert "\n" not in str(refusal.value)
    assert not (tmp_path / "run").exists()


def test_a_function_that_fails_later_loses_nothing(tmp_path):
    calls = iter(range(30))
    with pytest.raises(InputError, match="raised StopIteration") as refusal:
        small_run(tmp_path, fitness=lambda x: next(calls))
    assert isinstance(refusal.value.__cause__, StopIteration)
    assert amble.open_run(tmp_path).evaluations == 24
