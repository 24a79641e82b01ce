"""Counting arrivals. A counter is one byte, so that more counters stay in the cache.

When a counter wraps, its position is noted as a carry, which stands for 256 arrivals.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.arrays import Bytes, Ints, Ints32
from rwt.native.jit import inlined
from rwt.native.lanes import rarely, u64
from rwt.walk.plan import Plan

CARRY = 256
MAX_GAP = 255


class Outbox(NamedTuple):
    """Where one thread's walkers arrive."""

    counts: Bytes
    """Cohorts x runs x nodes of the whole graph."""
    flat: Bytes
    """A view of `counts` with one axis."""
    carries: Ints
    """The number of carries, and then each carry's position in `flat`."""


def new_outbox(counts: Bytes, plan: Plan) -> Outbox:
    """An outbox over zeroed `counts`, with room for the carries of every walker."""
    carries = np.zeros(1 + 2 * plan.n_edges * counts.shape[1] // CARRY, np.int64)
    return Outbox(counts, counts.reshape(-1), carries)


def carries_of(outbox: Outbox) -> Ints:
    """In the form of `Nodes.carries`."""
    cohort, place = np.divmod(outbox.carries[1 : 1 + outbox.carries[0]], outbox.counts[0].size)
    return np.asarray(place * len(outbox.counts) + cohort)


@inlined
def arrive(
    out: Outbox, row: int, neighbours: Ints32, edges: NDArray[np.uint64], start: int, n: int
) -> None:
    """Count an arrival at the far end of `n` edges from `start` on, in the counters from `row`."""
    counts = out.flat[row:]
    for k in range(n):
        node = np.uint32(neighbours[edges[start + k]])
        counts[node] = count = np.uint8(counts[node] + 1)
        if rarely(count == 0):
            out.carries[0] += 1
            out.carries[u64(out.carries[0])] = row + node


def pack(counts: Bytes) -> Bytes:
    """A flat array of counters as it is, or in a sparse form if that is shorter.

    The sparse form has the gaps between the counters that aren't zero, and then those counters.
    """
    kept = counts != 0
    kept[MAX_GAP::MAX_GAP] |= kept.any()  # so that every gap fits in a byte
    if 2 * np.count_nonzero(kept) >= len(counts):
        return counts
    places = np.flatnonzero(kept)
    return np.concatenate([np.diff(places, prepend=0).astype(np.uint8), counts[places]])


def add_packed(packed: Bytes, counts: Bytes) -> Ints:
    """Add packed counters to `counts`. Returns the positions of the counters that wrapped."""
    if len(packed) == len(counts):
        counts += packed
        return np.flatnonzero(counts < packed)
    gaps, added = packed.reshape(2, -1)
    places: Ints = gaps.cumsum(dtype=np.int64)
    counts[places] = sums = counts[places] + added
    return places[sums < added]
