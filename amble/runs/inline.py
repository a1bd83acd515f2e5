"""Films that play in a notebook."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from amble.runs.films import Source, film

_WIDTH = 640  # The film is kept inside the notebook, so it is small.


@dataclass(frozen=True)
class Clip:
    mp4: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        source = f"data:video/mp4;base64,{b64encode(self.mp4).decode()}"
        return f'<video src="{source}" controls autoplay loop muted playsinline></video>'


def play(source: Source | Sequence[Source], width: int = _WIDTH, **options: Any) -> Clip:
    """A film that plays where a notebook's cell ends with it. It takes what `film` takes."""
    with TemporaryDirectory() as folder:
        path = film(source, Path(folder) / "clip.mp4", width=width, **options)
        return Clip(path.read_bytes())
