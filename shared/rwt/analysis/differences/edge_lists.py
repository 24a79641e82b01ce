"""The edges of several graphs, as sorted lists under one numbering of their nodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.graph import OUT, Graph, Ids
from rwt.native.jit import kernel
from rwt.native.threads import in_threads

HALF = 32  # an edge's key has its source above this bit, and its target below
LOW = 2**HALF - 1
_THREADED_EDGES = 500_000


class EdgeList(NamedTuple):
    keys: NDArray[np.int64]
    """Ascending."""
    weights: NDArray[np.float64]
    strengths: NDArray[np.float64]
    """The summed size of each node's weights, and NaN for a node that the graph lacks."""
    n_edges: float
    """For an average of graphs, that of their counts."""
    lightest: float


def aligned(graphs: Sequence[Graph]) -> tuple[Ids, list[EdgeList]]:
    """The ids of all, and each graph's edges; or its arcs, if all the graphs are directed."""
    own = [graph.ids for graph in graphs]
    if len({ids.dtype for ids in own if len(ids)}) > 1:  # 5 in one file is "5" in another
        own = [ids if ids.dtype == object else ids.astype(str).astype(object) for ids in own]
    joined = np.concatenate(own)
    order = joined.argsort(kind="stable")  # which merges sorted runs in linear time
    ordered = joined[order]
    first = np.ones(len(joined), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    ranks = np.empty(len(joined), np.int32)
    ranks[order] = first.cumsum() - 1
    ids, directed = ordered[first], all(graph.directions is not None for graph in graphs)
    starts = np.cumsum([0, *(graph.n_nodes for graph in graphs)]).tolist()

    def listed(at: int) -> EdgeList:
        return _edge_list(graphs[at], ranks[starts[at] : starts[at + 1]], len(ids), directed)

    large = sum(graph.n_edges for graph in graphs) > _THREADED_EDGES
    return ids, in_threads(listed, range(len(graphs)), None if large else 1)


def usual_edges(lists: Sequence[EdgeList]) -> EdgeList:
    """Their average. It is taken over the weights' roots, so that one burst hardly moves it."""
    keys, places = np.unique(np.concatenate([each.keys for each in lists]), return_inverse=True)
    weights = np.concatenate([each.weights for each in lists])
    roots = np.bincount(places, np.copysign(np.sqrt(np.abs(weights)), weights)) / len(lists)
    count = len(lists[0].strengths)
    strengths = sum(np.bincount(end, roots**2, count) for end in (keys >> HALF, keys & LOW))
    n_edges, lightest = len(weights) / len(lists), min(each.lightest for each in lists)
    return EdgeList(keys, roots * np.abs(roots), np.asarray(strengths, float), n_edges, lightest)


def _edge_list(graph: Graph, ranks: NDArray[np.int32], count: int, directed: bool) -> EdgeList:
    strengths = np.full(count, np.nan)
    directions = graph.directions if directed else None
    keys, weights = _list_edges(
        graph.offsets, graph.neighbours, graph.edge_weights(), directions, ranks, strengths
    )
    if (ranks[1:] < ranks[:-1]).any():
        order = keys.argsort()
        keys, weights = keys[order], weights[order]
    lightest = np.abs(weights[: 1 if graph.weights is None else None]).min(initial=np.inf)
    return EdgeList(keys, weights, strengths, len(keys), float(lightest))


@kernel
def _list_edges(
    offsets: Any, neighbours: Any, weights: Any, directions: Any, ranks: Any, strengths: Any
) -> tuple[Any, Any]:
    keys, listed = np.empty(len(neighbours), np.int64), np.empty(len(neighbours))
    count = 0
    for node in range(len(ranks)):
        source, strength = np.int64(ranks[node]), 0.0
        for at in range(offsets[node], offsets[node + 1]):
            weight, target = weights[at], ranks[neighbours[at]]
            strength += abs(weight)
            keys[count], listed[count] = source << HALF | target, weight
            if directions is None:
                count += source < target
            elif directions[at] & OUT:
                listed[count] /= 1 + (directions[at] != OUT)  # two arcs share their edge's weight
                count += 1
        strengths[source] = strength
    return keys[:count], listed[:count]
