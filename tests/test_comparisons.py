import csv
import os
import shutil
import signal
from types import SimpleNamespace

import psutil
import pytest
from conftest import BRIEF_WORLD
from test_interruptions import launch, posix_only, wait_for
from test_runs import record, snapshot

import amble
from amble import InputError
from amble.analysis.comparison import report
from amble.analysis.comparison.findings import Contender, Contest, judge_pairs
from amble.analysis.comparison.methods import new_plan
from amble.analysis.comparison.sweeps import read_sweep
from amble.analysis.comparison.verdict import verdict_on
from amble.encodings.direct import DirectBody, DirectBodyOptions
from amble.runs.defaults import resolve

SMALL = {"size": 3, "world": BRIEF_WORLD, "evaluations": 20, "video": False}
QUIET = {"progress": False, "workers": 1}


@pytest.fixture(autouse=True)
def _no_page(monkeypatch):
    """It takes seconds to draw, and test_report.py covers it."""
    monkeypatch.setattr(report, "write_report", lambda *_: None)


def compare(out, encodings="cppn,direct", **changes):
    return amble.compare(encodings, out=out, **{"runs": 2, **SMALL, **QUIET, **changes})


def table(folder):
    with (folder / "results.csv").open() as file:
        return list(csv.DictReader(file))


def arms(encodings, vary=None, baseline=True, **settings):
    plan = new_plan(encodings, 1, read_sweep(vary), baseline, settings)
    return {arm.label: arm.experiment(1) for arm in plan.arms}


def test_a_comparison_tabulates_equal_budgets_and_extends(tmp_path):
    compare(tmp_path / "all", "CPPN, direct+random,")
    amble.resume(tmp_path / "all", 35, **QUIET)
    rows = table(tmp_path / "all")
    assert list(rows[0]) == ["method", "seed", "evaluations", "audited_speed_m_s", "champion"]
    assert [(row["method"], row["seed"], row["evaluations"]) for row in rows] == [
        (method, seed, "35") for seed in "12" for method in ("cppn", "direct+random")
    ]
    for row in rows:
        audit = amble.audit(amble.load(tmp_path / "all" / row["champion"]))
        assert audit.audited_speed_m_s == float(row["audited_speed_m_s"])
    alone = amble.evolve(seed=2, out=tmp_path / "one", **SMALL | QUIET | {"evaluations": 35})
    assert alone.score == float(rows[2]["audited_speed_m_s"])


def test_random_search_joins_unless_it_is_there_or_declined():
    assert list(arms("direct")) == ["direct", "cppn+random"]
    assert list(arms("direct", task="table")) == ["direct", "direct+random"]
    assert list(arms("bottleneck+random")) == ["bottleneck+random", "cppn+random"]
    assert list(arms("direct+random")) == ["direct+random"]
    assert list(arms("direct", baseline=False)) == ["direct"]


@pytest.mark.parametrize(("encodings", "runs"), [("cppn", 5), ("cppn,direct,hybrid,denoiser", 6)])
def test_by_default_there_are_enough_runs_for_a_difference_to_pass(encodings, runs):
    assert new_plan(encodings, None, {}, True, {}).seeds == list(range(1, runs + 1))


def test_a_sweep_crosses_settings_and_skips_methods_that_lack_them(tmp_path):
    (tmp_path / "Moon.toml").write_text("gravity = 1.62\ncycles = 7")
    vary = ["World.Cycles = 3, 4", f"world=sprint,{tmp_path / 'Moon.toml'}", "fill=0.2,0.9"]
    found = arms("cppn,direct", vary)
    assert len(found) == 4 * (1 + 2 + 1)
    chosen = found["direct (fill=0.9), world=Moon, world.cycles=4"]
    assert (chosen.world.gravity, chosen.world.cycles) == (1.62, 4)
    assert chosen.encoding_options["fill"] == 0.9
    assert found["cppn+random, world=sprint, world.cycles=3"].world.warmup_cycles == 0


def test_any_setting_of_any_stage_can_be_swept():
    found = arms("bottleneck", {"evaluations": [100, 400], "gather": ["direct"], "latent": [4]})
    gathers = [(e.gather.encoding, e.gather.evaluations) for e in found.values() if e.gather]
    assert gathers == [("direct", 50), ("direct", 200)]
    found = arms("cppn", ["search=ga,neat", "tournament=2,3"], baseline=False)
    assert [e.search_options.get("tournament") for e in found.values()] == [2, 3, None]
    found = arms({"encoding": "denoiser", "gather": "direct"}, "gather.populations=2", False)
    assert [(e.gather.encoding, e.gather.populations) for e in found.values()] == [("direct", 2)]
    assert [bool(e.polish) for e in arms("cppn", "polish=true,False", False).values()] == [1, 0]
    assert not any(e.world.self_collision for e in arms("cppn", "self_collision=false").values())


