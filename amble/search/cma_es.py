"""CMA-ES (Hansen and Ostermeier 2001), on the `cmaes` library."""

from typing import Any

import numpy as np

from amble.creatures.spaces import Array
from amble.encodings.vectors import VectorEncoding
from amble.errors import InputError
from amble.search.strategies import Strategy, StrategyOptions

# The library stores itself only as a pickle, so its state is carried by these attributes.
_STATE = ("mean", "sigma", "C", "p_sigma", "pc", "g")
MAX_GENES = 4000  # Their covariance is stored in each generation: 350 MB at this size.
_USEFUL_SPREAD = (1e-5, 1e4)  # In the encoding's steps. Outside it, the search starts afresh.


class CmaEs(Strategy[StrategyOptions]):
    """CMA-ES: an evolution strategy that learns which directions to try."""

    options_type = StrategyOptions

    def __init__(self, encoding: VectorEncoding[Any], options: StrategyOptions) -> None:
        super().__init__(encoding, options)
        if (genes := getattr(encoding, "dimensions", 0)) > MAX_GENES:
            raise InputError(f"cmaes takes up to {MAX_GENES:,} genes, not {genes:,}: use ga or es")

    def _recall(self, seed: int = 0) -> Any:
        from cmaes import CMA  # Slow to import.

        step, count = self.encoding.options.step, self.options.population
        optimiser = CMA(self.mean(), step, seed=seed, population_size=count)
        for name, value in self.memory.items():
            setattr(optimiser, f"_{name}", np.array(value) if isinstance(value, list) else value)
        return optimiser

    def sample(self, rng: np.random.Generator) -> Array:
        optimiser = self._recall(int(rng.integers(2**32)))
        return np.array([optimiser.ask() for _ in range(self.options.population)])

    def update(self, genomes: Array, fitness: Array) -> None:
        optimiser = self._recall()
        optimiser.tell(list(zip(genomes, -fitness, strict=True)))
        state = {name: np.asarray(getattr(optimiser, f"_{name}")) for name in _STATE}
        spread = state["sigma"] * np.sqrt(state["C"].diagonal().max()) / self.encoding.options.step
        useful = _USEFUL_SPREAD[0] < spread < _USEFUL_SPREAD[1]
        self.memory = {name: value.tolist() for name, value in state.items()} if useful else {}
