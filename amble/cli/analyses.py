"""The commands under `amble analyze`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import amble
from amble.cli import printing
from amble.cli.options import AsJson, Trust, Workers, given

app = typer.Typer(rich_markup_mode=None, help="Study a run's champion: figures and their numbers.")

RunFolder = Annotated[Path, Argument(help="A finished run.")]
Out = Annotated[Path | None, Option(help="A new or empty folder.  [default: one in the run's]")]
Seed = Annotated[int, Option(help="Same seed, same figures.")]


@app.command()
def evolvability(
    run: RunFolder,
    mutants: Annotated[int, Option(help="One-step mutants of the champion.")] = 500,
    walks: Annotated[int, Option(help="Walks of mutation with no selection.")] = 10,
    steps: Annotated[int, Option(help="Mutations in a walk.")] = 20,
    seed: Seed = 1,
    out: Out = None,
    trust: Trust = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """The offspring gallery, the signature and mutation walks."""
    options = given(mutants=mutants, walks=walks, steps=steps, seed=seed, trust=trust)
    printing.analysis(amble.evolvability(run, out=out, workers=workers, **options), as_json)


@app.command()
def interpolate(
    run: RunFolder,
    other: Annotated[
        Path | None, Argument(help="A run or a file.  [default: an earlier champion of RUN]")
    ] = None,
    saved_map: Annotated[
        Path | None, Option("--map", help="A bottleneck map.  [default: the runs' own, or new]")
    ] = None,
    steps: Annotated[int, Option(help="Points on the path, with its ends.")] = 9,
    seed: Seed = 1,
    video: Annotated[bool, Option(help="Film the path.")] = True,
    out: Out = None,
    trust: Trust = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Go between two champions, and edit one trait at a time."""
    options = given(map=saved_map, steps=steps, seed=seed, video=video, trust=trust)
    printing.analysis(amble.interpolate(run, other, out=out, workers=workers, **options), as_json)


@app.command()
def landscape(
    run: RunFolder,
    radii: Annotated[str, Option(help="In mutation lengths, between commas.")] = "1,3,10",
    planes: Annotated[int, Option(help="Random planes through the champion.")] = 2,
    points: Annotated[
        int | None, Option(help="Along a side; odd.  [default: 21, or 101 with no physics]")
    ] = None,
    seed: Seed = 1,
    out: Out = None,
    trust: Trust = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Slices of fitness around the champion."""
    options = given(planes=planes, points=points, seed=seed, trust=trust)
    options["radii"] = [radius.strip() for radius in radii.split(",") if radius.strip()]
    printing.analysis(amble.landscape(run, out=out, workers=workers, **options), as_json)
