"""Folders, globs, files of many graphs, mappings and iterables, as one stream of named graphs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from itertools import chain, islice
from typing import TypeGuard, cast

from rwt import readers
from rwt.api import stored_or_source
from rwt.arrays import Array
from rwt.errors import InputError
from rwt.files import StrPath
from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.readers.objects import many
from rwt.signatures import Signature
from rwt.sources.paths import as_text, named_paths
from rwt.sources.records import MEMBER
from rwt.sources.records import NamedSource as NamedSource
from rwt.sources.storage import is_collection_file, read_collection

_PATH = str, os.PathLike


class NamedSources(Iterator[NamedSource]):
    """What `named_sources` returns."""

    total: int | None = None
    """How many graphs there are, if known. It grows when a file turns out to hold many."""

    def __init__(self, graphs: object, output: StrPath | None, one_each: bool) -> None:
        self._output, self._one_each = output, one_each and not isinstance(graphs, _PATH)
        if many.is_grouped(graphs):
            graphs = dict(many.named_groups(graphs))
        elif many.has_graphs_last(graphs):
            graphs = cast(Array, graphs).transpose(2, 0, 1)
        elif isinstance(graphs, _PATH) or _is_one_graph(graphs) or many.is_batch(graphs):
            graphs = [graphs]
        if not isinstance(graphs, Iterable):
            raise InputError(f"Expected a folder, a mapping or an iterable, not {graphs!r}.")
        self.total = len(graphs) if isinstance(graphs, Sized) else None
        self._stream = _from_mapping(graphs) if _has_names(graphs) else self._from_items(graphs)

    def __next__(self) -> NamedSource:
        return next(self._stream)

    def peek(self) -> NamedSource | None:
        """The next source, which isn't used up."""
        first = list(islice(self._stream, 1))
        self._stream = chain(first, self._stream)
        return first[0] if first else None

    def first_signature_options(self) -> WalkOptions | None:
        """If the next source is a signature, its options."""
        first = self.peek()
        with suppress(InputError):
            if first and isinstance(stored := stored_or_source(first.item), Signature):
                return stored.options
        return None

    def _from_items(self, given: Iterable[object]) -> Iterator[NamedSource]:
        # Paths are named together, so those at the start are gathered first.
        paths, items = [], iter(given)
        for item in items:
            if not isinstance(item, _PATH):
                items = chain([item], items)
                break
            paths.append(item)
        else:
            self.total = len(paths)
        yield from self._from_paths(paths)
        for position, item in enumerate(self._unbatched(items), len(paths)):
            if isinstance(item, tuple) and len(item) == 2 and _is_name(*item):
                yield NamedSource(as_text(str(item[0])), item[1])
            elif isinstance(item, Graph) or not isinstance(item, _PATH):
                yield NamedSource(str(position), item, numbered=True)
            else:
                yield from self._from_paths([item])

    def _unbatched(self, items: Iterable[object]) -> Iterator[object]:
        for item in items:
            if type(item) is Graph or not many.is_batch(item):
                yield item
            else:
                graphs = item.to_data_list()  # type: ignore[attr-defined]
                self._count(len(graphs) - 1)
                yield from graphs

    def _from_paths(self, paths: list[StrPath]) -> Iterator[NamedSource]:
        if self._one_each:
            yield from (NamedSource(as_text(os.fsdecode(path)), path) for path in paths)
            return
        files = named_paths(paths, self._output)
        self._count(len(files) - len(paths))
        for sources in map(_in_file, files):
            self._count(len(sources) - 1)
            yield from sources

    def _count(self, more: int) -> None:
        if self.total is not None:
            self.total += more


def named_sources(
    graphs: object, output: StrPath | None = None, one_each: bool = False
) -> NamedSources:
    """List the graphs in a folder, glob, data set, file of many graphs, mapping or iterable.

    Folders and globs come in natural order (day2 before day10); all else keeps its order. An
    iterable may hold graphs, signatures, paths of any of the above, and (name, graph) pairs.
    `output` is a collection that is being written, and is passed over. With `one_each`, a path in
    a list is one graph, and never a folder or a file of many.

    >>> [source.name for source in named_sources([[(0, 1)], ("path", [(0, 1), (1, 2)])])]
    ['0', 'path']
    """
    return graphs if isinstance(graphs, NamedSources) else NamedSources(graphs, output, one_each)


def _is_one_graph(value: object) -> bool:
    """Some graphs are iterable too."""
    is_table = getattr(value, "ndim", None) == 2
    return isinstance(value, Graph | Signature) or is_table or hasattr(type(value), "is_directed")


def _has_names(graphs: object) -> TypeGuard[Mapping[object, object]]:
    """Whether these are a mapping, or a pandas column whose index is more than positions."""
    if hasattr(graphs, "iloc") and hasattr(graphs, "index"):
        return bool(graphs.index.dtype.kind != "i" and graphs.index.is_unique)
    return isinstance(graphs, Mapping)


def _is_name(first: object, second: object) -> bool:
    """Whether a pair is a name and a graph, and not an edge or two edges."""
    is_label = isinstance(first, str) or not isinstance(first, Iterable)
    return is_label and (isinstance(second, Iterable | os.PathLike) or _is_one_graph(second))


def _from_mapping(graphs: Mapping[object, object]) -> Iterator[NamedSource]:
    identity = getattr(type(graphs), "identity", lambda *_: None)  # a collection's
    for name, item in graphs.items():
        yield NamedSource(as_text(str(name)), item, known=identity(graphs, name))


def _in_file(file: NamedSource) -> list[NamedSource]:
    """The file's many graphs, or else the file itself."""
    if file.is_table or not (file.origin and isinstance(file.item, str)):
        return [file]
    sources, folder, known = [], file.name[: file.name.rfind("/") + 1], {}
    members: Iterable[tuple[str, object]] | None
    try:
        if is_collection_file(file.item):
            table = read_collection(file.item)
            members, known = table.signatures.items(), table.identities
        elif (members := readers.collection_members(file.item)) is None:
            return [file]
        for name, item in members:
            origin = file.origin + MEMBER + name
            sources.append(NamedSource(folder + as_text(name), item, origin, known=known.get(name)))
    except InputError as error:
        sources.append(NamedSource(file.name, error, file.origin))
    return sources
