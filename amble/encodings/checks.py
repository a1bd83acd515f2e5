"""Does an encoding keep the promises that resuming and repeating a run rest on?"""

import pickletools
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from amble.encodings.base import Encoding

_SEEDS = range(5)
_GENERATIONS = 5

Maker = Callable[[], Encoding[Any, Any]]


def _rng(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed)


def _looks(encoding: Encoding[Any, Any], genome: Any) -> tuple[bytes, bytes]:
    genome = deepcopy(genome)
    return encoding.to_bytes(genome), encoding.space.to_bytes(encoding.phenotype(genome))


def _parents(encoding: Encoding[Any, Any], seed: int) -> tuple[Any, Any]:
    """One that has a history, since genomes may grow, and one that is new."""
    rng = _rng(seed)
    old = encoding.random(rng)
    for _ in range(_GENERATIONS):
        old = encoding.mutate(encoding.crossover(old, encoding.random(rng), rng), rng)
    return old, encoding.random(rng)


def _operators(encoding: Encoding[Any, Any], seed: int) -> dict[str, Callable[[Any, Any], Any]]:
    return {
        "random": lambda first, second: encoding.random(_rng(seed)),
        "mutate": lambda first, second: encoding.mutate(first, _rng(seed)),
        "crossover": lambda first, second: encoding.crossover(first, second, _rng(seed)),
        "graft": lambda first, second: encoding.graft(first, second, _rng(seed)),
    }


def _is_pickle(stored: bytes) -> bool:
    if not stored.startswith(b"\x80"):
        return False
    try:
        *_, (_, _, end) = pickletools.genops(stored)
    except ValueError:
        return False
    return end == len(stored) - 1


def _serialises(make: Maker, seed: int) -> str | None:
    encoding, fresh = make(), make()
    genome, _ = _parents(encoding, seed)
    if not isinstance(stored := encoding.to_bytes(genome), bytes):
        return f"to_bytes gave a {type(stored).__name__}, not bytes"
    if _is_pickle(stored):
        return "to_bytes gave a pickle, which is not safe to share"
    back = fresh.from_bytes(stored)
    same_genes = np.array_equal(back, genome) if isinstance(genome, np.ndarray) else True
    if not same_genes or fresh.to_bytes(back) != stored:
        return "from_bytes does not bring back exactly what to_bytes was given"
    if _repeats(make, seed) is None and _looks(fresh, back) != _looks(encoding, genome):
        return "a stored genome decodes to something else"
    return None


def _repeats(make: Maker, seed: int) -> str | None:
    used = make()
    parents = _parents(used, seed)
    again = [used, used, make()]
    if len({_looks(each, parents[0])[1] for each in again}) > 1:
        return "decode gives different results for one genome"
    for name in _operators(used, seed):
        children = (_operators(each, seed)[name](*deepcopy(parents)) for each in again)
        if len(set(map(used.to_bytes, children))) > 1:
            return f"{name} must take all its chance from rng, and keep no state"
    return None


def _spares_parents(make: Maker, seed: int) -> str | None:
    encoding = make()
    uses = _operators(encoding, seed) | {"decode": lambda first, second: encoding.decode(first)}
    for name, use in uses.items():
        for parents in (
            _parents(encoding, seed),
            [encoding.random(_rng(seed + i)) for i in (0, 9)],
        ):
            before = list(map(encoding.to_bytes, parents))
            use(*parents)
            if list(map(encoding.to_bytes, parents)) != before:
                return f"{name} changes the genome that it is given, and must copy it first"
    return None


PROMISES = {
    "serialises": _serialises,
    "repeats from a seed": _repeats,
    "leaves parents unchanged": _spares_parents,
}


def broken_promises(make: Maker) -> dict[str, str]:
    """The first fault found in each promise that has one."""
    faults = {
        promise: next(filter(None, (check(make, seed) for seed in _SEEDS)), None)
        for promise, check in PROMISES.items()
    }
    return {promise: fault for promise, fault in faults.items() if fault}
