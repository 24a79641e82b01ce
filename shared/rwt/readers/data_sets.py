"""TU and OGB data sets, as folders or zip archives: a few tables that hold all the graphs."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath

import numpy as np

from rwt.arrays import Array, Ints, Ints32
from rwt.errors import InputError
from rwt.files import StrPath, expanded
from rwt.graph import MAX_NODES, Graph, Labels
from rwt.readers.building.edges import Edges, Nodes, chunked, require_size
from rwt.readers.building.graphs import DEFAULTS, build_graph
from rwt.readers.building.labels import SetMember, coded
from rwt.readers.opening import opened
from rwt.readers.problems import Unreadable, damaged, reading
from rwt.readers.streams.archives import PACKED_SUFFIX, open_zip, tu_prefix
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows

_OGB_SIZES = re.compile(r"((?:[^/]+/)?raw/|)num-node-(?:list|dict)\.csv(?:\.gz)?")
_OGB_FILES = {"graph_labels": "graph-label", "node_labels": "node-feat"}

Contents = tuple[Ints, Ints, Ints, Ints32]
"""Each graph's counts of nodes and of edges; the nodes' rows in the file of labels, graph after
graph; and the edges' ends, graph after graph, as numbers within their graph."""


def file_names(place: Path) -> list[str]:
    """Those in a folder, with its `raw`, or in a zip archive. If this fails, loading says why."""
    with suppress(OSError, Unreadable):
        if place.is_dir():
            return os.listdir(place) + [f"raw/{file.name}" for file in place.glob("raw/*")]  # noqa: PTH208
        if place.suffix.lower() == ".zip" and place.is_file():
            with place.open("rb") as file, open_zip(file) as archive:
                return archive.namelist()
    return []


def find_data_set(place: Path, names: list[str]) -> "DataSet | None":
    if prefix := tu_prefix([name for name in names if not name.startswith("raw/")]):
        return DataSet(place, names, prefix, is_ogb=False)
    found = [match[1] for match in map(_OGB_SIZES.fullmatch, names) if match]
    return DataSet(place, names, found[0], is_ogb=True) if len(found) == 1 else None


def only_graph(path: StrPath) -> Graph | None:
    """The graph of a data set that has just one. None if `path` is no data set."""
    place = expanded(path)
    if (data_set := find_data_set(place, file_names(place))) is None:
        return None
    members = data_set.members()
    graph = next(members)[1]
    if next(members, None):
        raise InputError(f"Can't read {path}: it has many graphs, which `rwt index` reads.")
    return graph


def tu_labels(path: StrPath) -> list[str]:
    """Each graph's label in a TU or OGB data set, in the order of `collection_members`."""
    data_set = find_data_set(place := expanded(path), file_names(place))
    if not (data_set and data_set.file_name("graph_labels")):
        raise InputError(f"Can't read labels from {path}: found no NAME_graph_labels.txt there.")
    return data_set.lines("graph_labels")


