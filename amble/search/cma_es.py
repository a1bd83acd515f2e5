"""CMA-ES (Hansen and Ostermeier 2001), on the `cmaes` library."""

from typing import Any

import numpy as np

from amble.creatures.spaces import Array
from amble.encodings.vectors import VectorEncoding
from amble.errors import InputError
from amble.search.packing import packed, unpacked
from amble.search.strategies import Strategy, StrategyOptions

# The library stores itself only as a pickle, so its state is carried by these attributes.
_STATE = ("mean", "sigma", "C", "p_sigma", "pc", "g")
MAX_GENES = 4000  # Their covariance is stored in each generation: 170 MB at this size.
_USEFUL_SPREAD = (1e-5, 1e4)  # In the encoding's steps. Outside it, the search starts afresh.


class CmaEs(Strategy[StrategyOptions]):
    """CMA-ES: an evolution strategy that learns which directions to try."""

    options_type = StrategyOptions

    def __init__(self, encoding: VectorEncoding[Any], options: StrategyOptions) -> None:
        super().__init__(encoding, options)
        if (genes := getattr(encoding, "dimensions", 0)) > MAX_GENES:
            raise InputError(f"cmaes takes up to {MAX_GENES:,} genes, not {genes:,}: use ga or es")

    def _recall(self, seed: int) -> Any:
        from cmaes import CMA  # Slow to import.

        step, count = self.encoding.options.step, self.options.population
        optimiser = CMA(self.mean(), step, seed=seed, population_size=count)
        for name, value in self.memory.items():
            number = isinstance(value, int | float)
            setattr(optimiser, f"_{name}", value if number else unpacked(value))
        return optimiser

    def sample(self, rng: np.random.Generator) -> Array:
        """As the library's `ask`, which multiplies two whole matrices again for every sample."""
        optimiser = self._optimiser = self._recall(int(rng.integers(2**32)))
        axes, lengths = optimiser._eigen_decomposition()
        shape = np.ascontiguousarray(axes * lengths)
        noise = optimiser._rng.randn(self.options.population, len(lengths))
        return np.array([optimiser.mean + optimiser._sigma * shape.dot(row) for row in noise])

    def update(self, genomes: Array, fitness: Array) -> None:
        """The optimiser that drew them has the covariance's axes already."""
        self._optimiser.tell(list(zip(genomes, -fitness, strict=True)))
        state = {name: np.asarray(getattr(self._optimiser, f"_{name}")) for name in _STATE}
        spread = state["sigma"] * np.sqrt(state["C"].diagonal().max()) / self.encoding.options.step
        useful = _USEFUL_SPREAD[0] < spread < _USEFUL_SPREAD[1]
        stored = {name: packed(v) if name == "C" else v.tolist() for name, v in state.items()}
        self.memory = stored if useful else {}
