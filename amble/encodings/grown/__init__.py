"""Bodies that are grown by rules."""

from typing import Any

from amble.encodings.base import Encoding
from amble.encodings.field import CosineField
from amble.encodings.gp.body import TreeBody
from amble.encodings.gp.formula import TreeFormula
from amble.encodings.grown.grn import GeneRegulation
from amble.encodings.grown.lsystem import LSystem

GROWN: dict[str, tuple[type[Encoding[Any, Any]], ...]] = {
    "field": (CosineField,),
    "gp": (TreeBody, TreeFormula),
    "lsystem": (LSystem,),
    "grn": (GeneRegulation,),
}
