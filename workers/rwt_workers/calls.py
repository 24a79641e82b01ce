"""Running one of the library's calls whole, in one process: search, diff, explain or match."""

import io
import shutil
import tempfile
from collections.abc import Callable
from functools import lru_cache, partial

import msgspec
from msgspec.structs import asdict, replace

import rwt
from rwt.api import options_to_meet
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.options import LAYER_OPTIONS, ReadOptions, WalkOptions
from rwt.service.descriptions import one_line
from rwt.service.messages import BUILT_GRAPH, SEARCH, Request, SearchResult, Source, parse_source
from rwt.service.records import Load
from rwt.service.settings import Settings
from rwt.service.stages import Done, Work
from rwt.service.store import Store
from rwt.service.upload import upload_blob
from rwt_workers.sources import load_source
from rwt_workers.units import read_request
from rwt_workers.uris import local_path, open_uri, version_of

KEPT_COLLECTIONS = 2


def run(store: Store, job: str, record: Load) -> Done:
    """Store the result's JSON, which takes the place of a manifest."""
    request = read_request(store, job, record)
    load = partial(_load, store, job, request)
    if request.task == SEARCH:
        result = _search(store, request, load)
    else:
        graphs = [load(name, parse_source(name, value)) for name, value in request.graphs]
        function = getattr(rwt, request.task.removeprefix("rwt."))
        result = function(*graphs, threads=1, **request.options)
    data = msgspec.json.encode(result)
    store.main.write(job, [("result", [data])])
    return Done(Work([], {"outcome": one_line(result.summary())}, 2 * len(data), manifest="result"))


def _load(store: Store, job: str, request: Request, name: str, source: Source) -> Graph:
    file = None
    if name in request.uploads:
        file = io.BytesIO(*store.main.read(job, [upload_blob(name)]))
    graph = load_source(name, source, store.settings, file=file)
    assert isinstance(graph, Graph)  # since no table was to be cut
    return graph


def _search(store: Store, request: Request, load: Callable[[str, Source], Graph]) -> SearchResult:
    (_, uri), (_, query) = request.graphs
    if not isinstance(uri, str):
        raise InputError("`collection` must be a URI.")
    version, options = version_of(uri, store.settings), request.options
    collection = _collection(uri, store.settings, version or object())
    if isinstance(query, str):  # `search` would also take it for a file's name
        if query not in collection:
            raise InputError(f"The collection has no graph named {one_line(query)}.")
        query = collection[query]
    elif (source := parse_source("query", query)).signature:
        query = source.stored("query")
        options |= {name: False for name in LAYER_OPTIONS if getattr(source, name) is False}
    else:
        given = ReadOptions(**source.read_options())
        origin = "" if request.uploads else str(local_path(source.uri or "://") or "")
        graph = collection.read_query(partial(_query, load, source), given, origin)
        walk = {name: options[name] for name in options.keys() & WalkOptions.__struct_fields__}
        chosen = options_to_meet([next(iter(collection.values()))], walk)
        query = rwt.signature(graph, threads=1, **asdict(chosen))
    return SearchResult(collection.search(query, threads=1, **options))


def _query(load: Callable[[str, Source], Graph], source: Source, **read: object) -> Graph:
    """`read` holds the options that the query takes over from the collection."""
    graph = load("query", replace(source, **read))
    for name, layer in (("weights", graph.weights), ("directed", graph.directions)):
        if source.uri == BUILT_GRAPH and read.get(name) not in (None, False) and layer is None:
            raise InputError(f"The collection has {name}={read[name]!r}: give that with the query.")
    return graph


@lru_cache(maxsize=KEPT_COLLECTIONS)
def _collection(uri: str, settings: Settings, version: object) -> "rwt.Collection":
    """A collection stays loaded in this process until the `version` of its file changes."""
    if path := local_path(uri):  # in place, where SQLite's locks keep out a writer
        return rwt.Collection.load(path)
    with open_uri(uri, settings) as file, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        try:
            return rwt.Collection.load(copy.name)
        except InputError as error:
            raise InputError(str(error).replace(copy.name, uri)) from None
