"""A simple undirected graph, in the form that the walk reads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_NODES = 2**31 - 1


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Graph:
    """Make one with `rwt.load_graph`.

    Nodes are numbered by sorted id. No walker ever meets an isolated node, so the adjacency
    lists number only the nodes that have an edge, in the same order.
    """

    degrees: NDArray[np.int32]
    """Of every node, isolated ones included."""
    offsets: NDArray[np.int64]
    """Connected node `i` has the neighbours `neighbours[offsets[i]:offsets[i + 1]]`."""
    neighbours: NDArray[np.int32]
    """Ascending within each node, with no repeat and no self-loop."""

    @property
    def n_nodes(self) -> int:
        return len(self.degrees)

    @property
    def n_connected(self) -> int:
        """Nodes that have an edge."""
        return len(self.offsets) - 1

    @property
    def n_edges(self) -> int:
        return len(self.neighbours) // 2

    def __repr__(self) -> str:
        return f"Graph(n_nodes={self.n_nodes}, n_edges={self.n_edges})"
