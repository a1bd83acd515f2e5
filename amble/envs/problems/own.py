"""Tasks whose fitness is a user's plain function."""

import traceback
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from amble import plugins
from amble.creatures.bits import BitSpace
from amble.creatures.spaces import Array, BodySpace, Vector, VectorSpace
from amble.creatures.tissue import Tissue
from amble.creatures.voxel import VoxelCreature
from amble.envs.problems.base import Problem, bits_text, finite_number, numbers_text
from amble.errors import InputError


def _fault(error: BaseException) -> str:
    """What was raised, and the line of the user's function that led to it."""
    frames = traceback.extract_tb(error.__traceback__)[1:2]
    place = "".join(f" at line {frame.lineno} of {frame.filename}" for frame in frames)
    return f"{type(error).__name__}{place}: {' '.join(str(error).split()):.200}".rstrip(": ")


@dataclass(frozen=True)
class OwnFitness(Problem):
    """`function` is a name that `plugins` knows. The space can be had without importing it."""

    function: str | None = None
    bounds: list[Any] | None = None
    tissue: Tissue | None = None

    ga_options: ClassVar = {}

    @abstractmethod
    def argument(self, phenotype: Any) -> Array:
        """A copy, which the function is free to change."""

    def fitness(self, phenotype: Any, precise: bool = False) -> float:
        if self.function is None:
            raise InputError("this task needs your function: give it to evolve as fitness")
        function = plugins.find_function(self.function)
        try:
            return finite_number(function(self.argument(phenotype)), "it")
        except (Exception, SystemExit) as error:
            own = isinstance(error, InputError)
            cause = str(error) if own else f"it raised {_fault(error)}"
            given = np.array2string(self.argument(phenotype), 10**6, 4, threshold=10, edgeitems=2)
            raise InputError(
                f"the fitness {self.function} failed on {' '.join(given.split()):.100}: {cause}"
            ) from error


class OwnVector(OwnFitness):
    """Your own fitness function of a vector of numbers."""

    defaults: ClassVar = {"encoding": "real", "size": 10, "evaluations": 3000}
    compared = "real,gray,binary"

    def space(self, size: int) -> VectorSpace:
        if self.bounds:
            return VectorSpace.within(size, self.bounds)
        return VectorSpace(size, np.random.Generator.standard_normal, 1.0)

    def argument(self, phenotype: Vector) -> Array:
        wide = phenotype.astype(np.float64)
        # Single precision may have rounded a number to just beyond its bound.
        return wide.clip(*np.transpose(self.bounds)) if self.bounds else wide

    def describe(self, phenotype: Vector) -> str:
        return f"Vector: {numbers_text(phenotype)}"


class OwnBits(OwnFitness):
    """Your own fitness function of a row of bits."""

    defaults: ClassVar = {"encoding": "binary", "size": 32, "evaluations": 3000}

    def space(self, size: int) -> BitSpace:
        return BitSpace(size)

    def argument(self, phenotype: Array) -> Array:
        return phenotype.copy()

    def describe(self, phenotype: Array) -> str:
        return f"Bits: {bits_text(phenotype)}"


class OwnVoxels(OwnFitness):
    """Your own fitness function of a voxel body's array of materials."""

    defaults: ClassVar = {"encoding": "cppn", "size": 10, "evaluations": 3000}
    compared, populations = "cppn,direct", 3

    def space(self, size: int) -> BodySpace:
        return BodySpace(size, tissue=self.tissue, moves=False)

    def argument(self, phenotype: VoxelCreature) -> Array:
        return phenotype.materials.astype(np.int64)

    def describe(self, phenotype: VoxelCreature) -> str:
        counts = np.bincount(phenotype.materials.ravel(), minlength=5)[1:]
        made_of = zip(counts, ("soft", "hard", "muscle", "counter-phase muscle"), strict=True)
        voxels = ", ".join(f"{count} {name}" for count, name in made_of if count)
        return f"A body of {'x'.join(map(str, phenotype.extent))} voxels: {voxels}"


OWN: dict[str, OwnFitness] = {"vector": OwnVector(), "bits": OwnBits(), "voxels": OwnVoxels()}