@dataclass
class DataSet:
    place: Path
    names: list[str]
    prefix: str
    """What the names of its files begin with."""
    is_ogb: bool

    def members(self) -> Iterator[tuple[str, Graph]]:
        with reading(str(self.place)):
            n_nodes, n_edges, rows, ends = self._ogb() if self.is_ogb else self._tu()
            if not self.is_ogb and self.file_name("graph_labels"):
                self.lines("graph_labels", len(n_nodes), "graphs")
        stem = PurePath(self.prefix).name
        if self.is_ogb:
            stem = PACKED_SUFFIX.sub("", self.place.resolve().name)
        each_rows = np.split(rows, n_nodes.cumsum()[:-1])
        each_ends = np.split(ends, 2 * n_edges.cumsum()[:-1])
        for number, (own_rows, own_ends) in enumerate(zip(each_rows, each_ends, strict=True), 1):
            built = build_graph(Edges(chunked(own_ends), Nodes(len(own_rows))))[0]
            labels = partial(self._labels_of, own_rows, len(rows))
            yield f"{stem}:{number}", SetMember(built.offsets, built.neighbours, own_labels=labels)

    def _tu(self) -> Contents:
        """Nodes are numbered from 1 through the whole set, and a file gives each one's graph."""
        owners = self._numbers("graph_indicator", lambda r: r.node_numbers(r.columns(0), MAX_NODES))
        if not len(owners) or owners.max() >= 2 * len(owners):
            raise Unreadable("it doesn't number the graphs from 1")

        def pairs(rows: Rows) -> Ints32:
            ends = rows.node_numbers(rows.columns(0, 1), len(owners))
            if (apart := owners[ends[0::2]] != owners[ends[1::2]]).any():
                raise rows.problem(apart.argmax(), "joins nodes of two graphs")
            return ends

        ends = self._numbers("A", pairs).reshape(-1, 2)
        n_nodes, rows, edge_owners = (
            np.bincount(owners),
            owners.argsort(kind="stable"),
            owners[ends[:, 0]],
        )
        local = np.empty(len(owners), np.int32)
        local[rows] = np.arange(len(owners)) - (n_nodes.cumsum() - n_nodes)[owners[rows]]
        n_edges = np.bincount(edge_owners, minlength=len(n_nodes))
        return n_nodes, n_edges, rows, local[ends[edge_owners.argsort(kind="stable")]].ravel()

    def _ogb(self) -> Contents:
        """Nodes are numbered from 0 in each graph, and two files give the graphs' sizes."""

        def whole(*columns: int) -> Callable[[Rows], Ints]:
            def work(rows: Rows) -> Ints:
                values = rows.columns(*columns).integers()
                if values is None or not ((values >= 0) & (values <= MAX_NODES)).all():
                    raise Unreadable("it should hold only whole numbers from 0")
                return values

            return work

        if not self.file_name("num-node-list"):
            raise Unreadable("it is an OGB data set with several types of node; name one edge file")
        n_nodes, n_edges = (self._numbers(f"num-{of}-list", whole(0)) for of in ("node", "edge"))
        require_size(int(n_nodes.sum()))
        ends = self._numbers("edge", whole(0, 1))
        fits = 0 < len(n_nodes) == len(n_edges) and 2 * n_edges.sum() == len(ends)
        if not fits or (ends >= n_nodes.repeat(2 * n_edges)).any():
            raise Unreadable("its edges disagree with its num-node-list and num-edge-list")
        return n_nodes, n_edges, np.arange(n_nodes.sum()), ends.astype(np.int32)

    def _labels_of(self, rows: Ints, n_nodes: int) -> Labels:
        if len(self._node_labels) != n_nodes:
            raise Unreadable(f"it has {len(self._node_labels):,} labels for {n_nodes:,} nodes")
        return coded(self._node_labels[rows].tolist(), None, len(rows))

    @cached_property
    def _node_labels(self) -> Array:
        """They are read when the first graph asks for its own."""
        return np.array(self.lines("node_labels"), object)

    def lines(self, part: str, count: int | None = None, things: str = "") -> list[str]:
        with self._opened(part) as source:
            lines = source.text(cost=64).replace(" ", "").split()
            if count not in (None, len(lines)):
                raise Unreadable(f"it has {len(lines):,} labels for {count:,} {things}")
        return lines

    def _numbers(self, part: str, work: Callable[[Rows], Array]) -> Array:
        with self._opened(part) as source:
            dialect = Dialect("," if b"," in source.head else " ")
            return np.concatenate(list(map_rows(source.blocks(), dialect, work)))

    def _wanted(self, part: str) -> str:
        if self.is_ogb:
            return f"{self.prefix}{_OGB_FILES.get(part, part)}.csv"
        return f"{self.prefix}_{part}.txt"

    def file_name(self, part: str) -> str | None:
        return next((n for n in self.names if PACKED_SUFFIX.sub("", n) == self._wanted(part)), None)

    def _opened(self, part: str) -> AbstractContextManager[OpenFile]:
        if (name := self.file_name(part)) is None:
            raise Unreadable(f"{self.place} has no {self._wanted(part)}")
        if self.place.is_dir():
            return opened(self.place / name, str(self.place / name), DEFAULTS)
        with reading(str(self.place)), damaged("zip archive"), self.place.open("rb") as file:
            return opened(io.BytesIO(open_zip(file).read(name)), str(self.place / name), DEFAULTS)
