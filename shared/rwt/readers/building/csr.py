"""Kernels that turn arcs into sorted adjacency lists, with their weights and directions.

Each row gives two arcs, and an arc's key is `source << 32 | target << 1 | reverse`, where `reverse`
is 1 for the arc that runs against its row. Sorted keys are the lists, once repeats are merged.
Indexes are unsigned, which spares Numba's test for negative ones. Loops fill the arrays, because
`np.zeros` and its like are slow to compile.
"""

import math

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32
from rwt.graph import IN, OUT
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import prefetch

RADIX_BITS = 11
KEEP_ARCS, TAKE_LARGER, ADD_UP = range(3)
"""What becomes of the weights of an edge's two directions."""
ROUNDING = 2.0**-50
"""Two directions whose weights differ by at most this share differ only in their last bits."""
u64 = np.uint64

Bucketing = tuple[int, int, int, int]
"""The lowest number; `shift`, for buckets of `2**shift` sources; and the range of wanted ones."""
Bucket = tuple[Array, Ints32, Floats]
"""For each arc: its source's place in the bucket, the low half of its key, and any weight."""


@kernel
def count_arcs(ends: Ints32, how: Bucketing, counts: Ints) -> None:
    low, shift, start, stop = how
    for at in range(u64(len(ends))):
        source = u64(ends[at] - low)
        counts[source >> u64(shift)] += source - u64(start) < u64(stop - start)


