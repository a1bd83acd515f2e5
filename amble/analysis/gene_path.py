"""The path between two genomes, for creatures that no map can learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from amble.analysis.latent import End
from amble.errors import InputError


def gene_path(first: End, second: End, shares: Sequence[float], trust: bool) -> list[Any]:
    """Each step has the nearer end's structure. Genes that both have move in a straight line."""
    assert first.run is not None
    method = first.run.experiment
    if second.run is None:
        raise InputError("a creature with a brain is blended by its genes: name a run, not a file")
    other, encoding = second.run.experiment, first.run.encoding(first.run.stages[-1], trust)
    for key in ("encoding", "encoding_options", "body", "task", "properties"):
        if getattr(method, key) != getattr(other, key):
            raise InputError(f"these runs differ in {key}, so their genes cannot be blended")
    genomes = [
        encoding.from_bytes(run.individuals[id_].genome) for _, run, id_ in (first, second) if run
    ]
    numbers = [encoding.to_numbers(genome) for genome in genomes]
    if numbers[0] is None or numbers[1] is None:
        raise InputError(
            f"the genes of {method.encoding} are not numbers, so they cannot be blended"
        )
    genes = [
        dict(zip(encoding.gene_names(genome), np.asarray(own).tolist(), strict=True))
        for genome, own in zip(genomes, numbers, strict=True)
    ]

    def step(share: float) -> Any:
        nearer = int(share > 0.5)
        own, far, way = genes[nearer], genes[1 - nearer], abs(share - nearer)
        moved = [value + way * (far.get(name, value) - value) for name, value in own.items()]
        return encoding.phenotype(encoding.with_numbers(genomes[nearer], np.array(moved)))

    return list(map(step, shares))
