"""Reading a query so that it has the layers of the collection that it meets."""

import logging
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import msgspec

from rwt import readers
from rwt.analysis.collections.naming import Origins
from rwt.errors import InputError
from rwt.files import expanded
from rwt.graph import Graph
from rwt.options import LAYER_OPTIONS, ReadOptions
from rwt.signatures import Signature
from rwt.sources.listing import named_sources
from rwt.sources.paths import origin_of

Query = TypeVar("Query", bound=Graph | Signature)
_MAY_LACK = (), ("labels",), ("weights",), ("weights", "labels")


def read_query(query: object, read: ReadOptions, origins: Origins, threads: int | None) -> Graph:
    """A file or an object of this process."""
    path = str(expanded(query)) if isinstance(query, str | os.PathLike) else None
    is_stream = isinstance(query, Iterator) if path is None else not os.path.isfile(path)  # noqa: PTH113
    load = partial(readers.load_graph, query, threads=threads)
    return query_graph(load, read, origins, origin_of(path) if path else "", not is_stream)


def read_queries(
    queries: object, read: ReadOptions, origins: Origins, failed: dict[str, str]
) -> Iterator[tuple[str, Graph | Signature]]:
    """Each of many, with its name. Those that can't be read are noted in `failed`."""
    for source in named_sources(queries):
        try:
            yield source.name, query_graph(source.load, read, origins, source.origin)
        except InputError as error:
            failed[source.name] = str(error)
            logging.getLogger("rwt").warning("Left out %s: %s", source.name, error)


def query_graph(
    load: Callable[..., Query],
    read: ReadOptions,
    origins: Origins,
    origin: str = "",
    may_repeat: bool = True,
) -> Query:
    """Call `load` with the given options, and with the collection's where none is given.

    A query may lack the collection's weights or labels. `origin` is its file's full path, if any.
    """
    given = {name: it for name, it in msgspec.structs.asdict(read).items() if it is not None}
    inherited = origins.layer_options()
    if given.keys() <= LAYER_OPTIONS.keys():
        inherited |= origins.read_options(origin)
    errors: list[InputError] = []
    for lacking in _MAY_LACK if may_repeat else _MAY_LACK[:1]:
        if all(inherited.get(name, False) is not False and name not in given for name in lacking):
            kept = {name: value for name, value in inherited.items() if name not in lacking}
            try:
                graph = load(**kept | given)
            except InputError as error:
                errors.append(error)
                continue
            if lost := [name for name in lacking if getattr(graph, name) is None]:
                message = "The collection's %s are left out. %s"
                logging.getLogger("rwt").warning(message, " and ".join(lost), errors[0])
            return graph
    raise errors[-1]