@kernel
def scatter_arcs(ends: Ints32, given: Floats, how: Bucketing, cursors: Ints, out: Bucket) -> None:
    """Write each arc where its bucket's cursor points, with the weight `given` for its row."""
    (low, shift, start, stop), (sources, targets, weights) = how, out
    for row in range(u64(len(ends) // 2)):
        first, second = u64(ends[u64(2) * row] - low), u64(ends[u64(2) * row + u64(1)] - low)
        for reverse in range(2):
            source, target = (second, first) if reverse else (first, second)
            if source - u64(start) < u64(stop - start):
                place = u64(cursors[source >> u64(shift)])
                cursors[source >> u64(shift)] += 1
                sources[place] = source & u64((1 << shift) - 1)
                targets[place] = target << u64(1) | u64(reverse)
                prefetch(sources, place + u64(32), 3)
                prefetch(targets, place + u64(16), 3)
                if len(given):
                    weights[place] = given[row]
                    prefetch(weights, place + u64(8), 3)


@inlined
def _bit_length(value: int) -> int:
    return math.frexp(value)[1]  # Numba has no `int.bit_length`


@kernel
def sort_arcs(bucket: Bucket, first: int, n_sources: int, span: int) -> tuple[Ints, Floats]:
    """The sorted keys and weights of a bucket that begins with the source `first`.

    It is a radix sort of only the bits in use, which takes half the time of NumPy's sorts.
    """
    sources, targets, weights = bucket
    size, low_bits = len(targets), _bit_length(max(span - 1, 1)) + 1
    keys, spare_keys = np.empty(size, np.int64), np.empty(size, np.int64)
    for at in range(size):
        keys[at] = np.int64(sources[at]) << low_bits | np.uint32(targets[at])
    bits = low_bits - 1 + _bit_length(max(n_sources - 1, 0))  # the lowest needs no sorting
    passes = -(-bits // min(RADIX_BITS, _bit_length(len(targets)) + 1))
    width = -(-bits // passes)
    places, mask = np.empty(1 << width, np.int64), (1 << width) - 1
    spare_weights = np.empty(len(weights), np.float64)
    for shift in range(1, bits + 1, width):
        for digit in range(mask + 1):
            places[digit] = 0
        for at in range(size):
            places[u64(keys[at] >> shift & mask)] += 1
        total = 0
        for digit in range(mask + 1):
            places[digit], total = total, total + places[digit]
        for at in range(size):
            key = keys[at]
            place = places[u64(key >> shift & mask)]
            places[u64(key >> shift & mask)], spare_keys[u64(place)] = place + 1, key
            if len(weights):
                spare_weights[u64(place)] = weights[at]
        keys, spare_keys, weights, spare_weights = spare_keys, keys, spare_weights, weights
    for at in range(size):
        keys[at] = (first + (keys[at] >> low_bits)) << 32 | keys[at] & ((1 << low_bits) - 1)
    return keys, weights


@kernel
def merge_arcs(keys: Ints, degrees: Ints32, kept: Bytes) -> tuple[Ints32, int]:
    """The targets of sorted keys without repeats and loops, and the number of rows that are loops.

    Each source gets its degree, and one that has a loop is marked as kept.
    """
    neighbours = np.empty(len(keys), np.int32)
    left, loops, degree, previous = 0, 0, 0, -1
    for at in range(u64(len(keys))):
        arc = keys[at] >> 1
        source, target = arc >> 31, arc & (2**31 - 1)
        if source == target:
            kept[u64(source)], loops = 1, loops + 1
        else:
            degree = (degree & -np.int64(source == previous >> 31)) + (arc != previous)
            neighbours[u64(left)], degrees[u64(source)] = target, degree
            left, previous = left + (arc != previous), arc
    return neighbours[:left], loops // 2


@inlined
def _larger(forth: float, back: float) -> float:
    """The weight that is further from 0. Opposite signs add up, so that there is never a jump."""
    return max(forth, back, 0.0) + min(forth, back, 0.0)


@inlined
def _sum_in_any_order(keys: Ints, weights: Floats, start: int, stop: int, reverse: int) -> float:
    """Adds whole numbers, 62 bits of each weight, so that rounding can't depend on the order."""
    largest = 0.0
    for i in range(start, stop):
        largest = max(largest, abs(weights[i]) * (keys[i] & 1 == reverse))
    exponent = max(math.frexp(largest)[1] - 30, -1023)
    scale, high, low = math.ldexp(1.0, -exponent), np.int64(0), np.int64(0)
    for i in range(start, stop):
        if keys[i] & 1 == reverse:
            whole = np.int64(weights[i] * scale)
            high += whole
            low += np.int64((weights[i] * scale - whole) * 2.0**32)
    return math.ldexp(high + low / 2.0**32, exponent)


@kernel
def merge_layers(keys: Ints, given: Floats, rule: int) -> tuple[Floats, Floats, Bytes, int]:
    """The weights out and in, and the directions, of the arcs that `merge_arcs` leaves.

    Also counts the arcs that disagree in weight with their reverse. `given` has a weight for each
    key, or is empty if each weighs 1. No rule looks beyond one edge, so no edit moves another edge.
    """
    weights, in_weights = np.empty(len(keys), np.float64), np.empty(len(keys), np.float64)
    directions = np.empty(len(keys), np.uint8)
    stop, left, uneven = u64(0), u64(0), 0
    while stop < u64(len(keys)):
        start, arc, ways, forth, back = stop, keys[stop] >> 1, 0, 0.0, 0.0
        while stop < u64(len(keys)) and keys[stop] >> 1 == arc:
            reverse, weight = keys[stop] & 1, given[stop] if len(given) else 1.0
            ways |= OUT + (IN - OUT) * reverse
            forth += weight * (1 - reverse)
            back += weight * reverse
            stop += u64(1)
        if arc >> 31 == arc & (2**31 - 1):  # a loop
            continue
        if stop - start > u64(2) and len(given):
            forth = _sum_in_any_order(keys, given, int(start), int(stop), 0)
            back = _sum_in_any_order(keys, given, int(start), int(stop), 1)
        differ = abs(forth - back) > ROUNDING * abs(_larger(forth, back))
        if rule == ADD_UP:
            forth += back
        elif rule == KEEP_ARCS and (differ or ways != OUT | IN):
            uneven += differ
        else:
            uneven += differ and ways == OUT | IN
            forth = back = _larger(forth, back)
        weights[left], in_weights[left], directions[left] = forth, back, ways
        left += u64(1)
    return weights[:left], in_weights[:left], directions[:left], uneven


@kernel
def number_nodes(degrees: Ints32, kept: Bytes) -> Ints:
    """The offsets of the numbers that have arcs or are kept. A number's degree becomes its node."""
    n_nodes = 0
    for number in range(u64(len(degrees))):
        kept[number] |= degrees[number] > 0
        n_nodes += kept[number] > 0
    offsets, node = np.empty(n_nodes + 1, np.int64), 0
    offsets[0] = 0
    for number in range(u64(len(degrees))):
        if kept[number]:
            offsets[u64(node + 1)] = offsets[u64(node)] + degrees[number]
            degrees[number] = node
            node += 1
    return offsets


@kernel
def renumber(numbers: Ints32, ranks: Ints32) -> None:
    for i in range(len(numbers)):
        numbers[i] = ranks[np.uint32(numbers[i])]


@kernel
def small_lists(
    ends: Ints, weights: Floats, low: int, span: int, gaps: bool
) -> tuple[Ints, Ints32, Bytes, int, tuple[Ints, Floats]]:
    """Sort, merge and number in one call, for one bucket. Each end has a weight, or none has.

    Returns the offsets, the neighbours, the kept numbers, the loops, and what `sort_arcs` gave.
    """
    sources, targets = np.empty(len(ends), np.uint16), np.empty(len(ends), np.int32)
    for at in range(len(ends)):
        sources[at], targets[at] = ends[at] - low, (ends[at ^ 1] - low) << 1 | at & 1
    arcs = sort_arcs((sources, targets, weights), 0, span, span)
    degrees, kept = np.empty(span, np.int32), np.empty(span, np.uint8)
    for number in range(span):
        degrees[number], kept[number] = 0, not gaps
    neighbours, loops = merge_arcs(arcs[0], degrees, kept)
    offsets = number_nodes(degrees, kept)
    renumber(neighbours, degrees)
    return offsets, neighbours, kept, loops, arcs
