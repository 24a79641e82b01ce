"""The cluster as a `rwt.backend.Backend`, which is how every computing command reaches it."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TypeVar

from msgspec.structs import asdict

from rwt.backend import Progress
from rwt.errors import ServiceError
from rwt.graph import Graph
from rwt.options import ReadOptions, WalkOptions, parse
from rwt.service.messages import JobOptions, batch_limit
from rwt.service.results import Batch
from rwt.signatures import Signature
from rwt_producer.client import Client
from rwt_producer.job import Job

Result = TypeVar("Result")
JOBS_IN_FLIGHT = 3
FIRST_BATCH_GRAPHS = 64
LAST_BATCH_GRAPHS = 4_000
MAX_BATCH_EDGES = 20_000_000


class ClusterBackend:
    """A caller that stops waiting, by Ctrl-C or an error, leaves no job behind."""

    def __init__(self, redis_url: str, shards: int | None = None) -> None:
        self._shards = parse(JobOptions, {"shards": shards}).shards
        self.client = Client(redis_url)

    def signature(
        self, graph: Graph, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        return self.signature_at(graph, ReadOptions(), options, progress)

    def signature_at(
        self, uri: object, read: ReadOptions, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        job = self.client.submit(uri, shards=self._shards, **asdict(options), **asdict(read))
        return self.result(job, progress)

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        """Batches start small and overlap, so that workers are busy while graphs are read."""
        unread, size, jobs = iter(graphs), FIRST_BATCH_GRAPHS, deque[Job[Batch]]()
        try:
            for first in unread:
                batch = _up_to_edges(chain([first], islice(unread, size - 1)))
                jobs.append(self.client.batch(batch, shards=self._shards, **asdict(options)))
                size = min(2 * size, LAST_BATCH_GRAPHS, batch_limit(options))
                while len(jobs) >= JOBS_IN_FLIGHT or (jobs and jobs[0].status().over):
                    yield from self._signatures_of(jobs.popleft())
            while jobs:
                yield from self._signatures_of(jobs.popleft())
        finally:
            with suppress(ServiceError):
                for job in jobs:
                    job.cancel()

    def result(self, job: Job[Result], progress: Progress | None = None) -> Result:
        """Wait for a job, and cancel it if the wait ends first."""
        try:
            return job.result(progress=progress)
        except BaseException:
            with suppress(ServiceError):
                job.cancel()
            raise

    def _signatures_of(self, job: Job[Batch]) -> Iterator[Signature]:
        entries = self.result(job)
        job.forget()  # or a long stream would pile up in Redis
        for _, signature, error in entries:
            if signature is None:
                raise ServiceError(error)
            yield signature


def _up_to_edges(graphs: Iterable[Graph]) -> Iterator[Graph]:
    edges = 0
    for graph in graphs:
        yield graph
        if (edges := edges + graph.n_edges) >= MAX_BATCH_EDGES:
            break
