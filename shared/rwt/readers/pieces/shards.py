"""From a shard's arcs to its lists, and from all shards' counts to the graph's census."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np

from rwt.graph import MAX_NODES, Graph, read_only
from rwt.native.threads import thread_limit
from rwt.readers.building import csr
from rwt.readers.building.layers import layered_graph
from rwt.readers.building.lists import Buckets, Merged, bucket_shift, merge_buckets
from rwt.readers.pieces import kernels
from rwt.readers.pieces.keys import numbered
from rwt.readers.pieces.letters import arcs_in
from rwt.readers.pieces.table import Table
from rwt.readers.problems import Unreadable
from rwt.walk.census import Census
from rwt.walk.flow import views


class Counts(msgspec.Struct):
    """A shard's part of the graph's."""

    n_nodes: int
    degrees: dict[int, int]
    """How many nodes have each degree."""
    arcs: int
    directed_arcs: int
    weight_sum: float

    @property
    def n_connected(self) -> int:
        return self.n_nodes - self.degrees.get(0, 0)


def build_shard(table: Table, letters: Iterable[memoryview]) -> tuple[Graph, list[bytes], Counts]:
    """A draft of the lists, a border for each shard, and counts.

    The draft numbers its neighbours among themselves, and has layers that may not count.
    A border tells which of the draft's nodes are neighbours in that shard.
    """
    with thread_limit(1):
        draft, degrees, below = _merged(table, letters)
    marks = np.zeros((-(-draft.n_nodes // 8), table.shards), np.uint8)
    kernels.mark_borders(draft.offsets, draft.neighbours, kernels.directory(below), marks)
    found, times = np.unique(degrees, return_counts=True)
    counts = Counts(
        len(degrees),
        dict(zip(found.tolist(), times.tolist(), strict=True)),
        len(draft.neighbours),
        0 if draft.directions is None else int(np.count_nonzero(draft.directions & 1)),
        0.0 if draft.weights is None else float(np.abs(draft.weights).sum()),
    )
    return draft, [_border(column.copy()) for column in marks.T], counts


def take_census(counts: Sequence[Counts]) -> Census:
    n_nodes, arcs = sum(each.n_nodes for each in counts), sum(each.arcs for each in counts)
    if n_nodes > MAX_NODES:
        raise Unreadable(f"it has more than {MAX_NODES:,} nodes")
    total = sum(each.weight_sum for each in counts)
    mean = views.mean_weight(total / arcs) if total else 0.0
    degrees: Counter[int] = Counter()
    for each in counts:
        degrees.update(each.degrees)

    def degree_at(place: int) -> int:
        ordered = sorted(degrees)
        passed = accumulate(map(degrees.__getitem__, ordered))
        return next(degree for degree, n in zip(ordered, passed, strict=True) if n > place)

    directed = sum(each.directed_arcs for each in counts)
    return Census(n_nodes, n_nodes - degrees[0], arcs // 2, degree_at, mean, directed)


def finish_shard(
    draft: Graph, borders: Iterable[bytes | memoryview], bounds: Sequence[int]
) -> Graph:
    """`borders` come from each shard that has nodes, and `bounds` are those shards'."""
    ranks, count = np.empty(len(draft.neighbours) + 1, np.int32), 0
    for border, first, end in zip(borders, bounds, bounds[1:], strict=False):
        if 8 * len(border) >= end - first:
            count += kernels.marked_nodes(np.frombuffer(border, np.uint8), first, ranks[count:])
        else:
            ranks[count : (count := count + len(border) // 4)] = np.frombuffer(border, "i4") + first
    neighbours = draft.neighbours.copy()
    csr.renumber(neighbours, ranks)
    return replace(draft, neighbours=read_only(neighbours))


def _merged(table: Table, letters: Iterable[memoryview]) -> tuple[Graph, Any, list[int]]:
    """The connected nodes' lists, all nodes' degrees, and the neighbours below each splitter."""
    sources, targets, reversed_, given = arcs_in(letters, table)
    sources, (n_nodes,) = numbered(sources, [])
    targets, below = numbered(targets, table.splitters)
    shift, size = bucket_shift(len(targets), n_nodes), len(targets)
    bounds = np.zeros(-(-n_nodes >> shift) + 2, np.int64)
    places, neighbours = np.empty(size, np.uint16), np.empty(size, np.int32)
    weights = np.empty(len(given))
    arcs = sources, targets, reversed_
    kernels.fill_buckets(arcs, shift, bounds, places, neighbours, (given, weights))
    del arcs, sources, targets, given
    degrees = np.zeros(n_nodes, np.int32)
    merged: Merged | None = Merged(weights, weights, np.empty(0, np.uint8), 0)
    if size:
        buckets = Buckets(places, neighbours, weights, bounds[:-1].tolist(), shift)
        merged = merge_buckets(buckets, degrees, below[-1], table.choice.rule)
    offsets = np.concatenate([[0], degrees[degrees != 0].cumsum(dtype=np.int64)])
    return layered_graph(offsets, neighbours, merged, table.choice), degrees, below


def _border(marks: Any) -> bytes:
    """The marks, or the nodes that they stand for if that is shorter."""
    nodes = np.empty(8 * len(marks) + 1, np.int32)
    count = kernels.marked_nodes(read_only(marks), 0, nodes)
    return bytes(nodes[:count].tobytes() if 4 * count < len(marks) else marks.tobytes())
