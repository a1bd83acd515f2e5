"""Random search: the baseline that any other search must beat."""

from collections.abc import Sequence

import numpy as np

from amble.search.base import Proposal, Scored, Search, SearchOptions


class RandomSearch(Search[SearchOptions]):
    """Fresh random genomes every generation; the baseline."""

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        return [Proposal(self.encoding.random(rng)) for _ in range(self.options.population)]

    def tell(self, scored: Sequence[Scored]) -> None:
        """It learns nothing, by design."""
