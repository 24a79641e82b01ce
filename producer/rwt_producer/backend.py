"""The cluster as a `rwt.backend.Backend`, which is how every computing command reaches it."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import msgspec

from rwt.backend import Progress
from rwt.errors import ServiceError
from rwt.graph import Graph
from rwt.options import WalkOptions, parse
from rwt.service.messages import JobOptions
from rwt.signatures import Signature
from rwt_producer.client import Client
from rwt_producer.job import Job

JOBS_IN_FLIGHT = 3
FIRST_BATCH_GRAPHS = 64
LAST_BATCH_GRAPHS = 1_000
MAX_BATCH_EDGES = 20_000_000


class ClusterBackend:
    """A caller that stops waiting, by Ctrl-C or an error, leaves no job behind."""

    def __init__(self, redis_url: str, shards: int | None = None) -> None:
        self._shards = parse(JobOptions, {"shards": shards}).shards
        self._client = Client(redis_url)

    def signature(
        self, graph: Graph, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        with _cancelled_on_exit() as jobs:
            jobs.append(self._client.submit(graph, **self._given(options)))
            signature: Signature = jobs[0].result(progress=progress)
            jobs.clear()
        return signature

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        """Batches overlap, so that the workers stay busy while the next graphs are read."""
        with _cancelled_on_exit() as jobs:
            for batch in _batches(iter(graphs)):
                jobs.append(self._client.batch(batch, **self._given(options)))
                while len(jobs) >= JOBS_IN_FLIGHT or (jobs and jobs[0].status().over):
                    yield from _take_first(jobs)
            while jobs:
                yield from _take_first(jobs)

    def _given(self, options: WalkOptions) -> dict[str, Any]:
        return msgspec.structs.asdict(options) | {"shards": self._shards}


def _batches(graphs: Iterator[Graph]) -> Iterator[Iterator[Graph]]:
    """Lazy batches, small at first so that work starts at once. Use up each before the next."""

    def batch(graph: Graph | None, size: int) -> Iterator[Graph]:
        edges = 0
        while graph is not None:
            yield graph
            size, edges = size - 1, edges + graph.n_edges
            graph = next(graphs, None) if size and edges < MAX_BATCH_EDGES else None

    size = FIRST_BATCH_GRAPHS
    for first in graphs:
        yield batch(first, size)
        size = min(2 * size, LAST_BATCH_GRAPHS)


def _take_first(jobs: deque[Job[Any]]) -> list[Signature]:
    entries = jobs[0].result()
    jobs.popleft()
    return [cast(Signature, entry.signature) for entry in entries]


@contextmanager
def _cancelled_on_exit() -> Iterator[deque[Job[Any]]]:
    jobs: deque[Job[Any]] = deque()
    try:
        yield jobs
    finally:
        with suppress(ServiceError):
            for job in jobs:
                job.cancel()
