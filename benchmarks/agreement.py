"""Print how well amble agrees with Voxelyze. Exits 1 if a requirement is missed.

    python -m benchmarks.agreement [VOXELYZE.jsonl] [--device cuda]

Each line of the file has `world`, `kind`, `shape`, `cells` (digits in C order) and `distance`
(voxel edges), and may have `distance_half_step`.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.reference import (
    DEFAULT_PATH,
    REQUIRED,
    Agreement,
    agreement,
    amble_distances,
    read_group,
)


def cell(found: Agreement) -> str:
    return f"{found.rank:.2f}, {found.median:.1%}, {found.worst:.0%}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", nargs="?", type=Path, default=DEFAULT_PATH)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    path = arguments.path
    if not path.is_file():
        parser.error(f"{path} does not exist: give a file of Voxelyze's results")
    print("Each cell: rank correlation, median error, worst error.\n")
    print("| Bodies | Voxelyze at half its step | Quick | Precise |\n| --- | --- | --- | --- |")
    missed = False
    for (world, kind), requirements in REQUIRED.items():
        if not (group := read_group(path, world, kind)):
            continue
        halved = [line.get("distance_half_step") for line in group]
        cells = ["" if None in halved else cell(agreement(halved, group))]
        for precise, required in zip((False, True), requirements, strict=True):
            found = agreement(amble_distances(group, precise, arguments.device), group)
            cells.append(cell(found) + ("" if found.meets(required) else " MISSED"))
            missed |= not found.meets(required)
        print(f"| {world}, {len(group)} {kind} | {' | '.join(cells)} |", flush=True)
    print("\nA requirement was missed." if missed else "\nEvery requirement is met.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
