import imageio_ffmpeg
import numpy as np
import pytest
from conftest import BRIEF_WORLD
from PIL import Image, ImageSequence

import amble
from amble.creatures.voxel import COLOURS
from amble.render.camera import aim
from amble.render.raster import rasterise
from amble.render.scene import Scene, draw
from amble.render.skin import skin_of
from amble.runs import races, takes
from amble.runs.charts import GrowingChart


def still(body):
    world = amble.World(cycles=1)
    path = amble.evaluate([body], world=world, record=True)[0].trajectory
    skin = skin_of(amble.VoxelCreature(body))
    return skin, skin.vertices(path, 0, world.voxel_size)


def colourful(frame):
    return np.ptp(frame.astype(int), axis=-1) > 60


def test_the_skin_is_a_closed_outward_surface_of_the_right_volume(lopsided):
    skin, vertices = still(lopsided)
    a, b, c, d = vertices[skin.quads].transpose(1, 0, 2)
    volume = (np.linalg.det(np.stack([a, b, c], 1)) + np.linalg.det(np.stack([a, c, d], 1))) / 6
    assert volume.sum() == pytest.approx(np.count_nonzero(lopsided), rel=1e-5)


def test_voxels_that_only_touch_along_an_edge_share_no_vertex():
    assert skin_of(amble.VoxelCreature([[[3, 0], [0, 3]]])).quads.max() + 1 == 16


