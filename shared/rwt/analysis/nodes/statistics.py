"""Exact statistics of a graph and its nodes. Weights, direction and labels play no part in them."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from rwt.arrays import Array, Floats, Floats32, Ints, Ints32
from rwt.graph import Graph
from rwt.native.jit import kernel
from rwt.native.lanes import prefetch
from rwt.native.threads import in_threads, reading_threads

_ARCS_FOR_A_THREAD = 100_000
_AHEAD = 24  # arcs: what they lead to is fetched into the cache early
u32, u64 = np.uint32, np.uint64  # unsigned indices spare Numba a test for negative ones


def graph_statistics(graph: Graph, triangles: Ints | None = None) -> dict[str, float]:
    """By name, as networkx defines them, and 0 where undefined. Counts are of type `int`.

    `triangles` are each node's, if the caller has counted them already.

    >>> from rwt import load_graph
    >>> found = graph_statistics(load_graph([(0, 1), (1, 2), (2, 0), (2, 3)]))
    >>> found["triangles"], found["transitivity"], found["components"]
    (1, 0.6, 1)
    """
    triangles = count_triangles(graph) if triangles is None else triangles
    degrees, nodes = graph.degrees.astype(float), max(graph.n_nodes, 1)
    links = adjacency(graph)
    sizes = np.bincount(connected_components(links, connection="strong")[1])
    # Assortativity is the correlation between the degrees at an edge's two ends.
    excess = degrees - (degrees**2).sum() / max(2 * graph.n_edges, 1)
    covariance, variance = (excess * (links @ excess)).sum(), (degrees * excess**2).sum()
    return {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "mean_degree": 2 * graph.n_edges / nodes,
        "max_degree": int(degrees.max(initial=0)),
        "triangles": int(triangles.sum()) // 3,
        "clustering": float(clustering(degrees, triangles).sum() / nodes),
        "transitivity": float(2 * triangles.sum() / max((degrees * (degrees - 1)).sum(), 1)),
        "assortativity": float(covariance / variance) if variance else 0.0,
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


def neighbour_means(graph: Graph, rows: Floats32) -> Floats32:
    """For each node, the mean of its neighbours' rows, or 0.

    The sums are in float64, so the order of the neighbours doesn't show.
    """
    means, lists = np.empty_like(rows), (graph.offsets, graph.neighbours)
    in_threads(lambda ends: _average(*lists, rows, means, *ends), _ranges(graph.offsets))
    return means


def count_triangles(graph: Graph) -> Ints:
    """The triangles that each node is in, by Chiba and Nishizeki's order of degree."""
    offsets, higher = _towards_hubs(graph.offsets, graph.neighbours, graph.degrees)
    parts = in_threads(lambda ends: _count(offsets, higher, *ends), _ranges(offsets))
    return sum(parts[1:], parts[0])


def _ranges(offsets: Ints) -> list[tuple[int, int]]:
    """Ranges of nodes with about equal edges, a few for each thread."""
    parts = min(4 * reading_threads(), 1 + int(offsets[-1]) // _ARCS_FOR_A_THREAD)
    cuts = offsets.searchsorted(np.arange(parts) * offsets[-1] // parts).tolist()
    return [*pairwise([*cuts, len(offsets) - 1])]


@kernel
def _average(
    offsets: Ints, neighbours: Ints32, rows: Floats32, means: Floats32, start: int, stop: int
) -> None:
    totals = np.zeros(rows.shape[1])
    for node in range(start, stop):
        for arc in range(u64(offsets[node]), u64(offsets[node + 1])):
            soon = neighbours[min(arc + u64(_AHEAD), u64(len(neighbours) - 1))]
            prefetch(rows, u64(soon * len(totals)), 3)
            for column in range(len(totals)):
                totals[column] += rows[u32(neighbours[arc]), column]
        for column in range(len(totals)):
            means[node, column] = totals[column] / max(offsets[node + 1] - offsets[node], 1)
            totals[column] = 0


@kernel
def _towards_hubs(offsets: Ints, neighbours: Ints32, degrees: Ints32) -> tuple[Ints, Ints32]:
    """Each edge only at its end of lower degree. No list is then longer than sqrt(2 * edges)."""
    starts, higher = np.zeros_like(offsets), np.empty(len(neighbours) // 2 + 1, np.int32)
    count = 0
    for node, degree in enumerate(degrees):
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            higher[count] = other
            count += degrees[u32(other)] + (other > node) > degree
        starts[node + 1] = count
    return starts, higher


@kernel
def _count(offsets: Ints, higher: Ints32, start: int, stop: int) -> Ints:
    counts, linked = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.bool_)
    for first in range(start, stop):
        own = higher[offsets[first] : offsets[first + 1]]
        for second in own:
            linked[second] = True
        for place in range(offsets[first], offsets[first + 1]):
            prefetch(offsets, u64(higher[min(place + _AHEAD, offsets[-1] - 1)]), 3)
            prefetch(higher, u64(offsets[higher[min(place + _AHEAD // 2, offsets[-1] - 1)]]), 3)
            second, found = higher[place], 0
            for arc in range(u64(offsets[second]), u64(offsets[second + 1])):
                if linked[u32(higher[arc])]:
                    counts[u32(higher[arc])] += 1
                    found += 1
            if found:
                counts[first] += found
                counts[second] += found
        for second in own:
            linked[second] = False
    return counts
