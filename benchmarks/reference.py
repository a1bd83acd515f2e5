"""Bodies with the distance that Voxelyze moved them, and the agreement required of amble."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import amble
from amble.worlds import WORLDS

DEFAULT_PATH = Path(__file__).parents[2] / "shared" / "reference" / "voxelyze.jsonl"


@dataclass(frozen=True)
class Agreement:
    """As a requirement, it holds the least rank correlation and the greatest errors."""

    rank: float = -1.0
    median: float = np.inf
    worst: float = np.inf

    def meets(self, required: "Agreement") -> bool:
        errors = self.median <= required.median and self.worst <= required.worst
        return errors and not self.rank < required.rank


# (world, kind of body): what the quick and the precise setting must reach.
REQUIRED = {
    ("default", "random"): (Agreement(0.88, 0.16), Agreement(0.88, 0.12)),
    ("default", "evolved"): (Agreement(median=0.1, worst=0.4), Agreement(median=0.05, worst=0.35)),
    ("sprint", "random"): (Agreement(0.97, 0.08), Agreement(0.97, 0.07)),
    ("sprint", "evolved"): (Agreement(median=0.1, worst=0.55), Agreement(median=0.07, worst=0.35)),
    ("cheney", "random"): (Agreement(), Agreement(0.8, 0.2)),
    ("cheney-2014", "random"): (Agreement(), Agreement(0.85, 0.2)),
    ("evosoro", "random"): (Agreement(), Agreement(median=0.05)),
}


def read_group(path: Path, world: str, kind: str) -> list[dict]:
    """The file's lines for one world and kind, each with its array as `body`."""
    lines = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    return [
        {**line, "body": np.array(list(line["cells"]), np.int8).reshape(line["shape"])}
        for line in lines
        if line["world"] == world and (line["kind"] == "evolved") == (kind == "evolved")
    ]


def amble_distances(group: list[dict], precise: bool, device: str = "cpu") -> list[float]:
    world = WORLDS[group[0]["world"]]
    bodies = [line["body"] for line in group]
    results = amble.evaluate(bodies, world=world, workers=None, precise=precise, device=device)
    return [result.distance_m / world.voxel_size for result in results]


def agreement(distances: list[float], group: list[dict]) -> Agreement:
    theirs = np.array([line["distance"] for line in group])
    errors = np.abs(distances - theirs) / np.maximum(theirs, 1)
    return Agreement(spearmanr(distances, theirs)[0], np.median(errors), errors.max())
