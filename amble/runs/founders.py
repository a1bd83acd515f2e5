"""The genome that a run was handed, whose mutants are its first generation."""

from base64 import b64decode
from typing import Any

import numpy as np

from amble.encodings.base import Encoding
from amble.errors import InputError
from amble.runs.experiment import Experiment


def check_place(experiment: Experiment) -> None:
    """Refuse a founder where the first generation would not descend from it."""
    clashes = {
        "a start, which is another beginning": experiment.start,
        "a contest": experiment.pairing,
        "random search, which breeds from nobody": experiment.search == "random",
        "a map that is yet to be trained": experiment.gather or experiment.train_on,
    }
    for clash in filter(clashes.get, clashes):
        raise InputError(f"founder cannot go with {clash}")


def founder_of(experiment: Experiment, encoding: Encoding[Any, Any]) -> Any:
    try:
        stored = b64decode(experiment.founder or "", validate=True)
    except ValueError:
        raise InputError("founder must be a stored genome in base64") from None
    foreign = (
        f"founder is not a genome of the encoding {experiment.encoding}, "
        "with this task, size and options"
    )
    rng = np.random.default_rng(0)
    try:
        genome = encoding.from_bytes(stored)
        if encoding.to_bytes(genome) != stored:
            raise ValueError("this encoding would not store it so")
        if (numbers := encoding.to_numbers(genome)) is not None and not np.isfinite(numbers).all():
            raise ValueError("a gene is not finite")
        encoding.phenotype(genome)
        encoding.phenotype(encoding.mutate(genome, rng))
    except Exception as error:  # Foreign bytes can fail in any way, in any encoding's reader.
        raise InputError(foreign) from error
    return genome
