"""Labelled sets of graphs, from a folder that holds TU folders or .npz files.

An .npz file has `edges` (each graph's nodes count from 0), `edge_offsets`, `node_offsets` and
`labels`, which are the graphs' classes. It may have `directed`, `weights` and `node_labels`.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse

import rwt
from rwt.readers import collection_members, tu_labels


class GraphSet(NamedTuple):
    name: str
    nodes: list
    edges: list
    labels: np.ndarray
    more: dict
    """The file's other arrays."""

    @property
    def layers(self):
        has = "weights" in self.more, self.more.get("directed"), "node_labels" in self.more
        return [
            name for name, it in zip(("weights", "direction", "labels"), has, strict=True) if it
        ]

    def split(self, name, sizes):
        """One of `more`, a piece for each graph."""
        if name not in self.more:
            return [None] * len(sizes)
        return np.split(self.more[name], np.cumsum(sizes)[:-1])

    def graphs(self, layers=False):
        """As rwt's graphs: plain, or with all the layers that the set has."""
        more = self if layers else self._replace(more={})
        weights = more.split("weights", list(map(len, self.edges)))
        labels, directed = more.split("node_labels", self.nodes), "direction" in more.layers
        each = zip(self.nodes, self.edges, weights, labels, strict=True)
        return [as_graph(*graph, directed) for graph in each]


def as_graph(n_nodes, edges, weights=None, labels=None, directed=False):
    values = np.ones(len(edges)) if weights is None else weights
    matrix = scipy.sparse.coo_array((values, tuple(edges.T)), (n_nodes, n_nodes))
    weighted = False if weights is None else None
    return rwt.load_graph(matrix, weights=weighted, directed=directed, labels=labels)


def load_set(path):
    path = Path(path)
    if path.is_dir():
        return _from_tu(path)
    with np.load(path) as file:
        data = dict(file)
    edges = np.split(data.pop("edges"), data.pop("edge_offsets")[1:-1])
    nodes = np.diff(data.pop("node_offsets")).tolist()
    return GraphSet(path.stem, nodes, edges, data.pop("labels"), data)


def parser_for_sets(doc):
    parser = argparse.ArgumentParser(description=doc.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("--sets", nargs="+", help="only the sets of these names")
    return parser


def sets_in(folder, names=None):
    paths = [path for path in Path(folder).iterdir() if path.suffix == ".npz" or path.is_dir()]
    paths = sorted(path for path in paths if not names or path.stem in names)
    if len(paths) < len(names or [folder]):
        raise SystemExit(f"{folder} lacks a set, as an .npz file or a TU folder.")
    return map(load_set, paths)


def _from_tu(folder):
    labelled = any(folder.glob("*_node_labels.txt"))
    members, edges = collection_members(folder), []
    graphs = [rwt.load_graph(graph, labels=labelled or None) for _, graph in members]
    for graph in graphs:
        arcs = np.column_stack([np.arange(graph.n_nodes).repeat(graph.degrees), graph.neighbours])
        edges.append(arcs[arcs[:, 0] < arcs[:, 1]])
    more = {}
    if labelled:
        more["node_labels"] = np.hstack([np.take(g.labels.names, g.labels.codes) for g in graphs])
    nodes = [graph.n_nodes for graph in graphs]
    return GraphSet(folder.name, nodes, edges, np.asarray(tu_labels(folder)), more)
