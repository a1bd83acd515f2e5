"""Training a map on its own, to evolve through later."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from amble.encodings.learned.base import Learned
from amble.encodings.learned.files import SUFFIX, write_map
from amble.errors import InputError
from amble.runs.defaults import resolve
from amble.runs.examples import read_examples
from amble.runs.folder import STORE
from amble.runs.run import open_run


def train(
    sources: Iterable[Any] | str | PathLike[str],
    out: str | PathLike[str],
    *,
    encoding: str = "bottleneck",
    task: str | None = None,
    size: int | None = None,
    examples: int | None = None,
    seed: int = 1,
    encoding_options: Mapping[str, Any] | None = None,
) -> Path:
    """Train a `bottleneck` or a `denoiser`, and save it as `out`, a new `.safetensors` file.

    `sources` holds run folders, files, folders of either, or bodies. About `examples` of the
    runs' fittest are used. `task` and `size` are those of the first run, unless given.
    """
    out = Path(out)
    if out.suffix.lower() != SUFFIX or not out.parent.is_dir():
        raise InputError(f"cannot write {out}: a map is a {SUFFIX} file in a folder that exists")
    if out.exists():
        raise InputError(f"{out} exists already: choose another name")
    listed = [sources] if isinstance(sources, str | PathLike) else list(sources)
    paths = [Path(each) for each in listed if isinstance(each, str | PathLike)]
    stores = (
        store for path in paths for store in sorted([*path.glob(STORE), *path.glob(f"*/{STORE}")])
    )
    if first := next(stores, None):
        like = open_run(first.parent).experiment
        task, size = (
            task or ("walk" if like.simulated else like.task),
            like.size if size is None else size,
        )
    given = {"task": task, "size": size, "seed": seed, "encoding_options": encoding_options}
    experiment = resolve(given | {"encoding": encoding, "examples": examples})
    learner = experiment.new_encoding(experiment.space)
    if not isinstance(learner, Learned):
        raise InputError(f"{encoding} is not trained: choose bottleneck or denoiser")
    phenotypes, cost = read_examples(listed, learner.space, experiment.examples or 0)
    write_map(out, learner.fit(phenotypes, np.random.default_rng(experiment.seed), cost))
    return out
