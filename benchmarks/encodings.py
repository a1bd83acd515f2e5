"""Each voxel body encoding against its own random search on walking, and how fast it decodes.

python -m benchmarks.encodings [NAME ...] [--out runs/body-encodings] [--pictures docs/encodings]

Finished runs in --out are kept, and one that was interrupted goes on.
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
from amble.encodings.learned.base import Learned
from amble.render.scene import portrait, radius_at_rest
from amble.runs.defaults import resolve
from amble.runs.folder import EXPERIMENT
from amble.runs.run import Run

SEEDS = range(1, 6)
SIZE, EVALUATIONS = 7, 600
DECODED_SIZE, DECODED = 10, 100
PICTURE = 240, 180


def body_encodings() -> list[str]:
    kinds = encodings_for(BodySpace(SIZE))
    return [name for name, kind in kinds.items() if not issubclass(kind, Learned)]


def finished(folder: Path, workers: int | None, **settings) -> Run:
    how = {"workers": workers, "progress": False}
    if (folder / EXPERIMENT).exists():
        return amble.resume(folder, **how)
    return amble.evolve(out=folder, video=False, **how, **settings)


def runs_of(name: str, search: str | None, out: Path, workers: int | None) -> list[Run]:
    settings = {"encoding": name, "search": search, "size": SIZE, "evaluations": EVALUATIONS}
    folders = {seed: out / f"{name}-{search or 'own'}-{seed}" for seed in SEEDS}
    return [finished(folder, workers, seed=seed, **settings) for seed, folder in folders.items()]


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
    """Of random genomes, and of the runs' last. A genome that is tied to its size is left out."""
    experiment, rng = resolve({"encoding": name, "size": DECODED_SIZE}), np.random.default_rng(0)
    encoding = experiment.new_encoding(experiment.space)
    genomes = [encoding.random(rng) for _ in range(DECODED)]
    if not encoding.takes_start:
        last = (each for run in runs for each in run.individuals[-DECODED // len(runs) :])
        genomes += [encoding.from_bytes(each.genome) for each in last]
    return [decoding_ms(encoding, genome) for genome in genomes]


def save_portrait(run: Run, path: Path) -> None:
    creature = run.require_champion().creature
    picture = Image.fromarray(portrait(creature, 0.85 * radius_at_rest(creature), *PICTURE))
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)


def spread(speeds: list[float]) -> str:
    return f"{median(speeds):.2f} ({min(speeds):.2f} to {max(speeds):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=body_encodings(), metavar="NAME")
    parser.add_argument("--out", type=Path, default=Path("runs/body-encodings"))
    parser.add_argument("--pictures", type=Path, help="a folder for each median champion's picture")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    if unknown := set(given.names) - set(body_encodings()):
        parser.error(f"{min(unknown)} is not one of: {', '.join(body_encodings())}")
    print("| Encoding | Search | Speed | Random search | Seeds won | p | Decoding, ms | Slowest |")
    print("| --- " * 8 + "|", flush=True)
    for name in given.names:
        own, random = (runs_of(name, way, given.out, given.workers) for way in (None, "random"))
        speeds, baseline, times = [*map(speed, own)], [*map(speed, random)], decoding(name, own)
        cells = (
            f"`{name}`",
            f"`{own[0].experiment.search}`",
            spread(speeds),
            spread(baseline),
            f"{np.greater(speeds, baseline).sum()} of {len(SEEDS)}",
            f"{mannwhitneyu(speeds, baseline, alternative='greater').pvalue:.3f}",
            f"{mean(times):.1f}",
            f"{max(times):.1f}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)
        if given.pictures:
            save_portrait(sorted(own, key=speed)[len(own) // 2], given.pictures / f"{name}.png")


if __name__ == "__main__":
    main()
