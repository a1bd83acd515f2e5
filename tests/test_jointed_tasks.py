"""Tasks, runs, films and analyses of jointed creatures."""

import csv
import json
import sys
from importlib.util import find_spec

import imageio_ffmpeg
import numpy as np
import pytest
from conftest import founders, small_run, waving
from PIL import Image
from test_render import colourful

import amble
from amble import Brain, InputError, JointedWorld
from amble.creatures.boxes import corners
from amble.creatures.files import to_json
from amble.creatures.stock import arch, quadruped, snake
from amble.envs.tasks import TASKS
from amble.envs.trials import trial_for
from amble.physics.trajectory import Trajectory
from amble.runs import takes

ENGINES = [name for name in ("mujoco", "pybullet") if find_spec(name)]
WORLD = JointedWorld(warmup_cycles=0, cycles=3)

JOINTED_TASKS = [name for name, task in TASKS.items() if "jointed" in task.kinds]


def along_x(*distances, **more):
    frames = np.interp(np.arange(91), np.linspace(0, 90, len(distances)), distances)
    return Trajectory(np.arange(91) / 30, np.outer(frames, [1, 0, 0]), **more)


def test_a_swim_is_its_greatest_distance_with_the_last_third_doubled():
    swims = [(0, 1, 2, 3), (0, 3, 3, 3), (0, 0, 0, 3), (0, 3, 0, 0)]
    scores = [TASKS["swim"].score(along_x(*swim), WORLD) for swim in swims]
    assert scores == pytest.approx([3, 2.25, 4.5, 2.25])


def test_a_jump_is_the_greatest_height_of_the_lowest_corner():
    kick = Brain(
        [("clock", 0, 0)], ["sign-of"], [(1, 0, 0, 1)], [(part, 1, 0) for part in (1, 3, 5, 7)]
    )
    (result,) = amble.evaluate([quadruped().with_brain(kick)], "jump", record=True)
    path, sizes = result.trajectory, quadruped().boxes[:, 7:]
    poses = zip(path.positions_m, path.orientations, strict=True)
    assert (
        0.03
        < result.fitness
        == pytest.approx(max(corners(*p, sizes)[..., 2].min() for p in poses), abs=1e-5)
    )


def steering(gain):
    """A swimming snake that bends toward the light."""
    brain = waving(snake(), lag=-1).brain.document()
    turns = [
        (15 + hinge, neuron, 0, gain * (1, -1)[hinge])
        for neuron, (_, hinge) in enumerate(snake().hinges)
    ]
    sensors = [*brain["sensors"], ("light", 0, 1), ("light", 0, 2)]
    return snake().with_brain(
        Brain(**brain | {"sensors": sensors, "links": brain["links"] + turns})
    )


def test_a_blind_swimmer_earns_nothing_by_following_and_one_that_steers_does():
    blind, seeing = amble.evaluate([steering(0), steering(0.15)], "follow-water", {"cycles": 20})
    assert amble.evaluate([steering(0)], "swim", {"cycles": 20})[0].distance_m > 4
    assert (blind.fitness, seeing.fitness > 2) == (0, True)
    assert amble.audit(steering(0.15), {"cycles": 20}, "follow-water").audited_speed_m_s > 0.1


@pytest.mark.parametrize("task", ["follow", "follow-water"])
def test_the_audits_lights_are_new_and_each_set_cancels(task):
    lights, unseen = TASKS[task].lights, TASKS[task].unseen_lights
    assert np.abs([lights.sum(axis=0), unseen.sum(axis=0)]).max() < 1e-12
    assert (lights @ unseen.T).max() < 0.75


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("task", JOINTED_TASKS)
def test_either_engine_runs_every_task(task, engine):
    (result,) = amble.evaluate(
        [waving(quadruped())], task, {"cycles": 1}, engine=engine, record=True
    )
    assert result.status == "ok"
    assert np.ptp(result.trajectory.positions_m, axis=0).max() > 0.05


def test_the_audit_is_the_two_spans_after_the_trial_and_the_trial_in_the_other_engine(monkeypatch):
    swimmer = waving(snake()).in_world(WORLD, "swim")
    found = amble.audit(swimmer)
    path = amble.evaluate([swimmer], world=WORLD.replace(cycles=9), precise=True, record=True)[
        0
    ].trajectory
    speeds = np.linalg.norm(np.diff(path.centre_m[::90], axis=0), axis=1) / 3
    assert (found.speed_m_s, found.audited_speed_m_s) == pytest.approx(
        (speeds[0], speeds[1:].mean())
    )
    if ENGINES[1:]:
        (again,) = amble.evaluate([swimmer], precise=True, engine="pybullet")
        assert (found.other_engine, found.other_engine_speed_m_s) == ("pybullet", again.speed_m_s)
    monkeypatch.setattr("amble.envs.audit.is_installed", lambda _: False)
    assert amble.audit(swimmer).other_engine is None


@pytest.fixture(scope="module")
def swum(tmp_path_factory):
    settings = {"size": 6, "evaluations": 200, "search_options": {"population": 40}, "video": True}
    return small_run(
        tmp_path_factory.mktemp("swum") / "run", encoding="sims", task="swim", **settings
    )


