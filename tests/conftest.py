import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

import amble
from amble.creatures.stock import arch

settings.register_profile("amble", deadline=None, derandomize=True, database=None, max_examples=25)
settings.load_profile("amble")

BRIEF_WORLD = {"settle_cycles": 1, "warmup_cycles": 1, "cycles": 2}
SMALL_RUN = {
    "size": 4,
    "world": BRIEF_WORLD,
    "evaluations": 60,
    "search_options": {"population": 8},
    "video": False,
    "progress": False,
}
BRIEF_TRAINING = {"training_steps": 40}
AMBLE = [sys.executable, "-m", "amble"]


def small_run(folder, **changes):
    return amble.evolve(out=folder, **{**SMALL_RUN, **changes})


def run_amble(*arguments, **options):
    command = [*AMBLE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.fixture
def walker():
    return arch().materials.copy()


@pytest.fixture
def lopsided(walker):
    """A walker with no symmetry, so that it travels along both axes."""
    walker[0, 0, :2] = 0
    walker[3, 3, 3] = 2
    return walker


@pytest.fixture
def wild(monkeypatch):
    """Let bodies with a hard voxel take a step that is too long, so that they truly blow up."""
    from amble.envs import trials
    from amble.physics.voxel import layout

    start = trials.VoxelSimulation

    def unstable(creature, world, accuracy):
        simulation = start(creature, world, accuracy)
        if np.any(creature.materials == 2):
            simulation.lattice.table[layout.LINK_STIFFNESS : layout.LINK_STIFFNESS + 3] *= 3000
        return simulation

    monkeypatch.setattr(trials, "VoxelSimulation", unstable)


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("finished") / "run", video=True)
