"""Evolve the shipped champions, and film each for its Gymnasium id. It resumes where it stopped.

    python -m benchmarks.champions [NAME ...] [--runs FOLDER]

Each is the champion of seed 1.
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
JOINTED = {"encoding": "sims", "evaluations": 12_000}
VOXEL = {"size": 7, "evaluations": 2000}


def champion(name: str, runs: Path) -> amble.VoxelCreature | amble.JointedCreature:
    kind, _, role = name.partition("-")
    settings = JOINTED
    if kind == "voxel":
        encoding = "hyperneat" if "follower" in role else "cppn"
        settings = VOXEL | {"encoding": encoding}
        if role == "swimmer":  # So that a wave can travel along it.
            settings["properties"] = "phase"
    if (runs / name).exists():
        amble.resume(runs / name)
    else:
        amble.evolve(task=TASKS[role], video=False, out=runs / name, **settings)
    return amble.load(runs / name)


def film(name: str) -> None:
    kind, _, role = name.partition("-")
    stem = {"voxel": "Voxel", "jointed": "Creature"}[kind] + TASKS[role].title().replace("-", "")
    amble.film(name, CLIPS / f"{stem}.mp4", width=384, cycles=8 if "follower" in role else 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(CHAMPIONS))
    parser.add_argument("--runs", type=Path, default=Path("runs/champions"))
    arguments = parser.parse_args()
    for name in arguments.names:
        creature = champion(name, arguments.runs)
        amble.save(creature, CHAMPIONS_FOLDER / f"{name}.json")
        film(name)


if __name__ == "__main__":
    main()
