"""A race: each creature in a lane of its own, turned to go right, and all at one scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amble.render.camera import ELEVATION, Floats, downhill_bearing, from_afar
from amble.render.captions import Lettering, Line
from amble.render.floor import HAZE
from amble.render.picture import is_terrain
from amble.render.scene import Frame, Scene

_GAP = 2  # Pixels around each lane.
_MOST_RADII = 12  # Along a lane. For a longer race the floor slides by, and bodies stay large.
_RULE = np.array([120, 130, 150])


class Runner(NamedTuple):
    scene: Scene
    travel: Floats  # Edges covered by each recorded frame; negative if it goes the wrong way.
    along_x: bool  # Whether that is the way to go. If not, any way will do.

    def view(self) -> tuple[float, float]:
        """The heading that goes to the right in its lane, and the camera's elevation."""
        path = self.scene.trajectory.centre_m
        heading = math.atan2(*(path[-1] - path[0])[1::-1])
        if self.along_x:
            heading = downhill_bearing(self.scene.ground) + math.pi / 2
        return heading, max(self.scene.elevation_from(heading - math.pi / 2), ELEVATION)


class Entry(NamedTuple):
    label: str
    note: str
    runner: Runner | None


class Track:
    """Entries fill the rows from left to right, above a footnote."""

    def __init__(
        self, entries: Sequence[Entry], columns: int, footnote: str, width: int, height: int
    ) -> None:
        self._entries, self._size = entries, (height, width, 3)
        rows = math.ceil(len(entries) / columns)
        letters = min(width / 72, height / rows / 7.5)
        across, down = width // columns, int(height - 1.8 * letters) // rows
        self._lane = across - 2 * _GAP, down - 2 * _GAP
        self._corners = [
            (i % columns * across + _GAP, i // columns * down + _GAP) for i in range(len(entries))
        ]
        runners = [entry.runner for entry in entries if entry.runner]
        self._views = {runner.scene: runner.view() for runner in runners}
        radius = max(runner.scene.radius for runner in runners)
        farthest = max(float(runner.travel.max()) for runner in runners)
        back = -min(float(runner.travel.min()) for runner in runners)
        whole_way = min(back + farthest + 2.6 * radius, _MOST_RADII * radius)
        self._scale = min(0.5 * self._lane[1] / radius, self._lane[0] / whole_way)
        self._pace = min(
            self._scale, (self._lane[0] - 2.6 * radius * self._scale) / (back + farthest + 1e-9)
        )
        self._start = 1.2 * radius * self._scale + back * self._pace
        room = int((self._lane[0] / letters - 8) / 0.68)  # Characters, beside the note.
        lines = [Line(footnote, letters / 2, height - 0.6 * letters, 0.85 * letters)]
        for (label, note, _), (x, y) in zip(entries, self._corners, strict=True):
            left, right, top = x + letters / 2, x + self._lane[0] - letters / 2, y + 1.3 * letters
            if len(label) > room:
                label = f"{label[: room // 2]}…{label[-(room // 2) :]}"
            lines += [Line(label, left, top, letters, bold=True)]
            lines += [Line(note, right, top, letters, from_right=True)]
        self._lettering = Lettering(lines, width, height)

    def _picture(self, runner: Runner, progress: float) -> Frame:
        """The camera stands still for a straight walker, and drifts to keep a curving one in."""
        scene, (width, height) = runner.scene, self._lane
        times, (heading, elevation) = scene.trajectory.time_s, self._views[scene]
        time_s = scene.time_at(progress)
        level = scene.target(time_s)[2] if is_terrain(scene.ground) else scene.mean_height
        travel = float(np.interp(time_s, times, scene.smoothed(runner.travel)))
        place = self._start + travel * self._pace
        ahead = (width / 2 - place) / self._scale
        target = scene.target(time_s) + ahead * np.array([math.cos(heading), math.sin(heading), 0])
        target[2] = level + 0.04 * height / self._scale
        camera = from_afar(target, self._scale, heading - math.pi / 2, width, elevation)
        picture = scene.seen_by(camera, time_s, width, height)
        first, last = sorted((round(self._start), round(place)))
        picture[-max(height // 30, 2) :, first : last + 1] = _RULE
        return picture

    def frame(self, progress: float) -> Frame:
        frame, (width, height) = np.full(self._size, 255, np.uint8), self._lane
        for entry, (x, y) in zip(self._entries, self._corners, strict=True):
            lane = HAZE if entry.runner is None else self._picture(entry.runner, progress)
            frame[y : y + height, x : x + width] = lane
        return self._lettering.stamp(frame)