def test_a_swept_comparison_has_a_column_for_each_setting_and_tests_like_with_like(tmp_path):
    done = compare(tmp_path, "direct", vary={"gravity": [3, 9], "fill": [0.5, 0.9]}, runs=1)
    rows = table(tmp_path)
    assert list(rows[0])[5:] == ["gravity", "fill"]
    assert {(row["gravity"], row["fill"]) for row in rows} == {
        (gravity, fill) for gravity in "39" for fill in ("0.5", "0.9", "")
    }
    assert all(
        amble.load(tmp_path / r["champion"]).world.gravity == int(r["gravity"]) for r in rows
    )
    assert sorted(pair.condition for pair in done.tests) == ["gravity=3"] * 3 + ["gravity=9"] * 3


def test_a_method_comes_from_a_toml_file_and_its_name_stays_text(tmp_path):
    settings = 'encoding = "direct"\r\n[Search_Options]\r\npopulation = 4\r\n'
    (tmp_path / "Small.TOML").write_text("\ufeff" + settings)
    (tmp_path / "b.toml").write_text('name = "=1+1/../x"\nencoding = "cppn"')
    files = f"{tmp_path / 'Small.TOML'}, {tmp_path / 'b.toml'}"
    done = compare(tmp_path / "all", files, runs=1, baseline=False)
    assert [row["method"] for row in table(tmp_path / "all")] == ["Small", "'=1+1/../x"]
    runs = [amble.open_run((done.folder / row.champion).parent) for row in done.rows]
    assert [run.folder.parent for run in runs] == [done.folder] * 2
    assert runs[0].experiment.search_options["population"] == 4


@pytest.mark.slow
def test_seeds_and_methods_added_later_give_the_same_as_all_at_once(tmp_path):
    whole = compare(tmp_path / "whole", runs=3, workers=2)
    compare(tmp_path / "pieces", "cppn", runs=1, baseline=False)
    first = snapshot(tmp_path / "pieces" / "cppn-neat-seed1")
    amble.resume(tmp_path / "pieces", runs=2, **QUIET)
    pieces = amble.resume(tmp_path / "pieces", runs=3, encodings="cppn,direct,cppn+random", **QUIET)
    assert (pieces.rows, pieces.tests) == (whole.rows, whole.tests)
    assert snapshot(tmp_path / "pieces" / "cppn-neat-seed1") == first
    before = snapshot(tmp_path / "pieces")
    for more, cause in (
        ({"runs": 2}, "cannot shrink"),
        ({"evaluations": 5}, "cannot shrink"),
        ({"encodings": "cppn+neat"}, "same method"),
        ({"encodings": {"name": "cppn", "encoding": "direct+x"}}, "unknown encoding"),
        ({"encodings": {"name": "cppn", "search": "ga"}}, "two different methods"),
    ):
        with pytest.raises(InputError, match=cause):
            amble.resume(tmp_path / "pieces", **more)
    assert snapshot(tmp_path / "pieces") == before


def test_separate_jobs_merge_into_what_one_job_would_have_made(tmp_path):
    whole = compare(tmp_path / "whole", runs=3, baseline=False)
    compare(tmp_path / "a", runs=2, baseline=False)
    compare(tmp_path / "b", "cppn", seed=2, baseline=False)
    amble.evolve(encoding="direct", seed=3, out=tmp_path / "c", **SMALL | QUIET)
    jobs = [tmp_path / name for name in "abc"]
    before = list(map(snapshot, jobs))
    merged = amble.merge(jobs, out=tmp_path / "merged", **QUIET)
    assert list(map(snapshot, jobs)) == before
    for job in jobs:
        shutil.rmtree(job)
    assert (merged.rows, merged.tests) == (whole.rows, whole.tests)
    assert len(amble.resume(merged.folder, runs=4, **QUIET).rows) == 8


