"""The commands. Each imports what it needs when it runs, so that `--help` stays quick."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import amble
from amble.cli import analyses, printing
from amble.cli.options import (
    AsJson,
    Budget,
    Engine,
    Folder,
    GivenBody,
    Size,
    Task,
    Trust,
    Workers,
    WorldName,
    given,
)
from amble.errors import InputError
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
    encoding: Annotated[
        str | None, Option(help="See `amble list`; or module:Class.  [default: cppn]")
    ] = None,
    search: Annotated[str | None, Option(help="[default: the encoding's own]")] = None,
    task: Task = None,
    world: WorldName = None,
    body: GivenBody = None,
    engine: Engine = None,
    size: Size = None,
    evaluations: Budget = None,
    seed: Annotated[int | None, Option(help="Same seed, same run.  [default: 1]")] = None,
    workers: Workers = None,
    out: Folder = None,
    video: Annotated[bool | None, Option(help="Film the champion.  [default: video]")] = None,
    gather: Annotated[
        str | None, Option(help="The method that finds a map's training data.  [default: cppn]")
    ] = None,
    train_on: Annotated[
        list[Path] | None, Option(help="Train the map on this run, file or folder; may repeat.")
    ] = None,
    saved_map: Annotated[
        Path | None, Option("--map", help="Use this trained map, or this run's last.")
    ] = None,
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
    settings |= given(body=body, engine=engine, pairing=pairing, species=species)
    printing.outcome(amble.evolve(experiment, out=out, workers=workers, **settings), as_json)


@app.command()
def resume(
    folder: Annotated[Path, Argument(help="A run or a comparison.")],
    evaluations: Annotated[int | None, Option(help="Extend each run to this many in all.")] = None,
    runs: Annotated[int | None, Option(help="Add seeds, up to this many a method.")] = None,
    encodings: Annotated[str | None, Option(help="Add these methods to a comparison.")] = None,
    trust: Trust = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Finish or extend a run or a comparison."""
    more = given(runs=runs, encodings=encodings, trust=trust)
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
    task: Task = None,
    world: WorldName = None,
    body: GivenBody = None,
    engine: Engine = None,
    size: Size = None,
    evaluations: Budget = None,
    seed: Annotated[int | None, Option(help="The first seed.  [default: 1]")] = None,
    workers: Workers = None,
    out: Folder = None,
    video: Annotated[
        bool | None, Option(help="Film every champion, or none.  [default: the report's]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run methods on equal budgets; write report.html."""
    settings = given(task=task, world=world, size=size, evaluations=evaluations, seed=seed)
    settings |= given(
        runs=runs, vary=vary, baseline=baseline, video=video, body=body, engine=engine
    )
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


@app.command("list")
def list_choices(as_json: AsJson = False) -> None:
    """Show the encodings, searches, tasks, worlds and stock bodies."""
    printing.choices(as_json)
