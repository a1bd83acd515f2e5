"""Terrain, water, the light and per-voxel colours in pictures of voxel bodies."""

import numpy as np
import pytest
from PIL import Image

import amble
from amble.creatures.voxel import COLOURS
from amble.envs.evaluation import Result
from amble.envs.tasks import Walk
from amble.envs.trials import Status, Trial, trial_for
from amble.physics.voxel.ground import ground_of, height_at
from amble.render.camera import aim, fitted_to
from amble.render.colours import voxel_colours
from amble.render.picture import draw
from amble.render.scene import LiveView
from amble.render.shadows import drape_of
from amble.render.skin import skin_of
from amble.render.terrain import draw_terrain
from amble.runs import races, takes

SIZE = WIDTH, HEIGHT = 330, 180
BRIEF = {"settle_cycles": 0.5, "warmup_cycles": 0, "cycles": 3.3}
CUBE = amble.VoxelCreature(np.full((3, 3, 3), 3))


def terrain(kind, height):
    return ground_of(amble.World(terrain=kind, terrain_height=height), on_land=True)


def cube_at(*place):
    """Its skin and vertices, with the middle of its base at `place`."""
    skin, start = skin_of(CUBE), trial_for(CUBE).start(precise=False).advance(0, record=True)
    return skin, skin.vertices(start, 0, 0.001) + place


def green(frame):
    red, green, blue = np.moveaxis(frame.astype(int), -1, 0)
    return green > np.maximum(red, blue) + 25


def pixel_of(camera, point):
    column, row, _ = camera.project(np.array([point], float), *SIZE)[0]
    return int(row), int(column)


@pytest.mark.parametrize("bearing", [-2.0, -np.pi / 2, 0.3])
@pytest.mark.parametrize(
    ("kind", "height"), [("slope", -3), ("steps", 2), ("rough", 2), ("rings", 3)]
)
def test_each_pixel_shows_the_first_ground_on_its_ray(kind, height, bearing):
    ground, (skin, vertices) = terrain(kind, height), cube_at(0, 0, 0)
    camera = fitted_to(aim(np.array([14.0, 2, 4]), 7, bearing, *SIZE, elevation=0.5), ground)
    drape = drape_of(vertices, skin.quads, camera.sun_axes[2], ground)
    drawn = draw_terrain(np.empty((HEIGHT, WIDTH, 3), np.uint8), camera, ground, drape).pixels
    rows, columns = np.random.default_rng(0).integers((HEIGHT, WIDTH), size=(300, 2)).T
    across, down = (columns + 0.5 - WIDTH / 2), (rows + 0.5 - HEIGHT / 2)
    rays = np.transpose([across, down, np.full(300, camera.focal)]) @ camera.axes / camera.focal
    depths = np.arange(0, 70, 0.05)
    x, y, z = np.moveaxis(camera.eye + depths[:, None, None] * rays, -1, 0)
    under = z < height_at(ground, x, y)
    clear = under.any(axis=0) & np.isfinite(drawn[rows, columns])  # Edges have several depths.
    errors = abs(drawn[rows, columns] - depths[under.argmax(axis=0)])[clear]
    assert clear.sum() > 150
    assert np.mean(errors < 0.3) > 0.98


def test_a_ring_hides_a_foot_behind_it_and_is_hidden_by_one_in_front():
    rings, bare = terrain("rings", 2), terrain("rings", 0)
    for y, is_behind in ((-9.4, True), (-14.6, False)):
        skin, vertices = cube_at(0, y, 0)
        camera = aim(np.array([0, y, 1.5]), 4, -np.pi / 2, *SIZE)
        walled, whole = (green(draw(skin, vertices, camera, *SIZE, g)) for g in (rings, bare))
        foot, head = pixel_of(camera, (0, y - 1.5, 1)), pixel_of(camera, (0, y - 1.5, 2.6))
        assert whole[foot] & whole[head] & walled[head]
        assert walled[foot] != is_behind
        assert is_behind or walled.sum() == pytest.approx(whole.sum(), rel=0.02)


def test_the_shadow_falls_on_raised_ground():
    steps, (skin, vertices) = terrain("steps", 5), cube_at(30, 0, 13)  # Three above the tread.
    camera = fitted_to(aim(np.array([30.0, 0, 12]), 6, -2.0, *SIZE), steps)
    ray = camera.sun_axes[2]
    spot = pixel_of(camera, np.array([30, 0, 14.5]) - ray * 4.5 / ray[2])
    with_it, without = (
        draw(skin, vertices + away, camera, *SIZE, steps)[spot].sum() for away in (0, (0, -900, 0))
    )
    assert with_it < 0.8 * without