def test_the_rasteriser_fills_exact_areas_and_keeps_the_nearest():
    square = np.array([[0, 0, 0], [0, 4, 0], [4, 4, 0], [4, 0, 0]], float)
    points = np.vstack(
        [square + np.array([1, 1, 5]), square + np.array([3, 3, 2]), square[::-1] * 9]
    )
    _, seen = rasterise(points, np.arange(12).reshape(3, 4), 6, 8)
    assert np.bincount(seen[seen >= 0] // 2).tolist() == [16, 8]


@pytest.mark.parametrize("material", COLOURS)
def test_a_block_is_lit_smooth_edged_and_shadowed_in_its_colour(material):
    body = np.full((3, 3, 3), material)
    body[1, 1, 1] = 3
    skin, vertices = still(body)
    camera = aim(np.array([0, 0, 1.5]), 3.0, -1.0, 320, 180)
    frame = draw(skin, vertices, camera, 320, 180).astype(float)
    empty = draw(skin, vertices + np.array([0, -900, 0]), camera, 320, 180).astype(float)

    def at(point):
        column, row, _ = camera.project(np.array([point]), 320, 180)[0]
        return int(row), int(column)

    top, front, side = (frame[at(p)] for p in ([0, 0, 3], [0, -1.5, 1.5], [1.5, 0, 1.5]))
    hue = np.array(COLOURS[material])
    assert front / front.sum() == pytest.approx(hue / hue.sum(), abs=0.02)
    assert top.sum() > 1.2 * side.sum()
    ray = camera.sun_axes[2]
    shaded = at(np.array([1.3, 1, 1.8]) - ray * 1.8 / ray[2])
    assert frame[shaded].sum() < 0.8 * empty[shaded].sum()
    assert abs(empty[at([-1, -1, 0])].sum() - empty[at([1, -1, 0])].sum()) > 50  # Two tiles.
    outline = colourful(frame).argmax(axis=0)[140:180]  # The first body pixel down each column.
    above = (np.ptp(frame, axis=-1) - np.ptp(empty, axis=-1))[outline - 1, np.arange(140, 180)]
    assert np.mean(above > 5) > 0.1  # Partly covered pixels.


def test_the_camera_follows_the_walker(walker):
    (result,) = amble.evaluate([walker], record=True)
    scene = Scene(skin_of(amble.VoxelCreature(walker)), result.trajectory, amble.World())
    assert result.fitness > 15
    for time_s in np.linspace(0, 0.8, 9):
        rows, columns = np.nonzero(colourful(scene.picture(time_s, 320, 180)))
        assert (rows.mean(), columns.mean()) == pytest.approx((90, 160), abs=25)
        assert 0 < rows.min() < rows.max() < 179


@pytest.fixture
def captions(monkeypatch):
    written, caption = [], takes.Caption
    monkeypatch.setattr(takes, "Caption", lambda *a: written.append(a[:3]) or caption(*a))
    return written


def test_an_mp4_plays_at_the_pace_that_its_caption_states(finished_run, tmp_path, captions):
    out = amble.film(finished_run.folder, tmp_path / "-a b%d.MP4", width=320)
    assert imageio_ffmpeg.count_frames_and_secs(out)[0] == 30 * 2 * 0.025 * 20
    [(title, speed, pace)] = captions
    assert title == f"Generation {finished_run.champion.generation}"
    assert speed.startswith(f"{finished_run.champion.speed_m_s * 1000:.3g} mm/s")
    assert pace.startswith("Slowed 20 times")


def test_a_gif_moves_and_loops_and_a_png_has_the_size_asked(walker, tmp_path):
    out = amble.film(walker, tmp_path / "a.gif", world=BRIEF_WORLD, width=240, slowdown=40)
    with Image.open(out) as gif:
        shown = [
            (np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(gif)
        ]
        assert gif.info["loop"] == 0
    assert sum(duration for _, duration in shown) == 2000
    assert np.mean(colourful(shown[0][0]) != colourful(shown[6][0])) > 0.005
    with Image.open(amble.film(walker, tmp_path / "a%d.png", width=200, height=300)) as png:
        assert png.size == (200, 300)


def test_the_evolution_film_runs_from_the_first_champion_to_the_last(
    finished_run, tmp_path, captions
):
    out = amble.film(finished_run, tmp_path / "e.mp4", evolution=True, width=320)
    shown = [int(title.split()[1]) for title, _, _ in captions]
    speeds = [float(speed.split()[0]) for _, speed, _ in captions]
    assert len(shown) > 1
    assert (shown[0], shown, speeds) == (0, sorted(shown), sorted(speeds))
    assert speeds[-1] == pytest.approx(finished_run.history[-1].best_speed_m_s * 1000, rel=0.01)
    assert imageio_ffmpeg.count_frames_and_secs(out)[0] == 30 * len(shown)


def test_a_race_ends_with_each_as_far_along_as_its_audited_speed(walker, tmp_path, monkeypatch):
    turned, slower = np.rot90(walker, 3), amble.VoxelCreature(walker, amplitude=0.09)
    field, notes, track = [walker, turned, slower], [], races.Track
    monkeypatch.setattr(races, "Track", lambda *a: notes.extend(e.note for e in a[0]) or track(*a))
    with Image.open(amble.film(field, tmp_path / "race.png", height=380)) as png:
        lanes = np.array_split(colourful(np.array(png))[:354], 3)
    speeds = [amble.audit(body).audited_speed_m_s for body in field]
    assert notes == [f"{speed * 1000:.3g} mm/s" for speed in speeds]
    ends = [np.nonzero(lane)[1].mean() for lane in lanes]
    with Image.open(amble.film(field, tmp_path / "early.png", height=380, cycles=20)) as png:
        halfway = [
            np.nonzero(lane)[1].mean() for lane in np.array_split(colourful(np.array(png))[:354], 3)
        ]
    gains = np.subtract(ends, halfway)
    assert gains / gains[0] == pytest.approx(np.divide(speeds, speeds[0]), abs=0.05)
    assert ends[2] < 0.9 * ends[0] == pytest.approx(0.9 * ends[1], rel=0.03)


def test_a_race_is_in_one_world_and_names_a_runner_that_cannot_run(walker, tmp_path):
    with pytest.raises(amble.InputError, match="different worlds"):
        amble.film([walker, amble.VoxelCreature(walker, world="sprint")], tmp_path / "a.png")
    with pytest.raises(amble.InputError, match="body of 2 has no muscle"):
        amble.film([walker, np.ones((2, 2, 2), int)], tmp_path / "a.png")


def test_the_fitness_curve_grows(finished_run):
    chart = GrowingChart(finished_run, 460, 720)
    ink = [colourful(chart.picture(reached, (8, 0.0))).sum() for reached in (10, 30, 60)]
    assert ink[0] < ink[1] < ink[2]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.avi", {}, "mp4, .gif or .png"),
        ("missing/a.mp4", {}, "folder that exists"),
        ("a.mp4", {"width": 321}, "multiple of 2"),
        ("a.mp4", {"slowdown": float("nan")}, "finite"),
        ("a.mp4", {"slowdown": 1e8}, "over the limit"),
        ("a.mp4", {"cycles": 33}, "only 32"),
        ("a.mp4", {"evolution": True}, "needs a run"),
        ("a.mp4", {"world": {"gravity": 1e30}}, "diverged"),
    ],
)
def test_a_film_that_cannot_be_made_says_why(walker, tmp_path, name, options, cause):
    with pytest.raises(amble.InputError, match=cause):
        amble.film(walker, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
