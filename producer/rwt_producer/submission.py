"""Sending one job: uploading the graphs that are here, or naming those that workers will read."""

import os
import uuid
from collections.abc import Iterable, Mapping
from itertools import chain, islice

from msgspec.structs import asdict
from xxhash import xxh3_128

import rwt
from rwt import readers
from rwt.api import stored_or_source
from rwt.backend import is_uri
from rwt.errors import InputError, OptionError, RwtError
from rwt.files import expanded
from rwt.graph import Graph
from rwt.graph_codec import graph_digest
from rwt.options import LAYER_OPTIONS, ReadOptions, take
from rwt.service import messages
from rwt.service.blobs import Buffers
from rwt.service.descriptions import describe, describe_request, graph_name
from rwt.service.messages import BATCH, BUILT_GRAPH, CALLS, COMPARE, SEARCH, Request
from rwt.service.records import Caller, Json, Terms
from rwt.service.store import Store
from rwt.service.upload import Upload, submit_request
from rwt.signatures import Signature

Named = tuple[str, object]
_KEY_NAMESPACE = uuid.UUID("6f1d0c0e-5b0a-4c55-9d53-0b1f7a3e2c48")
_MIXED = "A job's graphs are either all URIs, which workers read, or all read here."


class Submission:
    """An idempotency key fixes the job's id, and a fingerprint tells if the key is used rightly."""

    def __init__(self, store: Store, task: str, options: Json) -> None:
        self._store, self._task, self._options = store, task, options
        self._key, self._read = options.pop("idempotency_key", None), take(ReadOptions, options)
        keyed = self._key is not None
        self._job = str(uuid.uuid5(_KEY_NAMESPACE, ascii(self._key)) if keyed else uuid.uuid4())
        self._earlier = store.caller(self._job) if keyed else None
        self._digest = xxh3_128(task.encode())
        self._files: dict[str, Buffers] = {}

    def send(self, graphs: Iterable[Named]) -> str:
        """Returns the job's id."""
        if self._task in CALLS:
            if isinstance(seeds := self._options.get("seeds"), Mapping):
                self._options["seeds"] = list(seeds.items())  # JSON keys would all be text
            found = self._request(graphs, messages.call_options(self._task, self._options))
        else:
            found = self._walk(graphs)
        if found != self._digest.hexdigest():
            raise OptionError(f"The idempotency key {self._key!r} was used for another request.")
        return self._job

    def _walk(self, graphs: Iterable[Named]) -> str:
        """This and the other ways to send return the fingerprint of the job that has the id."""
        rest = iter(graphs)
        head = list(islice(rest, 2))
        if self._task == COMPARE:
            head = [(name, stored_or_source(side, asdict(self._read))) for name, side in head]
        stored = [side for _, side in head if self._task == COMPARE and isinstance(side, Signature)]
        terms = messages.parse_terms(self._task, self._options, stored)
        options = asdict(terms.walk) | (asdict(terms.verdict) if self._task == COMPARE else {})
        if not any(is_uri(item) for _, item in head):
            return self._upload(chain(head, rest), terms, options)
        named = list(islice(chain(head, rest), messages.MAX_BATCH_GRAPHS + 1))
        messages.require_batch_size(len(named), terms.walk)
        if not all(is_uri(item) or isinstance(item, Signature) for _, item in named):
            raise InputError(_MIXED)
        return self._request(named, options | {"shards": terms.shards})

    def _request(self, graphs: Iterable[Named], options: Json) -> str:
        """Leave the reading to workers."""
        # Workers can't reach a file of labels that lies here, so its labels travel.
        read = asdict(readers.with_label_file(self._read))
        sources = [(name, self._source(name, item, read)) for name, item in graphs]
        asked = ascii([sources, options | {"shards": None}]).encode()
        for part in chain([asked], *self._files.values()):
            self._digest.update(part)
        if self._earlier:
            return self._earlier.fingerprint
        request = Request(self._task, sources, options, list(self._files))
        caller = self._caller(describe_request(request, asdict(self._read)))
        return submit_request(self._store, self._job, caller, request, list(self._files.values()))

    def _source(self, name: str, item: object, read: Json) -> Json | str:
        """How a request names a graph. What is no URI is uploaded as a file."""
        given = asdict(self._read)
        if self._task == SEARCH and name == "collection":
            return str(item)
        if is_uri(item):
            return read | {"uri": item}
        if isinstance(stored := stored_or_source(item, given), Signature):
            return {"signature": stored.to_dict()}
        if self._task == SEARCH and isinstance(item, str | os.PathLike):
            # The collection may say how to read its query, so the file goes as it is.
            if (path := expanded(item)).is_file():
                self._files[name] = [path.read_bytes()]
                return read | {"uri": os.fsdecode(item)}
            if isinstance(item, str) and item != "-" and not path.exists():
                return item  # a name in the collection
        self._files[name] = readers.graph_file_parts(rwt.load_graph(item, **given))
        layers = {n: given[n] is not False for n in LAYER_OPTIONS if given[n] is not None}
        return layers | {"uri": BUILT_GRAPH, "name": graph_name(item)}

    def _upload(self, graphs: Iterable[Named], terms: Terms, options: Json) -> str:
        """Read the graphs here. For an earlier job, that is only to check its fingerprint."""
        self._digest.update(ascii(options).encode())
        read, names = asdict(self._read), list[str]()
        with Upload(self._store, self._job, terms) as upload:
            for name, source in graphs:
                names.append(name if name and self._task == BATCH else graph_name(source))
                item = self._load(source, read)
                if self._key is not None:
                    plain = item.to_dict() if isinstance(item, Signature) else item
                    self._digest.update(ascii([name, plain]).encode())
                    self._digest.update(graph_digest(item) if isinstance(item, Graph) else b"")
                if not self._earlier:
                    upload.add(name, item)
            if self._earlier:
                return self._earlier.fingerprint
            work = upload.finish()
        caller = self._caller(describe(names, options | read | {"shards": terms.shards}))
        return self._store.submit(self._job, caller, work, names if self._task == BATCH else [])

    def _load(self, source: object, read: Json) -> Graph | Signature | RwtError:
        """In a batch, a graph's error takes its place."""
        if is_uri(source):
            raise InputError(_MIXED)
        try:
            if isinstance(source, InputError):  # from listing a folder
                raise source
            if isinstance(source, Signature) and self._task != COMPARE:
                raise InputError("It is a signature already, and only a comparison takes one.")
            return source if isinstance(source, Signature) else rwt.load_graph(source, **read)
        except RwtError as error:
            if self._task != BATCH:
                raise
            return error

    def _caller(self, request: str) -> Caller:
        return Caller(self._task, request=request, fingerprint=self._digest.hexdigest())
