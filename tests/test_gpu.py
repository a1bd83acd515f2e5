"""Without a GPU, the kernel is compiled to PTX, and tiny trials run in Numba's CUDA simulator."""

import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import run_amble, small_run
from numba import typeof

import amble
from amble import InputError, VoxelCreature
from amble.physics.voxel.assembly import QUICK
from amble.runs.defaults import resolve
from amble.worlds import TERRAINS, WORLDS
from benchmarks import reference
from benchmarks.speed import smooth_bodies

pytest.importorskip("numba_cuda")
from numba import cuda

from amble.physics.voxel.gpu import batch, episode, hardware, launch

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
needs_gpu = pytest.mark.skipif(SIMULATED or not cuda.is_available(), reason="no GPU")
needs_none = pytest.mark.skipif(cuda.is_available(), reason="there is a GPU")


def thinkers(count, task, size):
    experiment = resolve({"encoding": "hyperneat", "task": task, "size": size})
    encoding, rng = experiment.new_encoding(experiment.space), np.random.default_rng(0)
    made = (encoding.decode(encoding.random(rng)) for _ in range(4 * count))
    return [creature for creature in made if not creature.fault][:count]


def gaps_from_the_cpu(bodies, **options):
    """The furthest that any voxel strays, in edges, for each body."""
    both = (amble.evaluate(bodies, record=True, device=d, **options) for d in ("cpu", "cuda"))
    gaps = []
    for cpu, gpu in zip(*both, strict=True):
        assert cpu.status == gpu.status == "ok"
        for name, values in vars(cpu.trajectory).items():
            assert np.shape(vars(gpu.trajectory)[name]) == np.shape(values)
        apart = abs(cpu.trajectory.positions_m - gpu.trajectory.positions_m).max() / 0.001
        gaps.append(max(apart, abs(cpu.fitness - gpu.fitness)))
    return gaps


class OneLight(amble.Task):
    senses, lights = ("contact", "light"), np.array([(0.6, 0.8, 0)])

    def score(self, scored, world):
        return (scored.clearance_m[-1] + scored.light_m[-1, 0]) / 0.001


def check_in_the_simulator():
    hardware.start = lambda function, shape, arguments: cuda.jit(function)[shape](*arguments)
    hardware.shared_bytes = lambda: 4 * batch.HOT_PITCH * 4  # Room for three voxels.
    launch.MAX_THREADS = launch._WARP = 2
    launch._LAUNCHES_IN_FLIGHT = 1  # The simulator runs one kernel at a time.
    world = amble.World(settle_cycles=0, warmup_cycles=0, cycles=2 / 16, period=0.005, gravity=500)
    corner = VoxelCreature([[[3, 4]], [[1, 0]]], phase=0.2, world=world)
    sensors = [("light", 1, 1), ("contact", 0, 0), ("height", 0, 0), ("clock", 0, 1)]
    links = [(1 + sensor, 0, 0, 0.05) for sensor in range(4)]
    brain = amble.Brain(sensors, ["tanh"], links, [(0, 0, 0)], regions=1)
    bodies = [
        corner.replace(world=world.replace(model="voxcad", kin_links=1)),  # Its ends collide.
        corner.replace(task="swim"),
        corner.replace(
            materials=[[[3, 4]], [[1, 2]]], phase=0.2, world=world.replace(terrain="slope")
        ),
    ]
    gaps = gaps_from_the_cpu(bodies) + gaps_from_the_cpu([corner.with_brain(brain)], task=OneLight)
    assert max(gaps) < 1e-5, gaps


def test_tiny_trials_in_the_simulator_match_the_cpu():
    script = "import test_gpu; test_gpu.check_in_the_simulator()"
    here = Path(__file__).parent
    paths = os.pathsep.join(map(str, (here, here.parent)))
    env = os.environ | {"NUMBA_ENABLE_CUDASIM": "1", "PYTHONPATH": paths}
    subprocess.run([sys.executable, "-c", script], env=env, check=True, timeout=300)


