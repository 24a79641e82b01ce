"""A graph as sorted adjacency lists, with whatever else its source told of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32, Mask
from rwt.frames import is_constant as is_constant

MAX_NODES = 2**31 - 1
OUT, IN = 1, 2
"""The bits of `Graph.directions`."""

Ids = Array


@dataclass(frozen=True, eq=False, slots=True)
class Labels:
    """Node `i` has the label `names[codes[i]]`. A node without a label has the name ""."""

    codes: Ints32
    names: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Make one with `rwt.load_graph`. All nodes are numbered by sorted id. Arrays are read-only.

    A layer is None only if the source declares none. An array of weights or directions whose
    entries are all the same may be a view of one value, which `is_constant` tells.
    """

    offsets: Ints
    """Node `i` has the neighbours `neighbours[offsets[i]:offsets[i + 1]]`."""
    neighbours: Ints32
    """Ascending within each node, with no repeat and no self-loop. An edge is in both lists."""
    weights: Floats | None = None
    """For each entry of `neighbours`, the finite weight of the arc to that neighbour, or 0 if there
    is no such arc. An undirected edge has the same weight at both ends."""
    directions: Bytes | None = None
    """For each entry of `neighbours`: `OUT` if there is an arc to that neighbour, plus `IN` if
    there is one from it."""
    labels: Labels | None = None
    in_weights: Floats | None = None
    """As `weights`, for the arc from that neighbour. None unless the graph has both weights and
    directions. It may be the very array `weights`, if the two are equal."""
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
    def degrees(self) -> Ints32:
        return read_only((self.offsets[1:] - self.offsets[:-1]).astype(np.int32))

    @cached_property
    def ids(self) -> Ids:
        """Each node's id: int64 if all are such integers, and else an object array of `str`."""
        return read_only(self.make_ids() if self.make_ids else np.arange(self.n_nodes))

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
            make_ids=partial(_kept_ids, self.make_ids, kept),
        )

    def __repr__(self) -> str:
        layers = (name for name in _LAYERS if getattr(self, name) is not None)
        more = "".join(f", {name}=..." for name in layers)
        return f"Graph(n_nodes={self.n_nodes}, n_edges={self.n_edges}{more})"


_LAYERS = "weights", "directions", "labels"


def _kept_ids(make_ids: Callable[[], Ids] | None, kept: Mask) -> Ids:
    return make_ids()[kept] if make_ids else np.flatnonzero(kept)


def read_only(array: Array) -> Array:
    array.setflags(False)  # type: ignore[call-arg]  # by position, it takes half the time
    return array
