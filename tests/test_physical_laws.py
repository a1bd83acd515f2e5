from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import amble
from amble import VoxelCreature, World
from amble.physics.voxel import layout as at
from amble.physics.voxel.assembly import PRECISE, QUICK
from amble.physics.voxel.simulation import VoxelSimulation
from amble.physics.voxel.upkeep import TICKS_PER_CYCLE as TICKS

EDGE, MODULUS, DENSITY, GRAVITY = 0.001, 1e7, 1e6, 9.81
SOUND = np.sqrt(MODULUS / DENSITY)
both_settings = pytest.mark.parametrize("accuracy", [QUICK, PRECISE], ids=["quick", "precise"])


def lifted(body, accuracy, edges, **world):
    creature = body if isinstance(body, VoxelCreature) else VoxelCreature(body)
    simulation = VoxelSimulation(creature, World(**world), accuracy)
    simulation.lattice.table[at.POSITION + 2, simulation.lattice.columns] += edges
    return simulation


def cantilever(accuracy, voxels, axis=0, **world):
    shape = np.roll([voxels, 1, 1], axis)
    simulation = lifted(np.ones(shape, int), accuracy, 1, **world)
    simulation.lattice.table[at.PER_MASS, simulation.lattice.columns[0]] = 0
    return simulation


def frequency(signal, time_s):
    signal = signal - signal.mean()
    i = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
    crossings = time_s[i] + (time_s[1] - time_s[0]) * signal[i] / (signal[i] - signal[i + 1])
    return 1 / np.diff(crossings).mean()


@both_settings
@pytest.mark.parametrize("axis", [0, 1])
def test_a_cantilever_sags_as_beam_theory_says(accuracy, axis):
    simulation = cantilever(accuracy, 10, axis, gravity=0.2)
    heights = simulation.advance(20 * TICKS, record=True).positions_m[:, -1, 2]
    load, rigidity = DENSITY * EDGE**2 * 0.2, MODULUS * EDGE**4 / 12
    length, x = 9.5 * EDGE, 9 * EDGE  # From the middle of the clamped voxel.
    sag = load * x**2 * (6 * length**2 - 4 * length * x + x**2) / (24 * rigidity)
    assert heights[0] - heights[-1] == pytest.approx(sag, rel=0.02)


@both_settings
def test_a_cantilever_swings_at_its_first_bending_frequency(accuracy):
    path = cantilever(accuracy, 10, gravity=0.2, global_damping=0).advance(40 * TICKS)
    expected = 1.8751**2 / (2 * np.pi) * SOUND * EDGE / np.sqrt(12) / (9.5 * EDGE) ** 2
    assert frequency(path.centre_m[:, 2], path.time_s) == pytest.approx(expected, rel=0.02)


@both_settings
def test_a_free_bar_rings_at_its_first_frequency(accuracy):
    simulation = lifted(np.ones((40, 1, 1), int), accuracy, 1, gravity=0, global_damping=0)
    x = simulation.lattice.table[at.POSITION]
    x[simulation.lattice.columns] += 0.2 * np.sin(np.pi * x[simulation.lattice.columns] / 40)
    path = simulation.advance(4 * TICKS, record=True)
    length = path.positions_m[:, -1, 0] - path.positions_m[:, 0, 0]
    assert frequency(length, path.time_s) == pytest.approx(SOUND / (2 * 40 * EDGE), rel=0.01)


@both_settings
def test_a_dropped_passive_body_never_gains_energy_and_comes_to_rest(accuracy, lopsided):
    simulation = lifted(np.minimum(lopsided, 2), accuracy, 3, global_damping=0)
    energies = []
    for _ in range(60 * TICKS):
        height = simulation.advance(1).centre_m[-1, 2]
        kinetic = np.square(simulation.velocities_m_s()).sum(axis=1).mean() / 2
        energies.append(kinetic + GRAVITY * height)
    # Some energy is in the springs at any moment, so compare the peaks of each two cycles.
    peaks = np.reshape(energies, (-1, 2 * TICKS)).max(axis=1)
    assert peaks[0] <= energies[0] * (1 + 1e-4)
    assert np.all(np.diff(peaks) < 1e-4 * peaks[0])
    assert kinetic < 1e-6 * energies[0]


@both_settings
def test_a_body_falls_at_g(accuracy, walker):
    path = lifted(walker, accuracy, 20, global_damping=0, settle_cycles=0).advance(2 * TICKS)
    fall = path.centre_m[0, 2] - path.centre_m[-1, 2]
    assert fall == pytest.approx(GRAVITY * path.time_s[-1] ** 2 / 2, rel=0.003)


