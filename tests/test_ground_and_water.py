import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import amble
from amble import InputError, VoxelCreature, World
from amble.physics.voxel import layout as at
from amble.physics.voxel.assembly import PRECISE, QUICK
from amble.physics.voxel.ground import ground_of, height_at, touch_terrain
from amble.physics.voxel.simulation import VoxelSimulation
from amble.worlds import TERRAINS, WORLDS
from benchmarks import reference

EDGE, DENSITY, GRAVITY, TICKS = 0.001, 1e6, 9.81, World.ticks_per_cycle
both_settings = pytest.mark.parametrize("accuracy", [QUICK, PRECISE], ids=["quick", "precise"])
every_terrain = pytest.mark.parametrize("terrain", TERRAINS[1:])


def thrown(body, velocity, accuracy=QUICK, on_land=True, **world):
    world = World(**{"global_damping": 0} | world)
    simulation = VoxelSimulation(VoxelCreature(body), world, accuracy, on_land)
    rows = simulation.lattice.table[at.VELOCITY : at.VELOCITY + 3]
    rows[:, simulation.lattice.columns] = np.array(velocity)[:, None] * simulation.step_s / EDGE
    return simulation


@every_terrain
@given(x=st.floats(-60, 60), y=st.floats(-60, 60))
def test_the_surface_that_is_felt_is_the_one_that_is_drawn(terrain, x, y):
    ground = ground_of(WORLDS[terrain], on_land=True)
    height = height_at(ground, x, y)
    assert touch_terrain(ground, (x, y, height))[0] == pytest.approx(0, abs=1e-5)
    assert touch_terrain(ground, (x, y, height - 0.3))[0] <= 1e-5


@every_terrain
def test_the_normal_is_the_way_that_the_distance_grows(terrain):
    ground = ground_of(WORLDS[terrain], on_land=True)
    x, y = np.random.default_rng(0).uniform(-40, 40, (2, 5000))
    points = np.array([x, y, height_at(ground, x, y) + 0.4])
    distance, normal = touch_terrain(ground, points)
    further, _ = touch_terrain(ground, points + 1e-3 * np.array(normal))
    np.testing.assert_allclose(np.linalg.norm(normal, axis=0), 1, atol=1e-5)
    assert np.quantile(abs((further - distance) / 1e-3 - 1), 0.99) < 0.15


@both_settings
@pytest.mark.parametrize("share_of_limit", [0.7, 1.2])
def test_a_block_slides_down_a_slope_exactly_when_friction_says_so(accuracy, share_of_limit):
    """Between the two frictions, it depends on whether the block slips as it lands."""
    rise, friction = 0.4 * share_of_limit, {"static_friction": 0.4, "sliding_friction": 0.3}
    slope = {"terrain": "slope", "terrain_height": 10 * rise, "terrain_spacing": 10}
    simulation = thrown(np.ones((1, 4, 1), int), (0, 0, 0), accuracy, **slope, **friction)
    simulation.advance(4 * TICKS)
    path, angle = simulation.advance(4 * TICKS), np.arctan(rise)
    pull = GRAVITY * (np.sin(angle) - 0.3 * np.cos(angle)) if share_of_limit > 1 else 0
    measured = -2 * np.polyfit(path.time_s, path.centre_m[:, 0], 2)[0] / np.cos(angle)
    assert measured == pytest.approx(pull, rel=0.03, abs=1e-3)


@both_settings
@pytest.mark.parametrize(("terrain", "wall"), [("steps", 12), ("rings", 11)])
def test_a_wall_stops_a_sliding_block(accuracy, terrain, wall):
    icy = {"static_friction": 0, "sliding_friction": 0, "terrain": terrain, "terrain_height": 3}
    path = thrown(np.ones((2, 2, 1), int), (0.1, 0, 0), accuracy, **icy).advance(8 * TICKS, True)
    assert path.positions_m[..., 0].max() / EDGE == pytest.approx(wall - 0.5, abs=0.06)


@both_settings
@every_terrain
def test_a_passive_body_thrown_on_terrain_gains_no_energy_and_rests_on_it(accuracy, terrain):
    world = {"terrain": terrain, "terrain_spacing": 4, "terrain_height": 0.5, "drop_height": 0.002}
    simulation = thrown(np.ones((3, 3, 2), int), (0.15, 0.05, 0), accuracy, **world)
    energies = []
    for _ in range(30 * TICKS):
        path = simulation.advance(1)
        kinetic = np.square(simulation.velocities_m_s()).sum(axis=1).mean() / 2
        energies.append(kinetic + GRAVITY * path.centre_m[-1, 2])
    assert max(energies) <= energies[0] * (1 + 1e-3)
    assert kinetic < 1e-4 * energies[0]
    assert path.clearance_m[-1] / EDGE == pytest.approx(0, abs=0.02)


@every_terrain
def test_a_body_starts_just_clear_of_the_terrain(terrain):
    world = WORLDS[terrain].replace(terrain_spacing=4)
    path = VoxelSimulation(VoxelCreature(np.ones((9, 9, 2), int)), world, QUICK).advance(0)
    assert path.clearance_m[0] / EDGE == pytest.approx(0, abs=0.01)


