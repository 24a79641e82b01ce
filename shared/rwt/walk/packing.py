"""Counters as bytes, in the smaller of a dense and a sparse form.

The dense form is the counters themselves. The sparse form has two bytes for each counter that
isn't zero: how far it lies past the one before, and its count. Pairs with a count of zero bridge
longer gaps. The sparse form is used only when shorter, so the length tells which it is.
"""

import numpy as np
from numpy.typing import NDArray

from rwt.jit import kernel

MAX_GAP = 255
Bytes = NDArray[np.uint8]


def pack(counts: Bytes) -> Bytes:
    """A flat array of counters in its smaller form, which is empty if all are zero."""
    nonzero = np.count_nonzero(counts)
    most_pairs = nonzero + len(counts) // MAX_GAP if nonzero else 0
    if 2 * most_pairs >= len(counts):
        return counts
    pairs = np.empty(2 * most_pairs + 2, np.uint8)
    return pairs[: _write_pairs(counts, pairs) if nonzero else 0]


def unpack(packed: Bytes, size: int) -> Bytes:
    """The `size` counters that `pack` was given."""
    if len(packed) == size:
        return packed
    counts = np.zeros(size, np.uint8)
    _read_pairs(packed, counts)
    return counts


@kernel
def _write_pairs(counts: Bytes, pairs: Bytes) -> int:
    end = gap = 0
    for node in range(len(counts)):
        # Each pair is written, and kept only if needed: a branch here would mispredict.
        pairs[np.uint64(end)] = gap
        pairs[np.uint64(end + 1)] = counts[node]
        keep = int((counts[node] != 0) | (gap == MAX_GAP))
        end += 2 * keep
        gap = (gap & (keep - 1)) + 1
    return end


@kernel
def _read_pairs(pairs: Bytes, counts: Bytes) -> None:
    node = 0
    for at in range(0, len(pairs) - 1, 2):
        node += pairs[at]
        if node < len(counts):
            counts[np.uint64(node)] = pairs[at + 1]
