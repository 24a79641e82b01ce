"""Kernels that merge the rows of one edge into its directions and weights.

No rule here looks beyond one edge, so an edited row can't move any other edge.
"""

import math
from typing import NamedTuple

import numpy as np

from rwt.arrays import Bytes, Floats, Ints, Ints32
from rwt.graph import IN, OUT
from rwt.native.jit import inlined, kernel

u64 = np.uint64

KEEP_ARCS, TAKE_LARGER, ADD_UP = range(3)
"""What becomes of the weights of an edge's two directions."""
ROUNDING = 2.0**-50
"""Two directions whose weights differ by at most this share differ only in their last bits."""


class Layers(NamedTuple):
    """What travels with one bucket's arcs. The arrays of weights are empty if there are none."""

    weights: Floats
    in_weights: Floats
    """Room for sorting the weights, and afterwards the weights of the arcs in."""
    directions: Bytes
    rule: int
    """`KEEP_ARCS`, `TAKE_LARGER` or `ADD_UP`."""
    uneven: Ints
    """One count: of the merged arcs whose two directions disagree in weight."""


@inlined
def _larger(forth: float, back: float) -> float:
    """The weight that is further from 0. Opposite signs add up, so that there is never a jump."""
    return max(forth, back, 0.0) + min(forth, back, 0.0)


@inlined
def _set_arc(layers: Layers, arc: int, directions: int, forth: float, back: float) -> None:
    differ = abs(forth - back) > ROUNDING * abs(_larger(forth, back))
    if layers.rule == ADD_UP:
        forth += back
    elif layers.rule == KEEP_ARCS and (differ or directions != OUT | IN):
        layers.uneven[0] += differ
    else:
        layers.uneven[0] += differ and directions == OUT | IN
        forth = back = _larger(forth, back)
    layers.weights[u64(arc)] = forth
    if layers.rule == KEEP_ARCS:
        layers.in_weights[u64(arc)] = back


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


@inlined
def merge_layers(keys: Ints, weights: Floats, layers: Layers) -> None:
    """Merge each run of sorted keys that are one arc. A key's lowest bit marks a reversed row."""
    start, left = u64(0), u64(0)
    while start < u64(len(keys)):
        stop, directions, forth, back = start, 0, 0.0, 0.0
        while stop < u64(len(keys)) and keys[stop] >> 1 == keys[start] >> 1:
            reverse = keys[stop] & 1
            directions |= OUT + (IN - OUT) * reverse
            if len(weights):
                forth += weights[stop] * (1 - reverse)
                back += weights[stop] * reverse
            stop += u64(1)
        layers.directions[left] = directions
        if len(weights):
            if stop - start > u64(2):
                forth = _sum_in_any_order(keys, weights, int(start), int(stop), 0)
                back = _sum_in_any_order(keys, weights, int(start), int(stop), 1)
            _set_arc(layers, int(left), directions, forth, back)
        start, left = stop, left + u64(1)


@kernel
def matrix_lists(
    matrix: Floats, nodes: tuple[int, int], offsets: Ints, neighbours: Ints32, layers: Layers
) -> None:
    """The lists of a range of a square matrix's nodes, with `offsets` counting from its start."""
    arc = 0
    for node in range(*nodes):
        for other in range(len(matrix)):
            forth, back = matrix[node, other] + 0.0, matrix[other, node] + 0.0  # no -0.0
            if node != other and (forth or back):
                directions = OUT * (forth != 0) + IN * (back != 0)
                neighbours[u64(arc)], layers.directions[u64(arc)] = other, directions
                _set_arc(layers, arc, directions, forth, back)
                arc += 1
        offsets[node + 1] = arc


def undirected_weights(weights: Floats, in_weights: Floats) -> Floats:
    """`TAKE_LARGER`, for a graph that is built already."""
    positive: Floats = np.maximum(weights, in_weights).clip(min=0)
    negative: Floats = np.minimum(weights, in_weights).clip(max=0)
    return positive + negative
