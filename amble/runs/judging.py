"""Scoring a generation whose members are each tried alone."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from amble.envs.devices import CPU
from amble.envs.evaluation import Result
from amble.envs.trials import Status
from amble.runs.experiment import Experiment
from amble.runs.sites.base import Site
from amble.runs.store import Birth, Season, Store
from amble.search.base import Proposal, Search
from amble.search.traits import traits_of

_SIMULATED = (Status.OK, Status.DIVERGED)


class Judged(NamedTuple):
    births: list[Birth]
    evaluations: int
    simulations: int
    whole: bool  # False if the budget cut the generation short.
    season: Season | None = None


def digest_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def judge_alone(
    asked: Sequence[Proposal],
    first_id: int,
    budget: int,
    search: Search[Any],
    task: str,
    experiment: Experiment,
    store: Store,
    site: Site,
) -> Judged:
    """Only phenotypes that are new to the run are simulated, or whose traits are newly needed."""
    proposals, encoding = asked[:budget], search.encoding
    space, genomes = encoding.space, [encoding.to_bytes(genome) for genome, _ in proposals]
    other_task = task.encode() if task != experiment.task else b""  # Its scores are its own.
    digests: dict[bytes, bytes] = {}
    results: dict[bytes, Result] = {}
    traits: dict[bytes, dict[str, float] | None] = {}
    new: dict[bytes, Any] = {}
    unstored: dict[bytes, bytes] = {}
    for stored, (genome, _) in dict(zip(genomes, proposals, strict=True)).items():
        phenotype = encoding.phenotype(genome)
        packed = space.to_bytes(phenotype)
        digest = digests[stored] = digest_of(other_task + packed)
        known = store.known_result(digest)
        if search.traits and known and known.status == Status.OK:
            traits[digest] = store.known_traits(digest)
            known = known if traits[digest] else None
        if known:
            results[digest] = known
        else:
            new[digest], unstored[digest] = phenotype, packed
    # Largest first, so that no core idles behind one slow trial at the generation's end.
    order = sorted(new, key=lambda digest: -space.work(new[digest]))
    due = [new[digest] for digest in order]
    fresh = site.score(experiment, due, task, experiment.device or CPU)
    results |= zip(order, fresh, strict=True)
    for digest in order if search.traits else ():
        if results[digest].status == Status.OK:
            traits[digest] = {**traits_of(space, new[digest]), **results[digest].behaviour}
    births = []
    for id_, (proposal, stored) in enumerate(zip(proposals, genomes, strict=True), first_id):
        digest = digests[stored]
        packed, measures = unstored.pop(digest, b""), (results[digest], traits.get(digest))
        births.append(Birth(id_, proposal.parents, stored, digest, packed, *measures))
    simulations = sum(result.status in _SIMULATED for result in fresh)
    return Judged(births, len(births), simulations, len(births) == len(asked))
