"""What every task with no physics offers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from amble.creatures.spaces import Space


class Problem(ABC):
    """A fitness function. `defaults` and `ga_options` are the settings that suit it."""

    defaults: ClassVar[dict[str, Any]]
    ga_options: ClassVar[dict[str, Any]]
    populations = 20  # To gather training data from.
    gather_task: str | None = None  # What they are scored on, if not this.

    @abstractmethod
    def space(self, size: int) -> Space[Any]: ...

    @abstractmethod
    def fitness(self, phenotype: Any, precise: bool = False) -> float: ...
