"""The edges of several graphs, as sorted lists under one numbering of their nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rwt import readers
from rwt.arrays import Bytes, Floats, Ints, Ints32
from rwt.graph import OUT, Graph, Ids
from rwt.native.jit import kernel
from rwt.native.threads import in_threads

HALF = 32  # an edge's key has its source above this bit, and its target below
LOW = 2**HALF - 1
_THREADED_EDGES = 500_000


class EdgeList(NamedTuple):
    keys: Ints
    """Ascending. An edge of weight 0 counts as absent."""
    weights: Floats
    strengths: Floats
    """The summed size of each node's weights, and NaN for a node that the graph lacks."""
    degrees: Ints32
    n_edges: float
    """For an average of graphs, the mean of their counts."""
    lightest: float


def aligned(graphs: Sequence[Graph]) -> tuple[Ids, list[EdgeList]]:
    """The ids of all the graphs' nodes, and each graph's edges."""
    own = [graph.ids for graph in graphs]
    if len({ids.dtype for ids in own if len(ids)}) > 1:  # 5 in one file is "5" in another
        own = [ids if ids.dtype == object else ids.astype(str).astype(object) for ids in own]
    # With `return_index` NumPy sorts stably, which merges the graphs' sorted ids in linear time.
    ids, _, numbers = np.unique(np.concatenate(own), return_index=True, return_inverse=True)
    stops = np.cumsum([graph.n_nodes for graph in graphs])
    return ids, edge_lists(graphs, np.split(numbers.astype(np.int32), stops[:-1]), len(ids))


def edge_lists(graphs: Sequence[Graph], numbers: Sequence[Ints32], count: int) -> list[EdgeList]:
    """Each graph's edges, with its nodes at `numbers` among `count`; arcs, if all are directed."""
    if any(graph.directions is None and graph.n_edges for graph in graphs):
        graphs = [readers.load_graph(graph, directed=False) for graph in graphs]
    threads = None if sum(graph.n_edges for graph in graphs) > _THREADED_EDGES else 1
    pairs = zip(graphs, numbers, strict=True)
    return in_threads(lambda pair: _edge_list(*pair, count), pairs, threads)


def average_edges(lists: Sequence[EdgeList]) -> EdgeList:
    """The lists' average, taken over the weights' roots so that one burst hardly counts."""
    keys, places = np.unique(np.concatenate([each.keys for each in lists]), return_inverse=True)
    weights = np.concatenate([each.weights for each in lists])
    roots = np.bincount(places, signed_roots(weights)) / len(lists)
    strengths = node_sums(keys, roots**2, len(lists[0].strengths))
    degrees = np.max([each.degrees for each in lists], axis=0)
    n_edges, lightest = len(weights) / len(lists), min(each.lightest for each in lists)
    return EdgeList(keys, roots * np.abs(roots), strengths, degrees, n_edges, lightest)


def signed_roots(weights: Floats) -> Floats:
    return np.copysign(np.sqrt(np.abs(weights)), weights)


def node_sums(keys: Ints, values: Floats, count: int) -> Floats:
    """For each node, the sum of its edges' values."""
    at_sources, at_targets = (np.bincount(end, values, count) for end in (keys >> HALF, keys & LOW))
    return (at_sources + at_targets).astype(float)


def _edge_list(graph: Graph, numbers: Ints32, count: int) -> EdgeList:
    strengths, degrees = np.full(count, np.nan), np.zeros(count, np.int32)
    strengths[numbers], degrees[numbers] = 0, graph.degrees
    weights = None if graph.weights is None else np.ascontiguousarray(graph.weights)
    directions = None if graph.directions is None else np.ascontiguousarray(graph.directions)
    lists = graph.offsets, graph.neighbours, weights, directions
    keys, listed = _list_edges(*lists, numbers, strengths)
    if (numbers[1:] < numbers[:-1]).any():
        order = keys.argsort()
        keys, listed = keys[order], listed[order]
    lightest = 1.0 if weights is None else float(np.abs(listed).min(initial=np.inf))
    return EdgeList(keys, listed, strengths, degrees, len(keys), lightest)


@kernel
def _list_edges(
    offsets: Ints,
    neighbours: Ints32,
    weights: Floats | None,
    directions: Bytes | None,
    numbers: Ints32,
    strengths: Floats,
) -> tuple[Ints, Floats]:
    keys, listed = np.empty(len(neighbours), np.int64), np.empty(len(neighbours))
    count = 0
    for node in range(len(numbers)):
        source, strength = np.int64(numbers[node]), 0.0
        for at in range(offsets[node], offsets[node + 1]):
            weight, target = 1.0 if weights is None else weights[at], numbers[neighbours[at]]
            keys[count], listed[count] = source << HALF | target, weight
            if directions is None:
                strength += abs(weight)
                count += source < target and weight != 0
            elif directions[at] & OUT:
                strength += abs(weight)
                strengths[target] += abs(weight)
                count += weight != 0
        strengths[source] += strength
    return keys[:count], listed[:count]
