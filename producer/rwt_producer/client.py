"""Submitting jobs to a cluster."""

import os
from collections.abc import Sequence
from typing import Any, Self

from rwt.analysis.collections.results import Matches
from rwt.analysis.differences.results import Diff
from rwt.analysis.nodes.results import Explanation, Matching
from rwt.files import StrPath
from rwt.service.messages import BATCH, COMPARE, SEARCH, SIGNATURE, TASKS
from rwt.service.records import Json, Status, WorkerInfo
from rwt.service.results import Batch
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt.signatures import Comparison, Signature
from rwt.sources.listing import named_sources
from rwt_producer.job import Job
from rwt_producer.submission import Submission


class Client:
    """A connection to a cluster. What isn't given comes from the `RWT_*` variables.

    A graph is anything that `rwt.load_graph` takes, or a URI such as `s3://bucket/edges.csv`,
    which a worker reads. Each way to submit takes the options of `rwt.signature`, and `shards` and
    `idempotency_key`: the same key gives the same job, for as long as its result is kept.
    """

    def __init__(self, redis_url: str | None = None, data_urls: Sequence[str] | None = None):
        self._store = Store(Settings.from_environment(redis_url=redis_url, data_urls=data_urls))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the connections. Jobs go on."""
        self._store.close()

    def submit(self, graph: object, **options: object) -> Job[Signature]:
        """Start on one graph's signature."""
        return self._start(SIGNATURE, options, graph)

    def compare(self, a: object, b: object, **options: object) -> Job[Comparison]:
        """Start on a comparison, as `rwt.compare` makes it."""
        return self._start(COMPARE, options, a, b)

    def batch(self, graphs: object, **options: object) -> Job[Batch]:
        """Start on the signatures of a folder, a mapping or any iterable, as in `rwt.Collection`.

        A graph that can't be read gets an error, and spoils no other.
        """
        named = ((source.name, source.item) for source in named_sources(graphs))
        return self.job(Submission(self._store, BATCH, options).send(named))

    def search(self, collection: StrPath, query: object, **options: object) -> Job[Matches]:
        """Start on `Collection.search`, in the collection that workers find at a URI."""
        return self._start(SEARCH, options, os.fspath(collection), query)

    def diff(self, a: object, b: object, **options: object) -> Job[Diff]:
        """Start on `rwt.diff`."""
        return self._start("rwt.diff", options, a, b)

    def explain(self, a: object, b: object, **options: object) -> Job[Explanation]:
        """Start on `rwt.explain`."""
        return self._start("rwt.explain", options, a, b)

    def match(self, a: object, b: object, **options: object) -> Job[Matching]:
        """Start on `rwt.match`."""
        return self._start("rwt.match", options, a, b)

    def job(self, id: str) -> Job[Any]:
        """The handle of a job that anyone submitted, by its id or its Celery task id."""
        return Job(self._store, id)

    def status(self, id: str) -> Status:
        return self.job(id).status()

    def wait(self, id: str, timeout: float | None = None) -> Any:
        """The job's result."""
        return self.job(id).result(timeout)

    def cancel(self, id: str) -> Status:
        return self.job(id).cancel()

    def workers(self) -> list[WorkerInfo]:
        """The workers that are alive."""
        return self._store.workers()

    def _start(self, task: str, options: Json, *graphs: object) -> Job[Any]:
        named = zip(TASKS[task].graphs, graphs, strict=True)
        return self.job(Submission(self._store, task, options).send(named))
