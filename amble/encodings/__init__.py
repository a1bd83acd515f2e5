"""Genome to creature, with each genome's own variation operators."""

from typing import Any

from amble.encodings.base import Encoding
from amble.encodings.cppn import Cppn
from amble.encodings.direct import Direct

ENCODINGS: dict[str, type[Encoding[Any, Any]]] = {"cppn": Cppn, "direct": Direct}
