"""Many graphs in one place: a graph6 file, or a TU data set as a folder or a zip archive."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from rwt.errors import InputError
from rwt.files import StrPath, expanded
from rwt.graph import MAX_NODES, Graph, Labels
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges, Nodes
from rwt.readers.building.graphs import DEFAULTS, build_graph
from rwt.readers.building.labels import SetMember, coded
from rwt.readers.formats import format_of_name, graph6
from rwt.readers.opening import opened
from rwt.readers.problems import Unreadable, damaged, reading
from rwt.readers.streams.archives import PACKED_SUFFIX, open_zip, tu_prefix
from rwt.readers.text.rows import Dialect, Rows, map_rows

Members = Iterator[tuple[str, Graph]]


def collection_members(path: StrPath) -> Members | None:
    """The graphs, named `stem:1`, `stem:2` and so on, or None if `path` is no collection.

    Only names are looked at until the first graph is asked for.
    """
    place = expanded(path)
    names = _listing(place)
    if prefix := tu_prefix(names):
        return _tu_members(place, prefix, names)
    only = [name for name in names if format_of_name(name)] if place.is_file() else []
    if place.is_file() and format_of_name(only[0] if len(only) == 1 else place.name) == "graph6":
        return _graph6_members(place)
    return None


def tu_labels(path: StrPath) -> list[str]:
    """Each graph's label in a TU data set, in the order of `collection_members`."""
    labels = _labels(expanded(path))
    if labels is None:
        raise InputError(f"Can't read labels from {path}: found no NAME_graph_labels.txt there.")
    return labels


def _labels(place: Path) -> list[str] | None:
    names = _listing(place)
    prefix = tu_prefix(names)
    name = prefix and _part(names, prefix, "graph_labels")
    if not name:
        return None
    with _tu_rows(place, name, lambda rows: rows.columns(0).texts()) as parts:
        return [label for part in parts for label in part]


def _listing(place: Path) -> list[str]:
    """The files in a folder or a zip archive. If that fails, loading it will say why."""
    with suppress(OSError, Unreadable):
        if place.is_dir():
            return os.listdir(place)  # noqa: PTH208
        if place.suffix.lower() == ".zip" and place.is_file():
            with place.open("rb") as file, open_zip(file) as archive:
                return archive.namelist()
    return []


def _graph6_members(place: Path) -> Members:
    stem = PurePath(PACKED_SUFFIX.sub("", place.name)).stem
    with opened(place, str(place), DEFAULTS) as source:
        for number, edges in enumerate(graph6.read_all(source), 1):
            yield f"{stem}:{number}", build_graph(edges)[0]


def _part(names: list[str], prefix: str, part: str) -> str:
    return next((n for n in names if PACKED_SUFFIX.sub("", n) == f"{prefix}_{part}.txt"), "")


@contextmanager
def _tu_rows(place: Path, name: str, work: Callable[[Rows], Any]) -> Iterator[Iterator[Any]]:
    with opened(_tu_file(place, name), str(place / name), DEFAULTS) as source:
        yield map_rows(source.blocks(), Dialect("," if b"," in source.head else " "), work)


def _tu_file(place: Path, name: str) -> Any:
    if place.is_dir():
        return place / name
    with reading(str(place)), damaged("zip archive"), place.open("rb") as file:
        return io.BytesIO(open_zip(file).read(name))


def _tu_members(place: Path, prefix: str, names: list[str]) -> Members:
    """Nodes are numbered through the whole set, and one file says which graph each is in."""
    indicator = _part(names, prefix, "graph_indicator")
    with _tu_rows(place, indicator, lambda r: r.node_numbers(r.columns(0), MAX_NODES)) as parts:
        owners = np.concatenate(list(parts))
        if not len(owners) or owners.max() >= 2 * len(owners):
            raise Unreadable("it doesn't number the graphs from 1")

    def pairs(rows: Rows) -> Any:
        ends = rows.node_numbers(rows.columns(0, 1), len(owners))
        apart = owners[ends[0::2]] != owners[ends[1::2]]
        if apart.any():
            raise rows.problem(apart.argmax(), "joins nodes of two graphs")
        return ends

    with _tu_rows(place, _part(names, prefix, "A"), pairs) as parts:
        ends = np.concatenate(list(parts))
    labels = _labels(place)
    sizes = np.bincount(owners)
    if labels is not None and len(labels) != len(sizes):
        raise InputError(
            f"Can't read {place}: it has {len(labels):,} labels for {len(sizes):,} graphs."
        )

    edge_owners = owners[ends[0::2]]
    by_graph = owners.argsort(kind="stable")
    local = np.empty(len(owners), np.int32)
    local[by_graph] = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners[by_graph]]
    csr.renumber(ends, local)
    ends = ends.reshape(-1, 2)[edge_owners.argsort(kind="stable")].ravel()
    bounds = [0, *(2 * np.bincount(edge_owners, minlength=len(sizes)).cumsum()).tolist()]
    stem, ends_of_graphs = PurePath(prefix).name, sizes.cumsum()
    node_labels = _NodeLabels(place, _part(names, prefix, "node_labels"), len(owners))
    for graph, size in enumerate(sizes.tolist()):
        edges = Edges([ends[bounds[graph] : bounds[graph + 1]]], Nodes(size))
        built = build_graph(edges)[0]
        own_labels = partial(node_labels.of, by_graph[ends_of_graphs[graph] - size :][:size])
        member = SetMember(built.offsets, built.neighbours, own_labels=own_labels)
        yield f"{stem}:{graph + 1}", member


@dataclass
class _NodeLabels:
    """A TU set's labels of nodes, which are read when the first graph asks for its own."""

    place: Path
    name: str
    n_nodes: int

    @cached_property
    def lines(self) -> Any:
        if not self.name:
            raise Unreadable(f"{self.place} has no NAME_node_labels.txt")
        with opened(_tu_file(self.place, self.name), self.name, DEFAULTS) as source:
            lines = source.text(cost=64).replace(" ", "").split()
            if len(lines) != self.n_nodes:
                raise Unreadable(f"it has {len(lines):,} labels for {self.n_nodes:,} nodes")
        return np.array(lines, object)

    def of(self, nodes: Any) -> Labels:
        return coded(self.lines[nodes], None, len(nodes))
