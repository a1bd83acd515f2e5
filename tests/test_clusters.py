"""A real scheduler and worker processes, on loopback. The workers cannot import these tests."""

import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from conftest import small_run
from test_docs import blocks
from test_runs import record

import amble
from amble import InputError, plugins
from amble.analysis.comparison import report
from amble.encodings.direct import DirectBody
from amble.runs.history import evaluations_in
from amble.runs.sites import parcels
from benchmarks.cluster import LocalDask

distributed = pytest.importorskip("distributed")

from amble.runs.sites import connection  # noqa: E402
from amble.runs.sites.cluster import task_count  # noqa: E402

CLIENT = os.getpid()
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
ONE_CYCLE = {"settle_cycles": 0, "warmup_cycles": 0, "cycles": 1}
VECTORS = {"task": "vector", "size": 3, "search_options": {"population": 10}, "progress": False}


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(connection, "_POLL_S", 0.05)
    monkeypatch.setattr("amble.runs.results.save_progress", lambda *_: None)
    monkeypatch.setattr("amble.runs.results.draw_genome", lambda *_: None)
    monkeypatch.setattr(report, "write_report", lambda *_: None)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with LocalDask(tmp_path_factory.mktemp("dask")) as dask:
        dask.workers = [dask.add_worker(), dask.add_worker()]
        with distributed.Client(dask.address, set_as_default=False) as dask.client:
            dask.client.wait_for_workers(2, timeout=120)
            yield dask


@pytest.fixture
def no_physics_here(monkeypatch):
    """Calling it makes any trial in this process fail."""
    return lambda: monkeypatch.delattr("amble.envs.trials.Trial.ticks")


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Backward(amble.Task):
    def score(self, scored, world):
        return -(scored.centre_m[-1, 0] - scored.centre_m[0, 0]) / world.voxel_size


class Cells(DirectBody):
    pass


def bowl(vector):
    return -float(vector @ vector)


def test_a_run_is_the_local_one_and_moves_both_ways(dask, tmp_path, no_physics_here):
    (tmp_path / "moon.toml").write_text(
        "gravity = 1.6\ncycles = 1\nsettle_cycles = 0\nwarmup_cycles = 0"
    )
    amble.save(amble.VoxelCreature([[[3, 4]], [[1, 3]]]), tmp_path / "start.json")
    own = {"task": Backward, "encoding": Cells, "cost": "voxels", "size": 3}
    own |= {"world": tmp_path / "moon.toml", "start": tmp_path / "start.json"}
    local = small_run(tmp_path / "local", evaluations=40, **own)
    moved = small_run(tmp_path / "moved", evaluations=11, scheduler=dask.address, **own).folder
    amble.resume(moved, 20, progress=False)
    (tmp_path / "moon.toml").unlink()
    (tmp_path / "start.json").unlink()
    no_physics_here()
    amble.resume(moved, 40, scheduler=dask.client, progress=False)
    assert record(moved) == record(local.folder)
    assert (moved / "experiment.toml").read_text() == (local.folder / "experiment.toml").read_text()


def test_contests_and_their_audits_are_the_local_ones(dask, tmp_path, no_physics_here, monkeypatch):
    monkeypatch.setattr("amble.envs.audit.is_installed", lambda _: False)
    cube = {"task": "cube", "world": {"cycles": 1}, "evaluations": 16, "pairing": "knockout"}
    local = small_run(tmp_path / "local", **cube)
    no_physics_here()
    remote = small_run(tmp_path / "remote", scheduler=dask.address, **cube)
    assert record(remote.folder) == record(local.folder)
    assert remote.season(-1) == local.season(-1)


def test_a_comparisons_runs_are_in_flight_together(dask, tmp_path, no_physics_here, monkeypatch):
    settings = {"runs": 2, "size": 3, "world": ONE_CYCLE, "evaluations": 35, "baseline": False}
    settings |= {"materials": 3, "video": False, "progress": False}
    local = amble.compare(out=tmp_path / "local", workers=1, **settings)
    deliver, in_flight = connection.Connection.deliver, []

    def counted(self, parcels):
        in_flight.append(threading.current_thread().name)
        return deliver(self, parcels)

    monkeypatch.setattr(connection.Connection, "deliver", counted)
    no_physics_here()
    remote = amble.compare(out=tmp_path / "remote", scheduler=dask.address, **settings)
    assert remote.rows == local.rows
    assert len(set(in_flight[1:9])) == 4  # One run alone would send six times before the next.
    for run in (path.parent for path in local.folder.glob("*/evolvability.json")):
        twin = remote.folder / run.name
        assert record(twin) == record(run)
        assert (twin / "evolvability.json").read_text() == (run / "evolvability.json").read_text()


