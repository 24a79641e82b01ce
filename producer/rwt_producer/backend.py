"""The cluster as a `rwt.backend.Backend`, which is how every computing command reaches it."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import cast

from rwt.backend import Progress
from rwt.errors import ServiceError
from rwt.graph import Graph
from rwt.options import ReadOptions, WalkOptions, parse
from rwt.service.messages import BATCH, SIGNATURE, JobOptions, batch_limit
from rwt.service.records import Json, Terms
from rwt.service.results import Entry
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt.signatures import Signature
from rwt_producer.calls import send_call
from rwt_producer.job import Job
from rwt_producer.submission import Submission

JOBS_IN_FLIGHT = 3
FIRST_BATCH_GRAPHS = 64
LAST_BATCH_GRAPHS = 4_000
MAX_BATCH_EDGES = 20_000_000


class ClusterBackend:
    """A caller that stops waiting, by Ctrl-C or an error, leaves no job behind."""

    def __init__(self, redis_url: str, shards: int | None = None) -> None:
        self._shards = parse(JobOptions, {"shards": shards}).shards
        self._store = Store(Settings.from_environment(redis_url=redis_url))

    def signature(
        self, graph: Graph, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        return self.signature_at(graph, ReadOptions(), options, progress)

    def signature_at(
        self,
        uri: str | Graph,
        read: ReadOptions,
        options: WalkOptions,
        progress: Progress | None = None,
    ) -> Signature:
        return cast(Signature, self._result(self._send(SIGNATURE, [uri], options, read), progress))

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        """Batches overlap, so that the workers stay busy while the next graphs are read."""
        with _cancelled_on_exit() as jobs:
            for batch in _batches(iter(graphs), min(LAST_BATCH_GRAPHS, batch_limit(options))):
                jobs.append(Job(self._store, self._send(BATCH, batch, options, ReadOptions())))
                while len(jobs) >= JOBS_IN_FLIGHT or (jobs and jobs[0].status().over):
                    yield from self._take_first(jobs)
            while jobs:
                yield from self._take_first(jobs)

    def call(self, task: str, first: object, second: object, options: Json) -> object:
        """The result of search, diff, explain or match."""
        return self._result(send_call(self._store, task, (first, second), options))

    def _result(self, job: str, progress: Progress | None = None) -> object:
        with _cancelled_on_exit() as jobs:
            jobs.append(Job(self._store, job))
            result = jobs[0].result(progress=progress)
            jobs.clear()
        return result

    def _send(
        self, task: str, graphs: Iterable[Graph | str], options: WalkOptions, read: ReadOptions
    ) -> str:
        terms = Terms(task=task, walk=options, shards=self._shards, from_client=True)
        named = (("", graph) for graph in graphs)
        return Submission(self._store).send(terms, named, read)

    def _take_first(self, jobs: deque[Job[list[Entry]]]) -> list[Signature]:
        entries = jobs[0].result()
        self._store.forget(jobs.popleft().id)  # or a long stream would pile up in Redis
        if error := next(filter(None, (entry.error for entry in entries)), None):
            raise ServiceError(error)
        return [entry.signature for entry in entries if entry.signature is not None]


def _batches(graphs: Iterator[Graph], most: int) -> Iterator[Iterator[Graph]]:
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
        size = min(2 * size, most)


@contextmanager
def _cancelled_on_exit() -> Iterator[deque[Job[list[Entry]]]]:
    jobs: deque[Job[list[Entry]]] = deque()
    try:
        yield jobs
    finally:
        with suppress(ServiceError):
            for job in jobs:
                job.cancel()
