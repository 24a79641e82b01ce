"""A graph as sorted adjacency lists, with whatever else its source told of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_NODES = 2**31 - 1
OUT, IN = 1, 2
"""The bits of `Graph.directions`."""

Ids = NDArray[Any]


@dataclass(frozen=True, eq=False, slots=True)
class Labels:
    """Node `i` has the label `names[codes[i]]`. A node without a label has the name ""."""

    codes: NDArray[np.int32]
    names: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Make one with `rwt.load_graph`. All nodes are numbered by sorted id. Arrays are read-only."""

    offsets: NDArray[np.int64]
    """Node `i` has the neighbours `neighbours[offsets[i]:offsets[i + 1]]`."""
    neighbours: NDArray[np.int32]
    """Ascending within each node, with no repeat and no self-loop. An edge is in both lists."""
    weights: NDArray[np.float64] | None = None
    """One for each entry of `neighbours`: finite, not zero, and the same at both ends of an edge.
    None if all edges have the same weight, which is then `common_weight`."""
    directions: NDArray[np.uint8] | None = None
    """One for each entry of `neighbours`: `OUT` if there is an arc to that neighbour, plus `IN` if
    there is one from it. None if every arc has its reverse."""
    labels: Labels | None = None
    common_weight: float = 1.0
    make_ids: Callable[[], Ids] | None = None
    """Puts off the work of `ids`. None if the ids are 0, 1, 2 and so on."""

    @property
    def n_nodes(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_edges(self) -> int:
        return len(self.neighbours) // 2

    @cached_property
    def n_connected(self) -> int:
        """Nodes that have an edge."""
        return int(np.count_nonzero(self.offsets[1:] != self.offsets[:-1]))

    @property
    def degrees(self) -> NDArray[np.int32]:
        return read_only((self.offsets[1:] - self.offsets[:-1]).astype(np.int32))

    @cached_property
    def ids(self) -> Ids:
        """Each node's id: int64 if all are such integers, and else an object array of `str`."""
        return read_only(self.make_ids() if self.make_ids else np.arange(self.n_nodes))

    def edge_weights(self) -> NDArray[np.float64]:
        """As `weights`, but also when all are equal."""
        if self.weights is None:
            return np.broadcast_to(self.common_weight, self.neighbours.shape)
        return self.weights

    def connected(self) -> "Graph":
        """Without the isolated nodes, which no walker ever meets."""
        if self.n_connected == self.n_nodes:
            return self
        kept = self.offsets[1:] != self.offsets[:-1]
        ranks = kept.cumsum(dtype=np.int32) - 1
        return replace(
            self,
            offsets=read_only(self.offsets[np.append(kept, True)]),
            neighbours=read_only(ranks[self.neighbours]),
            labels=self.labels and Labels(read_only(self.labels.codes[kept]), self.labels.names),
            make_ids=partial(some_ids, self.make_ids, kept),
        )

    def __repr__(self) -> str:
        layers = (name for name in _LAYERS if getattr(self, name) is not None)
        more = "".join(f", {name}=..." for name in layers)
        return f"Graph(n_nodes={self.n_nodes}, n_edges={self.n_edges}{more})"


_LAYERS = "weights", "directions", "labels"


def some_ids(make_ids: Callable[[], Ids] | None, kept: NDArray[np.bool_]) -> Ids:
    return make_ids()[kept] if make_ids else np.flatnonzero(kept)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(False)  # type: ignore[call-arg]  # by position, it takes half the time
    return array
