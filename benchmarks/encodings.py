"""Each voxel body encoding against its own random search on walking, and how fast it decodes.

python -m benchmarks.encodings [NAME ...] [--out runs/body-encodings] [--pictures docs/encodings]

Finished runs in --out are kept, and one that was interrupted goes on. With --only-pictures nothing
is measured, and a NAME may also be a learned encoding or one that makes bodies with brains.
"""

import argparse
import time
from pathlib import Path
from statistics import mean, median

import numpy as np
from PIL import Image
from scipy.stats import mannwhitneyu

import amble
from amble.creatures.spaces import BodySpace
from amble.encodings import encodings_for
from amble.encodings.grown.lsystem import Grammar
from amble.encodings.learned.base import Learned
from amble.render.scene import portrait, radius_at_rest
from amble.runs.defaults import resolve
from amble.runs.folder import EXPERIMENT
from amble.runs.run import Run

SIZE, EVALUATIONS = 7, 600
DECODED_SIZE, DECODED = 10, 100
PICTURE = 200, 160
HEADING = "| Encoding | Search | Speed | Random search | Seeds won | p | Decoding, ms | Slowest |"
# Genomes at the caps: a string of 400 strokes, and trees of 60 nodes that are mostly sines.
LARGEST = {
    "lsystem": Grammar(("B" * 20, "F" * 20, "F", "F"), (1.0, 1.0, 1.0)),
    "gp": ((*"+++", *("sin",) * 14, "x", *(*("sin",) * 13, "y") * 3),) * 5,
}


def body_encodings() -> list[str]:
    kinds = encodings_for(BodySpace(SIZE))
    return [name for name, kind in kinds.items() if not issubclass(kind, Learned)]


def finished(folder: Path, workers: int | None, **settings) -> Run:
    how = {"workers": workers, "progress": False}
    if (folder / EXPERIMENT).exists():
        return amble.resume(folder, **how)
    return amble.evolve(out=folder, video=False, **how, **settings)


def runs_of(name: str, search: str | None, given: argparse.Namespace) -> list[Run]:
    settings = {"encoding": name, "search": search, "size": SIZE, "evaluations": EVALUATIONS}
    return [
        finished(
            given.out / f"{name}-{search or 'own'}-{seed}", given.workers, seed=seed, **settings
        )
        for seed in range(1, given.seeds + 1)
    ]


def speed(run: Run) -> float:
    """Audited, in edges a cycle."""
    return run.experiment.world.edges_per_cycle(run.score)


def decoding_ms(encoding, genome) -> float:
    """CPU time: the least of three, since other programs disturb the caches."""

    def once() -> float:
        began = time.process_time()
        encoding.decode(genome)
        return time.process_time() - began

    return 1000 * min(once() for _ in range(3))


def decoding(name: str, runs: list[Run]) -> list[float]:
    """Of random genomes, the largest, and the runs' last unless those are tied to their size."""
    experiment, rng = resolve({"encoding": name, "size": DECODED_SIZE}), np.random.default_rng(0)
    encoding = experiment.new_encoding(experiment.space)
    genomes = [encoding.random(rng) for _ in range(DECODED)]
    genomes += [LARGEST[name]] if name in LARGEST else []
    if not encoding.takes_start:
        last = (each for run in runs for each in run.individuals[-DECODED // len(runs) :])
        genomes += [encoding.from_bytes(each.genome) for each in last]
    return [decoding_ms(encoding, genome) for genome in genomes]


def save_small(picture: Image.Image, path: Path) -> None:
    picture.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)


def save_pictures(name: str, runs: list[Run], folder: Path) -> None:
    typical = sorted(runs, key=lambda run: run.score)[len(runs) // 2]
    creature = typical.require_champion().creature
    folder.mkdir(parents=True, exist_ok=True)
    picture = portrait(creature, 0.92 * radius_at_rest(creature), *PICTURE)
    save_small(Image.fromarray(picture), folder / f"{name}.png")
    if name == "grn":
        sheet = amble.film(typical, folder / "growth.png", growth=True, width=780)
        save_small(Image.open(sheet).convert("RGB"), sheet)


def spread(speeds: list[float]) -> str:
    return f"{median(speeds):.2f} ({min(speeds):.2f} to {max(speeds):.2f})"


def row(name: str, own: list[Run], random: list[Run]) -> str:
    speeds, baseline, times = [*map(speed, own)], [*map(speed, random)], decoding(name, own)
    cells = (
        f"`{name}`",
        f"`{own[0].experiment.search}`",
        spread(speeds),
        spread(baseline),
        f"{np.greater(speeds, baseline).sum()} of {len(own)}",
        f"{mannwhitneyu(speeds, baseline, alternative='greater').pvalue:.3f}",
        f"{mean(times):.1f}",
        f"{max(times):.1f}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=body_encodings(), metavar="NAME")
    parser.add_argument("--out", type=Path, default=Path("runs/body-encodings"))
    parser.add_argument("--pictures", type=Path, help="a folder for each median champion's picture")
    parser.add_argument("--only-pictures", action="store_true")
    parser.add_argument("--seeds", type=int, default=5, help="how many, counting from 1")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    if given.only_pictures and not given.pictures:
        parser.error("--only-pictures needs --pictures")
    if not given.only_pictures:
        if unknown := set(given.names) - set(body_encodings()):
            parser.error(f"{min(unknown)} is not one of: {', '.join(body_encodings())}")
        print(HEADING, "| --- " * 8 + "|", sep="\n")
    for name in given.names:
        own = runs_of(name, None, given)
        if given.pictures:
            save_pictures(name, own, given.pictures)
        if not given.only_pictures:
            print(row(name, own, runs_of(name, "random", given)), flush=True)


if __name__ == "__main__":
    main()