@both_settings
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("way", [1, -1])
def test_water_slows_a_box_by_its_leading_face(accuracy, axis, way):
    shape, velocity = (2, 3, 4), 0.1 * way * np.eye(3)[axis]
    path = thrown(np.ones(shape, int), velocity, accuracy, on_land=False).advance(8 * TICKS)
    per_metre = World().water_drag / (DENSITY * shape[axis] * EDGE)
    travel = np.outer(np.log1p(per_metre * 0.1 * path.time_s) / per_metre, velocity / 0.1)
    np.testing.assert_allclose(path.centre_m - path.centre_m[0], travel, 0.01, 1e-3 * EDGE)


def test_a_body_swims_only_by_the_water_and_has_no_up(lopsided):
    turned = np.rot90(lopsided, axes=(0, 2))
    swim, again = amble.evaluate([lopsided, turned], "swim", "sprint")
    (in_nothing,) = amble.evaluate([lopsided], "swim", {"base": "sprint", "water_drag": 0})
    assert swim.distance_m > 0.5 * EDGE > 20 * in_nothing.distance_m
    assert again.distance_m == pytest.approx(swim.distance_m, rel=0.01)


def test_a_jump_is_the_height_of_the_lowest_voxel_in_edges(walker):
    (result,) = amble.evaluate([walker], "jump", record=True)
    path = result.trajectory[2 * TICKS :]
    lowest = (path.positions_m[..., 2] - path.edges_m / 2).min(axis=1)
    assert result.fitness == pytest.approx(lowest.max() / EDGE, abs=1e-4)
    assert result.fitness > 0.1


def test_the_terrain_task_is_rough_unless_the_world_says_otherwise(walker):
    bodies = [walker, walker[::-1]]
    usual, rough, slope = (amble.evaluate(bodies, "terrain", w) for w in (None, "rough", "slope"))
    assert usual == rough != slope
    downhill, uphill = sorted(slope, key=lambda result: result.distance_m)
    assert -downhill.distance_m > uphill.distance_m > 0 == downhill.fitness


def test_a_voxel_brain_sees_the_light_in_its_own_frame(walker):
    sensors = [("light", 0, axis) for axis in range(3)]
    brain = amble.Brain(sensors, ["sum"], [(1, 0, 0, 0.0)], [(0, 0, 0)], regions=1)
    world = World(settle_cycles=0)
    simulation = VoxelSimulation(VoxelCreature(walker, brain=brain), world, QUICK, on_land=False)
    turn, way = Rotation.from_rotvec([0.3, -0.5, 2.0]), np.array([0.6, 0, 0.8])
    table, columns = simulation.lattice.table, simulation.lattice.columns
    table[at.TURN_W : at.TURN_W + 4, columns] = turn.as_quat(scalar_first=True)[:, None]
    simulation.light_m[:] = simulation.centre_m + way
    simulation.advance(1)
    seen = simulation.nerves.circuit.signals[1:4]
    np.testing.assert_allclose(seen, turn.inv().apply(way), atol=1e-5)


def test_a_wave_is_cut_off_at_a_voxels_limits():
    creature = VoxelCreature([[[3]], [[3]]], max_swell=[[[0]], [[0.05]]], max_shrink=0.1)
    edges = amble.evaluate([creature], world="sprint", record=True)[0].trajectory.edges_m / EDGE
    np.testing.assert_allclose([edges.min(0), edges.max(0)], [[0.9, 0.9], [1, 1.05]], atol=1e-4)


def test_each_voxel_slides_by_its_own_friction():
    creature = VoxelCreature(np.ones((1, 3, 1), int), sliding_friction=[[[0.1], [0.7], [0.1]]])
    simulation = VoxelSimulation(creature, World(global_damping=0), QUICK)
    simulation.advance(2 * TICKS)
    simulation.lattice.table[at.VELOCITY, simulation.lattice.columns] = (
        0.2 * simulation.step_s / EDGE
    )
    assert simulation.advance(8 * TICKS).distance_m == pytest.approx(0.2**2 / (0.6 * GRAVITY), 0.03)


def test_timing_is_kept_to_a_tick(walker):
    world = World(settle_cycles=0.49, warmup_cycles=0, cycles=1.26)
    assert (world.settle_cycles, world.cycles) == (0.5, 1.25)
    assert len(amble.evaluate([walker], world=world, record=True)[0].trajectory) == 1 + 8 + 20


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"terrain": "stairs"}, "did you mean 'steps'"),
        ({"terrain": "rings", "terrain_height": -1}, "only for a slope"),
        ({"poissons_ratio": 0.3}, "voxcad"),
    ],
)
def test_a_world_that_cannot_be_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        World(**settings)


def test_heavy_damping_is_stable_under_voxcads_laws(walker):
    world = {"base": "sprint", "cycles": 1, "model": "voxcad", "global_damping": 1}
    assert amble.evaluate([walker], world=world)[0].status == "ok"


ROBOTS = reference.DEFAULT_PATH.parents[1] / "robots"
MEASURED = ROBOTS / "distances.json"


@pytest.mark.skipif(not MEASURED.exists(), reason="no sample robots")
def test_robot_files_travel_as_far_as_in_their_own_simulator():
    for name, theirs in json.loads(MEASURED.read_text())["files"].items():
        creature = amble.load(ROBOTS / name)
        edges = amble.evaluate([creature], precise=True)[0].distance_m / creature.world.voxel_size
        allowed = {"water": 0.2, "land": 0.3}[theirs["medium"]]
        assert edges == pytest.approx(theirs["distance"], rel=allowed), name