@pytest.mark.parametrize(
    ("kind", "height", "spacing"), [("slope", -6, 12), ("slope", 9, 12), ("rings", 9, 7)]
)
def test_the_camera_keeps_the_body_in_view_over_terrain(walker, kind, height, spacing):
    world = BRIEF | {"terrain": kind, "terrain_height": height, "terrain_spacing": spacing}
    trial = trial_for(np.where(walker, 3, 0), "terrain", world | {"cycles": 8})
    scene, _ = takes.scene_of(trial, 8, precise=False)
    live = LiveView(trial.creature, trial.world, on_land=True).picture(scene.trajectory, *SIZE)
    for frame in (
        scene.picture(scene.time_at(0), *SIZE),
        scene.picture(scene.time_at(1), *SIZE),
        live,
    ):
        rows, columns = np.nonzero(green(frame))
        assert len(rows) > 2500
        assert (rows.mean(), columns.mean()) == pytest.approx((HEIGHT / 2, WIDTH / 2), abs=30)


def test_a_terrain_race_measures_progress_along_x(walker, tmp_path, monkeypatch):
    field, entries, track = [np.rot90(walker, k) for k in range(3)], [], races.Track
    monkeypatch.setattr(races, "Track", lambda *a: entries.extend(a[0]) or track(*a))
    world = BRIEF | {"terrain": "steps", "terrain_height": 0.1}
    out = amble.film(field, tmp_path / "race.png", task="terrain", world=world, height=380)
    speeds = [amble.audit(body, world, "terrain").audited_speed_m_s for body in field]
    assert [entry.note for entry in entries] == [f"{speed * 1000:.3g} mm/s" for speed in speeds]
    assert min(speeds) < 0 < max(speeds)
    with Image.open(out) as png:
        ends = [
            np.nonzero(lane)[1].mean() for lane in np.array_split(green(np.array(png))[:354], 3)
        ]
    assert np.argsort(ends).tolist() == np.argsort(speeds).tolist()


@pytest.mark.parametrize("task", ["follow", "follow-water"])
@pytest.mark.parametrize("voxel_size", [0.001, 0.05])
def test_a_follower_is_filmed_with_its_light_close_by(walker, task, voxel_size):
    world = BRIEF | {"voxel_size": voxel_size, "period": voxel_size * 10}
    scene, _ = takes.scene_of(trial_for(walker, task, world), 1, precise=False)
    frame = scene.picture(scene.time_at(0.5), *SIZE)
    red, yellow, blue = np.moveaxis(frame.astype(int), -1, 0)
    rows, columns = np.nonzero((red > 235) & (yellow > 170) & (blue < 120))
    assert len(rows) > 20
    assert 20 < rows.mean() < HEIGHT - 20
    assert 40 < columns.mean() < WIDTH - 40
    assert green(frame).sum() > 200
    assert (np.median(blue - red) > 50) == (task == "follow-water")


def test_a_jump_rises_in_the_picture_and_its_still_is_the_peak(walker):
    trial = trial_for(walker, "jump", BRIEF | {"drop_height": 0.004, "settle_cycles": 0})
    scene, result = takes.scene_of(trial, 3.3, precise=False)
    times, clearances = scene.trajectory.time_s, scene.trajectory.clearance_m
    peak, landed = (
        np.nonzero(green(scene.picture(time_s, *SIZE)))[0]
        for time_s in (scene.time_at(1), times[clearances.argmin()])
    )
    assert peak.min() > 0
    assert landed.mean() - peak.mean() > 25
    assert takes.achievement(trial, result) == "clears 4 mm  ·  4.00 voxels"


def test_a_task_that_is_not_timed_is_captioned_by_its_fitness():
    class Untimed(Walk):
        timed = False

    result = Result(Status.OK, 12.5, 0.01, 0.02)
    assert takes.achievement(Trial(CUBE, Untimed(), amble.World()), result) == "fitness 12.5"


def test_phase_turns_a_muscle_from_green_to_red_and_stiffness_darkens():
    row = np.array([[[3, 3, 3, 4, 4, 1, 1]]])
    plain = np.array([COLOURS[material] for material in row.flat])
    assert voxel_colours(amble.VoxelCreature(row, phase=2, stiffness=1e6)) == pytest.approx(plain)
    phased = voxel_colours(amble.VoxelCreature(row, phase=[[[0, 0.25, -0.5, 0.5, 0, 0.3, 0]]]))
    assert phased[[0, 2, 3, 4, 5]] == pytest.approx(plain[[0, 4, 0, 4, 5]])
    assert min(phased[1, :2]) > 2 * phased[1, 2]  # Yellow.
    stiff = voxel_colours(amble.VoxelCreature(row, stiffness=[[[1e6, 1e7, 1e8, 1e6, 1e6, 5, 5]]]))
    assert stiff[0].sum() > stiff[1].sum() > stiff[2].sum()
    assert stiff[3:] == pytest.approx(plain[3:])


@pytest.mark.parametrize("task", ["walk", "swim", "jump", "follow", "follow-water", "terrain"])
def test_one_voxel_can_be_filmed_for_less_than_a_tick(task, tmp_path):
    body, world = np.array([[[3]]]), {"settle_cycles": 0, "warmup_cycles": 0, "cycles": 0.1}
    out = amble.film(body, tmp_path / "a.png", task=task, world=world, cycles=0.01, width=320)
    with Image.open(out) as png:
        assert green(np.array(png)).sum() > 50
