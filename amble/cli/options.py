"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

Task = Annotated[str | None, Option(help="What to score.  [default: walk]")]
WorldName = Annotated[str | None, Option(help="A world's name, or a .toml file.")]
Size = Annotated[
    int | None, Option(help="Voxels along a side of the grid, or a length.  [default: 10; 100]")
]
Budget = Annotated[int | None, Option(help="Trials in a run.  [default: 3000 for walk]")]
Workers = Annotated[int | None, Option(help="Cores to use.  [default: all]")]
Folder = Annotated[Path | None, Option(help="A new or empty folder.  [default: one under runs/]")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Trust = Annotated[bool, Option("--trust", help="Import the classes that the folder names.")]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
