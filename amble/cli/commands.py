"""The commands. Each imports what it needs when it runs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import amble
from amble.cli import analyses, printing, robots
from amble.cli.assignments import assigned, checked
from amble.cli.options import (
    AsJson,
    Assignments,
    Bounds,
    Budget,
    Cost,
    Device,
    EncodingName,
    Engine,
    Fitness,
    Folder,
    GivenBody,
    Materials,
    Properties,
    SavedMap,
    Scheduler,
    Size,
    Start,
    Task,
    Trust,
    Workers,
    WorldName,
    given,
)
from amble.files import unused_path

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.add_typer(analyses.app, name="analyze")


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
    encoding: EncodingName = None,
    search: Annotated[str | None, Option(help="[default: the encoding's own]")] = None,
    assignments: Assignments = None,
    task: Task = None,
    fitness: Fitness = None,
    bounds: Bounds = None,
    world: WorldName = None,
    body: GivenBody = None,
    start: Start = None,
    cost: Cost = None,
    materials: Materials = None,
    properties: Properties = None,
    engine: Engine = None,
    size: Size = None,
    evaluations: Budget = None,
    seed: Annotated[int | None, Option(help="Same seed, same run.  [default: 1]")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = None,
    out: Folder = None,
    video: Annotated[bool | None, Option(help="Film the champion.  [default: video]")] = None,
    gather: Annotated[
        str | None, Option(help="The method that finds a map's training data.  [default: cppn]")
    ] = None,
    train_on: Annotated[
        list[Path] | None, Option(help="Train the map on this run, file or folder; may repeat.")
    ] = None,
    saved_map: SavedMap = None,
    rounds: Annotated[int | None, Option(help="Times to train the map.  [default: 1]")] = None,
    polish: Annotated[
        bool | None, Option(help="Spend the last third in the direct encoding (HybrID).")
    ] = None,
    pairing: Annotated[
        str | None, Option(help="In a contest: best, all, random or knockout.  [default: best]")
    ] = None,
    species: Annotated[int | None, Option(help="In a contest: 1 or 2.  [default: 2]")] = None,
    as_json: AsJson = False,
) -> None:
    """Evolve a creature, audit it and film it."""
    settings = given(encoding=encoding, search=search, task=task, world=world, size=size)
    settings |= given(evaluations=evaluations, seed=seed, video=video, polish=polish)
    settings |= given(gather=gather, train_on=train_on or None, map=saved_map, rounds=rounds)
    settings |= given(body=body, engine=engine, device=device, pairing=pairing, species=species)
    settings |= given(start=start, cost=cost, materials=materials, properties=properties)
    settings |= given(fitness=fitness, bounds=bounds)
    settings |= assigned(assignments, settings, experiment)
    run = amble.evolve(experiment, out=out, workers=workers, scheduler=scheduler, **settings)
    printing.outcome(run, as_json)


@app.command()
def resume(
    folder: Annotated[Path, Argument(help="A run or a comparison.")],
    evaluations: Annotated[int | None, Option(help="Extend each run to this many in all.")] = None,
    runs: Annotated[int | None, Option(help="Add seeds, up to this many a method.")] = None,
    encodings: Annotated[str | None, Option(help="Add these methods to a comparison.")] = None,
    trust: Trust = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Finish or extend a run or a comparison."""
    more = given(runs=runs, encodings=encodings, trust=trust, scheduler=scheduler)
    printing.outcome(amble.resume(folder, evaluations, workers=workers, **more), as_json)


