"""Kernels that merge an edge's repeats and its two directions into one weight."""

import math
from typing import Any, NamedTuple

import numpy as np

from rwt.graph import IN, OUT
from rwt.native.jit import inlined, kernel

u64 = np.uint64


class Layers(NamedTuple):
    """What travels with one bucket's arcs. The arrays of weights are empty if there are none."""

    weights: Any
    directions: Any
    spare_weights: Any
    gap: Any
    """One number: the most by which the weights of an edge's two directions have differed."""


@inlined
def _sum_in_any_order(values: Any, start: Any, stop: Any) -> float:
    """Adds whole numbers, 62 bits of each value, so that rounding can't depend on the order."""
    largest = 0.0
    for i in range(start, stop):
        largest = max(largest, abs(values[i]))
    exponent = max(math.frexp(largest)[1] - 30, -1023)
    scale, high, low = math.ldexp(1.0, -exponent), np.int64(0), np.int64(0)
    for i in range(start, stop):
        whole = np.int64(values[i] * scale)
        high += whole
        low += np.int64((values[i] * scale - whole) * 2.0**32)
    return math.ldexp(high + low / 2.0**32, exponent)


@inlined
def merge_layers(keys: Any, weights: Any, layers: Any) -> None:
    """Give each run of sorted keys that are one arc its directions and its sum of weights."""
    start, left, gap = u64(0), u64(0), layers.gap[0]
    while start < u64(len(keys)):
        stop, directions, balance = start, 0, 0.0
        while stop < u64(len(keys)) and keys[stop] >> 1 == keys[start] >> 1:
            reverse = keys[stop] & 1
            directions |= OUT + (IN - OUT) * reverse
            if len(weights):
                balance += weights[stop] * (1 - 2 * reverse)
            stop += u64(1)
        layers.directions[left] = directions
        if len(weights):
            total = weights[start]
            if stop - start == u64(2):
                total += weights[start + u64(1)]
            elif stop - start > u64(2):
                total = _sum_in_any_order(weights, start, stop)
            layers.weights[left], gap = total, max(gap, abs(balance))
        start, left = stop, left + u64(1)
    layers.gap[0] = gap


@kernel
def matrix_lists(
    matrix: Any, offsets: Any, neighbours: Any, weights: Any, directions: Any
) -> float:
    """The same for a square matrix, whose arcs are in order. Returns `Layers.gap`."""
    arc, gap = u64(0), 0.0
    for node in range(len(matrix)):
        for other in range(len(matrix)):
            forth, back = matrix[node, other], matrix[other, node]
            if node != other and (forth or back):
                neighbours[arc], weights[arc] = other, forth + back
                directions[arc] = OUT * (forth != 0) + IN * (back != 0)
                arc, gap = arc + u64(1), max(gap, abs(forth - back))
        offsets[node + 1] = arc
    return gap
