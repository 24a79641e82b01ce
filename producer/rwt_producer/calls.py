"""Sending a call that one worker process runs whole: search, diff, explain or match."""

import os
from collections.abc import Mapping, Sequence

import msgspec

import rwt
from rwt import readers
from rwt.api import stored_or_source
from rwt.backend import is_uri
from rwt.files import expanded
from rwt.options import LAYER_OPTIONS, ReadOptions, take
from rwt.service.blobs import Buffers
from rwt.service.descriptions import graph_name
from rwt.service.messages import BUILT_GRAPH, SEARCH, parse_request
from rwt.service.records import Json
from rwt.service.store import Store
from rwt.signatures import Signature
from rwt_producer.submission import Submission


def send_call(store: Store, task: str, inputs: Sequence[object], options: Json) -> str:
    """Returns the job's id. What is no URI is uploaded as a file, which the worker reads."""
    key, read = options.pop("idempotency_key", None), take(ReadOptions, options)
    if isinstance(options.get("seeds"), Mapping):  # JSON keys would turn numbers into text
        options["seeds"] = list(options["seeds"].items())
    request, files = parse_request(task, inputs, options), []
    for place, (name, item) in enumerate(request.graphs):
        source, file = (
            (os.fspath(item), None) if name == "collection" else _source(task, item, read)
        )
        request.graphs[place] = name, source
        if file is not None:
            request.uploads.append(name)
            files.append(file)
    return Submission(store, key).send_request(request, read, files)


def _source(task: str, item: object, read: ReadOptions) -> tuple[Json | str, Buffers | None]:
    """How the request names a graph, and any file to upload for it."""
    given = msgspec.structs.asdict(read)
    options = msgspec.structs.asdict(readers.with_label_file(read))
    if is_uri(item):
        return options | {"uri": item}, None
    if isinstance(stored := stored_or_source(item, given), Signature):
        return {"signature": stored.to_dict()}, None
    if task == SEARCH and isinstance(item, str | os.PathLike):
        # The collection may say how to read its query, so the file goes as it is.
        if (path := expanded(item)).is_file():
            return options | {"uri": os.fsdecode(item)}, [path.read_bytes()]
        if isinstance(item, str) and item != "-" and not path.exists():
            return item, None  # a name in the collection
    graph = rwt.load_graph(item, **given)
    layers = {name: given[name] is not False for name in LAYER_OPTIONS if given[name] is not None}
    return layers | {"uri": BUILT_GRAPH, "name": graph_name(item)}, readers.graph_file_parts(graph)
