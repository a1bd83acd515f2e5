"""A task for a brain with no body."""

from typing import ClassVar

import numpy as np

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import BrainSpace
from amble.envs.problems.base import Problem
from amble.physics.circuit import circuit_of, respond


class Tracking(Problem):
    """A brain must give out the signal that it is fed, but lagging. Fitness is -(RMS error)."""

    defaults: ClassVar = {"encoding": "ctrnn", "size": 2, "evaluations": 10_000}
    ga_options: ClassVar = {}
    lag, amplitude, rates = 0.25, 0.5, (0.25, 0.5, 1.0)  # In cycles, and waves a cycle.
    interval, transient, span = 0.02, 50, 200

    def space(self, size: int) -> BrainSpace:
        return BrainSpace(None)

    def fitness(self, phenotype: Brain, precise: bool = False) -> float:
        """The goal is a first-order lag's answer, which one leaky neuron can give."""
        time, errors = self.interval * np.arange(self.transient + self.span), []
        for speed in 2 * np.pi * np.array(self.rates):
            fed = self.amplitude * np.sin(speed * (time + self.interval / 2))
            delay = np.arctan(speed * self.lag)
            goal = self.amplitude * np.cos(delay) * np.sin(speed * (time + self.interval) - delay)
            answer = respond(circuit_of(phenotype, self.interval, precise), fed).sum(axis=1)
            errors.append((answer - goal)[self.transient :])
        return -float(np.sqrt(np.mean(np.square(errors))))
