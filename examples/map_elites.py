"""Drive `amble.evaluate` from pyribs: MAP-Elites finds the best walker of each size and make-up.

pip install ".[examples]"
python examples/map_elites.py [--generations 100] [--seed 0] [--out runs/map-elites]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from ribs.archives import GridArchive
from ribs.emitters import IsoLineEmitter
from ribs.schedulers import Scheduler
from ribs.visualize import grid_archive_heatmap
from scipy.ndimage import zoom

import amble

SIZE = 6
GENOME = (5, 3, 3, 3)  # For empty space and each material, a coarse field of how much it is wanted.
BATCH = 40


def body_of(genome):
    fields = zoom(genome.reshape(GENOME), (1, *[SIZE / GENOME[1]] * 3), order=1)
    return amble.central_piece(fields.argmax(axis=0))


def measures_of(body):
    voxels = np.count_nonzero(body)
    return voxels / body.size, np.count_nonzero(body >= 3) / max(voxels, 1)


def search(generations, seed):
    genes = int(np.prod(GENOME))
    archive = GridArchive(solution_dim=genes, dims=(12, 12), ranges=[(0, 1)] * 2, seed=seed)
    # Each first genome favours each material by its own amount, to spread them over the archive.
    rng = np.random.default_rng(seed)
    first = rng.normal(size=(BATCH, *GENOME)) + 0.5 * rng.normal(size=(BATCH, GENOME[0], 1, 1, 1))
    emitter = IsoLineEmitter(
        archive,
        initial_solutions=first.reshape(BATCH, genes),
        iso_sigma=0.2,
        line_sigma=0.3,
        batch_size=BATCH,
        seed=seed,
    )
    scheduler = Scheduler(archive, [emitter])
    for _ in range(generations):
        bodies = [body_of(genome) for genome in scheduler.ask()]
        results = amble.evaluate(bodies, world="sprint", workers=None)
        scheduler.tell([result.fitness for result in results], list(map(measures_of, bodies)))
    return archive


def draw(archive, path):
    figure = Figure(figsize=(6, 4.8), layout="constrained")
    axes = figure.subplots()
    grid_archive_heatmap(archive, axes, cbar_kwargs={"label": "Voxel edges walked in ten cycles"})
    axes.set(xlabel="Share of the grid that is filled", ylabel="Share of the body that is muscle")
    figure.savefig(path, dpi=120)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--generations", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/map-elites"), help="a new folder")
    options = parser.parse_args(arguments)
    if options.out.exists() or options.generations < 1:
        parser.error(f"--out ({options.out}) must not exist yet, and --generations is 1 or more")
    options.out.mkdir(parents=True)

    archive = search(options.generations, options.seed)
    draw(archive, options.out / "archive.png")
    best = amble.VoxelCreature(body_of(archive.best_elite["solution"]), world="sprint")
    amble.save(best, options.out / "best.json")
    print(f"{len(archive)} cells filled; the best walks {archive.stats.obj_max:.1f} edges")
    print(f"Left archive.png and best.json in {options.out}")
    return archive


if __name__ == "__main__":
    main()
