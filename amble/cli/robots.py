"""The commands that take creature files."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import amble
from amble.cli import printing
from amble.cli.options import AsJson, Engine, Task, Workers, WorldName, given
from amble.errors import InputError
from amble.files import unused_path

app = typer.Typer()


@app.command()
def simulate(
    files: Annotated[list[Path], Argument(help="Creature files, run folders or stock bodies.")],
    task: Task = None,
    world: WorldName = None,
    engine: Engine = None,
    rival: Annotated[
        Path | None, Option(help="Whom they meet in the task cube.  [default: a block]")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Use the setting that searches use.")] = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Score creatures, each in its own task and world unless one is named."""
    from amble.runs.run import creature_at

    creatures = [creature_at(path) for path in files]
    options = given(precise=not quick, engine=engine, rival=rival and creature_at(rival))
    results = amble.evaluate(creatures, task, world, workers, **options)
    for path, creature, result in zip(files, creatures, results, strict=True):
        scores = {key: value for key, value in vars(result).items() if key != "trajectory"}
        line = printing.trial(path, result, task or getattr(creature, "task", None) or "walk")
        print(json.dumps({"file": str(path), **scores}) if as_json else line)


@app.command()
def convert(
    source: Annotated[Path, Argument(help="A creature file, a run folder or a stock body.")],
    out: Annotated[Path, Argument(help="A new .json; or for a jointed body .xml (MJCF) or .urdf.")],
) -> None:
    """Write a creature in another format."""
    from amble.runs.run import creature_at

    if out.exists() or not out.parent.is_dir():
        raise InputError(f"cannot write {out}: it must be a new file in a folder that exists")
    amble.save(creature_at(source), out)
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
    workers: Workers = None,
) -> None:
    """Film a creature, a race, or a run's evolution."""
    source = sources if sources[1:] else sources[0]
    name = "race" if sources[1:] else sources[0].resolve().stem or "film"
    name += "-evolution" if evolution else ""
    options = given(world=world, width=width, height=height, slowdown=slowdown, cycles=cycles)
    options |= given(task=task, engine=engine, genome=genome)
    out = out or unused_path(Path(name + ("-genome.png" if genome else ".mp4")))
    print(amble.film(source, out, evolution=evolution, workers=workers, **options))
