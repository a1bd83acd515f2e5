"""Biomorphs."""

from typing import Any

from amble.encodings.base import Encoding

BIOMORPHS: dict[str, tuple[type[Encoding[Any, Any]], ...]] = {}
