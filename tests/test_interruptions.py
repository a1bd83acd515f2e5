"""Real processes, really killed."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import run_amble
from test_runs import record

import amble

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
SETTINGS = """
size = 4
evaluations = 500
video = false
world = { settle_cycles = 1, warmup_cycles = 1, cycles = 2 }
search_options = { population = 8 }
"""
# So that a run this short has many commits, each of a few generations, to be stopped between.
COMMITTING_OFTEN = """
import runpy, amble.runs.store
amble.runs.store.COMMIT_EVERY_S = 0.015
runpy.run_module("amble", run_name="__main__")
"""


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "experiment.toml"
    path.write_text(SETTINGS)
    return path


@pytest.fixture(scope="module")
def unbroken(settings):
    return record(amble.evolve(settings, out=settings.parent / "run", progress=False).folder)


def launch(*arguments, **options):
    command = [sys.executable, "-c", COMMITTING_OFTEN, *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.001)


def past_line(folder, line):
    history = folder / "history.csv"
    return lambda: history.exists() and history.read_bytes().count(b"\n") > line


def test_resume_after_kill_9_gives_the_unbroken_run(settings, unbroken, tmp_path):
    moments = [
        (tmp_path / "experiment.toml").exists,
        *(past_line(tmp_path, line) for line in (1, 12, 25, 40)),
        (tmp_path / "run.sqlite-journal").exists,
        (tmp_path / "progress.png").exists,
    ]
    command, rng = ["evolve", settings, "--out", tmp_path], np.random.default_rng(0)
    for moment in moments:
        with launch(*command) as process:
            wait_for(moment, process)
            time.sleep(rng.uniform(0, 0.02) * (moment in moments[1:5]))
            process.kill()
        command = ["resume", tmp_path]
    assert run_amble(*command).returncode == 0
    assert record(tmp_path) == unbroken


@posix_only
def test_a_live_run_keeps_out_a_second_writer_and_survives_ctrl_c(settings, unbroken, tmp_path):
    with launch("evolve", settings, "--out", tmp_path) as process:
        wait_for(past_line(tmp_path, 3), process)
        with pytest.raises(amble.InputError, match="in use"):
            amble.resume(tmp_path)
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 130
    assert "amble resume" in said
    assert "Traceback" not in said
    assert amble.open_run(tmp_path).champion is None
    amble.resume(tmp_path, progress=False)
    assert record(tmp_path) == unbroken


def files_up_to(size):
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@posix_only
@pytest.mark.parametrize("room", [2_000, 150_000])
def test_resume_after_a_full_disk_gives_the_unbroken_run(settings, unbroken, tmp_path, room):
    stopped = run_amble("evolve", settings, "--out", tmp_path, preexec_fn=files_up_to(room))
    assert stopped.returncode == 1
    assert "Traceback" not in stopped.stderr
    amble.resume(tmp_path, progress=False)
    assert record(tmp_path) == unbroken


@posix_only
def test_a_film_that_does_not_fit_leaves_the_old_one(finished_run, tmp_path):
    out = tmp_path / "film.mp4"
    out.write_text("old")
    stopped = run_amble("render", finished_run.folder, "-o", out, preexec_fn=files_up_to(20_000))
    assert (stopped.returncode, stopped.stderr.count("\n")) == (1, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
