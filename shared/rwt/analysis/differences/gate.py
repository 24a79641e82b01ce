"""Whether a graph is a sound new build of an earlier one."""

from collections.abc import Iterator

import numpy as np

from rwt.analysis.differences.edge_lists import EdgeList
from rwt.analysis.differences.results import Diff
from rwt.graph import Graph, Ids

_HUBS, _HUB_DEGREE = 10, 10  # the hubs are the largest nodes, if they have so many neighbours
_HUB_SHARE = 0.5  # of its neighbours, the least that a hub must keep


def lost_layers(a: Graph, b: Graph) -> Iterator[str]:
    """A line for each layer that only the first graph has."""
    # With weights="auto", a table that has lost its weight column counts 1 for each row.
    if _has_weights(a) and not _has_weights(b) and b.n_edges:
        yield "the weights have gone"
    if a.directions is not None and b.directions is None and b.n_edges:
        yield "the arcs' direction has gone"
    if a.labels and not b.labels:
        yield "the labels have gone"


def losses(change: Diff, ids: Ids, a: EdgeList, b: EdgeList, min_overlap: float) -> Iterator[str]:
    """A line for each way in which the second list is too far from the first."""
    # Light edges hardly count in the weighted overlap, so edges are also counted alike.
    shared, either = a.n_edges - change.edges_removed, a.n_edges + change.edges_added
    bound = f"below {min_overlap:g}"
    if shared < min_overlap * either:
        yield (
            f"{change.edges_removed:,} of {a.n_edges:,} edges have gone and "
            f"{change.edges_added:,} are new: an overlap of {shared / either:.4f}, {bound}"
        )
    elif change.edge_overlap < min_overlap:
        before, after = (np.abs(side.weights).sum() for side in (a, b))
        yield (
            f"the weights overlap by {change.edge_overlap:.4f}, {bound}; "
            f"their sum was {before:,.6g} and is {after:,.6g}"
        )
    elif change.node_overlap < min_overlap:
        yield f"the nodes overlap by {change.node_overlap:.4f}, {bound}"
    # Even the largest hubs may hold only a hundredth of the edges.
    hubs = np.argpartition(-a.degrees, _HUBS)[:_HUBS] if len(ids) > _HUBS else np.arange(len(ids))
    hubs = hubs[b.degrees[hubs] < min(_HUB_SHARE, min_overlap) * a.degrees[hubs]]
    if len(hubs) and a.degrees[hub := hubs[a.degrees[hubs].argmax()]] >= _HUB_DEGREE:
        yield f"the hub {ids[hub]} had {a.degrees[hub]:,} neighbours and has {b.degrees[hub]:,}"


def _has_weights(graph: Graph) -> bool:
    """Whether any arc weighs other than 1. An entry of 0 stands for no arc."""
    return graph.weights is not None and bool(((graph.weights != 1) & (graph.weights != 0)).any())
