"""A graph's familiar statistics, exactly. Weights, direction and labels play no part in them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from rwt.analysis.nodes import sums
from rwt.arrays import Array, Floats, Ints
from rwt.graph import Graph


def graph_statistics(graph: Graph, triangles: Ints | None = None) -> dict[str, float]:
    """By name, as networkx defines them, and 0 where undefined. Counts are of type `int`.

    `triangles` are each node's, if the caller has counted them already.

    >>> from rwt import load_graph
    >>> found = graph_statistics(load_graph([(0, 1), (1, 2), (2, 0), (2, 3)]))
    >>> found["triangles"], found["transitivity"], found["components"]
    (1, 0.6, 1)
    """
    triangles = sums.triangles(graph) if triangles is None else triangles
    degrees, nodes = graph.degrees.astype(float), max(graph.n_nodes, 1)
    sizes = np.bincount(connected_components(adjacency(graph), connection="strong")[1])
    return {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "mean_degree": 2 * graph.n_edges / nodes,
        "max_degree": int(degrees.max(initial=0)),
        "triangles": int(triangles.sum()) // 3,
        "clustering": float(clustering(degrees, triangles).sum() / nodes),
        "transitivity": float(2 * triangles.sum() / max((degrees * (degrees - 1)).sum(), 1)),
        "assortativity": _assortativity(graph, degrees),
        "components": len(sizes),
        "largest_component": int(sizes.max(initial=0)),
    }


def clustering(degrees: Array, triangles: Ints) -> Floats:
    """For each node, the share of the pairs of its neighbours that are linked."""
    return np.asarray(2 * triangles / np.maximum(degrees * (degrees - 1), 1))


def adjacency(graph: Graph) -> csr_array:
    ones = np.broadcast_to(1.0, graph.neighbours.shape)
    offsets = graph.offsets.astype(np.int32) if len(ones) < 2**31 else graph.offsets
    return csr_array((ones, graph.neighbours, offsets), (graph.n_nodes,) * 2)


def _assortativity(graph: Graph, degrees: Floats) -> float:
    """The correlation between the degrees at an edge's two ends."""
    mean = (degrees**2).sum() / max(2 * graph.n_edges, 1)
    around = sums.neighbour_means(graph, (degrees - mean).reshape(-1, 1))[:, 0] * degrees
    variance = (degrees * (degrees - mean) ** 2).sum()
    return float(((degrees - mean) * around).sum() / variance) if variance else 0.0
