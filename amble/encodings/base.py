"""What every encoding offers."""

import io
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np

from amble.creatures.spaces import Array, ArraySpace, BodySpace, Space
from amble.errors import InputError
from amble.settings import Settings

Genome = TypeVar("Genome")
Options = TypeVar("Options", bound=Settings)


class Encoding(ABC, Generic[Genome, Options]):
    """A kind of genome, how it varies, and the phenotype that it stands for.

    No method changes a genome that it is given, and all chance comes from `rng`.
    `amble.check_encoding` tests that.
    """

    options_type: ClassVar[type[Settings]] = Settings
    default_search: ClassVar[str] = "ga"
    space_type: ClassVar[type[Space[Any]]] = BodySpace
    makes_brains: ClassVar[bool] = False  # Whether its voxel bodies come with them.
    evolves_properties: ClassVar[bool] = False  # Whether it has genes for `space.tissue.evolved`.
    takes_start: ClassVar[bool] = False  # Whether it can `encode` `space.tissue.start` exactly.

    def __init__(self, space: Space[Any], options: Options) -> None:
        self.space, self.shape, self.options = space, space.shape, options

    @abstractmethod
    def random(self, rng: np.random.Generator) -> Genome: ...

    @abstractmethod
    def mutate(self, genome: Genome, rng: np.random.Generator) -> Genome: ...

    @abstractmethod
    def decode(self, genome: Genome) -> Any:
        """For voxel bodies, an array of materials or a `VoxelCreature`."""

    def crossover(self, fitter: Genome, other: Genome, rng: np.random.Generator) -> Genome:
        """Unless overridden, a child has one parent's genes only."""
        return fitter

    def graft(self, fitter: Genome, other: Genome, rng: np.random.Generator) -> Genome:
        """The `sims` search's second way to mate."""
        return self.crossover(fitter, other, rng)

    def penalty(self, genome: Genome) -> float:
        """Taken off the fitness that a search is told, and off none that a run records."""
        return 0.0

    def growth(self, genome: Genome) -> Iterator[Array]:
        """A grown voxel body's materials after each step, for a film. Others have no steps."""
        return iter(())

    def to_bytes(self, genome: Genome) -> bytes:
        """The stored form. It must bring the genome back exactly, and must not be a pickle."""
        if not isinstance(genome, np.ndarray) or genome.dtype.hasobject:
            raise InputError(
                f"{type(self).__name__} must define to_bytes and from_bytes, "
                "because its genome is not an array of numbers"
            )
        stored = io.BytesIO()
        np.save(stored, genome)
        return stored.getvalue()

    def from_bytes(self, stored: bytes) -> Genome:
        return cast(Genome, np.load(io.BytesIO(stored)))

    def to_numbers(self, genome: Genome) -> Array | None:
        """The genes that a landscape may vary, as a flat array; None if they are not numbers."""
        real = isinstance(genome, np.ndarray) and genome.dtype.kind == "f"
        return np.ravel(genome) if real else None  # type: ignore[call-overload]

    def gene_names(self, genome: Genome) -> list[Hashable]:
        """One for each of `to_numbers`, the same wherever two genomes have the same gene."""
        return list(range(np.size(self.to_numbers(genome))))  # type: ignore[arg-type]

    def with_numbers(self, genome: Genome, numbers: Array) -> Genome:
        """A copy of `genome` with those genes changed."""
        like = np.asarray(genome)
        return cast(Genome, numbers.reshape(like.shape).astype(like.dtype))

    def phenotype(self, genome: Genome) -> Any:
        return self.space.checked(self.decode(genome))


class Invertible(Encoding[Genome, Options]):
    """An encoding that can take over phenotypes that another has found."""

    space: ArraySpace[Any]

    @abstractmethod
    def encode(self, phenotype: Any) -> Genome:
        """The genome that comes nearest to `phenotype`."""