@both_settings
def test_a_thrashing_body_in_free_space_keeps_its_momentum(accuracy, lopsided):
    density = np.random.default_rng(0).uniform(5e5, 3e6, lopsided.shape)
    creature = VoxelCreature(lopsided, density=density)
    simulation = lifted(creature, accuracy, 10, gravity=0, global_damping=0, settle_cycles=0)
    velocity = np.array([0.02, -0.01, 0.005])
    rows = simulation.lattice.table[at.VELOCITY : at.VELOCITY + 3]
    rows[:, simulation.lattice.columns] = velocity[:, None] * simulation.step_s / EDGE
    path = simulation.advance(10 * TICKS, record=True)
    assert np.ptp(path.edges_m) > 0.2 * EDGE
    expected = path.centre_m[0] + np.outer(path.time_s, velocity)
    np.testing.assert_allclose(path.centre_m, expected, atol=0.003 * EDGE)


@both_settings
def test_a_tumbling_passive_body_keeps_its_angular_momentum(accuracy, lopsided):
    simulation = lifted(np.sign(lopsided), accuracy, 10, gravity=0, global_damping=0)
    table, columns = simulation.lattice.table, simulation.lattice.columns

    def vectors(row):
        return table[row : row + 3, columns].T.astype(float)

    def arms():
        return vectors(at.POSITION) - vectors(at.POSITION).mean(axis=0)

    def angular_momentum():
        own = 2 * vectors(at.HALF_SPIN) * accuracy.inertia / 6
        return (np.cross(arms(), vectors(at.VELOCITY)) + own).sum(axis=0)

    spin = np.array([30, 20, 10]) * simulation.step_s
    table[at.VELOCITY : at.VELOCITY + 3, columns] = np.cross(spin, arms()).T
    table[at.HALF_SPIN : at.HALF_SPIN + 3, columns] = spin[:, None] / 2
    before = angular_momentum()
    simulation.advance(10 * TICKS)
    assert np.linalg.norm(angular_momentum() - before) < 0.005 * np.linalg.norm(before)


@both_settings
@pytest.mark.parametrize(("static", "sliding"), [(1.0, 0.5), (0.4, 0.3)])
@pytest.mark.parametrize("share_of_limit", [0.9, 0.98, 1.02, 1.2])
def test_a_block_slides_exactly_when_friction_says_so(accuracy, static, sliding, share_of_limit):
    friction = {"static_friction": static, "sliding_friction": sliding}
    simulation = lifted(np.ones((1, 4, 1), int), accuracy, 0, global_damping=0, **friction)
    slope, weight = np.arctan(static * share_of_limit), -simulation.conditions.gravity[2]

    def tilt(angle):
        gravity = np.float32([weight * np.sin(angle), 0, -weight * np.cos(slope)])
        simulation.conditions = simulation.conditions._replace(gravity=tuple(gravity))
        return simulation.advance(2 * TICKS)

    tilt(0)
    path = tilt(slope)
    pull = GRAVITY * (np.sin(slope) - sliding * np.cos(slope)) if share_of_limit > 1 else 0
    assert path.distance_m == pytest.approx(pull * 0.05**2 / 2, rel=0.02, abs=1e-9)


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize(
    ("change_body", "change_path"),
    [
        (lambda body: body[::-1], [[-1, 0], [0, 1]]),
        (lambda body: body[:, ::-1], [[1, 0], [0, -1]]),
        (np.rot90, [[0, -1], [1, 0]]),
        (lambda body: np.pad(body, ((3, 0), (0, 2), (4, 1))), [[1, 0], [0, 1]]),
    ],
    ids=["mirror x", "mirror y", "quarter turn", "padded"],
)
def test_a_mirrored_or_turned_body_takes_a_mirrored_or_turned_path(
    lopsided, precise, change_body, change_path
):
    bodies = [lopsided, change_body(lopsided)]
    results = amble.evaluate(bodies, world="sprint", precise=precise, record=True)
    first, second = (result.trajectory.centre_m[:, :2] for result in results)
    assert np.abs(first[-1] - first[0]).min() > 0.5 * EDGE
    np.testing.assert_allclose(second, first @ np.transpose(change_path), atol=0.05 * EDGE)


@both_settings
def test_limbs_do_not_pass_through_each_other(accuracy):
    body = np.zeros((14, 1, 4), int)  # Tongs, whose upper jaw droops onto the lower.
    body[:, 0, [0, 3]] = body[0] = 1
    x, _, z = np.argwhere(body).T

    def nearest_approach(self_collision):
        simulation = lifted(body, accuracy, 0, self_collision=self_collision)
        frames = simulation.advance(6 * TICKS, record=True).positions_m
        return min(cdist(f[(z == 3) & (x > 3)], f[(z == 0) & (x > 3)]).min() for f in frames) / EDGE

    assert nearest_approach(self_collision=True) > 1.1
    assert nearest_approach(self_collision=False) < 0.6


def test_results_converge_as_the_step_shrinks(lopsided):
    def path(steps):
        accuracy = PRECISE._replace(min_steps_per_cycle=steps)
        return lifted(lopsided, accuracy, 0, settle_cycles=0).advance(3 * TICKS).centre_m

    *coarser, finest = (path(steps) for steps in (1800, 3600, 7200, 28800))
    errors = [np.abs(centres - finest).max() / EDGE for centres in coarser]
    assert all(finer < 0.8 * coarse for coarse, finer in pairwise(errors))
    assert errors[0] < 0.03
