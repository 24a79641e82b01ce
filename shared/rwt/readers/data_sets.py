"""TU and OGB data sets, as folders or zip archives: a few tables that hold all the graphs."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from rwt.arrays import Array, Ints, Ints32
from rwt.errors import InputError
from rwt.files import StrPath, expanded
from rwt.graph import MAX_NODES, Graph, Labels, read_only
from rwt.readers.building.edges import Edges, Nodes, chunked, require_size
from rwt.readers.building.graphs import DEFAULTS, build_graph
from rwt.readers.building.labels import SetMember, coded
from rwt.readers.opening import opened
from rwt.readers.problems import Unreadable, damaged, reading
from rwt.readers.streams.archives import PACKED_SUFFIX, open_zip, tu_prefix
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows

_OGB_SIZES = re.compile(r"((?:[^/]+/)?raw/|)num-node-(?:list|dict)\.csv(?:\.gz)?")
_OGB_PARTS = {"graph_labels": "graph-label", "node_labels": "node-feat"}


def file_names(place: Path) -> list[str]:
    """Those in a folder, with its `raw`, or in a zip archive. If this fails, loading says why."""
    with suppress(OSError, Unreadable):
        if place.is_dir():
            return os.listdir(place) + [f"raw/{file.name}" for file in place.glob("raw/*")]  # noqa: PTH208
        if place.suffix.lower() == ".zip" and place.is_file():
            with place.open("rb") as file, open_zip(file) as archive:
                return archive.namelist()
    return []


def find_data_set(path: StrPath) -> "DataSet | None":
    names = file_names(place := expanded(path))
    if prefix := tu_prefix([name for name in names if not name.startswith("raw/")]):
        return DataSet(place, names, prefix, is_ogb=False)
    found = [match[1] for match in map(_OGB_SIZES.fullmatch, names) if match]
    return DataSet(place, names, found[0], is_ogb=True) if len(found) == 1 else None


def only_graph(path: StrPath) -> Graph | None:
    """The graph of a data set that has just one. None if `path` is no data set."""
    graphs = (graph for _, graph in found.members()) if (found := find_data_set(path)) else iter(())
    graph = next(graphs, None)
    if next(graphs, None):
        raise InputError(f"Can't read {path}: it has many graphs, which `rwt index` reads.")
    return graph


def tu_labels(path: StrPath) -> list[str]:
    """Each graph's label in a TU or OGB data set, in the order of `collection_members`."""
    if not ((data_set := find_data_set(path)) and data_set.file_name("graph_labels")):
        raise InputError(f"Can't read labels from {path}: found no NAME_graph_labels.txt there.")
    return data_set.labels("graph")


@dataclass
class DataSet:
    place: Path
    names: list[str]
    prefix: str
    """What the names of its files begin with."""
    is_ogb: bool
    node_labels: Sequence[str] = ()

    def members(self) -> Iterator[tuple[str, Graph]]:
        """The whole set is built as one graph, with each member's nodes together, and then cut."""
        with reading(str(self.place)):
            sizes, owners, ends = self._ogb() if self.is_ogb else self._tu()
            if (apart := owners[ends[0::2]] != owners[ends[1::2]]).any():
                raise Unreadable(f"its edge {apart.argmax():,} (from 0) joins nodes of two graphs")
            if not self.is_ogb and self.file_name("graph_labels"):
                self.labels("graph", len(sizes))
        rows = owners.argsort(kind="stable")
        ends = rows.argsort(kind="stable").astype(np.int32)[ends]
        whole = build_graph(Edges(chunked(ends), Nodes(len(rows))))[0]
        stem = PACKED_SUFFIX.sub("", self.place.resolve().name) if self.is_ogb else self.prefix
        for number, (first, end) in enumerate(pairwise([0, *sizes.cumsum().tolist()]), 1):
            offsets = whole.offsets[first : end + 1]
            neighbours = read_only(whole.neighbours[offsets[0] : offsets[-1]] - first)
            labels = partial(self._labels_of, rows[first:end], len(rows))
            member = SetMember(read_only(offsets - offsets[0]), neighbours, own_labels=labels)
            yield f"{stem.rpartition('/')[2]}:{number}", member

    def _tu(self) -> tuple[Array, Array, Array]:
        """Each graph's count of nodes, each node's graph, and the edges' ends. All count from 1."""
        owners = self._numbers("graph_indicator", 1, low=1)
        if not len(owners) or owners.max() >= 2 * len(owners):
            raise Unreadable("it doesn't number the graphs from 1")
        return np.bincount(owners), owners, self._numbers("A", 2, low=1, high=len(owners))

    def _ogb(self) -> tuple[Array, Array, Array]:
        """The same. Nodes count from 0 in each graph, and two files give the graphs' sizes."""
        if not self.file_name("num-node-list"):
            raise Unreadable("it is an OGB data set with several types of node; name one edge file")
        sizes, n_edges = self._numbers("num-node-list", 1), self._numbers("num-edge-list", 1)
        require_size(int(sizes.sum()))
        ends = self._numbers("edge", 2).reshape(-1, 2)
        fits = 0 < len(sizes) == len(n_edges) and n_edges.sum() == len(ends)
        if not fits or (sizes.repeat(n_edges) <= ends.T).any():
            raise Unreadable("its edges disagree with its num-node-list and num-edge-list")
        ends += (sizes.cumsum() - sizes).repeat(n_edges)[:, None]
        return sizes, np.arange(len(sizes)).repeat(sizes), ends.ravel()

    def _numbers(self, part: str, width: int, low: int = 0, high: int = MAX_NODES) -> Ints32:
        """Those in the first columns, less `low`."""

        def work(rows: Rows) -> Ints32:
            values = (fields := rows.columns(*range(width))).numbers()
            if (wrong := values != values.clip(low, high).round()).any():
                wanted = f"a whole number from {low} to {high:,}"
                raise rows.field_problem(fields, wrong.argmax(), wanted)
            return (values - low).astype(np.int32)

        with self._opened(part) as source:
            dialect = Dialect("," if b"," in source.head else " ")
            return np.concatenate(list(map_rows(source.blocks(), dialect, work)))

    def labels(self, of: str, count: int | None = None) -> list[str]:
        with self._opened(f"{of}_labels") as source:
            lines = source.text(cost=64).replace(" ", "").split()
            if count not in (None, len(lines)):
                raise Unreadable(f"it has {len(lines):,} labels for {count:,} {of}s")
        return lines

    def _labels_of(self, rows: Ints, n_nodes: int) -> Labels:
        """The file is read when the first graph asks for its own."""
        self.node_labels = self.node_labels or self.labels("node", n_nodes)
        return coded([self.node_labels[row] for row in rows.tolist()], None, len(rows))

    def _wanted(self, part: str) -> str:
        if self.is_ogb:
            return f"{self.prefix}{_OGB_PARTS.get(part, part)}.csv"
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
