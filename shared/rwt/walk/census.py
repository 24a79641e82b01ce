"""What a plan is made from. Shards can add it up, so no process need hold the whole graph."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rwt.graph import Graph
from rwt.walk import flow


class Census(NamedTuple):
    n_nodes: int
    n_connected: int
    n_edges: int
    degree_at: Callable[[int], int]
    """`sorted(degrees)[place]`, over all nodes."""
    mean_weight: float = 0.0
    """This and the rest are as in a `Plan`, and 0 or empty if the graph lacks that layer."""
    directed_arcs: int = 0
    label_counts: bytes = b""


def census_of(graph: Graph) -> Census:
    weights, directions, arcs = graph.weights, graph.directions, len(graph.neighbours)
    return Census(
        graph.n_nodes,
        graph.n_connected,
        arcs // 2,
        lambda place: np.partition(graph.degrees, place)[place],
        0.0 if weights is None else flow.views.mean_weight(flow.views.weight_share(weights, arcs)),
        0 if directions is None else flow.views.directed_arcs(directions),
        flow.labels.label_counts(graph.labels) if graph.labels else b"",
    )
