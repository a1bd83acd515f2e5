"""Words over a frame."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from amble.render.scene import Frame

INK = (28, 36, 54)
_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_SOFT = 190  # Opacity of the smaller lines.


class Caption:
    """A title and a line under it at the top left, and a footnote, set once for many frames."""

    def __init__(self, title: str, subtitle: str, footnote: str, width: int, height: int) -> None:
        unit = min(height / 720, width / 760)
        mask = Image.new("L", (width, height))
        for text, face, size, y, opacity in (
            (title, "DejaVuSans-Bold", 38, 66 * unit, 255),
            (subtitle, "DejaVuSans", 25, 105 * unit, _SOFT),
            (footnote, "DejaVuSans", 20, height - 28 * unit, _SOFT),
        ):
            font = ImageFont.truetype(_FONTS / f"{face}.ttf", max(size * unit, 4))
            line = " ".join(text.split())
            ImageDraw.Draw(mask).text((36 * unit, y), line, opacity, font, anchor="ls")
        self._where = np.nonzero(np.asarray(mask))
        self._opacity = np.asarray(mask)[self._where][:, None] / np.float32(255)

    def stamp(self, frame: Frame) -> Frame:
        """Write on `frame`, and return it."""
        behind = frame[self._where].astype(np.float32)
        frame[self._where] = behind + self._opacity * (np.array(INK, np.float32) - behind)
        return frame
