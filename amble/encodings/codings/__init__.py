"""Codings of a parameter vector."""

from typing import Any

from amble.encodings.base import Encoding

CODINGS: dict[str, tuple[type[Encoding[Any, Any]], ...]] = {}
