"""Words over a frame."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from amble.render.scene import Frame

INK = (28, 36, 54)
_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_SOFT = 190  # Opacity of the lines that are not bold.


class Line(NamedTuple):
    text: str
    x: float
    baseline: float
    size: float
    bold: bool = False
    from_right: bool = False


class Lettering:
    """Lines of text, set once for many frames."""

    def __init__(self, lines: Iterable[Line], width: int, height: int) -> None:
        mask = Image.new("L", (width, height))
        for text, x, baseline, size, bold, from_right in lines:
            face = _FONTS / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
            ImageDraw.Draw(mask).text(
                (x, baseline),
                " ".join(text.split()),
                255 if bold else _SOFT,
                ImageFont.truetype(face, max(size, 4)),
                anchor="rs" if from_right else "ls",
            )
        self._where = np.nonzero(np.asarray(mask))
        self._opacity = np.asarray(mask)[self._where][:, None] / np.float32(255)

    def stamp(self, frame: Frame) -> Frame:
        """Write on `frame`, and return it."""
        behind = frame[self._where].astype(np.float32)
        frame[self._where] = behind + self._opacity * (np.array(INK, np.float32) - behind)
        return frame


class Caption(Lettering):
    """A title and a line under it at the top left, and a footnote."""

    def __init__(
        self, title: str, subtitle: str, footnote: str, width: int, height: int, zoom: float = 1
    ) -> None:
        unit = zoom * min(height / 720, width / 760)
        lines = (
            Line(title, 36 * unit, 66 * unit, 38 * unit, bold=True),
            Line(subtitle, 36 * unit, 105 * unit, 25 * unit),
            Line(footnote, 36 * unit, height - 28 * unit, 20 * unit),
        )
        super().__init__(lines, width, height)
