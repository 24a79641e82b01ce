"""Folders, globs, files of many graphs, mappings and iterables, as one stream of named graphs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from rwt import readers
from rwt.api import stored_or_source
from rwt.errors import InputError
from rwt.files import StrPath
from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.readers.objects import many
from rwt.signatures import Signature
from rwt.sources.paths import STDIN, NamedPath, as_text, named_paths
from rwt.sources.records import MEMBER, Identity
from rwt.sources.storage import is_collection_file, read_collection

_PATH = str, os.PathLike


class NamedSource(NamedTuple):
    """One graph that hasn't been read yet."""

    name: str
    item: Any
    """A signature, what `load_graph` takes, or the error that kept it from being listed."""
    origin: str = ""
    """The full path, with the member's name if the file holds many graphs."""
    numbered: bool = False
    """It came with no name, and so is called by its position."""
    known: Identity | None = None
    """If it comes from a collection, what that knew of it."""
    is_table: bool = False
    """It is known to be a plain file, and no signature."""

    def load(self, **read_options: Any) -> Graph | Signature:
        """Read it, or raise `InputError`."""
        if type(self.item) is Graph and not read_options:  # they come by the thousand
            return self.item
        item = self.item if self.is_table else stored_or_source(self.item, read_options)
        if isinstance(item, InputError):
            raise item
        return item if isinstance(item, Signature) else readers.load_graph(item, **read_options)


class NamedSources(Iterator[NamedSource]):
    """What `named_sources` returns."""

    total: int | None = None
    """How many there are, if known. It grows when a file turns out to hold many graphs."""

    def __init__(
        self, graphs: object, output: StrPath | None = None, one_each: bool = False
    ) -> None:
        """With `one_each`, a path in a list is one graph, and never a folder or a file of many."""
        self._output = output
        self._expands_paths = isinstance(graphs, _PATH) or not one_each
        self._stream = self._expand(graphs)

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

    def _expand(self, graphs: Any) -> Iterator[NamedSource]:
        if many.is_grouped(graphs):
            graphs = dict(many.named_groups(graphs))
        elif many.is_batch(graphs):
            graphs = graphs.to_data_list()
        elif many.has_graphs_last(graphs):
            graphs = graphs.transpose(2, 0, 1)
        elif isinstance(graphs, _PATH) or _is_one_graph(graphs):
            graphs = [graphs]
        if isinstance(graphs, Mapping) or _has_named_rows(graphs):
            self.total = len(graphs)
            known = getattr(type(graphs), "identity", lambda *_: None)  # a collection's
            return (
                NamedSource(as_text(str(name)), item, known=known(graphs, name))
                for name, item in graphs.items()
            )
        if not isinstance(graphs, Iterable):
            raise InputError(f"Expected a folder, a mapping or an iterable, not {graphs!r}.")
        self.total = len(graphs) if isinstance(graphs, Sized) else None
        return self._from_items(iter(graphs))

    def _from_items(self, items: Iterator[Any]) -> Iterator[NamedSource]:
        # Paths are named together, so those at the start are gathered first.
        paths = []
        for item in items:
            if not isinstance(item, _PATH):
                items = chain([item], items)
                break
            paths.append(item)
        else:
            self.total = len(paths)
        yield from self._from_paths(paths)
        unbatched = (item.to_data_list() if many.is_batch(item) else [item] for item in items)
        for position, item in enumerate(chain.from_iterable(unbatched), len(paths)):
            if isinstance(item, _PATH):
                yield from self._from_paths([item])
            elif isinstance(item, tuple) and len(item) == 2 and _is_name(item[0], item[1]):
                yield NamedSource(as_text(str(item[0])), item[1])
            else:
                yield NamedSource(str(position), item, "", True)

    def _from_paths(self, paths: list[StrPath]) -> Iterator[NamedSource]:
        if not self._expands_paths:
            yield from (NamedSource(as_text(os.fsdecode(path)), path) for path in paths)
            return
        files = named_paths(paths, self._output)
        self._count(len(files) - len(paths))
        for file in files:
            sources = _in_file(file)
            self._count(len(sources) - 1)
            yield from sources

    def _count(self, more: int) -> None:
        if self.total is not None:
            self.total += more


def named_sources(graphs: object) -> NamedSources:
    """List the graphs in a folder, glob, data set, file of many graphs, mapping or iterable.

    Folders and globs come in natural order (day2 before day10); all else keeps its order. An
    iterable may hold graphs, signatures, paths of any of the above, and (name, graph) pairs.

    >>> [source.name for source in named_sources([[(0, 1)], ("path", [(0, 1), (1, 2)])])]
    ['0', 'path']
    """
    return graphs if isinstance(graphs, NamedSources) else NamedSources(graphs)


def _is_one_graph(value: object) -> bool:
    """Some graphs are iterable too."""
    is_table = getattr(value, "ndim", None) == 2
    return isinstance(value, Graph | Signature) or is_table or hasattr(type(value), "is_directed")


def _has_named_rows(graphs: Any) -> bool:
    """Whether it is a pandas column whose index is more than positions."""
    return hasattr(graphs, "iloc") and graphs.index.dtype.kind != "i" and graphs.index.is_unique


def _is_name(first: object, second: object) -> bool:
    """Whether a pair is a name and a graph, and not an edge or two edges."""
    is_label = isinstance(first, str) or not isinstance(first, Iterable)
    return is_label and (isinstance(second, Iterable | os.PathLike) or _is_one_graph(second))


def _in_file(file: NamedPath) -> list[NamedSource]:
    if file.is_table:
        return [NamedSource(file.name, file.path, file.origin, is_table=True)]
    if file.path == STDIN or (not file.problem and _is_stream(file.path)):
        return [NamedSource(file.name, file.path, numbered=True)]  # its graph differs each time
    origin = file.origin
    if file.problem:
        return [NamedSource(file.name, file.problem, origin)]
    sources, prefix = [], file.name[: file.name.rfind("/") + 1]
    try:
        members = _members(file.path)
        if members is None:
            return [NamedSource(file.name, file.path, origin)]
        for name, item, known in members:
            whole_name = prefix + as_text(name)
            sources.append(NamedSource(whole_name, item, origin + MEMBER + name, False, known))
    except InputError as error:
        sources.append(NamedSource(file.name, error, origin))
    return sources


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and not (Path(path).is_file() or Path(path).is_dir())  # noqa: PTH110


def _members(path: str) -> Iterable[tuple[str, Graph | Signature, Identity | None]] | None:
    if is_collection_file(path):
        table = read_collection(path)
        return (
            (identity.name, table.signatures[place], identity)
            for place, identity in enumerate(table.identities)
        )
    members = readers.collection_members(path)
    return None if members is None else ((name, graph, None) for name, graph in members)
