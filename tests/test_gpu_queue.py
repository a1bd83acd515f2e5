"""A comparison on one GPU. The CPU stands in for the kernel, and the launches are counted."""

import signal
import threading

import pytest
from test_runs import record

import amble
from amble import InputError
from amble.analysis.comparison import report
from amble.envs import devices, evaluation
from amble.runs import evolution
from amble.runs.sites import shared

SMALL = {"size": 3, "materials": 3, "video": False, "progress": False, "device": "cuda"}
SMALL |= {"world": {"settle_cycles": 0, "warmup_cycles": 0, "cycles": 1}}
SMALL |= {"baseline": False, "workers": 1}


@pytest.fixture
def launches(monkeypatch):
    """The trials of each."""
    seen = []

    def on_gpu(trials, precise, record):
        seen.append(trials)
        return reversed([*enumerate(list(devices.on_cpu(t, precise, record)) for t in trials)])

    monkeypatch.setattr(evaluation, "on_gpu", on_gpu)
    for module in (evaluation, evolution):
        monkeypatch.setattr(module, "checked_device", lambda device, *_: device)
    monkeypatch.setattr("amble.runs.results.save_progress", lambda *_: None)
    monkeypatch.setattr(report, "write_report", lambda *_: None)
    return seen


def compare(out, **changes):
    vary = {"population": [6], "gravity": [5, 10], **changes.pop("vary", {})}
    return amble.compare("direct+random", out=out, vary=vary, **SMALL | changes)


def test_all_the_runs_share_each_launch_and_score_as_they_would_alone(launches, tmp_path):
    table = compare(tmp_path / "all", runs=2, cost="voxels", vary={"evaluations": [6, 18]})
    assert len(launches) == 3  # Apart, they would be 16.
    assert sum(map(len, launches)) == sum(
        amble.open_run(place).summary["simulations"] for place in table.folder.glob("*seed*")
    )
    for row in table.rows[:4:3]:
        place = (table.folder / row.champion).parent
        alone = amble.evolve(place / "experiment.toml", out=tmp_path / place.name, progress=False)
        assert record(alone.folder) == record(place)


def test_runs_beyond_the_limit_join_as_others_end(launches, tmp_path, monkeypatch):
    monkeypatch.setattr(shared, "MOST_RUNS", 3)
    compare(tmp_path, runs=2, evaluations=12)
    assert [len(trials) > 2 * 6 for trials in launches] == [True, True, False, False]


class Fussy(amble.Task):
    calls = 0

    def score(self, scored, world):
        Fussy.calls += 1
        return None if world.gravity == 5 and Fussy.calls > 20 else 1.0


def test_a_failing_run_is_named_and_hangs_no_other(launches, tmp_path):
    with pytest.raises(InputError, match=r"gravity=5, .*seed 1: Fussy.score must return"):
        compare(tmp_path, runs=1, evaluations=6000, task=Fussy)


def test_ctrl_c_stops_every_run_and_they_resume(launches, tmp_path, monkeypatch):
    on_gpu, main = evaluation.on_gpu, threading.main_thread().ident

    def interrupted(*arguments):
        if len(launches) == 1:
            signal.pthread_kill(main, signal.SIGINT)
        return on_gpu(*arguments)

    monkeypatch.setattr(evaluation, "on_gpu", interrupted)
    with pytest.raises(KeyboardInterrupt):
        compare(tmp_path, runs=1, evaluations=60)
    assert not list(tmp_path.glob("*/summary.json"))
    assert [row.evaluations for row in amble.resume(tmp_path, progress=False).rows] == [60, 60]
