"""Print every speed figure, or those of the sections named. Run it on an idle machine.

python -m benchmarks [SECTION ...] [--voxelyze PROGRAM]
"""

import argparse
import shutil
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

SECTIONS = {
    "voxelyze": "A 10x10x10 trial in the sprint world, on one core",
    "peak": "The core's arithmetic peak",
    "corners": "Other sizes, bodies and tasks",
    "gym": "Gymnasium",
    "jointed": "Jointed creatures",
    "startup": "Compiling, starting and filming",
    "cluster": "A Dask cluster",
    "long_runs": "Long runs",
    "gpu": "A GPU",
}
_EXTRAS = {"cluster": "distributed", "gpu": "numba_cuda"}


def _lacks(section: str) -> str | None:
    if section in _EXTRAS and not find_spec(_EXTRAS[section]):
        return f"{_EXTRAS[section]} is not installed"
    if section == "gpu" and not import_module("numba.cuda").is_available():
        return "there is no GPU"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--voxelyze", metavar="PROGRAM", help="time this too, on the same bodies")
    given = parser.parse_args()
    if unknown := [name for name in given.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}: choose from {', '.join(SECTIONS)}")
    program = given.voxelyze and shutil.which(given.voxelyze)
    if given.voxelyze and not program:
        parser.error(f"{given.voxelyze} is not a program")
    for name in given.sections or SECTIONS:
        print(f"\n# {SECTIONS[name]}", flush=True)
        if lack := _lacks(name):
            print(f"Not measured: {lack}.")
        else:
            arguments = [Path(program)] if program and name == "voxelyze" else []
            import_module(f"benchmarks.{name}").main(*arguments)


main()
