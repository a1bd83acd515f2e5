"""The commands that take creature files."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import amble
from amble.cli import printing
from amble.cli.options import AsJson, Cost, Device, Engine, Task, Trust, Workers, WorldName, given
from amble.errors import InputError
from amble.files import unused_path

if TYPE_CHECKING:
    from amble.creatures.robots.reading import RobotFile

app = typer.Typer()

Sources = Annotated[list[Path], Argument(help="Robot files, runs, or names in `amble list`.")]
Dialect = Annotated[
    str | None,
    Option(help="Of a .vxa: classic, main, land-water or voxcraft.  [default: told from the file]"),
]
BodyOnly = Annotated[
    bool, Option("--body-only", help="Take just the materials, and leave the rest of the file.")
]
Depth = Annotated[int | None, Option(help="Voxels to extrude an EvoGym robot by.  [default: 4]")]
ObjectName = Annotated[
    str | None, Option("--object", help="The robot in an EvoGym world.  [default: the plain one]")
]


def _import_tasks(sources: "list[RobotFile]") -> None:
    from amble.envs.tasks import find_task
    from amble.runs.run import reading_at

    for each in sources:
        held = amble.open_run(each).experiment if each.path.is_dir() else reading_at(each).creature
        find_task((held and held.task) or "walk", may_import=True)


def _plainly(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_plainly(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ("; " if any(" " in str(each) for each in value) else " ").join(map(_plainly, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)


@app.command()
def inspect(
    files: Sources,
    dialect: Dialect = None,
    depth: Depth = None,
    object_name: ObjectName = None,
    as_json: AsJson = False,
) -> None:
    """Show what a robot file holds, and what is not supported."""
    for path in files:
        report = amble.inspect(path, dialect=dialect, depth=depth, object_name=object_name)
        if as_json:
            print(json.dumps(report))
            continue
        print(report.pop("file"))
        objects = {f"object {name}": each for name, each in report.pop("objects", {}).items()}
        for name, value in (report | objects).items():
            if value is not None and not name.startswith("shape_"):
                print(f"  {name}: {_plainly(value) or 'none'}")


@app.command()
def simulate(
    files: Sources,
    task: Task = None,
    world: WorldName = None,
    engine: Engine = None,
    rival: Annotated[
        Path | None, Option(help="Whom they meet in the task cube.  [default: a block]")
    ] = None,
    cost: Cost = None,
    quick: Annotated[bool, Option("--quick", help="Use the setting that searches use.")] = False,
    trust: Trust = False,
    dialect: Dialect = None,
    body_only: BodyOnly = False,
    depth: Depth = None,
    object_name: ObjectName = None,
    workers: Workers = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Score creatures, each in its own task and world unless one is named."""
    from amble.creatures.files import creature_of
    from amble.creatures.robots.reading import RobotFile
    from amble.runs.run import creature_at, reading_at

    sources = [RobotFile(path, dialect, body_only, depth, object_name) for path in files]
    _import_tasks(sources if trust else [])
    readings = list(map(reading_at, sources))
    creatures = list(map(creature_of, readings, sources))
    options = given(precise=not quick, engine=engine, rival=rival and creature_at(rival))
    options |= given(cost=cost, device=device)
    results = amble.evaluate(creatures, task, world, workers, **options)
    for path, reading, creature, result in zip(files, readings, creatures, results, strict=True):
        scores = {key: value for key, value in vars(result).items() if key != "trajectory"}
        scores["dialect"] = None if body_only else reading.dialect
        line = printing.trial(path, result, task or getattr(creature, "task", None) or "walk")
        print(json.dumps({"file": str(path), **scores}) if as_json else line)


@app.command()
def convert(
    source: Annotated[Path, Argument(help="A creature file, a run folder or a stock body.")],
    out: Annotated[
        Path,
        Argument(
            help="A new .json; for voxels .vxa, .npy, .npz or .txt; if jointed .xml or .urdf."
        ),
    ],
    dialect: Dialect = None,
    body_only: BodyOnly = False,
    depth: Depth = None,
    object_name: ObjectName = None,
) -> None:
    """Write a creature in another format."""
    if out.exists() or not out.parent.is_dir():
        raise InputError(f"cannot write {out}: it must be a new file in a folder that exists")
    choices = given(dialect=dialect, body_only=body_only, depth=depth, object_name=object_name)
    amble.save(amble.load(source, **choices), out)
    print(out)


@app.command()
def render(
    sources: Annotated[list[Path], Argument(help="A run folder or a creature file; several race.")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="An .mp4, .gif or .png.  [default: a new .mp4]")
    ] = None,
    evolution: Annotated[
        bool, Option("--evolution", help="Film successive champions beside the fitness curve.")
    ] = False,
    genome: Annotated[
        bool, Option("--genome", help="Draw a sims genome's graph beside its body, as a .png.")
    ] = False,
    growth: Annotated[
        bool, Option("--growth", help="Film the champion of an lsystem or grn run as it grows.")
    ] = False,
    task: Task = None,
    world: WorldName = None,
    engine: Engine = None,
    width: Annotated[int | None, Option(help="[default: 1280, or 640 for a gif]")] = None,
    height: Annotated[int | None, Option(help="[default: 9/16 of the width]")] = None,
    slowdown: Annotated[
        float | None,
        Option(help="Times slower than life.  [default: two cycles a second, or life]"),
    ] = None,
    cycles: Annotated[
        int | None, Option(help="Film this many at the trial's end.  [default: 20; evolution 5]")
    ] = None,
    trust: Trust = False,
    dialect: Dialect = None,
    body_only: BodyOnly = False,
    depth: Depth = None,
    object_name: ObjectName = None,
    workers: Workers = None,
) -> None:
    """Film a creature, a race, a run's evolution, or a body growing."""
    from amble.creatures.robots.reading import RobotFile

    files = [RobotFile(path, dialect, body_only, depth, object_name) for path in sources]
    _import_tasks(files if trust else [])
    if growth and trust and sources[0].is_dir():
        run = amble.open_run(sources[0])
        run.encoding(run.stages[0], trust=True)
    source = files if files[1:] else files[0]
    name = "race" if sources[1:] else sources[0].resolve().stem or "film"
    name += "-evolution" * evolution + "-growth" * growth
    options = given(world=world, width=width, height=height, slowdown=slowdown, cycles=cycles)
    options |= given(task=task, engine=engine, genome=genome, growth=growth)
    out = out or unused_path(Path(name + ("-genome.png" if genome else ".mp4")))
    print(amble.film(source, out, evolution=evolution, workers=workers, **options))
