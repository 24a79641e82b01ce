"""Submitting jobs to a cluster."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Self

import msgspec
from xxhash import xxh3_128

from rwt.api import options_to_meet, stored_or_source
from rwt.comparison import Comparison
from rwt.errors import InputError, OptionError, RwtError, ServiceError
from rwt.graph import Graph
from rwt.options import ReadOptions, VerdictOptions, WalkOptions, take
from rwt.service.messages import BATCH, COMPARE, SIGNATURE, JobOptions, Request
from rwt.service.records import Caller, Status, WorkerInfo
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt.service.upload import Upload, submit_request
from rwt.signatures import Signature
from rwt_producer.job import Entry, Job

Named = tuple[str, Any]
_KEY_NAMESPACE = uuid.UUID("6f1d0c0e-5b0a-4c55-9d53-0b1f7a3e2c48")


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

    def submit(self, graph: Any, **options: Any) -> Job[Signature]:
        """Start on one graph's signature."""
        return self._start(SIGNATURE, [("graph", graph)], options)

    def compare(self, a: Any, b: Any, **options: Any) -> Job[Comparison]:
        """Start on a comparison, as `rwt.compare` makes it."""
        sides = [("a", stored_or_source(a)), ("b", stored_or_source(b))]
        return self._start(COMPARE, sides, options)

    def batch(self, graphs: Mapping[str, Any] | Iterable[Any], **options: Any) -> Job[list[Entry]]:
        """Start on many signatures. A graph that can't be read gets an error, and spoils no other.

        Graphs are named by their key, their path or their position.
        """
        if isinstance(graphs, str | os.PathLike):
            raise InputError("A batch is a list or a mapping of graphs, not one path.")
        if isinstance(graphs, Mapping):
            return self._start(BATCH, ((str(key), graphs[key]) for key in graphs), options)
        named = (
            (str(graph if isinstance(graph, str | os.PathLike) else position), graph)
            for position, graph in enumerate(graphs)
        )
        return self._start(BATCH, named, options)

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

    def _start(self, task: str, graphs: Iterable[Named], options: dict[str, Any]) -> Job[Any]:
        key = options.pop("idempotency_key", None)
        job = str(uuid.uuid4() if key is None else uuid.uuid5(_KEY_NAMESPACE, ascii(str(key))))
        shards = take(JobOptions, options).shards
        read = msgspec.structs.asdict(take(ReadOptions, options))
        verdict = take(VerdictOptions, options) if task == COMPARE else VerdictOptions()
        stream = iter(graphs)
        head = [graph for _, graph in zip(range(2), stream, strict=False)]
        stored = [item for _, item in head if task == COMPARE and isinstance(item, Signature)]
        walk = options_to_meet(stored, options)
        request = Request(
            task=task, graphs=[], walk=msgspec.to_builtins(walk), verdict=verdict, shards=shards
        )
        earlier = None if key is None else self._store.fingerprint(job)

        fingerprint = xxh3_128(msgspec.json.encode([task, walk, verdict]))
        if any(_is_uri(item) for _, item in head):
            request.graphs.extend(_as_source(*graph, read) for graph in chain(head, stream))
            fingerprint.update(msgspec.json.encode(request.graphs))
            found = earlier or submit_request(
                self._store, job, Caller(task), request, fingerprint.hexdigest()
            )
        else:
            items = _loaded(task, chain(head, stream), read, None if key is None else fingerprint)
            if earlier is None:
                work = self._upload(job, request, walk, items)
                found = self._store.submit(job, Caller(task), fingerprint.hexdigest(), work=work)
            else:
                found = earlier
                for _ in items:
                    pass
        if found != fingerprint.hexdigest():
            raise OptionError(f"The idempotency key {key!r} was used for another request.")
        return self.job(job)

    def _upload(
        self, job: str, request: Request, walk: WalkOptions, items: Iterable[Named]
    ) -> dict[str, Any]:
        upload = Upload(self._store, job, walk, request.verdict, request.shards)
        try:
            for name, item in items:
                upload.add(name, item)
            return upload.finish()
        except BaseException:
            with suppress(ServiceError):
                upload.abandon()
            raise


def _is_uri(source: Any) -> bool:
    return isinstance(source, str) and "://" in source


def _as_source(name: str, item: Any, read: dict[str, Any]) -> Named:
    if isinstance(item, Signature):
        return name, {"signature": item.to_dict()}
    if not _is_uri(item):
        raise _mixed()
    return name, {"uri": item} | read


def _mixed() -> InputError:
    return InputError("A job's graphs are either all URIs, which workers read, or all read here.")


def _loaded(
    task: str, graphs: Iterable[Named], read: dict[str, Any], fingerprint: xxh3_128 | None
) -> Iterator[Named]:
    """Each graph, or in a batch its error, as it is added to the fingerprint."""
    for name, item in graphs:
        if _is_uri(item):
            raise _mixed()
        if not isinstance(item, (Graph, Signature) if task == COMPARE else Graph):
            from rwt.readers import load_graph

            try:
                item = load_graph(item, **read)
            except RwtError as error:
                if task != BATCH:
                    raise
                item = error
        if fingerprint is not None:
            fingerprint.update(
                ascii([name, item.to_dict() if isinstance(item, Signature) else item]).encode()
            )
            for array in (item.degrees, item.neighbours) if isinstance(item, Graph) else ():
                fingerprint.update(array.data)
        yield name, item
