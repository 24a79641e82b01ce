"""Running one of the library's calls whole, in one process: search, diff, explain or match."""

import io
import shutil
import tempfile
from collections.abc import Callable
from functools import partial

import msgspec
from msgspec.structs import asdict, replace

import rwt
from rwt.api import options_to_meet
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.options import LAYER_OPTIONS, ReadOptions, WalkOptions, parse
from rwt.service.descriptions import one_line
from rwt.service.messages import BUILT_GRAPH, SEARCH, Request, SearchResult, Source, parse_source
from rwt.service.records import Load
from rwt.service.stages import Done, Work
from rwt.service.store import Store
from rwt.service.upload import upload_blob
from rwt.signatures import Signature
from rwt_workers import uris
from rwt_workers.sources import load_source
from rwt_workers.units import read_request

KEPT_COLLECTIONS = 2
_RESULT_BLOB = "result"
_collections: dict[str, tuple[object, "rwt.Collection"]] = {}
"""By URI, with the version of the file. The one that was used last comes last."""


def run(store: Store, job: str, record: Load) -> Done:
    """Store the result's JSON, which takes the place of a manifest."""
    request = read_request(store, job, record)
    load = partial(_load, store, job, request)
    if request.task == SEARCH:
        result = _search(store, request, load)
    else:
        graphs = [load(name, parse_source(name, value)) for name, value in request.graphs]
        result = getattr(rwt, request.task.removeprefix("rwt."))(
            *graphs, threads=1, **request.options
        )
    data = msgspec.json.encode(result)
    store.main.write(job, [(_RESULT_BLOB, [data])])
    return Done(
        Work([], {"outcome": one_line(result.summary())}, 2 * len(data), manifest=_RESULT_BLOB)
    )


def _load(store: Store, job: str, request: Request, name: str, source: Source) -> Graph:
    file = None
    if name in request.uploads:
        file = io.BytesIO(*store.main.read(job, [upload_blob(name)]))
    settings = store.settings
    graph = load_source(name, source, settings.allowed_roots, settings.patience_seconds, file=file)
    assert isinstance(graph, Graph)  # since no table was to be cut
    return graph


def _search(store: Store, request: Request, load: Callable[[str, Source], Graph]) -> SearchResult:
    (_, uri), (_, query) = request.graphs
    if not isinstance(uri, str):
        raise InputError("`collection` must be a URI.")
    collection, options = _collection(store, uri), dict(request.options)
    walk = {name: options.pop(name) for name in WalkOptions.__struct_fields__ if name in options}
    if isinstance(query, str):
        if query not in collection:
            raise InputError(f"The collection has no graph named {one_line(query)}.")
        signature = collection[query]
    elif (source := parse_source("query", query)).signature:
        signature = Signature.from_dict(msgspec.to_builtins(source.signature), "`query`")
        options |= {name: False for name in LAYER_OPTIONS if getattr(source, name) is False}
    else:
        given = parse(ReadOptions, {name: getattr(source, name) for name in asdict(ReadOptions())})
        origin = "" if request.uploads else str(uris.local_path(source.uri or "://") or "")
        graph = collection.read_query(partial(_query, load, source), given, origin)
        chosen = options_to_meet([next(iter(collection.values()))], walk)
        signature = rwt.signature(graph, threads=1, **asdict(chosen))
    return SearchResult(collection.search(signature, threads=1, **options, **walk))


def _query(load: Callable[[str, Source], Graph], source: Source, **read: object) -> Graph:
    """`read` holds the options that the query takes over from the collection."""
    graph = load("query", replace(source, **read))
    for name, layer in (("weights", graph.weights), ("directed", graph.directions)):
        if source.uri == BUILT_GRAPH and read.get(name) not in (None, False) and layer is None:
            raise InputError(f"The collection has {name}={read[name]!r}: give that with the query.")
    return graph


def _collection(store: Store, uri: str) -> "rwt.Collection":
    """A collection stays loaded in this process until its file changes."""
    access = uri, store.settings.allowed_roots, store.settings.patience_seconds
    version, kept = uris.version_of(*access), _collections.pop(uri, None)
    if version is None or kept is None or kept[0] != version:
        del kept  # first, or both would be in memory
        while len(_collections) >= KEPT_COLLECTIONS:
            del _collections[next(iter(_collections))]
        kept = version, _read_collection(*access)
    _collections[uri] = kept
    return kept[1]


def _read_collection(uri: str, roots: tuple[str, ...], patience: float) -> "rwt.Collection":
    if path := uris.local_path(uri):  # in place, where SQLite's locks keep out a writer
        return rwt.Collection.load(path)
    with uris.open_uri(uri, roots, patience) as file, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        try:
            return rwt.Collection.load(copy.name)
        except InputError as error:
            raise InputError(str(error).replace(copy.name, uri)) from None