def test_jobs_for_each_value_of_a_sweep_merge_and_unequal_ones_do_not(tmp_path):
    settings = {"encodings": "cppn", "runs": 1, "baseline": False}
    for name, changes in {
        "a": {"vary": "size=2"},
        "b": {"vary": "size=3"},
        "plain": {},
        "longer": {"evaluations": 21},
        "other": {"encodings": {"name": "cppn", "search": "ga"}},
    }.items():
        compare(tmp_path / name, **settings | changes)
    merged = amble.merge([tmp_path / "a", tmp_path / "b"], out=tmp_path / "both", **QUIET)
    assert [row.varied for row in merged.rows] == [{"size": "2"}, {"size": "3"}]
    causes = {"a": "do not vary the same", "longer": "differ in evaluations", "other": "called"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            amble.merge([tmp_path / "plain", tmp_path / name], out=tmp_path / "no")
    assert not (tmp_path / "no").exists()


def test_a_plan_cannot_reach_outside_its_folder_or_count_a_run_twice(tmp_path):
    compare(tmp_path, "cppn", baseline=False)
    plan = (tmp_path / "comparison.toml").read_text()
    for old, new, cause in (
        ('stem = "', 'stem = "../', "stem"),
        ("    2,\n]", "    1,\n]", "same folder"),
        ("version = 4", "version = 5", "upgrade amble"),
        ("gravity = 9.81", "gravity = 1.0", "changed after the run began"),
    ):
        (tmp_path / "comparison.toml").write_text(plan.replace(old, new))
        with pytest.raises(InputError, match=cause):
            amble.resume(tmp_path, **QUIET)


def test_adding_a_method_imports_nothing_that_a_stored_sweep_names(tmp_path, monkeypatch):
    compare(tmp_path / "all", "cppn", vary="search=ga", runs=1, baseline=False)
    plan = tmp_path / "all" / "comparison.toml"
    plan.write_text(plan.read_text().replace('ga = "ga"', 'ga = "theirs:Search"'))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theirs.py").write_text("raise SystemExit")
    with pytest.raises(InputError, match="--trust"):
        amble.resume(plan.parent, encodings="direct")


def test_a_comparison_resumes_with_the_defaults_that_it_began_with(tmp_path, monkeypatch):
    class Retuned(DirectBodyOptions):
        fill: float = 0.9

    compare(tmp_path, "direct", runs=1, evaluations=3)
    monkeypatch.setattr(DirectBody, "options_type", Retuned)
    assert amble.resume(tmp_path, 6, runs=2, **QUIET).rows[0].evaluations == 6
    for seed in (1, 2):
        began = amble.open_run(tmp_path / f"direct-ga-seed{seed}").experiment
        assert began.encoding_options == DirectBodyOptions().model_dump()


@posix_only
@pytest.mark.parametrize("interrupt", [False, True])
def test_a_killed_comparison_leaves_no_process_and_resumes(tmp_path, interrupt):
    line = "compare --task scrabble --encodings direct --runs 2 --evaluations 8000 --workers 2"
    folder = tmp_path / "killed"
    with launch(*line.split(), "--out", folder, start_new_session=True) as process:
        wait_for(lambda: len(list(folder.glob("*/history.csv"))) >= 2, process)
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT) if interrupt else process.kill()
        said = process.stderr.read()  # It ends when the last process that holds it does.
    assert len(workers) >= 2
    assert "Traceback" not in said
    assert process.returncode == (130 if interrupt else -signal.SIGKILL)
    resumed = amble.resume(folder, **QUIET)
    amble.evolve(task="scrabble", evaluations=8000, out=tmp_path / "alone", **QUIET)
    assert len(resumed.rows) == 4
    assert record(folder / "direct-ga-seed1") == record(tmp_path / "alone")


def verdict(**scores):
    experiment = resolve({})
    contenders = [
        Contender(
            name,
            [
                SimpleNamespace(
                    score=s, experiment=experiment, champion=None, outside_evaluations=None
                )
                for s in values
            ],
        )
        for name, values in scores.items()
    ]
    pairs = judge_pairs({"": {name: list(values) for name, values in scores.items()}})
    headline, details = verdict_on(Contest("", contenders, pairs), len(pairs))
    return " ".join([headline, *details])


def test_the_verdict_claims_what_the_tests_show_and_no_more():
    clear = verdict(a=range(20, 25), b=range(10, 15), c=range(9, 14))
    assert clear.startswith("a is the fastest. a has the highest median, 22 m/s.")
    assert "a is faster than b and c." in clear
    assert "b is faster" not in clear
    close = verdict(a=range(21, 26), b=range(20, 25), c=range(5))
    assert close.startswith("No method is clearly the fastest.")
    assert all(part in close for part in ("cannot tell it from b.", "b is faster than c."))
    few = verdict(a=[7, 8, 9], b=[1, 2, 3])
    assert few.startswith("Too few runs to tell.")
    assert "at least 4 runs" in few
    assert "nothing to test" in verdict(a=range(9))
