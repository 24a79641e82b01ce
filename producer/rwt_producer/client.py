"""Submitting jobs to a cluster."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from rwt.analysis.collections.results import Matches
from rwt.analysis.differences.results import Diff
from rwt.analysis.nodes.results import Explanation, Matching
from rwt.api import options_to_meet, stored_or_source
from rwt.files import StrPath
from rwt.options import ReadOptions, VerdictOptions, take
from rwt.service.messages import BATCH, COMPARE, SEARCH, SIGNATURE, JobOptions
from rwt.service.records import Json, Status, Terms, WorkerInfo
from rwt.service.results import Entry
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt.signatures import Comparison, Signature
from rwt.sources.listing import named_sources
from rwt_producer.calls import send_call
from rwt_producer.job import Job
from rwt_producer.submission import Named, Submission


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
        return self._start(SIGNATURE, [("graph", graph)], options)

    def compare(self, a: object, b: object, **options: object) -> Job[Comparison]:
        """Start on a comparison, as `rwt.compare` makes it."""
        sides = [("a", stored_or_source(a, options)), ("b", stored_or_source(b, options))]
        stored = [side for _, side in sides if isinstance(side, Signature)]
        return self._start(COMPARE, sides, options, stored)

    def batch(self, graphs: object, **options: object) -> Job[list[Entry]]:
        """Start on the signatures of a folder, a mapping or any iterable, as in `rwt.Collection`.

        A graph that can't be read gets an error, and spoils no other.
        """
        named = ((source.name, source.item) for source in named_sources(graphs))
        return self._start(BATCH, named, options)

    def search(self, collection: StrPath, query: object, **options: object) -> Job[Matches]:
        """Start on `Collection.search`, in the collection that workers find at a URI."""
        return self.job(send_call(self._store, SEARCH, (collection, query), options))

    def diff(self, a: object, b: object, **options: object) -> Job[Diff]:
        """Start on `rwt.diff`."""
        return self.job(send_call(self._store, "rwt.diff", (a, b), options))

    def explain(self, a: object, b: object, **options: object) -> Job[Explanation]:
        """Start on `rwt.explain`."""
        return self.job(send_call(self._store, "rwt.explain", (a, b), options))

    def match(self, a: object, b: object, **options: object) -> Job[Matching]:
        """Start on `rwt.match`."""
        return self.job(send_call(self._store, "rwt.match", (a, b), options))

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

    def _start(
        self,
        task: str,
        graphs: Iterable[Named],
        options: Json,
        stored: Sequence[Signature] = (),
    ) -> Job[Any]:
        key = options.pop("idempotency_key", None)
        shards = take(JobOptions, options).shards
        read = take(ReadOptions, options)
        verdict = take(VerdictOptions, options) if task == COMPARE else VerdictOptions()
        walk = options_to_meet(list(stored), options)
        terms = Terms(task=task, walk=walk, verdict=verdict, shards=shards, from_client=True)
        return self.job(Submission(self._store, key).send(terms, graphs, read))