@app.command()
def compare(
    encodings: Annotated[
        str | None,
        Option(
            help="Methods between commas: an encoding, encoding+search, or a .toml file.  "
            "[default: cppn,direct; or those for the task and body]"
        ),
    ] = None,
    runs: Annotated[
        int | None, Option(help="Seeds for each method.  [default: 5, or enough to tell]")
    ] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="Sweep a setting; may repeat.")
    ] = None,
    baseline: Annotated[bool, Option(help="Add random search.")] = True,
    assignments: Assignments = None,
    task: Task = None,
    fitness: Fitness = None,
    bounds: Bounds = None,
    world: WorldName = None,
    body: GivenBody = None,
    start: Start = None,
    cost: Cost = None,
    materials: Materials = None,
    properties: Properties = None,
    engine: Engine = None,
    size: Size = None,
    evaluations: Budget = None,
    seed: Annotated[int | None, Option(help="The first seed.  [default: 1]")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = None,
    out: Folder = None,
    video: Annotated[
        bool | None, Option(help="Film every champion, or none.  [default: the report's]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run methods on equal budgets; write report.html."""
    settings = given(task=task, world=world, size=size, evaluations=evaluations, seed=seed)
    vary = [*(vary or []), *checked(assignments)]
    settings |= given(runs=runs, vary=vary, baseline=baseline, video=video, scheduler=scheduler)
    settings |= given(body=body, engine=engine, device=device, fitness=fitness, bounds=bounds)
    settings |= given(start=start, cost=cost, materials=materials, properties=properties)
    printing.outcome(amble.compare(encodings, out=out, workers=workers, **settings), as_json)


@app.command()
def merge(
    folders: Annotated[list[Path], Argument(help="Comparisons or single runs.")],
    out: Folder = None,
    trust: Trust = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Copy the folders of separate jobs into one comparison."""
    printing.outcome(amble.merge(folders, out=out, trust=trust, workers=workers), as_json)


@app.command()
def train(
    sources: Annotated[list[Path], Argument(help="Runs, files, or folders of either.")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="A new .safetensors file.  [default: one here]")
    ] = None,
    encoding: Annotated[str, Option(help="bottleneck or denoiser.")] = "bottleneck",
    task: Annotated[str | None, Option(help="[default: the first run's, or walk]")] = None,
    size: Annotated[int | None, Option(help="[default: the first run's, or the task's]")] = None,
    examples: Annotated[int | None, Option(help="Taken from the runs.  [default: 300]")] = None,
    seed: Annotated[int, Option(help="Same seed, same map.")] = 1,
) -> None:
    """Train a map, for `amble evolve --map`."""
    options = given(encoding=encoding, task=task, size=size, examples=examples, seed=seed)
    print(amble.train(sources, out or unused_path(Path("map.safetensors")), **options))


@app.command()
def breed(
    encoding: EncodingName = None,
    assignments: Assignments = None,
    task: Task = None,
    world: WorldName = None,
    body: Annotated[
        str | None, Option(help="Breed only brains, for this file, run or stock body.")
    ] = None,
    saved_map: SavedMap = None,
    materials: Materials = None,
    properties: Properties = None,
    engine: Engine = None,
    size: Annotated[
        int | None, Option(help="Voxels along a side, or the most parts.  [default: 10; 12]")
    ] = None,
    seed: Annotated[
        int | None, Option(help="Same seed and choices, same litters.  [default: 1]")
    ] = None,
    search: Annotated[
        str | None, Option(help="For automatic evolution.  [default: the encoding's own]")
    ] = None,
    evaluations: Budget = None,
    out: Annotated[
        Path | None,
        Option(help="A new folder, or an earlier breeding's to go on.  [default: one under runs/]"),
    ] = None,
    port: Annotated[int, Option(help="On 127.0.0.1; 0 takes any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    trust: Trust = False,
    workers: Workers = None,
) -> None:
    """Choose parents by eye, on a local page."""
    from amble.breeding.api import breed

    settings = given(encoding=encoding, task=task, world=world, body=body, map=saved_map)
    settings |= given(materials=materials, properties=properties, engine=engine, size=size)
    settings |= given(seed=seed, search=search, evaluations=evaluations)
    settings |= assigned(assignments, settings)
    breed(out=out, port=port, browser=browser, trust=trust, workers=workers, **settings)


app.add_typer(robots.app)


@app.command("list")
def list_choices(as_json: AsJson = False) -> None:
    """Show the encodings, searches, tasks, worlds, stock bodies and champions."""
    printing.choices(as_json)
