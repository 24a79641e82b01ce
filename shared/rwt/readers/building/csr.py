"""Kernels that turn numbered endpoints into sorted adjacency lists.

Writing each arc straight to its node's list would miss the cache every time. So arcs first go
to buckets of `2**shift` consecutive nodes, and each bucket is then sorted within the cache.
Indexes are unsigned, which spares Numba's test for negative ones.

With layers, an arc's target has one more, lowest bit, which marks the reverse of a listed arc.
Without layers their arguments are None, and Numba compiles none of the code that handles them.
"""

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import prefetch
from rwt.readers.building.merging import Layers, merge_layers

MAX_SHIFT = 16  # a node's place in its bucket is kept in 16 bits
RADIX_BITS = 11
u64 = np.uint64


Own = tuple[int, int] | None
"""The numbers whose arcs a shard wants, from the first up to the second. None stands for all."""


@kernel
def count_arcs(ends: Ints32, low: int, shift: int, own: Own, counts: Ints, kept: Bytes) -> int:
    """Add up each bucket's arcs. Returns the number of loops, whose nodes are marked as kept."""
    loops = 0
    for edge in range(len(ends) // 2):
        a, b = u64(ends[u64(2 * edge)] - low), u64(ends[u64(2 * edge + 1)] - low)
        if a == b:
            kept[a] = 1
            loops += 1
        else:
            counts[a >> u64(shift)] += _is_own(a, own)
            counts[b >> u64(shift)] += _is_own(b, own)
    return loops


@inlined
def _is_own(number: u64, own: Own) -> bool:
    return True if own is None else bool(number - u64(own[0]) < u64(own[1] - own[0]))


@kernel
def scatter_arcs(
    ends: Ints32,
    low: int,
    shift: int,
    own: Own,
    cursors: Ints,
    sources: Array,
    targets: Ints32,
    given: Floats | None,
    layers: Layers | None,
) -> None:
    """Write both arcs of each edge to their buckets, with the weight that is `given` for it."""
    mask, marked = u64((1 << shift) - 1), u64(given is not None)
    for edge in range(len(ends) // 2):
        a, b = u64(ends[u64(2 * edge)] - low), u64(ends[u64(2 * edge + 1)] - low)
        for reverse in range(2):
            source, target = (b, a << marked | marked) if reverse else (a, b << marked)
            if a != b and _is_own(source, own):
                place = u64(cursors[source >> u64(shift)])
                cursors[source >> u64(shift)] += 1
                sources[place], targets[place] = source & mask, target
                prefetch(sources, place + u64(32), 3)
                prefetch(targets, place + u64(16), 3)
                if given is not None and layers is not None and len(given):
                    layers.weights[place] = given[u64(edge)]
                    prefetch(layers.weights, place + u64(8), 3)


@inlined
def _bit_length(value: int) -> int:
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@kernel
def sort_bucket(
    sources: Array, targets: Ints32, span: int, degrees: Ints32, work: Ints, layers: Layers | None
) -> int:
    """Radix-sort one bucket's arcs and merge repeats, in place. Returns how many are left.

    `work` has room for two numbers for each arc, and `2**RADIX_BITS` more.
    """
    size = len(targets)
    keys, spare, places = work[:size], work[size : 2 * size], work[2 * size :]
    target_bits = _bit_length(span - 1)
    bits = target_bits + _bit_length(len(degrees) - 1)
    widest = min(RADIX_BITS, _bit_length(size) + 1)
    passes = (bits + widest - 1) // widest
    width = (bits + passes - 1) // max(passes, 1)
    mask = (1 << width) - 1
    marked = np.int64(layers is not None)
    for i in range(size):
        keys[i] = np.int64(sources[i]) << (target_bits + marked) | np.uint32(targets[i])
    if layers is not None:
        weights, spare_weights = layers.weights, layers.in_weights
    for turn in range(passes):
        shift = turn * width + marked
        for digit in range(mask + 1):
            places[digit] = 0
        for i in range(size):
            places[u64(keys[i] >> shift & mask)] += 1
        total = 0
        for digit in range(mask + 1):
            places[digit], total = total, total + places[digit]
        for i in range(size):
            key = keys[i]
            at = places[u64(key >> shift & mask)]
            places[u64(key >> shift & mask)] = at + 1
            spare[u64(at)] = key
            if layers is not None:  # noqa: SIM102
                if len(weights):
                    spare_weights[u64(at)] = weights[i]
        keys, spare = spare, keys
        if layers is not None:
            weights, spare_weights = spare_weights, weights
    if layers is not None:
        merge_layers(keys, weights, layers)
    left, previous, degree = 0, -1, 0
    for i in range(size):
        key = keys[i] >> marked
        targets[u64(left)] = key & ((1 << target_bits) - 1)
        degree = degree * (key >> target_bits == previous >> target_bits) + (key != previous)
        degrees[u64(key >> target_bits)] = degree
        left += key != previous
        previous = key
    return left


@kernel
def number_nodes(degrees: Ints32, kept: Bytes, offsets: Ints) -> int:
    """Close the gaps: each number's degree becomes its node. Returns the number of nodes."""
    nodes = 0
    offsets[0] = 0
    for number in range(len(degrees)):
        degree, degrees[number] = degrees[number], nodes
        if degree or kept[number]:
            kept[number] = 1
            offsets[u64(nodes + 1)] = offsets[u64(nodes)] + degree
            nodes += 1
    return nodes


@kernel
def renumber(numbers: Ints32, ranks: Ints32) -> None:
    for i in range(len(numbers)):
        numbers[i] = ranks[np.uint32(numbers[i])]


@kernel
def build_small(
    ends: Ints, n_nodes: int, given: Floats | None, layers: Layers | None
) -> tuple[Ints, Ints32, Bytes, int, int]:
    """All of the above in one call, for one bucket.

    `n_nodes` is negated if the numbers may have gaps, and 0 if their range isn't known either.
    Returns offsets, neighbours, which numbers are nodes, the loops (-1 if the numbers lie too far
    apart) and the lowest number.
    """
    low, high = 0, abs(n_nodes) - 1
    if not n_nodes and len(ends):
        low = high = ends[0]
        for i in range(len(ends)):
            low, high = min(low, ends[i]), max(high, ends[i])
    span = max(high - low + 1, 0)
    fits = float(high) - float(low) < 2.0**32 and span <= 1 << MAX_SHIFT
    size, span = len(ends) * fits, span * fits
    numbers, targets = np.empty(size, np.int32), np.empty(size, np.int32)
    degrees = np.empty(span, np.int32)
    sources, kept = np.empty(size, np.uint16), np.empty(span, np.uint8)
    work = np.empty(2 * size + (1 << RADIX_BITS), np.int64)
    for i in range(size):
        numbers[i] = ends[i] - low
    for node in range(span):
        degrees[node] = 0
        kept[node] = n_nodes > 0
    work[0] = 0
    loops = count_arcs(numbers, 0, MAX_SHIFT, None, work, kept)
    work[0] = 0
    scatter_arcs(numbers, 0, MAX_SHIFT, None, work, sources, targets, given, layers)
    arcs = size - 2 * loops
    if arcs:
        arcs = sort_bucket(sources, targets[:arcs], span, degrees, work, layers)
    nodes = 0
    for node in range(span):
        nodes += (degrees[node] != 0) | (kept[node] != 0)
    offsets = np.empty(nodes + 1, np.int64)
    if number_nodes(degrees, kept, offsets) < span:
        renumber(targets[:arcs], degrees)
    return offsets, targets[:arcs], kept, loops if fits else -1, low
