"""A creature's first few cycles, as strips of frames that are drawn when they are asked for."""

import io
from dataclasses import replace
from functools import cached_property

import numpy as np
from PIL import Image

from amble.creatures.kinds import Creature
from amble.envs.evaluation import run_trial
from amble.envs.trials import Status, Trial
from amble.render.scene import Frame, portrait, radius_at_rest
from amble.runs.takes import achievement, scene_of
from amble.worlds import World

WIDTH, HEIGHT = 480, 260
# The page starts to play as soon as it has the first strip, so a strip is short.
STRIPS, FRAMES_A_STRIP, FRAMES_A_SECOND = 12, 5, 20
_VOXEL_CYCLES, _JOINTED_CYCLES = 6, 3  # Two a second; and real time.
_NOTICEABLE = 0.25  # A movement, in edges.
_THUMBNAIL = 128


def _jpeg(picture: Frame) -> bytes:
    stored = io.BytesIO()
    Image.fromarray(picture).save(stored, "JPEG", quality=88)
    return stored.getvalue()


def thumbnail(creature: Creature) -> bytes:
    return _jpeg(portrait(creature, radius_at_rest(creature), _THUMBNAIL, _THUMBNAIL))


class Clip:
    """Making one raises InputError if the creature is unusable or blows up."""

    def __init__(self, trial: Trial) -> None:
        cycles = _VOXEL_CYCLES if isinstance(trial.world, World) else _JOINTED_CYCLES
        brief = replace(trial, world=trial.world.replace(warmup_cycles=0, cycles=cycles))
        self._trial, (self._scene, _) = trial, scene_of(brief, cycles, precise=False)
        self._places = np.asarray(self._scene.trajectory.positions_m) / trial.world.edge_m
        self._strips: dict[int, bytes] = {}

    @property
    def moves(self) -> bool:
        return bool(np.ptp(self._places, axis=0).max() > _NOTICEABLE)

    def resembles(self, other: "Clip") -> bool:
        """Whether the same parts go to the same places, as when a mutation hits an idle neuron."""
        alike = self._places.shape == other._places.shape
        return alike and bool(abs(self._places - other._places).max() <= _NOTICEABLE)

    def strip(self, number: int) -> bytes:
        """A JPEG of frames, one below another."""
        if number not in self._strips:
            frames = number * FRAMES_A_STRIP + np.arange(FRAMES_A_STRIP)
            times = map(self._scene.time_at, frames / (STRIPS * FRAMES_A_STRIP))
            pictures = [self._scene.picture(time, WIDTH, HEIGHT) for time in times]
            self._strips[number] = _jpeg(np.vstack(pictures))
        return self._strips[number]

    @cached_property
    def caption(self) -> str:
        """The score of its whole trial, as a search would see it."""
        result = run_trial(self._trial)
        return achievement(self._trial, result) if result.status == Status.OK else result.status
