"""A body and a brain with genomes of their own."""

from typing import Any

from amble.encodings.base import Encoding

TEAMS: dict[str, tuple[type[Encoding[Any, Any]], ...]] = {}
