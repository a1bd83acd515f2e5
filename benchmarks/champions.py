"""Evolve the shipped champions, and film each for its Gymnasium id. It resumes where it stopped.

    python -m benchmarks.champions [NAME ...] [--device cuda] [--runs FOLDER]

The device is for the voxel ones. Each is the champion of seed 1.
"""

import argparse
from pathlib import Path

import amble
from amble.creatures.stock import CHAMPIONS, CHAMPIONS_FOLDER

CLIPS = Path(__file__).parents[1] / "videos" / "envs"
TASKS = {
    "walker": "walk",
    "swimmer": "swim",
    "jumper": "jump",
    "follower": "follow",
    "water-follower": "follow-water",
    "hiker": "terrain",
}
VOXEL = {"size": 8, "evaluations": 9000, "search_options": {"population": 150}}


def champion(name: str, runs: Path, device: str) -> amble.VoxelCreature | amble.JointedCreature:
    kind, _, role = name.partition("-")
    settings = {"encoding": "sims"}
    if kind == "voxel":
        encoding = "hyperneat" if "follower" in role else "cppn"
        settings = VOXEL | {"encoding": encoding, "device": device}
    if (runs / name).exists():
        amble.resume(runs / name)
    else:
        amble.evolve(task=TASKS[role], video=False, out=runs / name, **settings)
    return amble.load(runs / name)


def film(name: str) -> None:
    kind, _, role = name.partition("-")
    stem = {"voxel": "Voxel", "jointed": "Creature"}[kind] + TASKS[role].title().replace("-", "")
    clip = CLIPS / f"{stem}.gif"
    clip.unlink(missing_ok=True)
    amble.film(name, clip, width=224, height=144, cycles=4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(CHAMPIONS))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=Path, default=Path("runs/champions"))
    arguments = parser.parse_args()
    for name in arguments.names:
        creature = champion(name, arguments.runs, arguments.device)
        amble.save(creature, CHAMPIONS_FOLDER / f"{name}.json")
        film(name)


if __name__ == "__main__":
    main()
