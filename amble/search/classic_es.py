"""The evolution strategies of Rechenberg and Schwefel, which adapt their own step sizes."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from amble.creatures.spaces import Array
from amble.encodings.vectors import VectorEncoding, as_genes
from amble.errors import InputError
from amble.search.base import Proposal, Scored, Search, SearchOptions, fittest_first, viable
from amble.settings import one_of

SUCCESS_RATE = 1 / 5
# A step size is held as the log of its ratio to the encoding's step. On flat ground it only grows.
_LOG_STEPS = np.log(1e-9), np.log(1e4)
_CHILDREN_A_PARENT = 5


def _moved(encoding: VectorEncoding[Any], genes: Array, log_steps: Any, noise: Array) -> Array:
    moved = genes + encoding.options.step * np.exp(log_steps) * noise
    return as_genes(moved.clip(-encoding.bound, encoding.bound))


class OnePlusOneOptions(SearchOptions):
    population: int = Field(default=30, ge=1, le=10_000)  # Of the first generation only.


class OnePlusOne(Search[OnePlusOneOptions]):
    """The (1+1) evolution strategy: one parent, one child, and the one-fifth success rule."""

    options_type, works_with = OnePlusOneOptions, VectorEncoding
    encoding: VectorEncoding[Any]

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            return self.newcomers(rng)
        (parent,) = self.survivors
        noise = rng.standard_normal(len(parent.genome))
        child = _moved(self.encoding, parent.genome, self.memory["log_step"], noise)
        return [Proposal(child, (parent.id,))]

    def tell(self, scored: Sequence[Scored]) -> None:
        """A tie is a success, so that steps lengthen on a plateau until they leave it."""
        log_step = 0.0
        if self.survivors:
            success = scored[0].fitness >= self.survivors[0].fitness
            change = (success - SUCCESS_RATE) / np.sqrt(len(scored[0].genome) + 1)
            log_step = float(
                min(max(self.memory["log_step"] + change, _LOG_STEPS[0]), _LOG_STEPS[1])
            )
        self.memory = {"log_step": log_step}
        self.survivors = fittest_first(viable(scored) + self.survivors)[:1]


class MuLambdaOptions(SearchOptions):
    """Mu is `parents`, rho is `mates` and lambda is `population`."""

    parents: int | None = Field(default=None, ge=1, le=10_000)  # Left out, a fifth of lambda.
    mates: int | None = Field(default=None, ge=1, le=10_000)  # Left out, all the parents.
    selection: Annotated[str, one_of("selection", ("comma", "plus"))] = "comma"
    recombination: Annotated[str, one_of("recombination", ("mean", "discrete"))] = "mean"
    step_sizes: Annotated[str, one_of("step_sizes", ("one", "each"))] = "one"

    @property
    def mu(self) -> int:
        return self.parents or max(self.population // _CHILDREN_A_PARENT, 1)

    @model_validator(mode="after")
    def _numbers_fit(self) -> Self:
        if self.selection == "comma" and self.mu >= self.population:
            raise InputError(
                f"comma selection needs fewer parents than the population of {self.population}"
            )
        if (self.mates or 1) > self.mu:
            raise InputError(f"mates is {self.mates}, but parents is only {self.mu}")
        return self


class MuLambda(Search[MuLambdaOptions]):
    """The (mu, lambda) and (mu + lambda) evolution strategies, with self-adapted step sizes."""

    options_type, works_with = MuLambdaOptions, VectorEncoding
    encoding: VectorEncoding[Any]

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            asked = self.newcomers(rng)
            steps = len(asked[0].genome) if self.options.step_sizes == "each" else 1
            self._log_steps = [np.zeros(steps)] * len(asked)
            return asked
        genes = np.array([parent.genome for parent in self.survivors], float)
        log_steps = np.array(self.memory["log_steps"])
        brood = [self._child(genes, log_steps, rng) for _ in range(self.options.population)]
        self._log_steps = [own for _, own in brood]
        return [child for child, _ in brood]

    @property
    def carried(self) -> list[Scored]:
        return self.survivors if self.options.selection == "plus" else []

    def tell(self, scored: Sequence[Scored]) -> None:
        everyone = [*scored, *self.survivors]
        steps = [*self._log_steps, *self.memory.get("log_steps", [])]
        steps_of = {each.id: own for each, own in zip(everyone, steps, strict=True)}
        # If every child has failed, their parents breed again.
        pool = viable(scored) + self.carried or self.survivors
        self.survivors = fittest_first(pool)[: self.options.mu]
        self.memory = {"log_steps": [np.asarray(steps_of[e.id]).tolist() for e in self.survivors]}

    def _child(
        self, genes: Array, log_steps: Array, rng: np.random.Generator
    ) -> tuple[Proposal, Array]:
        """Its steps mutate before its genes do, so that they are judged by the move they make."""
        count, length = map(int, genes.shape)
        mates = np.sort(rng.permutation(count)[: self.options.mates])
        if self.options.recombination == "mean":
            mixed = genes[mates].mean(axis=0)
        else:
            mixed = genes[rng.choice(mates, length), np.arange(length)]
        own = log_steps[mates].mean(axis=0) + rng.standard_normal() / np.sqrt(2 * length)
        if self.options.step_sizes == "each":
            own += rng.standard_normal(length) / np.sqrt(2 * np.sqrt(length))
        own = own.clip(*_LOG_STEPS)
        child = _moved(self.encoding, mixed, own, rng.standard_normal(length))
        return Proposal(child, tuple(self.survivors[mate].id for mate in mates)), own
