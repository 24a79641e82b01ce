"""Counting arrivals. A counter is one byte, so that more of them stay in the cache.

When a counter wraps, its number is noted as a carry, which stands for 256 arrivals.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.jit import inlined
from rwt.walk.lanes import prefetch, rarely

CARRY = 256
CACHED_COUNTERS = 2 << 20  # with more than this, fetching them ahead pays for its extra pass


class Outbox(NamedTuple):
    """Where one thread's walkers arrive."""

    counts: NDArray[np.uint8]
    """Cohorts x runs x nodes of the whole graph."""
    carries: NDArray[np.int64]
    """How many there are, and then each as `(run * nodes + node) * cohorts + cohort`."""


class Scatter(NamedTuple):
    """A batch of chosen edges, and the part of an outbox that counts their far ends."""

    edges: NDArray[np.uint64]
    neighbours: NDArray[np.int32]
    counts: NDArray[np.uint8]
    carries: NDArray[np.int64]
    first_carry: int
    cohorts: int


@inlined
def begin_arrivals(scatter: Scatter, start: Any, count: Any) -> None:
    """Follow some of the batch's edges: count their ends, or note and prefetch them."""
    edges = scatter.edges
    if len(scatter.counts) <= CACHED_COUNTERS:
        for k in range(count):
            _count(scatter, np.uint32(scatter.neighbours[edges[start + k]]))
    else:
        for k in range(count):
            node = np.uint32(scatter.neighbours[edges[start + k]])
            edges[start + k] = node
            prefetch(scatter.counts, node, 3)


@inlined
def finish_arrivals(scatter: Scatter, begun: Any, filled: Any) -> None:
    """Count all that is left of a batch of `filled` edges."""
    begin_arrivals(scatter, begun, filled - begun)
    if len(scatter.counts) > CACHED_COUNTERS:
        for k in range(filled):
            _count(scatter, scatter.edges[k])


@inlined
def _count(scatter: Scatter, node: Any) -> None:
    count = np.uint8(scatter.counts[node] + 1)
    scatter.counts[node] = count
    if rarely(count == 0):
        carries = scatter.carries
        carries[0] += 1
        carries[np.uint64(carries[0])] = scatter.first_carry + np.int64(node) * scatter.cohorts
