"""Counting arrivals. A counter is one byte, so that more counters stay in the cache.

When a counter wraps, its number is noted as a carry, which stands for 256 arrivals. When the
counters outgrow the cache all the same, arrivals wait in a bin for each region of counters, and a
full bin is counted at once. Memory is then read in order, and not a cache line for each walker.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.arrays import Bytes, Ints, Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import prefetch, rarely, u64
from rwt.walk.plan import Plan

CARRY = 256
CACHED_NODES = 5 << 20  # two threads with two busy cohorts each then fill most of a 32 MB cache
REGION_BITS = 16
BATCH_WALKERS = 2048  # `arrive` takes at most this many and `LANES` more
BIN_ARRIVALS = 1 << 14  # a power of two, so that one OR of the places shows a full bin
# A full bin has room for one more batch. The odd size spreads the bins over the cache's sets.
BIN_PLACES = BIN_ARRIVALS + BATCH_WALKERS + 32
CACHE_LINE = 64


class Outbox(NamedTuple):
    """Where one thread's walkers arrive. The counts are complete after `close_outbox`."""

    counts: Bytes
    """Cohorts x runs x nodes of the whole graph."""
    flat: Bytes
    """A view of `counts` with one axis."""
    carries: Ints
    """The number of carries, and then each carry's position in `flat`."""
    bins: NDArray[np.uint16]
    """`BIN_PLACES` for each region, or none for a graph of at most `CACHED_NODES`."""
    waiting: NDArray[np.uint32]
    """The arrivals in each bin."""


def new_outbox(counts: Bytes, plan: Plan) -> Outbox:
    """An outbox over zeroed `counts`, with room for the carries of every walker."""
    _, runs, nodes = counts.shape
    carries = np.empty(1 + 2 * plan.n_edges * runs // CARRY, np.int64)
    carries[0] = 0
    regions = (counts.size >> REGION_BITS) + 1 if nodes > CACHED_NODES else 0
    bins = np.empty(regions * BIN_PLACES, np.uint16)
    return Outbox(counts, counts.reshape(-1), carries, bins, np.zeros(regions, np.uint32))


def close_outbox(outbox: Outbox) -> Ints:
    """Complete the outbox's counts, and return its carries in the form of `Nodes.carries`."""
    if len(outbox.waiting):
        empty_bins(outbox)
    carries = outbox.carries[1 : 1 + outbox.carries[0]]
    if not len(carries):
        return carries
    cohort, place = np.divmod(carries, outbox.counts[0].size)
    return np.asarray(place * len(outbox.counts) + cohort)


@inlined
def arrive(
    out: Outbox,
    first_counter: int,
    neighbours: Ints32,
    edges: NDArray[np.uint64],
    start: int,
    n: int,
) -> None:
    """Add an arrival at the far end of `n` edges from `start` on. May overwrite `edges`."""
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
        slot = region * u64(BIN_PLACES) + place
        edges[start + k] = slot << u64(REGION_BITS) | np.uint16(counter)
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
def _empty_bin(out: Outbox, region: int) -> None:
    first_counter, waiting = region << u64(REGION_BITS), u64(out.waiting[region])
    counts, arrivals = out.flat[first_counter:], out.bins[region * u64(BIN_PLACES) :]
    if waiting > u64((1 << REGION_BITS) // CACHE_LINE):
        for at in range(0, 1 << REGION_BITS, CACHE_LINE):
            prefetch(counts, at, 3)
    for k in range(waiting):
        _count(out, counts, first_counter, arrivals[k])
    out.waiting[region] = 0


@inlined
def _count(out: Outbox, counts: Bytes, first_counter: int, at: np.uint32) -> None:
    count = np.uint8(counts[at] + 1)
    counts[at] = count
    if rarely(count == 0):
        out.carries[0] += 1
        out.carries[u64(out.carries[0])] = first_counter + at
