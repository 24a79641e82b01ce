"""Counting arrivals. A counter is one byte, so that more of them stay in the cache.

When a counter wraps, its number is noted as a carry, which stands for 256 arrivals.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.jit import inlined, subroutine
from rwt.walk.lanes import prefetch, rarely

CARRY = 256
CACHED_COUNTERS = 2 << 20  # with more than this, fetching them ahead pays for its extra pass


class Outbox(NamedTuple):
    """Where one thread's walkers arrive."""

    counts: NDArray[np.uint8]
    """Cohorts x runs x nodes of the whole graph."""
    carries: NDArray[np.int64]
    """How many there are, and then each as `(run * nodes + node) * cohorts + cohort`."""


@subroutine
def scatter(
    edges: NDArray[np.uint64],
    neighbours: NDArray[np.int32],
    counts: NDArray[np.uint8],
    carries: NDArray[np.int64],
    first_carry: int,
    cohorts: int,
) -> None:
    """Count one arrival at the far end of each edge. This overwrites `edges`."""
    if len(counts) <= CACHED_COUNTERS:
        for k in range(len(edges)):
            _count(np.uint32(neighbours[edges[k]]), counts, carries, first_carry, cohorts)
        return
    for k in range(len(edges)):
        edges[k] = np.uint32(neighbours[edges[k]])
        prefetch(counts, edges[k], 3)
    for k in range(len(edges)):
        _count(edges[k], counts, carries, first_carry, cohorts)


@inlined
def _count(
    node: Any, counts: NDArray[np.uint8], carries: NDArray[np.int64], first_carry: int, cohorts: int
) -> None:
    count = np.uint8(counts[node] + 1)
    counts[node] = count
    if rarely(count == 0):
        carries[0] += 1
        carries[np.uint64(carries[0])] = first_carry + np.int64(node) * cohorts
