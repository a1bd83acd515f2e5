"""An evolution strategy that follows an estimate of the gradient, as in Salimans et al. 2017."""

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array
from amble.search.strategies import Strategy, StrategyOptions


class GradientOptions(StrategyOptions):
    learning_rate: float = Field(default=4.0, gt=0, le=100)


class GradientStrategy(Strategy[GradientOptions]):
    """An evolution strategy: mirrored samples, ranked scores, and a step up the gradient."""

    options_type = GradientOptions

    def sample(self, rng: np.random.Generator) -> Array:
        count, mean = self.options.population, self.mean()
        steps = rng.normal(0, self.encoding.options.step, (count // 2, len(mean)))
        return np.asarray(mean + np.vstack([steps, -steps, np.zeros((count % 2, len(mean)))]))

    def update(self, genomes: Array, fitness: Array) -> None:
        from scipy.stats import rankdata  # Slow to import.

        weights = (rankdata(fitness) - 1) / (len(fitness) - 1) - 0.5
        mean, bound = self.mean(), self.encoding.bound
        moved = mean + self.options.learning_rate * weights @ (genomes - mean) / len(weights)
        self.memory = {"mean": moved.clip(-bound, bound).tolist()}
