"""What every encoding offers."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

import numpy as np

from amble.creatures.voxel import VoxelCreature
from amble.settings import Settings

Genome = TypeVar("Genome")
Options = TypeVar("Options", bound=Settings)


class Encoding(ABC, Generic[Genome, Options]):
    """A kind of genome, how it varies, and the creature that it stands for.

    No method changes a genome that it is given, and all chance comes from `rng`.
    """

    options_type: ClassVar[type[Settings]]
    default_search: ClassVar[str]

    def __init__(self, size: int, options: Options) -> None:
        self.shape = (size, size, size)
        self.options = options

    @abstractmethod
    def random(self, rng: np.random.Generator) -> Genome: ...

    @abstractmethod
    def mutate(self, genome: Genome, rng: np.random.Generator) -> Genome: ...

    @abstractmethod
    def crossover(self, fitter: Genome, other: Genome, rng: np.random.Generator) -> Genome: ...

    @abstractmethod
    def decode(self, genome: Genome) -> VoxelCreature: ...

    @abstractmethod
    def to_bytes(self, genome: Genome) -> bytes:
        """The stored form. It must bring the genome back exactly, and must not be a pickle."""

    @abstractmethod
    def from_bytes(self, stored: bytes) -> Genome: ...
