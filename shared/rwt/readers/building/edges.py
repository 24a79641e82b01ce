"""What every reader hands over. It offers what the source declares or what was asked for, and
`building.graphs` alone decides what the graph gets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.graph import MAX_NODES
from rwt.native.memory import require_memory
from rwt.readers.problems import Unreadable

BYTES_PER_NODE = 32
BYTES_PER_EDGE = 24
CHUNK_ENDS = 2**18
STRAY_SHARE = 0.001
"""A matrix still fills one triangle if the other has at most this share of its entries."""

Numbers = NDArray[np.int32]
Weights = NDArray[np.float64]


@dataclass
class Edges:
    """Endpoints as numbers in the order of their ids, from `low` up to `low + span`."""

    chunks: list[Numbers]
    """Each is flat: the two ends of an edge, then those of the next."""
    span: int
    low: int = 0
    gaps: bool = False
    """Whether a number that no edge uses is a gap, rather than an isolated node."""
    mentions: int = 0
    """How many of the loops stand for a mention of a node, and not for an edge."""
    square: NDArray[np.float64] | None = None
    """In place of chunks and weights: a matrix that is mostly full, with 0 for no edge."""

    directed: bool | None = False
    """True if the source says so. None for a matrix, which shows it by its entries."""
    unordered: bool = False
    """Whether the order of an edge's ends is an accident, so that it can't be read as an arc."""
    weights: list[Weights] | None = None
    """For each chunk, one for each edge, from `weights.as_weights`. NaN is a missing one."""
    weight_field: "WeightField | None" = None
    """From `weights.weight_field`, if the source has columns or attributes."""
    times: Sequence[Any] = ()
    """For each chunk, an Arrow array of its rows' times, if they were asked for."""
    time_name: str = ""

    first_id: int = 0
    """The id of number 0, for a format that counts its nodes from 1."""
    make_ids: Callable[[], NDArray[Any]] | None = None
    """Gives the id of each number, if that isn't the number itself. It must be picklable."""
    sides: bool = False
    """Whether the upper half of the numbers is a second set of nodes, with the ids of the lower."""
    listed: Numbers | None = None
    """The numbers of the nodes that the source lists, in its order, if that isn't 0, 1, 2..."""
    labels: Sequence[Any] | None = None
    """For each node in the source's order, the attribute that `labels.label_field` names."""

    stated_nodes: int | None = None
    stated_edges: int | None = None
    """Counts that the file gives in passing, to be checked against the graph."""
    first_row_in_doubt: bool = False
    """Whether the first edge may be a header."""
    details: dict[str, Any] = field(default_factory=dict)
    """More fields of the `Reading`."""
    triangle: bool | None = None
    """Whether it is a matrix with entries on only one side of its diagonal."""
    two_way: NDArray[np.bool_] | None = None
    """In a directed source, a mask over all rows of those that are undirected edges."""

    @property
    def n_listed(self) -> int:
        if self.square is not None:
            return int(np.count_nonzero(self.square != 0))
        return sum(map(len, self.chunks)) // 2 - self.mentions

    def both_ways(self, undirected: Any) -> None:
        """In a directed source, mark the edges that are arcs both ways, with a mask over all."""
        self.two_way = np.asarray(undirected, bool)

    def is_triangle(self) -> bool:
        """The first call must come while the rows are still in the matrix's own order."""
        if self.directed is None and self.triangle is None:
            fewer, more = sorted(self._sides())
            self.triangle = more > 0 and fewer <= STRAY_SHARE * more
        return bool(self.triangle)

    def _sides(self) -> tuple[int, int]:
        """The numbers of entries above and below the diagonal, or enough to show no triangle."""
        above = below = 0
        if self.square is None:
            most = STRAY_SHARE * self.n_listed
            counts = (
                (np.count_nonzero(c[0::2] < c[1::2]), np.count_nonzero(c[0::2] > c[1::2]))
                for c in self.chunks
            )
        else:
            most = STRAY_SHARE * self.square.size
            counts = (
                (np.count_nonzero(row[at + 1 :]), np.count_nonzero(row[:at]))
                for at, row in enumerate(self.square)
            )
        for more_above, more_below in counts:
            above, below = above + int(more_above), below + int(more_below)
            if min(above, below) > most:
                break
        return above, below


@dataclass(frozen=True)
class WeightField:
    """Which of a source's columns or attributes holds the weights."""

    at: int | None
    """Its place among `names`. None if no weights are to be read."""
    names: Sequence[str]
    declared: bool
    """Whether the source declares weights, be they read or not."""
    possible: tuple[str | int, ...]
    """Others that might be weights."""

    @property
    def name(self) -> str | None:
        return None if self.at is None else self.names[self.at] or f"column {self.at}"


def require_size(n_nodes: int, n_edges: int = 0) -> None:
    """Refuse a declared size that is out of reach, before any memory is taken."""
    if not 0 <= n_nodes <= MAX_NODES:
        raise Unreadable(f"it declares {n_nodes:,} nodes, and the limit is {MAX_NODES:,}")
    require_memory(n_nodes * BYTES_PER_NODE, f"it declares {n_nodes:,} nodes")
    require_memory(n_edges * BYTES_PER_EDGE, f"it declares {n_edges:,} edges")


def chunked(ends: Numbers) -> list[Numbers]:
    """In pieces, which threads can share out."""
    return [ends[at : at + CHUNK_ENDS] for at in range(0, len(ends) or 1, CHUNK_ENDS)]


def interleave(first: Any, second: Any, dtype: Any = np.int32) -> NDArray[Any]:
    """Two columns as one flat chunk."""
    ends = np.empty(2 * len(second), dtype)
    ends[0::2], ends[1::2] = first, second
    return ends
