"""Sending one job: uploading the graphs that are here, or naming those that workers will read."""

import uuid
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import msgspec
from xxhash import xxh3_128

import rwt
from rwt import readers
from rwt.backend import is_uri
from rwt.errors import InputError, OptionError, RwtError
from rwt.graph import Graph
from rwt.graph_codec import graph_digest
from rwt.options import ReadOptions
from rwt.service.descriptions import describe, graph_name
from rwt.service.messages import BATCH, COMPARE, Request, require_batch_size
from rwt.service.records import Caller, Json, Terms
from rwt.service.store import Store
from rwt.service.upload import Upload, submit_request
from rwt.signatures import Signature

Named = tuple[str, Any]
_KEY_NAMESPACE = uuid.UUID("6f1d0c0e-5b0a-4c55-9d53-0b1f7a3e2c48")
_MIXED = "A job's graphs are either all URIs, which workers read, or all read here."


def job_id(key: str | None) -> str:
    return str(uuid.uuid4() if key is None else uuid.uuid5(_KEY_NAMESPACE, ascii(key)))


def require_same_request(found: str, fingerprint: str, key: str | None) -> None:
    if found != fingerprint:
        raise OptionError(f"The idempotency key {key!r} was used for another request.")


class Submission:
    """An idempotency key fixes the job's id, and a fingerprint tells if it is used rightly."""

    def __init__(self, store: Store, terms: Terms, key: str | None = None) -> None:
        self._store, self._terms, self._task, self._key = store, terms, terms.task, key
        self._job = job_id(key)
        self._names: list[str] = []
        self._read = ReadOptions()
        self._fingerprint = xxh3_128(msgspec.json.encode([terms.task, terms.walk, terms.verdict]))

    def send(self, graphs: Iterable[Named], read: ReadOptions) -> str:
        """Returns the job's id."""
        earlier = None if self._key is None else self._store.fingerprint(self._job)
        self._read = read
        stream, options = self._noting_names(graphs), msgspec.structs.asdict(read)
        head = list(islice(stream, 2))
        if any(is_uri(item) for _, item in head):
            # Workers can't reach a file of labels that lies here, so its labels travel.
            options = msgspec.structs.asdict(readers.with_label_file(read))
            request = self._request(chain(head, stream), options)
            found = earlier or self._send_request(request)
        elif earlier is None:
            found = self._upload(self._loaded(chain(head, stream), options))
        else:
            found = earlier
            for _ in self._loaded(chain(head, stream), options):
                pass  # only for the fingerprint
        require_same_request(found, self._fingerprint.hexdigest(), self._key)
        return self._job

    def _noting_names(self, graphs: Iterable[Named]) -> Iterator[Named]:
        for name, item in graphs:
            self._names.append(name if name and self._task == BATCH else graph_name(item))
            yield name, item

    def _caller(self) -> Caller:
        terms = self._terms
        options = terms.walk, terms.verdict, self._read, {"shards": terms.shards}
        return Caller(self._task, request=describe(self._names, *options))

    def _request(self, graphs: Iterable[Named], read: Json) -> Request:
        sources: list[Named] = []
        for name, item in graphs:
            require_batch_size(len(sources) + 1, self._terms.walk)
            if isinstance(item, Signature):
                sources.append((name, {"signature": item.to_dict()}))
            elif is_uri(item):
                sources.append((name, {"uri": item} | read))
            else:
                raise InputError(_MIXED)
        self._fingerprint.update(ascii(sources).encode())
        return Request(
            task=self._task,
            graphs=sources,
            options=msgspec.structs.asdict(self._terms.walk),
            verdict=self._terms.verdict,
            shards=self._terms.shards,
        )

    def _send_request(self, request: Request) -> str:
        fingerprint = self._fingerprint.hexdigest()
        return submit_request(self._store, self._job, self._caller(), request, fingerprint)

    def _upload(self, items: Iterable[Named]) -> str:
        with Upload(self._store, self._job, self._terms) as upload:
            for name, item in items:
                upload.add(name, item)
            work = upload.finish()
        fingerprint = self._fingerprint.hexdigest()
        names = self._names if self._task == BATCH else []
        return self._store.submit(self._job, self._caller(), work, fingerprint, names)

    def _loaded(self, graphs: Iterable[Named], read: Json) -> Iterator[Named]:
        """Each graph, or in a batch its error."""
        for name, source in graphs:
            if is_uri(source):
                raise InputError(_MIXED)
            item: Graph | Signature | RwtError
            try:
                item = self._load(source, read)
            except RwtError as error:
                if self._task != BATCH:
                    raise
                item = error
            if self._key is not None:
                self._note(name, item)
            yield name, item

    def _load(self, source: object, read: Json) -> Graph | Signature:
        if isinstance(source, InputError):  # from listing a folder
            raise source
        if isinstance(source, Signature) and self._task != COMPARE:
            raise InputError("It is a signature already, and only a comparison takes one.")
        return source if isinstance(source, Signature) else rwt.load_graph(source, **read)

    def _note(self, name: str, item: Graph | Signature | RwtError) -> None:
        described = item.to_dict() if isinstance(item, Signature) else item
        self._fingerprint.update(ascii([name, described]).encode())
        if isinstance(item, Graph):
            self._fingerprint.update(graph_digest(item))
