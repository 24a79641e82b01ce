"""The edges of several graphs, as sorted lists under one numbering of their nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rwt import readers
from rwt.arrays import Floats, Ints, Ints32
from rwt.graph import OUT, Graph, Ids

HALF = 32  # an edge's key has its source above this bit, and its target below
LOW = 2**HALF - 1


class EdgeList(NamedTuple):
    keys: Ints
    """Ascending. An edge of weight 0 counts as absent."""
    weights: Floats
    degrees: Ints32
    """-1 for a node that the graph lacks."""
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
    return ids, edge_lists(graphs, np.split(numbers, stops[:-1]), len(ids))


def edge_lists(graphs: Sequence[Graph], numbers: Sequence[ArrayLike], count: int) -> list[EdgeList]:
    """Each graph's edges, with its nodes at `numbers` among `count`; arcs, if all are directed."""
    if any(graph.directions is None and graph.n_edges for graph in graphs):
        graphs = [readers.load_graph(graph, directed=False) for graph in graphs]
    pairs = zip(graphs, numbers, strict=True)
    return [_edge_list(graph, np.asarray(own, np.int32), count) for graph, own in pairs]


def average_edges(lists: Sequence[EdgeList]) -> EdgeList:
    """The lists' average, taken over the weights' roots so that one burst hardly counts."""
    keys, places = np.unique(np.concatenate([each.keys for each in lists]), return_inverse=True)
    weights = np.concatenate([each.weights for each in lists])
    roots = np.bincount(places, signed_roots(weights)) / len(lists)
    degrees = np.max([each.degrees for each in lists], axis=0)
    n_edges, lightest = len(weights) / len(lists), min(each.lightest for each in lists)
    return EdgeList(keys, roots * np.abs(roots), degrees, n_edges, lightest)


def side_by_side(a: EdgeList, b: EdgeList) -> tuple[Ints, Floats, Floats]:
    """The keys of the edges that either list has, and their weights in each."""
    places = a.keys.searchsorted(b.keys)
    is_new = np.append(a.keys, -1)[places] != b.keys
    added = b.keys[is_new]
    places[is_new] = len(a.keys) + np.arange(len(added))
    before, after = np.zeros((2, len(a.keys) + len(added)))
    before[: len(a.keys)], after[places] = a.weights, b.weights
    return np.append(a.keys, added), before, after


def signed_roots(weights: Floats) -> Floats:
    return np.copysign(np.sqrt(np.abs(weights)), weights)


def node_sums(keys: Ints, values: Floats, count: int) -> Floats:
    """For each node, the sum of its edges' values."""
    at_sources, at_targets = (np.bincount(end, values, count) for end in (keys >> HALF, keys & LOW))
    return (at_sources + at_targets).astype(float)


def _edge_list(graph: Graph, numbers: Ints32, count: int) -> EdgeList:
    degrees = np.full(count, -1, np.int32)
    degrees[numbers] = graph.degrees
    sources, targets = numbers.repeat(graph.degrees), numbers.take(graph.neighbours)
    listed = sources < targets if graph.directions is None else graph.directions & OUT > 0
    at = np.flatnonzero(listed if graph.weights is None else listed & (graph.weights != 0))
    keys = sources.take(at).astype(np.int64) << HALF | targets.take(at)
    if (numbers[1:] < numbers[:-1]).any():
        order = keys.argsort()
        keys, at = keys[order], at[order]
    weights = np.ones(len(at)) if graph.weights is None else graph.weights[at]
    return EdgeList(keys, weights, degrees, len(keys), np.abs(weights).min(initial=np.inf))
