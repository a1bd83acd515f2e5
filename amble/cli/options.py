"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

Task = Annotated[
    str | None,
    Option(help="See `amble list`; or module:Class.  [default: a creature's own, or walk]"),
]
WorldName = Annotated[str | None, Option(help="A world's name, or a .toml file.")]
Size = Annotated[
    int | None,
    Option(help="Voxels along a side; the most parts; or a length.  [default: 10; 12; 100]"),
]
Budget = Annotated[
    int | None,
    Option(help="Trials in a run.  [default: 3000 for voxels, 12000 for jointed creatures]"),
]
Engine = Annotated[str | None, Option(help="mujoco or pybullet, for jointed creatures.")]
GivenBody = Annotated[
    str | None, Option(help="Evolve only a brain, for this file, run or stock body.")
]
Start = Annotated[
    str | None, Option(help="Evolve on from the voxel body in this file, run or stock body.")
]
Cost = Annotated[str | None, Option(help="Charge a voxel body for its voxels, muscle or faces.")]
Materials = Annotated[
    int | None,
    Option(help="Use the first 1 to 4 of muscle, soft, counter-phase and hard.  [default: 4]"),
]
Properties = Annotated[
    str | None, Option(help="Evolve each voxel's phase, stiffness, or phase,stiffness.")
]
Device = Annotated[
    str | None, Option(help="cpu, or cuda for voxel bodies on an NVIDIA GPU.  [default: cpu]")
]
Workers = Annotated[int | None, Option(help="Cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Score trials on this Dask cluster, such as tcp://node1:8786."),
]
Folder = Annotated[Path | None, Option(help="A new or empty folder.  [default: one under runs/]")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Trust = Annotated[
    bool, Option("--trust", help="Import the classes and functions that the folder or file names.")
]
Fitness = Annotated[
    str | None,
    Option(help="Your module:function, to maximise; the task is vector, bits or voxels."),
]
Bounds = Annotated[
    str | None, Option(metavar="LOW,HIGH", help="Of each number in the task vector.")
]
EncodingName = Annotated[
    str | None, Option(help="See `amble list`; or module:Class.  [default: cppn]")
]
SavedMap = Annotated[Path | None, Option("--map", help="Use this trained map, or this run's last.")]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="An option of the encoding or the search, or a value of the world; may repeat.",
    ),
]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