def test_a_module_that_only_the_client_has_travels_with_its_helpers(dask, tmp_path, monkeypatch):
    (tmp_path / "pid_helper.py").write_text("import os\ndef pid(): return os.getpid()")
    (tmp_path / "pid_fitness.py").write_text("import pid_helper\ndef f(_): return pid_helper.pid()")
    monkeypatch.syspath_prepend(tmp_path)
    how = {"out": tmp_path / "run", "evaluations": 30, "scheduler": dask.address}
    run = amble.evolve(fitness="pid_fitness:f", **how, **VECTORS)
    assert {each.fitness for each in run.individuals} == {worker.pid for worker in dask.workers}


def weighted(weight, vector):
    return weight * bowl(vector)


def test_a_fitness_that_only_waits_is_spread_and_so_is_a_partial(dask, tmp_path):
    def waits(_):
        time.sleep(0.004)
        return os.getpid()

    how = {"evaluations": 30, "scheduler": dask.address} | VECTORS
    run = amble.evolve(fitness=waits, out=tmp_path / "waits", **how)
    assert len({each.fitness for each in list(run.individuals)[-8:]}) == 2
    run = amble.evolve(fitness=partial(weighted, 2), out=tmp_path / "partial", **how)
    assert run.score == pytest.approx(2 * bowl(run.champion.phenotype))


