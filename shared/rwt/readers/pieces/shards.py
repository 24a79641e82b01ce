"""From a shard's arcs to its lists, and from all shards' counts to the graph's census."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np

from rwt.graph import MAX_NODES, Graph, read_only
from rwt.native.threads import thread_limit
from rwt.readers.building import csr
from rwt.readers.building.layers import (
    Facts,
    Ruling,
    added_facts,
    facts_of,
    rule_on,
    ruled_layers,
)
from rwt.readers.building.lists import Lists, bucket_shift, merge_buckets
from rwt.readers.pieces import kernels
from rwt.readers.pieces.keys import numbered
from rwt.readers.pieces.letters import arcs_in
from rwt.readers.pieces.table import Table
from rwt.readers.problems import Unreadable
from rwt.walk.census import Census
from rwt.walk.flow import views

_LARGE = 2**64  # a sum of weights is also kept in this unit, in case it overflows


class Counts(msgspec.Struct):
    """A shard's part of the graph's."""

    n_nodes: int
    degrees: dict[int, int]
    """How many nodes have each degree."""
    facts: Facts
    directed_arcs: int
    weight_sums: tuple[float, float]

    @property
    def n_connected(self) -> int:
        return self.n_nodes - self.degrees.get(0, 0)


def build_shard(table: Table, letters: Iterable[memoryview]) -> tuple[Graph, list[bytes], Counts]:
    """A draft of the lists, a border for each shard, and counts.

    The draft numbers its neighbours among themselves, and has layers that may not count.
    A border tells which of the draft's nodes are neighbours in that shard.
    """
    with thread_limit(1):
        lists, degrees, below = _merged(table, letters)
    wanted, n_connected = table.wanted, len(lists.offsets) - 1
    marks = np.zeros((-(-n_connected // 8), table.shards), np.uint8)
    known = kernels.directory(below)
    kernels.mark_borders(lists.offsets, lists.neighbours, known, marks)
    weights = lists.weights if wanted.weighted else None
    directions = lists.directions if wanted.directed else None
    found, times = np.unique(degrees, return_counts=True)
    whole, large = (
        views.weight_share(read_only(lists.weights), unit) if wanted.weighted else 0.0
        for unit in (1, _LARGE)
    )
    counts = Counts(
        len(degrees),
        dict(zip(found.tolist(), times.tolist(), strict=True)),
        facts_of(lists, wanted),
        0 if directions is None else views.directed_arcs(directions),
        (whole, large),
    )
    draft = Graph(lists.offsets, lists.neighbours, weights, directions)
    return draft, [_border(column.copy()) for column in marks.T], counts


def take_census(table: Table, counts: Sequence[Counts]) -> tuple[Census, Ruling]:
    n_nodes = sum(each.n_nodes for each in counts)
    if n_nodes > MAX_NODES:
        raise Unreadable(f"it has more than {MAX_NODES:,} nodes")
    facts = added_facts(each.facts for each in counts)
    ruling, mean = rule_on(facts, table.wanted), 0.0
    if ruling.share:
        whole, large = map(sum, zip(*(each.weight_sums for each in counts), strict=True))
        mean = whole / facts.arcs if math.isfinite(whole) else large / facts.arcs * _LARGE
        mean = views.mean_weight(mean * ruling.share)
    degrees: Counter[int] = Counter()
    for each in counts:
        degrees.update(each.degrees)

    def degree_at(place: int) -> int:
        ordered = sorted(degrees)
        passed = accumulate(map(degrees.__getitem__, ordered))
        return next(degree for degree, n in zip(ordered, passed, strict=True) if n > place)

    directed = sum(each.directed_arcs for each in counts) * ruling.directed
    return Census(n_nodes, n_nodes - degrees[0], facts.arcs // 2, degree_at, mean, directed), ruling


def finish_shard(
    draft: Graph, borders: Iterable[bytes | memoryview], bounds: Sequence[int], ruling: Ruling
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
    weights = draft.weights.copy() if draft.weights is not None and ruling.share else None
    layers = ruled_layers(weights, draft.directions, ruling)
    return Graph(draft.offsets, read_only(neighbours), *layers, None, ruling.common_weight)


def _merged(table: Table, letters: Iterable[memoryview]) -> tuple[Lists, Any, list[int]]:
    """The connected nodes' lists, all nodes' degrees, and the neighbours below each splitter."""
    sources, targets, reversed_, given = arcs_in(letters, table)
    sources, (n_nodes,) = numbered(sources, [])
    targets, below = numbered(targets, table.splitters)
    shift, size = bucket_shift(len(targets), n_nodes), len(targets)
    bounds = np.zeros(-(-n_nodes >> shift) + 2, np.int64)
    places, neighbours = np.empty(size, np.uint16), np.empty(size, np.int32)
    weights, directions = np.empty(len(given)), np.empty(len(reversed_), np.uint8)
    arcs = sources, targets, reversed_
    kernels.fill_buckets(arcs, shift, bounds, places, neighbours, (given, weights))
    del arcs, sources, targets, given
    degrees, gap = np.zeros(n_nodes, np.int32), 0.0
    if size:
        layers = weights, directions, bounds[:-1].tolist()
        gap = merge_buckets(places, neighbours, *layers, shift, degrees, below[-1])
    offsets = np.concatenate([[0], degrees[degrees != 0].cumsum(dtype=np.int64)])
    layered = directions if table.wanted.layered else None
    return Lists(offsets, neighbours, None, 0, weights, layered, gap), degrees, below


def _border(marks: Any) -> bytes:
    """The marks, or the nodes that they stand for if that is shorter."""
    nodes = np.empty(8 * len(marks) + 1, np.int32)
    count = kernels.marked_nodes(read_only(marks), 0, nodes)
    return bytes(nodes[:count].tobytes() if 4 * count < len(marks) else marks.tobytes())
