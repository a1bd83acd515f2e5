import json
import os
import subprocess
import sys

import llvmlite.binding as llvm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import amble
from amble import VoxelCreature, World
from amble.compiled import COMPILING
from amble.creatures.voxel import central_piece
from amble.physics.voxel import collisions, crew, layout, links, pace, step, sweep
from amble.physics.voxel.assembly import QUICK, assemble
from amble.physics.voxel.ground import FLAT
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.lattice import empty_lattice
from amble.physics.voxel.simulation import VoxelSimulation
from amble.physics.voxel.upkeep import TICKS_PER_CYCLE as TICKS
from amble.worlds import MODELS, TERRAINS, WORLDS
from benchmarks import reference


def noisy_body(seed, shape, fill=0.7):
    rng = np.random.default_rng(seed)
    body = (rng.integers(1, 5, shape) * (rng.random(shape) < fill)).astype(np.int8)
    body[tuple(np.array(shape) // 2)] = 3
    return central_piece(body)


LARGE = (19, 18, 17)
ORIGIN = (np.float32(3), np.float32(0), np.float32(0))


def moving(body, ground="flat"):
    terrain = {} if ground == "water" else {"terrain": ground, "terrain_spacing": 3}
    world = WORLDS["sprint"].replace(**terrain)
    simulation = VoxelSimulation(VoxelCreature(body), world, QUICK, ground != "water")
    simulation.advance(2 * TICKS + 5)
    return simulation


@njit
def sweep_once(body):
    (table, blocks, strides, _), span = (
        body.lattice,
        (0, len(body.crew.slots), len(body.crew.slots)),
    )
    arguments = table, blocks, body.crew.slots, strides, span, np.float32(0), body.shared, ORIGIN
    sweep.call_sweep(body.sweep, arguments)


@njit
def step_on_scalars(table, columns, strides, shared):
    """What a GPU's threads do."""
    for column in columns:
        far = layout.ahead_of(column, strides)
        step.load_links(table, column, far, column, shared.laws, shared.untwist)
    for column in columns:
        near = layout.behind(column, strides)
        step.move(
            table, table, column, near, column, np.float32(0), shared, shared.ground.kind, ORIGIN
        )


@pytest.mark.parametrize(
    ("ground", "laws", "shape"),
    [
        *((ground, links.PLAIN, (7, 5, 6)) for ground in (*TERRAINS, "water")),
        ("flat", links.SHALLOW, (7, 5, 6)),
        ("flat", links.VOXCAD, (7, 5, 6)),
        ("flat", links.PLAIN, LARGE),
    ],
)
def test_the_model_gives_the_same_step_on_scalars_as_on_lanes(ground, laws, shape):
    simulation = moving(noisy_body(1, shape), ground)
    lattice = simulation.lattice
    simulation.conditions = simulation.conditions._replace(laws=laws, untwist=np.float32(0.3))
    scalars = np.asfortranarray(lattice.table)
    state = np.s_[: layout.FIRST_SWELLING, lattice.columns]
    step_on_scalars(scalars, lattice.columns, lattice.strides, simulation.conditions)
    sweep_once(simulation.compiled_body())
    np.testing.assert_allclose(lattice.table[state], scalars[state], 1e-5, 2e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="retargets Linux code")
def test_the_kernel_compiles_to_neon_for_arm():
    # Without reference counting, whose instructions are the host's own.
    compiled = njit(sweep.SIGNATURE, _nrt=False)(sweep.sweep_for(links.PLAIN, FLAT, 2096))
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    module = llvm.parse_assembly(compiled.inspect_llvm(sweep.SIGNATURE.args))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    assert machine.emit_assembly(module).count("fmla\tv") > 100


OTHER_WIDTH = """
from unittest.mock import patch
with patch("numba.core.codegen.get_host_cpu_features", lambda: {features!r}):
    from amble.physics.voxel.lanes import WIDTH
import amble
print(WIDTH, amble.evaluate([{body}], world="sprint")[0].fitness)
"""


@pytest.mark.slow
def test_the_other_width_of_lanes_gives_the_same_walk(walker, tmp_path):
    script = OTHER_WIDTH.format(features="+avx512f" * (WIDTH == 8), body=walker.tolist())
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    width, fitness = subprocess.check_output([sys.executable, "-c", script], env=env).split()
    assert {int(width), WIDTH} == {8, 16}
    here = amble.evaluate([walker], world="sprint")[0].fitness
    assert float(fitness) == pytest.approx(here, rel=0.02)


def test_compiled_code_is_cached_until_an_inlined_file_changes(tmp_path):
    part = "from amble.compiled import inline\n@inline\ndef part(): return {}"
    (tmp_path / "whole.py").write_text(
        "from amble.compiled import kernel\nfrom part import part\n"
        "@kernel\ndef whole(): return part()"
    )

    def answer_and_cache_hits(value):
        (tmp_path / "part.py").write_text(part.format(value))
        script = "from whole import whole; print(whole(), len(whole.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path).split()

    outcomes = [answer_and_cache_hits(value) for value in (1, 1, 2)]
    assert outcomes == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    script = "from amble.physics.voxel import lattice as l; l.empty_lattice(l.np.eye(3, dtype=int))"
    how = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "capture_output": True}
    said = [subprocess.run([sys.executable, "-c", script], check=True, **how).stderr for _ in "12"]
    assert [each.decode().splitlines() for each in said] == [[COMPILING], []]


@given(seed=st.integers(0, 999), shape=st.tuples(*[st.integers(1, 20)] * 3))
def test_each_voxel_is_in_one_block_with_room_for_its_neighbours(seed, shape):
    cells = np.argwhere(noisy_body(seed, shape, fill=0.5))
    table, blocks, strides, columns = empty_lattice(cells - cells.min(axis=0))
    covered = (blocks[:, None] + np.arange(WIDTH)).ravel()
    assert (np.diff(covered) > 0).all()
    assert len(np.intersect1d(columns, covered)) == len(cells)
    assert max(strides) <= covered[0] <= covered[-1] < table.shape[1] - max(strides)


@njit
def find_pairs(lattice, surface, spheres):
    collisions.gather(lattice, surface, spheres, 0)
    collisions.find_pairs(lattice.table, surface, spheres, 0, 0, 1)
    return surface.found[0, 1]


@given(
    seed=st.integers(0, 999), shape=st.tuples(*[st.integers(2, 13)] * 3), links=st.integers(1, 6)
)
def test_the_collision_search_finds_what_brute_force_finds(seed, shape, links):
    body = noisy_body(seed, shape, fill=0.55)
    lattice = VoxelSimulation(VoxelCreature(body), World(), QUICK).lattice
    cells = np.argwhere(body)
    places = np.float32(cells + np.random.default_rng(seed).normal(0, 1.2, cells.shape))
    lattice.table[layout.POSITION : layout.POSITION + 3, lattice.columns] = places.T
    assembly = assemble(VoxelCreature(body), World(), QUICK)
    surface = collisions.surface_of(assembly, lattice, World(kin_links=links))
    found = surface.pairs[: find_pairs(lattice, surface, assembly.conditions.spheres)].tolist()

    linked = cdist(cells, cells) == 1
    outer = linked.sum(axis=1) < 6
    strangers = (shortest_path(linked) > links) & outer & outer[:, None]
    pairs = lattice.columns[np.argwhere(strangers & (cdist(places, places) < 1.4))]
    assert sorted(found) == sorted(pair for pair in pairs.tolist() if pair[0] < pair[1])


@given(
    seed=st.integers(0, 999),
    fill=st.sampled_from([0.4, 0.7, 1.0]),
    amplitude=st.sampled_from([0, 0.14, 0.3, 0.5]),
    spread=st.sampled_from([0, 1]),
    world=st.sampled_from(["default", "cheney", "cheney-2014"]),
    precise=st.booleans(),
    model=st.sampled_from(MODELS),
)
def test_any_body_is_stable(seed, fill, amplitude, spread, world, precise, model):
    body = noisy_body(seed, (8, 8, 8), fill)
    stiffness, density, phase = np.random.default_rng(seed).uniform(-spread, spread, (3, 8, 8, 8))
    creature = VoxelCreature(
        body,
        stiffness=5e7 * 5**stiffness,
        density=1e6 * 3**density,
        phase=phase,
        amplitude=amplitude,
    )
    brief = {"base": world, "settle_cycles": 0, "warmup_cycles": 0, "cycles": 3, "model": model}
    assert amble.evaluate([creature], world=brief, precise=precise)[0].status == "ok"


def test_each_muscle_follows_its_own_phase_and_amplitude():
    body = np.array([1, 3, 4, 3, 2]).reshape(5, 1, 1)
    phase = np.reshape([0.3, 0, 0, 0.25, 0], body.shape)
    amplitude = np.reshape([0.2, 0.1, 0.1, 0.05, 0.2], body.shape)
    creature = VoxelCreature(body, phase=phase, amplitude=amplitude)
    path = amble.evaluate([creature], world="sprint", record=True)[0].trajectory
    angle = 2 * np.pi * path.time_s / 0.025
    swing = np.array(
        [0 * angle, 0.1 * np.sin(angle), -0.1 * np.sin(angle), 0.05 * np.cos(angle), 0 * angle]
    )
    swing[:, : 2 * TICKS + 1] = 0  # Settling.
    np.testing.assert_allclose(path.edges_m, 0.001 * (1 + swing.T), rtol=1e-4)


def test_a_column_shortens_by_its_own_stiffness_and_density():
    stiffness, density = np.array([4e6, 1e7, 3e7]), np.array([1e6, 4e6, 2e6])
    creature = VoxelCreature([[[1, 1, 1]]], stiffness=[[stiffness]], density=[[density]])
    path = VoxelSimulation(creature, World(gravity=50), QUICK).advance(8 * TICKS, record=True)
    stress = np.cumsum(density[::-1])[::-1] * 50 * 0.001
    compliance = np.array([0.5, 0.5, 0]) / stiffness + np.roll(0.5 / stiffness, 1) * [0, 1, 1]
    compliance[2] += 0.5 / stiffness[2]
    sunk = path.positions_m[0, :, 2] - path.positions_m[-1, :, 2]
    np.testing.assert_allclose(sunk, np.cumsum(stress * compliance) * 0.001, rtol=0.01)
    assert path.floor_contacts[-1].tolist() == [True, False, False]


def test_a_trial_does_not_depend_on_how_it_is_cut_up(walker, monkeypatch):
    whole = amble.evaluate([walker], record=True)[0]
    monkeypatch.setattr("amble.physics.voxel.pace._CELL_STEPS_PER_CALL", 16_000)
    pieces = amble.evaluate([walker], record=True)[0]
    np.testing.assert_allclose(
        pieces.trajectory.positions_m, whole.trajectory.positions_m, atol=1e-8
    )


@pytest.fixture
def any_crew(monkeypatch):
    """However small the body, and however slow the threads."""
    monkeypatch.setattr(pace, "_LEAST_SHARE", 1)
    monkeypatch.setattr(pace.Pace, "took", lambda self, *_: setattr(self, "_calls", 5))


@pytest.mark.parametrize(
    ("threads", "task", "shape"),
    [(2, "walk", (9, 9, 8)), (3, "terrain", (12, 7, 6)), (5, "swim", (8, 8, 3))],
)
def test_threads_that_share_a_body_change_nothing(any_crew, monkeypatch, threads, task, shape):
    body, sizes = noisy_body(3, shape, fill=0.55), []
    world = {"settle_cycles": 0, "warmup_cycles": 0, "cycles": 1, "amplitude": 0.3, "kin_links": 2}
    world |= {"terrain": "rough"} if task == "terrain" else {}

    def counted(members, job):
        sizes.append(len(members.stretches))
        return crew.work_together(members, job)

    def path(workers=1, **changes):
        return amble.evaluate([body], task, world | changes, workers, record=True)[0].trajectory

    monkeypatch.setattr("amble.physics.voxel.simulation.work_together", counted)
    alone, together = path(), path(threads)
    assert max(sizes) == threads
    assert np.array_equal(alone.positions_m, together.positions_m)
    assert np.array_equal(alone.orientations, together.orientations)
    assert not np.array_equal(alone.positions_m, path(self_collision=False).positions_m)


def test_a_crew_stops_together_at_a_blow_up(any_crew):
    simulation = VoxelSimulation(VoxelCreature(noisy_body(1, (8, 8, 8))), World(), QUICK, threads=2)
    simulation.advance(2)
    simulation.lattice.table[layout.VELOCITY, simulation.lattice.columns[-1]] = np.nan
    assert (len(simulation.advance(5)), simulation.diverged) == (1, True)


def test_a_crew_does_not_wait_for_a_member_that_failed(walker):
    members = crew.crew_of(moving(walker).lattice, 2)
    meet = njit(nogil=True)(lambda members: crew.meet(members))
    with pytest.raises(ZeroDivisionError):
        crew.work_together(members, lambda member: 1 / 0 if member else meet(members))


def test_a_crew_that_is_slower_than_one_thread_shrinks():
    chosen, threads = pace.Pace(empty_lattice(np.argwhere(np.ones((20, 20, 20)))), 20, 64), []
    for seconds_a_tick in (9, 1, 0.3, 2, 0.6, 3, 1):
        threads.append(chosen.next_call(100)[1])
        chosen.took(seconds_a_tick, 1)
    assert threads == [1, 1, 5, 5, 2, 2, 1]


@pytest.mark.parametrize("shape", [(9, 9, 9), (4, 4, 16)])
@pytest.mark.parametrize("step_share", [0.9, 0.9999])
def test_bone_at_the_longest_quick_step_rings_down(shape, step_share):
    """A step on the edge of stability would feed a quiver, and evolution would walk on it."""
    period = step_share * QUICK.step * QUICK.min_steps_per_cycle / np.sqrt(5e7 / 1e6) * 1e-3
    world = World(period=period, global_damping=0, drop_height=0.0005)
    simulation = VoxelSimulation(VoxelCreature(np.full(shape, 2)), world, QUICK)
    assert simulation.timing.steps_per_tick * TICKS == QUICK.min_steps_per_cycle
    frames = simulation.advance(40 * TICKS, record=True).positions_m
    quivers = np.abs(np.diff(frames[8 * TICKS :], axis=0)).reshape(4, -1).max(axis=1)
    assert quivers[-1] < max(quivers[0] / 2, 1e-8)


@pytest.mark.parametrize("gravity", [100, 400])
@pytest.mark.parametrize("material", [1, 2])
def test_slabs_that_press_on_each_other_come_to_rest(material, gravity):
    body = np.full((12, 6, 8), material)
    body[:, :, 3], body[0, :, 3], body[0, 0, 0] = 0, 1, 2
    world = World(gravity=gravity, global_damping=0.03)
    simulation = VoxelSimulation(VoxelCreature(body), world, QUICK)
    simulation.advance(40 * TICKS)
    assert simulation.surface.found[0, 1] > 0
    assert np.abs(simulation.velocities_m_s()).max() < 1e-3


needs_reference = pytest.mark.skipif(
    not reference.DEFAULT_PATH.exists(), reason="no reference data"
)


@needs_reference
@pytest.mark.parametrize(
    ("world", "kind", "precise"),
    [
        pytest.param(
            world, kind, precise, marks=[pytest.mark.slow] * (precise and kind == "random")
        )
        for world, kind in reference.REQUIRED
        for precise in (False, True)
    ],
)
def test_distances_agree_with_voxelyze(world, kind, precise):
    group = reference.read_group(reference.DEFAULT_PATH, world, kind)
    found = reference.agreement(reference.amble_distances(group, precise), group)
    assert found.meets(reference.REQUIRED[world, kind][precise]), found


@needs_reference
def test_the_worlds_are_those_of_the_reference():
    theirs = json.loads(reference.DEFAULT_PATH.with_name("worlds.json").read_text())
    assert {name: World(**values) for name, values in theirs.items()}.items() <= WORLDS.items()
