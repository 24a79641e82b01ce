"""Counters as bytes, in the smaller of a dense and a sparse form.

The dense form is the counters themselves. The sparse form has two bytes for each counter that
isn't zero: the distance from the previous such counter, and the count. Pairs with a count of zero
bridge longer gaps. The sparse form is used only when shorter, so the length tells the form.
"""

import numpy as np

from rwt.arrays import Bytes, Ints
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import LANES, load, lowest_bit, nonzero_bits, rarely, u64

MAX_GAP = 255


def pack(counts: Bytes) -> Bytes:
    """A flat array of counters in the smaller form, which is empty if all counters are zero."""
    nonzero = np.count_nonzero(counts)
    most_pairs = nonzero + len(counts) // MAX_GAP if nonzero else 0
    if 2 * most_pairs >= len(counts):
        return counts
    pairs = np.empty(2 * most_pairs, np.uint8)
    return pairs[: _write_pairs(counts, pairs) if nonzero else 0]


def add_packed(packed: Bytes, counts: Bytes) -> Ints:
    """Add packed counters to `counts`. Returns the positions of the counters that wrapped."""
    if len(packed) == len(counts):
        counts += packed
        return np.flatnonzero(counts < packed)
    wrapped = np.empty(len(packed) // 2, np.int64)
    return wrapped[: _add_pairs(packed, counts, wrapped)]


@kernel
def _write_pairs(counts: Bytes, pairs: Bytes) -> int:
    end = previous = u64(0)
    for group in range(0, len(counts), 64):
        occupied = _occupied(counts, group)
        while occupied:
            node = u64(group) + lowest_bit(occupied)
            occupied &= occupied - u64(1)
            while rarely(node - previous > u64(MAX_GAP)):
                pairs[end], pairs[end + u64(1)] = MAX_GAP, 0
                end, previous = end + u64(2), previous + u64(MAX_GAP)
            pairs[end], pairs[end + u64(1)] = node - previous, counts[node]
            end, previous = end + u64(2), node
    return int(end)


@inlined
def _occupied(counts: Bytes, first: int) -> int:
    """A bit for each of the next 64 counters that isn't zero."""
    bits = u64(0)
    if first + 64 <= len(counts):
        for i in range(0, 64, LANES):
            bits |= nonzero_bits(load(counts, first + i)) << u64(i)
    else:
        for i in range(len(counts) - first):
            bits |= u64(counts[first + i] != 0) << u64(i)
    return bits


@kernel
def _add_pairs(pairs: Bytes, counts: Bytes, wrapped: Ints) -> int:
    node, found = u64(0), 0
    for pair in range(u64(len(pairs) // 2)):
        node += pairs[u64(2) * pair]
        if node < len(counts):
            total = counts[node] + pairs[u64(2) * pair + u64(1)]
            counts[node] = total
            if rarely(total > 255):
                wrapped[found] = node
                found += 1
    return found
