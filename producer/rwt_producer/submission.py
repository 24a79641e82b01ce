"""Sending one job: uploading the graphs that are here, or naming those that workers will read."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import msgspec
from msgspec.structs import asdict
from xxhash import xxh3_128

import rwt
from rwt import readers
from rwt.backend import is_uri
from rwt.errors import InputError, OptionError, RwtError
from rwt.graph import Graph
from rwt.graph_codec import graph_digest
from rwt.options import ReadOptions
from rwt.service.blobs import Buffers
from rwt.service.descriptions import describe, describe_request, graph_name
from rwt.service.messages import BATCH, COMPARE, Request, require_batch_size
from rwt.service.records import Caller, Json, Terms
from rwt.service.store import Store
from rwt.service.upload import Upload, submit_request
from rwt.signatures import Signature

Named = tuple[str, object]
_KEY_NAMESPACE = uuid.UUID("6f1d0c0e-5b0a-4c55-9d53-0b1f7a3e2c48")
_MIXED = "A job's graphs are either all URIs, which workers read, or all read here."


class Submission:
    """An idempotency key fixes the job's id, and a fingerprint tells if it is used rightly.

    Each way to send returns the job's id.
    """

    def __init__(self, store: Store, key: object = None) -> None:
        self._store, self._key, self._digest = store, key, xxh3_128()
        self._job = str(uuid.uuid4() if key is None else uuid.uuid5(_KEY_NAMESPACE, ascii(key)))
        self._earlier = None if key is None else store.fingerprint(self._job)

    def send(self, terms: Terms, graphs: Iterable[Named], read: ReadOptions) -> str:
        """Graphs to walk."""
        graphs = iter(graphs)
        head = list(islice(graphs, 2))
        if not any(is_uri(item) for _, item in head):
            return self._upload(terms, chain(head, graphs), read)
        # Workers can't reach a file of labels that lies here, so its labels travel.
        options, sources = asdict(readers.with_label_file(read)), list[tuple[str, Json]]()
        for name, item in chain(head, graphs):
            require_batch_size(len(sources) + 1, terms.walk)
            if isinstance(item, Signature):
                sources.append((name, {"signature": item.to_dict()}))
            elif is_uri(item):
                sources.append((name, {"uri": item} | options))
            else:
                raise InputError(_MIXED)
        request = Request(
            task=terms.task, graphs=sources, options=asdict(terms.walk), verdict=terms.verdict,
            shards=terms.shards,
        )  # fmt: skip
        return self.send_request(request, read)

    def send_request(
        self, request: Request, read: ReadOptions, files: Sequence[Buffers] = ()
    ) -> str:
        """A request that workers load, with the contents of its `uploads`."""
        for part in chain([ascii(msgspec.structs.replace(request, shards=None)).encode()], *files):
            self._digest.update(part)
        caller, own = (
            Caller(request.task, request=describe_request(request, read)),
            self._digest.hexdigest(),
        )
        found = self._earlier or submit_request(self._store, self._job, caller, request, own, files)
        return self._checked(found)

    def _upload(self, terms: Terms, graphs: Iterable[Named], read: ReadOptions) -> str:
        self._digest.update(msgspec.json.encode([terms.task, terms.walk, terms.verdict]))
        names: list[str] = []
        items = self._loaded(terms.task, graphs, asdict(read), names)
        if self._earlier is not None:
            for _ in items:
                pass  # only for the fingerprint
            return self._checked(self._earlier)
        with Upload(self._store, self._job, terms) as upload:
            for name, item in items:
                upload.add(name, item)
            work = upload.finish()
        options = terms.walk, terms.verdict, read, {"shards": terms.shards}
        caller, own = (
            Caller(terms.task, request=describe(names, *options)),
            self._digest.hexdigest(),
        )
        searchable = names if terms.task == BATCH else []
        return self._checked(self._store.submit(self._job, caller, work, own, searchable))

    def _loaded(
        self, task: str, graphs: Iterable[Named], read: Json, names: list[str]
    ) -> Iterator[tuple[str, Graph | Signature | RwtError]]:
        """Each graph, or in a batch its error. What Flower is to call each goes to `names`."""
        for name, source in graphs:
            if is_uri(source):
                raise InputError(_MIXED)
            names.append(name if name and task == BATCH else graph_name(source))
            item: Graph | Signature | RwtError
            try:
                item = _load(task, source, read)
            except RwtError as error:
                if task != BATCH:
                    raise
                item = error
            if self._key is not None:
                described = item.to_dict() if isinstance(item, Signature) else item
                self._digest.update(ascii([name, described]).encode())
                self._digest.update(graph_digest(item) if isinstance(item, Graph) else b"")
            yield name, item

    def _checked(self, fingerprint: str) -> str:
        if fingerprint != self._digest.hexdigest():
            raise OptionError(f"The idempotency key {self._key!r} was used for another request.")
        return self._job


def _load(task: str, source: object, read: Json) -> Graph | Signature:
    if isinstance(source, InputError):  # from listing a folder
        raise source
    if isinstance(source, Signature) and task != COMPARE:
        raise InputError("It is a signature already, and only a comparison takes one.")
    return source if isinstance(source, Signature) else rwt.load_graph(source, **read)
