"""Counting arrivals. A counter is one byte, so that more of them stay in the cache.

When a counter wraps, its number is noted as a carry, which stands for 256 arrivals. When the
counters outgrow the cache all the same, arrivals wait in a bin for each region of counters, and a
full bin is counted at once. Memory is then read in order, and not a cache line for each walker.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.native.jit import inlined, kernel
from rwt.native.lanes import prefetch, rarely, u64

CARRY = 256
CACHED_NODES = 5 << 20  # two threads with two busy cohorts each then fill most of a 32 MB cache
REGION_BITS = 16
BATCH_WALKERS = 2048  # `arrive` takes at most this many and `LANES` more
BIN_ARRIVALS = 1 << 14  # a power of two, so that one OR of the places shows a full bin
# A full bin has room for one more batch. The odd size spreads the bins over the cache's sets.
BIN_PLACES = BIN_ARRIVALS + BATCH_WALKERS + 32
CACHE_LINE = 64


class Outbox(NamedTuple):
    """Where one thread's walkers arrive. It is complete after `empty_bins`."""

    counts: NDArray[np.uint8]
    """Cohorts x runs x nodes of the whole graph."""
    flat: NDArray[np.uint8]
    """The same, on one axis."""
    carries: NDArray[np.int64]
    """How many there are, and then the flat position of each."""
    bins: NDArray[np.uint16]
    """`BIN_PLACES` for each region, or none for a graph of at most `CACHED_NODES`."""
    waiting: NDArray[np.uint32]
    """The arrivals in each bin."""


@inlined
def arrive(
    out: Outbox, first_counter: Any, neighbours: NDArray[np.int32], edges: Any, start: Any, n: Any
) -> None:
    """Add an arrival at the far end of `n` of the edges, which this may overwrite."""
    if not len(out.waiting):
        counts = out.flat[first_counter:]
        for k in range(n):
            _count(out, counts, first_counter, np.uint32(neighbours[edges[start + k]]))
        return
    # Places are taken in one loop and filled in another. In a single loop, the processor holds
    # each look at a bin's length until it knows where the arrival before was stored.
    fullest = u64(0)
    for k in range(n):
        counter = first_counter + np.uint32(neighbours[edges[start + k]])
        region = counter >> u64(REGION_BITS)
        place = u64(out.waiting[region])
        out.waiting[region] = place + u64(1)
        edges[start + k] = (region * u64(BIN_PLACES) + place) << u64(REGION_BITS) | np.uint16(
            counter
        )
        fullest |= place
    for k in range(n):
        out.bins[edges[start + k] >> u64(REGION_BITS)] = edges[start + k]
    if rarely(fullest >= u64(BIN_ARRIVALS)):
        for k in range(n):
            region = (edges[start + k] >> u64(REGION_BITS)) // u64(BIN_PLACES)
            if out.waiting[region] > BIN_ARRIVALS:
                _empty_bin(out, region)


@kernel
def empty_bins(out: Outbox) -> None:
    """Count the arrivals that still wait."""
    for region in range(u64(len(out.waiting))):
        _empty_bin(out, region)


@inlined
def _empty_bin(out: Outbox, region: Any) -> None:
    first_counter, waiting = region << u64(REGION_BITS), u64(out.waiting[region])
    counts, arrivals = out.flat[first_counter:], out.bins[region * u64(BIN_PLACES) :]
    if waiting > u64((1 << REGION_BITS) // CACHE_LINE):
        for at in range(0, 1 << REGION_BITS, CACHE_LINE):
            prefetch(counts, at, 3)
    for k in range(waiting):
        _count(out, counts, first_counter, arrivals[k])
    out.waiting[region] = 0


@inlined
def _count(out: Outbox, counts: NDArray[np.uint8], first_counter: Any, at: Any) -> None:
    count = np.uint8(counts[at] + 1)
    counts[at] = count
    if rarely(count == 0):
        out.carries[0] += 1
        out.carries[u64(out.carries[0])] = first_counter + at
