"""Means over each node's neighbours, and its triangles, the same on any number of threads."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np

from rwt.arrays import Array, Ints, Ints32
from rwt.graph import Graph
from rwt.native.jit import kernel
from rwt.native.threads import in_threads, reading_threads

Result = TypeVar("Result")
_ARCS_FOR_A_THREAD = 100_000
u32, u64 = np.uint32, np.uint64  # unsigned indices spare Numba a test for negative ones


def over_ranges(work: Callable[[int, int], Result], offsets: Ints, cost: int = 1) -> list[Result]:
    """`work(start, stop)` on ranges of nodes with about equal edges. `cost` is that of an arc."""
    parts = min(4 * reading_threads(), 1 + int(offsets[-1]) * cost // _ARCS_FOR_A_THREAD)
    cuts = offsets.searchsorted(np.arange(parts) * offsets[-1] // parts).tolist()
    return in_threads(lambda ends: work(*ends), pairwise([*cuts, len(offsets) - 1]))


def neighbour_means(graph: Graph, rows: Array) -> Array:
    """For each node, the mean of its neighbours' rows, or 0.

    The sums are in float64, so for rows in float32 the order of the neighbours doesn't show.
    """
    means, lists = np.empty_like(rows), (graph.offsets, graph.neighbours)
    over_ranges(lambda start, stop: _average(*lists, rows, means, start, stop), graph.offsets)
    return means


def triangles(graph: Graph) -> Ints:
    """The triangles that each node is in, by Chiba and Nishizeki's order of degree."""
    offsets, higher = _towards_hubs(graph.offsets, graph.neighbours, graph.degrees)
    parts = over_ranges(lambda start, stop: _count(offsets, higher, start, stop), offsets)
    return sum(parts[1:], parts[0])


@kernel
def _average(
    offsets: Ints, neighbours: Ints32, rows: Array, means: Array, start: int, stop: int
) -> None:
    totals = np.zeros(rows.shape[1])
    for node in range(start, stop):
        for arc in range(u64(offsets[node]), u64(offsets[node + 1])):
            for column in range(len(totals)):
                totals[column] += rows[u32(neighbours[arc]), column]
        for column in range(len(totals)):
            means[node, column] = totals[column] / max(offsets[node + 1] - offsets[node], 1)
            totals[column] = 0


@kernel
def _towards_hubs(offsets: Ints, neighbours: Ints32, degrees: Ints32) -> tuple[Ints, Ints32]:
    """Each edge only at its end of lower degree. No list is then longer than sqrt(2 * edges)."""
    starts, higher = np.zeros_like(offsets), np.empty(len(neighbours) // 2 + 1, np.int32)
    count = 0
    for node, degree in enumerate(degrees):
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            higher[count] = other
            count += degrees[u32(other)] + (other > node) > degree
        starts[node + 1] = count
    return starts, higher


@kernel
def _count(offsets: Ints, higher: Ints32, start: int, stop: int) -> Ints:
    counts, linked = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.bool_)
    for first in range(start, stop):
        own = higher[offsets[first] : offsets[first + 1]]
        for second in own:
            linked[second] = True
        for second in own:
            found = 0
            for arc in range(u64(offsets[second]), u64(offsets[second + 1])):
                if linked[u32(higher[arc])]:
                    counts[u32(higher[arc])] += 1
                    found += 1
            if found:
                counts[first] += found
                counts[second] += found
        for second in own:
            linked[second] = False
    return counts
