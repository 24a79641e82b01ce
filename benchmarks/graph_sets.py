"""Labelled sets of graphs, from a folder that holds TU folders or .npz files.

An .npz file has `edges` (each graph's nodes count from 0), `edge_offsets`, `node_offsets` and
`labels`.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np


class GraphSet(NamedTuple):
    name: str
    nodes: list
    edges: list
    labels: np.ndarray


def load_set(path):
    path = Path(path)
    if path.is_dir():
        return _from_tu(path)
    with np.load(path) as data:
        edges = np.split(data["edges"], data["edge_offsets"][1:-1])
        return GraphSet(path.stem, np.diff(data["node_offsets"]).tolist(), edges, data["labels"])


def sets_in(folder):
    paths = sorted(
        path for path in Path(folder).iterdir() if path.suffix == ".npz" or path.is_dir()
    )
    if not paths:
        raise SystemExit(f"{folder} holds no .npz file and no TU folder.")
    return map(load_set, paths)


def _from_tu(folder):
    from rwt.readers import collection_members, tu_labels

    graphs = [graph for _, graph in collection_members(folder)]
    edges = []
    for graph in graphs:
        arcs = np.column_stack([np.arange(graph.n_nodes).repeat(graph.degrees), graph.neighbours])
        edges.append(arcs[arcs[:, 0] < arcs[:, 1]])
    labels = np.asarray(tu_labels(folder))
    return GraphSet(folder.name, [graph.n_nodes for graph in graphs], edges, labels)