def test_cheap_tasks_stay_here_and_a_gpu_is_refused(dask, tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(connection.Connection, "deliver")
    how = {"scheduler": dask.address, "evaluations": 40, "progress": False}
    assert amble.evolve(task="onemax", out=tmp_path / "bits", **how).evaluations == 40
    assert "so it runs here" in capsys.readouterr().err
    monkeypatch.setattr("amble.runs.evolution.checked_device", lambda *_: None)
    with pytest.raises(InputError, match="takes no scheduler"):
        amble.evolve(device="cuda", out=tmp_path / "gpu", **how)


def test_a_worker_keeps_apart_two_functions_of_one_name(dask, tmp_path, monkeypatch):
    for score in (1.0, 2.0):
        monkeypatch.setitem(plugins.known, "__main__:f", lambda _, score=score: score)
        how = {"out": tmp_path / str(score), "evaluations": 10, "scheduler": dask.address}
        run = amble.evolve(fitness="__main__:f", **how, **VECTORS)
        assert {each.fitness for each in run.individuals} == {score}


def test_a_fitness_that_cannot_travel_or_fails_there_is_named(dask, tmp_path):
    lock, how = threading.Lock(), {"out": tmp_path / "run", "scheduler": dask.address} | VECTORS
    with pytest.raises(InputError, match=r"cannot send .* to a worker: cannot pickle"):
        amble.evolve(fitness=lambda _: lock.locked(), **how)
    assert not how["out"].exists()
    with pytest.raises(InputError, match="it raised ZeroDivisionError"):
        amble.evolve(fitness=lambda _: 1 / (os.getpid() == CLIENT), **how)


@pytest.mark.parametrize(
    ("spoil", "mend", "said"),
    [
        ("amble.__version__ = '0.0.1'", "amble.__version__ = was", r"has amble 0\.0\.1 on Python"),
        ("sys.modules['amble'] = None", "sys.modules['amble'] = amble", "has no amble"),
    ],
)
def test_a_worker_with_another_amble_is_named(dask, tmp_path, spoil, mend, said):
    odd = next(iter(dask.client.nthreads()))

    def on_worker(line):
        start = "import sys; amble = sys.__dict__.setdefault('_amble', sys.modules.get('amble'))"
        dask.client.run(exec, f"{start}; {line}", {"was": amble.__version__}, workers=[odd])

    dask.client.run(exec, "import amble", {})
    on_worker(spoil)
    try:
        with pytest.raises(InputError, match=f"the worker at {odd} {said}"):
            amble.evolve(fitness=bowl, out=tmp_path / "run", scheduler=dask.address, **VECTORS)
    finally:
        on_worker(mend)
    assert not (tmp_path / "run").exists()


def test_a_parcel_is_refused_by_another_version():
    with pytest.raises(InputError, match=r"this machine has amble 0\.0\.1"):
        parcels.work("amble 0.0.1", *parcels.code_of([]), b"")


def slow_bowl(vector):
    time.sleep(0.03 * (os.getpid() != CLIENT))
    return bowl(vector)


def test_losing_workers_loses_nothing_and_losing_the_scheduler_is_resumed(tmp_path, capsys):
    """One story, since each process takes seconds to start."""
    out, settings = tmp_path / "run", {"fitness": slow_bowl, "evaluations": 1200, **VECTORS}
    whole = amble.evolve(out=tmp_path / "whole", **settings)

    def goes_on(run):
        before = evaluations_in(out / "history.csv")
        until(lambda: run.done() or evaluations_in(out / "history.csv") > before)
        assert not run.done(), run.exception()

    with ThreadPoolExecutor() as pool, LocalDask(tmp_path) as dask:
        run = pool.submit(amble.evolve, out=out, scheduler=dask.address, **settings)
        until(lambda: "has no workers: waiting" in capsys.readouterr().err)
        assert not out.exists()
        worker = dask.add_worker()
        goes_on(run)
        worker.kill()
        until(lambda: "has no workers: waiting" in capsys.readouterr().err)
        dask.add_worker()
        goes_on(run)

        (tmp_path / "old.py").write_text("import amble\namble.__version__ = '0.0.1'")
        late = dask.add_worker("--preload", str(tmp_path / "old.py"))
        with pytest.raises(InputError, match=r"worker at tcp://\S+ has amble 0\.0\.1"):
            run.result(120)
        late.kill()
        late.wait()

        run = pool.submit(amble.resume, out, scheduler=dask.address, progress=False)
        goes_on(run)
        dask.scheduler.kill()
        with pytest.raises(OSError, match=r"lost the Dask scheduler at tcp://127\.0\.0\.1"):
            run.result(8)  # Dask would go on trying for longer.
    amble.resume(out, progress=False)
    assert record(out) == record(whole.folder)


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_refused(tmp_path, monkeypatch, listening):
    monkeypatch.setattr(connection, "_CONNECT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        for command in (amble.evolve, amble.compare):
            with pytest.raises(InputError, match=f"cannot reach a Dask scheduler at {address}"):
                command(out=tmp_path / "run", scheduler=address)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("scheduler", ["", "tcp://", 8786])
def test_what_is_no_address_is_refused(scheduler):
    with pytest.raises(InputError, match="scheduler takes an address"):
        amble.evolve(scheduler=scheduler)


def test_slow_trials_go_singly_and_quick_ones_in_batches():
    assert task_count(30, 1.0, threads=2) == task_count(30, 0.015, threads=500) == 30
    assert task_count(30, 0.015, threads=2) == 2
    assert task_count(30, 1e-5, threads=500) == 1


WITHOUT_SLURM = """
import sys, types, unittest.mock, amble
from amble.runs.sites.choice import open_site

amble.compare, amble.evolve
assert "dask" not in sys.modules
from dask_jobqueue import SLURMCluster

def compare(*_, scheduler, **__):
    with open_site(1, scheduler):
        return types.SimpleNamespace(verdict=scheduler.job_script())

amble.compare, SLURMCluster.adapt = compare, unittest.mock.create_autospec(SLURMCluster.adapt)
"""


def test_the_default_imports_no_dask_and_the_slurm_recipe_connects_over_tls(tmp_path):
    recipe = blocks("docs/clusters.md", "python")[0].replace('"ib0"', repr(LOOPBACK))
    command = [sys.executable, "-c", WITHOUT_SLURM + recipe]
    script = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    for part in ("-p compute", "--cpus-per-task=1", "tls://127.0.0.1", "--nthreads 1", "--tls-key"):
        assert part in script
