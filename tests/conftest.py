import logging
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

import amble
from amble.compiled import COMPILING
from amble.creatures.stock import arch
from amble.runs.defaults import resolve

settings.register_profile("amble", deadline=None, derandomize=True, database=None, max_examples=25)
settings.load_profile("amble")

# A job that a shell starts with & ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Which test is the first to compile a kernel is chance.
logging.getLogger("amble").addFilter(lambda record: record.msg != COMPILING)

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
QUIET_BROWSER = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def headless_chromium():
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program
    assert driver
    options = webdriver.ChromeOptions()
    options.binary_location = program
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in QUIET_BROWSER.split() + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def small_run(folder, **changes):
    return amble.evolve(out=folder, **{**SMALL_RUN, **changes})


def run_amble(*arguments, **options):
    command = [*AMBLE, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    done.stderr = done.stderr.replace(COMPILING + "\n", "")
    return done


def founders(count):
    """Random Sims creatures."""
    experiment, rng = resolve({"encoding": "sims"}), np.random.default_rng(0)
    encoding = experiment.new_encoding(experiment.space)
    return [encoding.decode(encoding.random(rng)) for _ in range(count)]


def waving(body, lag=1.0):
    """The first hinge of each part follows the clock, `lag` radians ahead of the part before.

    Each also pulls back toward straight.
    """
    links = [
        (1 + channel, neuron, 0, 0.5 * (hinge == 0) * wave(lag * part))
        for neuron, (part, hinge) in enumerate(body.hinges)
        for channel, wave in enumerate((np.cos, np.sin))
    ]
    links += [(3 + neuron, neuron, 0, -0.3) for neuron in range(len(body.hinges))]
    effectors = [(*hinge, neuron) for neuron, hinge in enumerate(body.hinges)]
    sensors = [("clock", 0, 0), ("clock", 0, 1), *(("angle", *hinge) for hinge in body.hinges)]
    return body.with_brain(amble.Brain(sensors, ["sum"] * len(effectors), links, effectors))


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

    def unstable(creature, *how):
        simulation = start(creature, *how)
        if np.any(creature.materials == 2):
            simulation.lattice.table[layout.LINK_STIFFNESS : layout.LINK_STIFFNESS + 3] *= 3000
        return simulation

    monkeypatch.setattr(trials, "VoxelSimulation", unstable)


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("finished") / "run", video=True)


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") and shutil.which("chromedriver")
    if not found and not os.environ.get("AMBLE_NEEDS_BROWSER"):
        pytest.skip("needs chromium and chromedriver on the PATH")
    with headless_chromium() as chrome:
        yield chrome
