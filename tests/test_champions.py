import gymnasium
import numpy as np
import pytest
from conftest import run_amble

import amble
from amble.creatures.stock import CHAMPIONS, CHAMPIONS_FOLDER
from amble.runs.defaults import resolve


def test_every_shipped_file_has_a_name():
    assert {path.stem for path in CHAMPIONS_FOLDER.iterdir()} == set(CHAMPIONS)


@pytest.mark.parametrize("name", CHAMPIONS)
def test_a_champion_does_its_task_in_its_environment(name):
    creature = amble.load(name)
    task, voxel = creature.task or "walk", isinstance(creature, amble.VoxelCreature)
    least = {"jump": 0.2, "follow-water": 0.1}.get(task, 1)
    assert amble.evaluate([creature])[0].fitness > least
    kind = "Voxel" if voxel else "Creature"
    env = gymnasium.make(f"amble/{kind}{task.title().replace('-', '')}-v0", body=name)
    env.reset(seed=0)
    assert env.step(np.zeros(env.action_space.shape))[-1]["status"] == "ok"


def test_a_champion_is_a_start_and_a_body_unless_a_file_has_its_name(tmp_path, monkeypatch):
    assert resolve({"start": " Voxel-Swimmer"}).task == "swim"
    assert resolve({"body": "jointed-walker"}).kind == "jointed"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "voxel-walker").mkdir()
    with pytest.raises(amble.InputError, match="not a run"):
        amble.load("voxel-walker")


def test_a_champion_is_filmed_by_name(tmp_path):
    done = run_amble("render", "voxel-walker", "-o", tmp_path / "it.png", "--width", 160)
    assert (done.returncode, (tmp_path / "it.png").exists()) == (0, True)
