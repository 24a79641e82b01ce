"""Many graphs in one place: a graph6 file, a stack of matrices, or a TU or OGB data set."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path, PurePath

import numpy as np

from rwt.arrays import Array, Ints, Ints32
from rwt.errors import InputError
from rwt.files import StrPath, expanded
from rwt.graph import MAX_NODES, Graph, Labels, read_only
from rwt.readers import formats
from rwt.readers.building.edges import Edges, Nodes, chunked, require_size
from rwt.readers.building.graphs import DEFAULTS, build_graph
from rwt.readers.building.labels import SetMember, coded
from rwt.readers.building.matrices import dense_edges
from rwt.readers.formats import array_files, graph6
from rwt.readers.opening import noting, opened
from rwt.readers.problems import Unreadable, damaged, reading
from rwt.readers.streams.archives import PACKED_SUFFIX, open_zip, tu_prefix
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows

Members = Iterator[tuple[str, Graph]]
_OGB_SIZES = re.compile(r"((?:[^/]+/)?raw/|)num-node-(?:list|dict)\.csv(?:\.gz)?")
_AS_IN_TU = {"graph-label": "graph_labels", "node-feat": "node_labels"}


def collection_members(path: StrPath) -> Members | None:
    """The graphs, named `stem:1`, `stem:2` and so on, or None if `path` is no collection."""
    if data_set := _find_data_set(place := expanded(path)):
        return data_set.members()
    if not place.is_file():
        return None
    zipped = list(filter(formats.format_of_name, _file_names(place)))
    kind = formats.format_of_name(zipped[0] if len(zipped) == 1 else place.name)
    stem = PurePath(PACKED_SUFFIX.sub("", place.name)).stem
    if kind == "graph6":
        return _graph6_members(place, stem)
    if kind in ("matlab", "npz"):  # if this fails, so will loading the file, and that says why
        with suppress(InputError), opened(place, str(place), DEFAULTS) as source, damaged("file"):
            if formats.detect(source) == kind and (stacks := array_files.stacks(source, kind)):
                return _stack_members(place, stem, stacks, first_id=int(kind == "matlab"))
    return None


def only_graph(path: StrPath) -> Graph | None:
    """The graph of a data set that has just one. None if `path` is no data set."""
    if not (data_set := _find_data_set(expanded(path))):
        return None
    (_, graph), *others = islice(data_set.members(), 2)
    if others:
        raise InputError(f"Can't read {path}: it has many graphs, which `rwt index` reads.")
    return graph


def tu_labels(path: StrPath) -> list[str]:
    """Each graph's label in a TU or OGB data set, in the order of `collection_members`."""
    if not ((data_set := _find_data_set(expanded(path))) and "graph_labels" in data_set.files):
        raise InputError(f"Can't read labels from {path}: found no NAME_graph_labels.txt there.")
    return data_set.labels("graph")


def _graph6_members(place: Path, stem: str) -> Members:
    with opened(place, str(place), DEFAULTS) as source:
        for number, edges in enumerate(graph6.read_all(source), 1):
            yield f"{stem}:{number}", build_graph(edges)[0]


def _stack_members(place: Path, stem: str, stacks: dict[str, Array], first_id: int) -> Members:
    with noting(str(place)) as notes:
        for variable, stack in stacks.items():
            ways = [w for w in (stack, np.moveaxis(stack, 2, 0)) if w.shape[1] == w.shape[2]]
            if len(ways) > 1:  # in a cube, only symmetry can tell which axis counts the graphs
                ways = [way for way in ways if np.allclose(way, way.mT, equal_nan=True)]
            if not ways:
                raise Unreadable(
                    f"the graphs of its array, {stack.shape}, may lie along the first axis or the "
                    "last; save each on its own"
                )
            prefix = f"{stem}:{variable}" if len(stacks) > 1 else stem
            for number, matrix in enumerate(ways[0], 1):
                edges = dense_edges(matrix, "matrix")
                edges.nodes.first_id = first_id
                yield f"{prefix}:{number}", build_graph(edges, DEFAULTS, notes)[0]
        notes[:] = dict.fromkeys(notes)


