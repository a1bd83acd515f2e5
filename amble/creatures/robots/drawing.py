"""A body as plain text: its layers from the bottom up, each seen from above."""

import re

import numpy as np
from numpy.typing import NDArray

from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError

MAX_DRAWING_BYTES, _MAX_LINE = 2**20, 2000
_LETTERS = ".shmc"
_CODES = {mark: code for marks in (_LETTERS, "01234") for code, mark in enumerate(marks)}
_KEY = ". empty, s soft, h hard, m muscle, c counter-phase muscle"
_COMMENT = re.compile(r"(^|\s)#(?![#.\s]*$|[#.shmc0-4]+$).*")  # But not a row drawn with #.
_GAP = re.compile(r"\s*[,;]\s*|\s+")
_DECIMALS = re.compile(
    r"(?<=[0-4])(\.0+)?(e\+0+)?$"
)  # As NumPy and spreadsheets write a whole number.


def _row(line: str, number: int) -> list[int]:
    cells = _COMMENT.sub("", line.strip()).lower().rstrip(",; \t")
    parted = [_DECIMALS.sub("", mark) for mark in _GAP.split(cells)]
    marks = parted if parted[1:] else cells
    for mark in marks:
        if mark not in _CODES:
            raise InputError(f"line {number}: {mark!r:.20} is no material; use 0 to 4, or {_KEY}")
    return [_CODES[mark] for mark in marks]


def from_drawing(text: str) -> VoxelCreature:
    """A line with no cells, whether blank or a comment, ends a layer."""
    layers: dict[int, list[list[int]]] = {}  # By the line on which each starts.
    start, width = 1, None
    for number, line in enumerate(text.splitlines(), 1):
        if len(line) > _MAX_LINE:
            raise InputError(f"line {number} is over the limit of {_MAX_LINE} characters")
        if line.strip() == "#" or not (row := _row(line, number)):
            start = number + 1
            continue
        if len(row) != (width := width or len(row)):
            raise InputError(f"line {number} has {len(row)} cells, but the first row has {width}")
        layers.setdefault(start, []).append(row)
    if not layers:
        raise InputError(f"the drawing has no cells: {_KEY}")
    depth = len(next(iter(layers.values())))
    for start, rows in layers.items():
        if len(rows) != depth:
            raise InputError(
                f"the layer at line {start} has {len(rows)} rows, but the first has {depth}"
            )
    return VoxelCreature(np.array(list(layers.values()))[:, ::-1].T)


def to_drawing(materials: NDArray[np.int8]) -> str:
    lines = [
        f"# {_KEY}",
        "# Layers from the bottom up, seen from above: x runs right, y up the page.",
    ]
    for z, layer in enumerate(materials.T[:, ::-1]):
        lines += ["", f"# z = {z}", *("".join(_LETTERS[code] for code in row) for row in layer)]
    return "\n".join(lines) + "\n"
