"""One tree, read as a formula."""

from amble.creatures.formulas import FormulaSpace, formula_of
from amble.encodings.gp.base import Forest, TreeOptions, Trees
from amble.encodings.gp.variation import Language


class TreeFormula(Trees[TreeOptions]):
    """A tree of x, 1 and the four operations."""

    space_type = FormulaSpace
    language = Language(("+", "-", "*", "/"), ("x", 1.0))
    first_depths = range(2, 7)

    def decode(self, genome: Forest) -> str:
        return formula_of(genome[0])

    def phenotype(self, genome: Forest) -> str:
        return self.decode(genome)  # Which needs no checking.