@pytest.mark.parametrize("function", [episode.on_chip, episode.off_chip])
def test_the_kernel_compiles_to_ptx_with_its_state_where_it_should_be(function, monkeypatch):
    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    job = launch.Job(amble.load("arch"), amble.World(), True, np.full(3, np.nan), None)
    entries = [launch.entry_of(job, QUICK)]
    work = launch.workspace(entries, True, SimpleNamespace(empty=np.zeros))
    signature = tuple(map(typeof, (batch.pack(entries), batch.pack_brains(entries), work)))
    ptx, _ = cuda.compile_ptx(function, signature, cc=(9, 0), fastmath=True, abi="numba")
    assert ptx.count("fma.rn.ftz.f32") > 300
    assert (len(re.findall(r"ld\.shared\S*\.[bf]32", ptx)) > 100) == (function is episode.on_chip)


@needs_none
def test_asking_for_a_gpu_that_is_not_there_is_a_clear_error(walker, tmp_path):
    with pytest.raises(InputError, match="none was found"):
        amble.evaluate([walker], device="cuda")
    done = run_amble("evolve", "--device", "cuda", "--out", tmp_path / "run")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NVIDIA GPU" in done.stderr
    assert not (tmp_path / "run").exists()


def test_other_devices_and_jointed_creatures_are_refused(walker):
    with pytest.raises(InputError, match="did you mean 'cuda'"):
        amble.evaluate([walker], device="cude")
    with pytest.raises(InputError, match="for voxel bodies"):
        amble.evaluate([amble.load("snake")], device="cuda")


@needs_gpu
@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize(
    ("task", "changes"),
    [("swim", {}), ("jump", {}), ("walk", {"model": "voxcad", "kin_links": 3})]
    + [("walk", {"terrain": terrain, "terrain_spacing": 5}) for terrain in TERRAINS],
)
def test_the_gpu_follows_the_cpu(task, changes, precise):
    bodies = smooth_bodies(12, 10) + smooth_bodies(6, 4) + smooth_bodies(2, 14)
    world = WORLDS["sprint"].replace(cycles=4, **changes)
    gaps = gaps_from_the_cpu(bodies, task=task, world=world, precise=precise, workers=None)
    assert np.median(gaps) < 1e-3
    assert max(gaps) < 0.5


@needs_gpu
@pytest.mark.parametrize("task", ["walk", "follow", "follow-water", OneLight])
def test_brains_on_the_gpu_follow_the_cpu(task, walker):
    bodies = [walker, *thinkers(12, "follow", 6)]
    gaps = gaps_from_the_cpu(bodies, task=task, world={"base": "sprint", "cycles": 4})
    assert np.median(gaps) < 1e-3


@needs_gpu
def test_limbs_collide_on_the_gpu():
    tongs = np.zeros((14, 1, 4), int)
    tongs[:, 0, [0, 3]], tongs[0] = 1, 3
    worlds = [WORLDS["sprint"].replace(self_collision=on, amplitude=0) for on in (True, False)]
    assert max(gaps_from_the_cpu([VoxelCreature(tongs, world=world) for world in worlds])) < 0.01


@needs_gpu
def test_a_result_does_not_depend_on_its_company():
    bodies = smooth_bodies(600, 5) + smooth_bodies(9, 10) + thinkers(3, "walk", 6) + [[[[1]]]]
    together = amble.evaluate(bodies, world="sprint", device="cuda")
    alone = [amble.evaluate([body], world="sprint", device="cuda")[0] for body in bodies[-20:]]
    assert together[-20:] == alone
    assert alone[-1].status == "no_muscle"


@needs_gpu
def test_a_blow_up_on_the_gpu_is_reported_and_harms_no_other(walker):
    crushed = VoxelCreature(walker, world={"gravity": 1e9})
    results = amble.evaluate([crushed, walker], device="cuda", record=True)
    assert [result.status for result in results] == ["diverged", "ok"]


@needs_gpu
def test_a_run_on_the_gpu_repeats_and_resumes(tmp_path):
    whole = small_run(tmp_path / "whole", device="cuda")
    small_run(tmp_path / "halves", device="cuda", evaluations=30)
    halves = amble.resume(tmp_path / "halves", 60, progress=False)
    assert list(halves.individuals) == list(whole.individuals)


@needs_gpu
@pytest.mark.skipif(not reference.DEFAULT_PATH.exists(), reason="no reference data")
@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize(("world", "kind"), reference.REQUIRED)
def test_distances_on_the_gpu_agree_with_voxelyze(world, kind, precise):
    group = reference.read_group(reference.DEFAULT_PATH, world, kind)
    found = reference.agreement(reference.amble_distances(group, precise, "cuda"), group)
    assert found.meets(reference.REQUIRED[world, kind][precise]), found
