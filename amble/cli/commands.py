"""The commands. Each imports what it needs when it runs, so that `--help` stays quick."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import amble
from amble.cli import printing
from amble.files import unused_path

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

Task = Annotated[str | None, Option(help="What to score.  [default: walk]")]
WorldName = Annotated[str | None, Option(help="A world's name, or a .toml file.")]
Size = Annotated[int | None, Option(help="Voxels along each side of the grid.  [default: 10]")]
Budget = Annotated[int | None, Option(help="Trials in a run.  [default: 3000]")]
Workers = Annotated[int | None, Option(help="Threads.  [default: one a core]")]
Folder = Annotated[Path | None, Option(help="A new or empty folder.  [default: one under runs/]")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _print_version(wanted: bool) -> None:
    if wanted:
        print("amble", amble.__version__)
        raise typer.Exit


@app.callback()
def _amble(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Evolve creatures that move. Start with `amble evolve`."""


@app.command()
def evolve(
    experiment: Annotated[Path | None, Argument(help="A .toml file; options override it.")] = None,
    encoding: Annotated[str | None, Option(help="See `amble list`.  [default: cppn]")] = None,
    search: Annotated[str | None, Option(help="[default: the encoding's own]")] = None,
    task: Task = None,
    world: WorldName = None,
    size: Size = None,
    evaluations: Budget = None,
    seed: Annotated[int | None, Option(help="Same seed, same run.  [default: 1]")] = None,
    workers: Workers = None,
    out: Folder = None,
    video: Annotated[bool | None, Option(help="Film the champion.  [default: video]")] = None,
    as_json: AsJson = False,
) -> None:
    """Evolve a walker, audit it and film it."""
    settings = _given(encoding=encoding, search=search, task=task, world=world, size=size)
    settings |= _given(evaluations=evaluations, seed=seed, video=video)
    printing.outcome(amble.evolve(experiment, out=out, workers=workers, **settings), as_json)


@app.command()
def resume(
    folder: Annotated[Path, Argument(help="A run or a comparison.")],
    evaluations: Annotated[int | None, Option(help="Extend each run to this many in all.")] = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Finish or extend a run or a comparison."""
    printing.outcome(amble.resume(folder, evaluations, workers=workers), as_json)


@app.command()
def compare(
    encodings: Annotated[
        str, Option(help="Methods between commas: an encoding, or encoding+search.")
    ] = "cppn,direct",
    runs: Annotated[int, Option(help="Seeds for each method.")] = 5,
    task: Task = None,
    world: WorldName = None,
    size: Size = None,
    evaluations: Budget = None,
    seed: Annotated[int | None, Option(help="The first seed.  [default: 1]")] = None,
    workers: Workers = None,
    out: Folder = None,
    video: Annotated[bool, Option(help="Film each run's champion.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run several methods on equal budgets; write results.csv."""
    settings = _given(task=task, world=world, size=size, evaluations=evaluations, seed=seed)
    done = amble.compare(encodings, runs=runs, out=out, workers=workers, video=video, **settings)
    printing.outcome(done, as_json)


@app.command()
def simulate(
    files: Annotated[list[Path], Argument(help="Creature files (.json, .npy) or run folders.")],
    task: Task = None,
    world: WorldName = None,
    quick: Annotated[bool, Option("--quick", help="Use the setting that searches use.")] = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Score creatures, each in its own world unless one is named."""
    from amble.runs.run import creature_at

    creatures = [creature_at(path) for path in files]
    results = amble.evaluate(creatures, task or "walk", world, workers, precise=not quick)
    for path, result in zip(files, results, strict=True):
        scores = {key: value for key, value in vars(result).items() if key != "trajectory"}
        print(
            json.dumps({"file": str(path), **scores}) if as_json else printing.trial(path, result)
        )


@app.command()
def render(
    source: Annotated[Path, Argument(help="A run folder or a creature file.")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="An .mp4, .gif or .png.  [default: a new .mp4]")
    ] = None,
    evolution: Annotated[
        bool, Option("--evolution", help="Film successive champions beside the fitness curve.")
    ] = False,
    world: WorldName = None,
    width: Annotated[int | None, Option(help="[default: 1280, or 640 for a gif]")] = None,
    height: Annotated[int | None, Option(help="[default: 9/16 of the width]")] = None,
    slowdown: Annotated[
        float | None, Option(help="Times slower than life.  [default: two cycles a second]")
    ] = None,
    cycles: Annotated[
        int | None, Option(help="Film this many at the trial's end.  [default: 20; evolution 5]")
    ] = None,
    workers: Workers = None,
) -> None:
    """Film a creature, or a run's evolution."""
    name = (source.resolve().stem or "film") + ("-evolution" if evolution else "")
    options = _given(world=world, width=width, height=height, slowdown=slowdown, cycles=cycles)
    out = out or unused_path(Path(f"{name}.mp4"))
    print(amble.film(source, out, evolution=evolution, workers=workers, **options))


@app.command("list")
def list_choices(as_json: AsJson = False) -> None:
    """Show the encodings, searches, tasks and worlds."""
    printing.choices(as_json)
