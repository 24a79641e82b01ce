"""Kernels that merge the rows of one edge into its directions and weights.

No rule here looks beyond one edge, so an edited row can't move any other edge.
"""

import math

import numpy as np

from rwt.arrays import Bytes, Floats, Ints
from rwt.graph import IN, OUT
from rwt.native.jit import inlined, kernel

u64 = np.uint64

KEEP_ARCS, TAKE_LARGER, ADD_UP = range(3)
"""What becomes of the weights of an edge's two directions."""
ROUNDING = 2.0**-50
"""Two directions whose weights differ by at most this share differ only in their last bits."""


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
    """The weights out and in, and the directions, of the arcs that `csr.merge_arcs` leaves.

    Also counts the arcs that disagree in weight with their reverse. `given` has a weight for each
    key, or is empty if each weighs 1.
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


def undirected_weights(weights: Floats, in_weights: Floats) -> Floats:
    """`TAKE_LARGER`, for a graph that is built already."""
    positive: Floats = np.maximum(weights, in_weights).clip(min=0)
    negative: Floats = np.minimum(weights, in_weights).clip(max=0)
    return positive + negative
