"""Time a 10x10x10 `sprint` trial through each interface, and in a `voxelyze` program if given.

The program is called as `voxelyze -f FILE.vxa`, as evosoro's is.
"""

import logging
import subprocess
import tempfile
import time
from pathlib import Path

import gymnasium

import amble
from amble.worlds import WORLDS
from benchmarks.gym import episode
from benchmarks.speed import command, saved, seconds, smooth_bodies, sprint

BODIES = 20
_FORKS = {  # By the names of their classes.
    b"CVX_SimGA": "evosoro's fork of VoxCad's engine, which is slower than the library",
    b"CVoxelyze": "the Voxelyze library",
    b"CVX_Sim": "VoxCad's engine",
}


def fork_of(program: Path) -> str:
    code = program.read_bytes()
    found = (fork for name, fork in _FORKS.items() if name in code)
    return next(found, "an unknown fork (the program has no symbols to tell by)")


def _theirs(program: Path, file: Path) -> float:
    """Its exit status is not looked at, since evosoro's is 1 for success."""
    began = time.perf_counter()
    subprocess.run([program.resolve(), "-f", file], cwd=file.parent, capture_output=True)
    return time.perf_counter() - began


def main(program: Path | None = None) -> None:
    bodies, world = smooth_bodies(BODIES, 10), WORLDS["sprint"]
    creatures = [amble.VoxelCreature(body, world=world) for body in bodies]
    logging.getLogger("amble").addFilter(lambda record: "other laws" not in record.getMessage())
    with tempfile.TemporaryDirectory() as folder:
        files, python, gym, theirs = saved(creatures, Path(folder), ".vxa"), 0.0, 0.0, 0.0
        for body, file in zip(bodies, files, strict=True):  # In turns, as a shared host drifts.
            env = gymnasium.make("amble/VoxelWalk-v0", body=body, world=world)
            batch, stepped = seconds(sprint([body]), episode(env, 0), repeats=3)
            python, gym = python + batch, gym + stepped
            theirs += _theirs(program, file) if program else 0
        (cli,) = seconds(command("simulate", "--quick", "--workers", 1, *files), repeats=3)
    if program:
        print(f"{fork_of(program)}: {theirs / BODIES:.2f} s a body")
        if theirs < cli:
            print("That is too fast: it may have refused the files. Try it on one of your own.")
    ways = {"amble.evaluate": python, "Gymnasium": gym, "amble simulate, start-up included": cli}
    for way, taken in ways.items():
        ratio = f", {theirs / taken:.0f} x Voxelyze" if program else ""
        print(f"{way}: {1e3 * taken / BODIES:.1f} ms a body{ratio}")