def _file_names(place: Path) -> list[str]:
    """Those in a folder, with its `raw`, or in a zip archive. If this fails, loading says why."""
    with suppress(OSError, Unreadable):
        if place.is_dir():
            return os.listdir(place) + [f"raw/{file.name}" for file in place.glob("raw/*")]  # noqa: PTH208
        if place.suffix.lower() == ".zip" and place.is_file():
            with place.open("rb") as file, open_zip(file) as archive:
                return archive.namelist()
    return []


def _find_data_set(place: Path) -> "DataSet | None":
    names = _file_names(place)
    ogb = [match[1] for match in map(_OGB_SIZES.fullmatch, names) if match]
    if tu := tu_prefix([name for name in names if not name.startswith("raw/")]):
        stem, pattern = tu.rpartition("/")[2], rf"{re.escape(tu)}_(\w+)\.txt"
    elif len(ogb) == 1:
        stem, pattern = (
            PACKED_SUFFIX.sub("", place.resolve().name),
            rf"{re.escape(ogb[0])}(.+)\.csv",
        )
    else:
        return None
    found = {name: re.fullmatch(pattern, PACKED_SUFFIX.sub("", name)) for name in names}
    return DataSet(place, stem, {_AS_IN_TU.get(m[1], m[1]): name for name, m in found.items() if m})


@dataclass
class DataSet:
    """A folder or a zip archive with a few tables that hold all the graphs."""

    place: Path
    stem: str
    files: dict[str, str]
    """Their names, by the part that each holds, such as `A` or `edge`."""
    node_labels: Sequence[str] = ()

    def members(self) -> Iterator[tuple[str, Graph]]:
        """The whole set is built as one graph, with each member's nodes together, and then cut."""
        with reading(str(self.place)):
            sizes, owners, ends = self._tu() if "A" in self.files else self._ogb()
            if (apart := owners[ends[0::2]] != owners[ends[1::2]]).any():
                raise Unreadable(f"its edge {apart.argmax():,} (from 0) joins nodes of two graphs")
            if {"A", "graph_labels"} <= self.files.keys():
                self.labels("graph", len(sizes))
        rows = owners.argsort(kind="stable")
        ends = rows.argsort(kind="stable").astype(np.int32)[ends]
        whole = build_graph(Edges(chunked(ends), Nodes(len(rows))))[0]
        for number, (first, end) in enumerate(pairwise([0, *sizes.cumsum().tolist()]), 1):
            offsets = whole.offsets[first : end + 1]
            neighbours = read_only(whole.neighbours[offsets[0] : offsets[-1]] - first)
            labels = partial(self._labels_of, rows[first:end], len(rows))
            member = SetMember(read_only(offsets - offsets[0]), neighbours, own_labels=labels)
            yield f"{self.stem}:{number}", member

    def _tu(self) -> tuple[Array, Array, Array]:
        """Each graph's count of nodes, each node's graph, and the edges' ends. All count from 1."""
        owners = self._numbers("graph_indicator", 1, low=1)
        if not len(owners) or owners.max() >= 2 * len(owners):
            raise Unreadable("it doesn't number the graphs from 1")
        return np.bincount(owners), owners, self._numbers("A", 2, low=1, high=len(owners))

    def _ogb(self) -> tuple[Array, Array, Array]:
        """The same. Nodes count from 0 in each graph, and two files give the graphs' sizes."""
        if "num-node-list" not in self.files:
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

    def _opened(self, part: str) -> AbstractContextManager[OpenFile]:
        if (name := self.files.get(part)) is None:
            raise Unreadable(f"{self.place} has no file for `{part}`")
        if self.place.is_dir():
            return opened(self.place / name, str(self.place / name), DEFAULTS)
        with reading(str(self.place)), damaged("zip archive"), self.place.open("rb") as file:
            return opened(io.BytesIO(open_zip(file).read(name)), str(self.place / name), DEFAULTS)