def test_a_sims_run_improves_and_leaves_every_file(swum):
    assert swum.history[-1].median_fitness > 3 * swum.history[0].median_fitness
    assert {path.name for path in swum.folder.iterdir()} - {".lock"} == {
        *("experiment.toml", "run.sqlite", "history.csv", "summary.json", "progress.png"),
        *(
            "champion.json",
            "champion.mp4",
            "champion.xml",
            "champion.urdf",
            "genome.json",
            "genome.png",
        ),
    }
    champion, summary = amble.load(swum.folder / "champion.json"), swum.summary["champion"]
    assert to_json(amble.load(swum.folder / "genome.json")) == to_json(champion)
    assert amble.evaluate([champion])[0].fitness == summary["fitness"]
    assert amble.audit(champion).audited_speed_m_s == summary["audited_speed_m_s"]


def test_a_run_can_be_in_pybullet_and_is_then_audited_in_mujoco(tmp_path):
    pytest.importorskip("pybullet")
    run = small_run(tmp_path, encoding="sims", engine="PyBullet", evaluations=6)
    assert (run.champion.creature.world.engine, run.champion.audit.other_engine) == (
        "pybullet",
        "mujoco",
    )


def test_a_missing_engine_is_named_before_a_run_starts(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    with pytest.raises(InputError, match="needs pybullet: install amble with its bullet extra"):
        small_run(tmp_path / "run", encoding="sims", engine="pybullet")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_every_analysis_works_on_a_sims_run(swum, tmp_path):
    assert (
        amble.evolvability(swum, mutants=9, walks=1, steps=2, out=tmp_path / "e").numbers[
            "unchanged"
        ]
        < 1
    )
    slices = amble.landscape(
        swum, radii=[1], planes=1, points=3, progress=False, out=tmp_path / "l"
    )
    with (slices.folder / "slices.csv").open() as file:
        fitness = [float(row["fitness"]) for row in csv.DictReader(file)]
    assert (fitness[4], len(set(fitness)) > 4) == (swum.champion.fitness, True)
    other = small_run(
        tmp_path / "other", encoding="sims", task="swim", size=6, seed=2, evaluations=8
    )
    with (
        amble.interpolate(swum, other, steps=3, out=tmp_path / "i").folder / "path.csv"
    ).open() as file:
        speeds = [float(row["speed_m_s"]) for row in csv.DictReader(file)]
    assert speeds[::2] == pytest.approx([swum.champion.speed_m_s, other.champion.speed_m_s])
    with pytest.raises(InputError, match="name a run, not a file"):
        amble.interpolate(swum, other.folder / "champion.json", out=tmp_path / "j")


@pytest.mark.slow
def test_brains_are_compared_on_one_body_in_either_engine(tmp_path):
    settings = {
        "task": "swim",
        "world": {"warmup_cycles": 0, "cycles": 1},
        "evaluations": 4,
        "runs": 1,
    }
    done = amble.compare(
        "direct,neat",
        vary={"engine": ENGINES},
        out=tmp_path,
        workers=1,
        progress=False,
        video=False,
        **settings,
    )
    assert {row.method for row in done.rows} == {"direct", "neat", "direct+random"}
    champions = [amble.load(tmp_path / row.champion) for row in done.rows]
    assert {champion.parts for champion in champions} == {snake().parts}
    assert [champion.world.engine for champion in champions] == [
        row.varied["engine"] for row in done.rows
    ]
    with pytest.raises(InputError, match="cannot make the brains"):
        amble.resume(tmp_path, encodings="sims")


def test_a_comparison_of_jumpers_reports_heights(tmp_path):
    settings = {
        "task": "jump",
        "world": {"cycles": 1},
        "evaluations": 6,
        "runs": 1,
        "baseline": False,
    }
    (row,) = amble.compare(out=tmp_path, workers=1, progress=False, **settings).rows
    summary = json.loads((tmp_path / row.champion).with_name("summary.json").read_text())
    assert (row.method, row.audited_speed_m_s, row.fitness) == (
        "sims",
        summary["champion"]["audited_speed_m_s"],
        summary["champion"]["audited_fitness"],
    )
    assert "audited fitness" in (tmp_path / "report.html").read_text()


def orange(frame):
    return frame[..., 0].astype(int) - frame[..., 2] > 60


@pytest.mark.parametrize("task", JOINTED_TASKS)
def test_every_task_is_filmed_with_the_creature_in_view(task):
    trial = trial_for(waving(snake()), task, {"cycles": 3})
    scene, result = takes.scene_of(trial, 3, precise=False)
    assert result == amble.evaluate([trial.creature], task, trial.world)[0]
    for progress in (0, 0.5, 1):
        frame = scene.picture(scene.time_at(progress), 320, 180)
        rows, columns = np.nonzero(orange(frame))
        assert (rows.mean(), columns.mean()) == pytest.approx((90, 160), rel=0.9)
        assert (colourful(frame[-5:]).mean() > 0.5) == (not trial.task.on_land)


def test_swimmers_race_jumpers_stand_side_by_side_and_a_genome_is_drawn(swum, tmp_path):
    out = amble.film([swum, swum], tmp_path / "race.mp4", width=320)
    assert imageio_ffmpeg.count_frames_and_secs(out)[0] == 30 * 4
    with Image.open(amble.film(founders(2), tmp_path / "a.png", task="jump", world=WORLD)) as png:
        assert all(colourful(half).any() for half in np.hsplit(np.array(png), 2))
    amble.film(swum.folder / "genome.json", tmp_path / "g.png", genome=True)
    assert (tmp_path / "g.png").read_bytes() == (swum.folder / "genome.png").read_bytes()
    with pytest.raises(InputError, match="cannot be filmed together"):
        amble.film([arch(), snake()], tmp_path / "a.png")
    with pytest.raises(InputError, match="different tasks"):
        amble.film([swum, snake()], tmp_path / "a.png")
