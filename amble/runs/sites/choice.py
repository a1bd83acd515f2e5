"""The site that a user's `workers` and `scheduler` stand for."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from amble.extras import require
from amble.parallel import worker_count
from amble.runs.sites.base import Site


@contextmanager
def open_site(workers: int | None, scheduler: object) -> Iterator[Site]:
    threads = worker_count(workers)
    if scheduler is None:
        yield Site(threads)
        return
    require("distributed", "cluster", "a scheduler")
    from amble.runs.sites.cluster import Cluster

    with closing(Cluster(threads, scheduler)) as cluster:
        yield cluster
