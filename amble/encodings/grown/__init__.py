"""Bodies that are grown by rules."""

from typing import Any

from amble.encodings.base import Encoding

GROWN: dict[str, tuple[type[Encoding[Any, Any]], ...]] = {}
