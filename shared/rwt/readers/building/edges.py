"""What every reader hands over: the edges as they were listed, and what the source declares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rwt.arrays import Array, Bytes, Floats, Ints32, Mask
from rwt.graph import MAX_NODES, Ids
from rwt.native.memory import require_memory
from rwt.readers.problems import Unreadable

BYTES_PER_NODE = 32
BYTES_PER_EDGE = 24
CHUNK_ENDS = 2**18


@dataclass(slots=True)
class Nodes:
    """The numbers that stand for nodes: in the order of their ids, from `low` to `low + span`."""

    span: int
    low: int = 0
    gaps: bool = False
    """Whether a number that no edge uses is a gap, rather than an isolated node."""
    first_id: int = 0
    """The id of number 0, for a format that counts its nodes from 1."""
    make_ids: Callable[[], Ids] | None = None
    """Gives the id of each number, if that isn't the number itself. It must be picklable."""
    sides: bool = False
    """Whether the upper half of the numbers is a second set of nodes, with the ids of the lower."""
    listed: Ints32 | None = None
    """The numbers of the nodes that the source lists, in its order, if that isn't 0, 1, 2..."""
    labels: Sequence[object] | None = None
    """For each node in the source's order, the attribute that `labels.label_field` names."""

    def ids(self, kept: Bytes | None = None) -> Ids:
        """The ids of the numbers that are `kept`, or of all."""
        numbers = np.arange(self.span) if kept is None else np.flatnonzero(kept)
        sides, numbers = np.divmod(numbers, self.span // 2) if self.sides else (numbers, numbers)
        ids = self.make_ids()[numbers] if self.make_ids else numbers + (self.first_id + self.low)
        if self.sides and len(set(ids.tolist())) < len(ids):
            return np.array(list(map("{}:{}".format, sides + 1, ids)), object)
        return ids


@dataclass(frozen=True)
class WeightField:
    """Which of a source's columns or attributes holds the weights."""

    at: int | None
    """Its place among `names`. None if no weights are to be read."""
    names: Sequence[str]
    declared: bool
    """Whether the source declares weights, be they read or not."""
    possible: tuple[str | int, ...]
    """The other columns that hold numbers, by name or else by position."""

    @property
    def name(self) -> str | None:
        return None if self.at is None else self.names[self.at] or f"column {self.at}"


@dataclass(slots=True)
class Remarks:
    """What a reader saw in passing. It can lead to a warning, and never changes the graph."""

    stated_nodes: int | None = None
    stated_edges: int | None = None
    """Counts that the file gives, to be checked against the graph."""
    details: dict[str, object] = field(default_factory=dict)
    """More fields of the `Reading`."""

    def count_notes(self, n_nodes: int, n_edges: int, n_rows: int, loops: int) -> list[str]:
        """A note if the stated counts fit no way of counting what was read."""
        fitting = None, n_rows, n_edges, n_edges + loops, 2 * n_edges
        if self.stated_nodes in (None, n_nodes) and self.stated_edges in fitting:
            return []
        nodes = "" if self.stated_nodes is None else f"{self.stated_nodes:,} nodes and "
        return [
            f"it states {nodes}{self.stated_edges:,} edges, but its {n_rows:,} rows, which were "
            f"all read, have {n_nodes:,} nodes and {n_edges:,} edges"
        ]


@dataclass(slots=True)
class Edges:
    chunks: list[Ints32]
    """Each is flat: the numbers of an edge's two ends, then those of the next edge."""
    nodes: Nodes
    mentions: int = 0
    """How many of the loops stand for a mention of a node, and not for an edge."""

    directed: bool | None = False
    """Whether the source declares arcs. None for a matrix, which does unless it is a triangle."""
    unordered: bool = False
    """Whether the order of an edge's ends is an accident, so that it can't be read as an arc."""
    two_way: Mask | None = None
    """In a directed source, a mask over all rows of those that are undirected edges."""

    weights: list[Floats] | None = None
    """For each chunk, one for each edge, from `weights.as_weights`. NaN is a missing one."""
    weight_field: WeightField | None = None
    """From `weights.weight_field`, if the source has columns or attributes."""
    times: Sequence[object] = ()
    """For each chunk, an Arrow array of its rows' times, if they were asked for."""
    time_name: str = ""
    remarks: Remarks = field(default_factory=Remarks)

    @property
    def n_listed(self) -> int:
        return sum(map(len, self.chunks)) // 2 - self.mentions

    def set_weights(self, weights: Floats) -> None:
        """From one array for all rows."""
        bounds = accumulate((len(chunk) // 2 for chunk in self.chunks), initial=0)
        self.weights = [weights[start:stop] for start, stop in pairwise(bounds)]


def require_size(n_nodes: int, n_edges: int = 0) -> None:
    """Refuse a declared size that is out of reach, before any memory is taken."""
    if not 0 <= n_nodes <= MAX_NODES:
        raise Unreadable(f"it declares {n_nodes:,} nodes, and the limit is {MAX_NODES:,}")
    require_memory(n_nodes * BYTES_PER_NODE, f"it declares {n_nodes:,} nodes")
    require_memory(n_edges * BYTES_PER_EDGE, f"it declares {n_edges:,} edges")


def chunked(ends: Ints32) -> list[Ints32]:
    """In pieces, which threads can share out."""
    return [ends[at : at + CHUNK_ENDS] for at in range(0, len(ends) or 1, CHUNK_ENDS)]


def interleave(first: ArrayLike, second: Array, dtype: DTypeLike = np.int32) -> Array:
    """Two columns as one flat chunk."""
    ends = np.empty(2 * len(second), dtype)
    ends[0::2], ends[1::2] = first, second
    return ends
