"""A graph's layers as the kernel takes them: each is another view of its arcs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.graph import IN, OUT, Graph, read_only
from rwt.native.jit import kernel
from rwt.walk.flow.rows import View, f32, u64
from rwt.walk.plan import Plan

LEAST_WEIGHT = 1e-20  # of the mean; smaller ones would reach the slow subnormal numbers
_NO_WEIGHTS = read_only(np.empty(0, f32))


def views(plan: Plan, lists: Graph, first_node: int = 0) -> Iterator[View]:
    """In the order of `view_rules`. `lists` is the graph, or a range of its nodes."""
    yield View(first_node, lists.offsets, lists.neighbours, _NO_WEIGHTS, _NO_WEIGHTS)
    if plan.mean_weight:
        scaled, strengths = np.empty(len(lists.neighbours), f32), np.empty(lists.n_nodes, f32)
        _scale_weights(lists.offsets, lists.weights, plan.mean_weight, scaled, strengths)
        yield View(
            first_node, lists.offsets, lists.neighbours, *map(read_only, (scaled, strengths))
        )
    for way in (OUT, IN) if plan.directed_arcs else ():
        offsets = np.zeros(lists.n_nodes + 1, np.int64)
        # The kernel writes one place too far. Pages that it leaves untouched take no memory.
        kept = np.empty(len(lists.neighbours) + 1, np.int32)
        _keep_arcs(lists.offsets, lists.neighbours, lists.directions, way, offsets, kept)
        neighbours = read_only(kept[: offsets[-1]])
        yield View(first_node, read_only(offsets), neighbours, _NO_WEIGHTS, _NO_WEIGHTS)


def weight_share(weights: NDArray[np.float64], arcs: int) -> float:
    """What these weights add to the mean size of all `arcs`."""
    total = _sum_of_sizes(weights, 1.0)
    return total / arcs if math.isfinite(total) else _sum_of_sizes(weights, 1 / arcs)


def mean_weight(share: float) -> float:
    """Rounded to 20 bits, so that the order of the sum makes no difference."""
    fraction, exponent = math.frexp(max(share, math.ulp(0)))
    return math.ldexp(min(round(fraction * 2**20), 2**20 - (exponent == 1024)), exponent - 20)


def directed_arcs(directions: NDArray[np.uint8]) -> int:
    return int(np.count_nonzero(directions & OUT))


@kernel
def _sum_of_sizes(weights: Any, factor: float) -> float:
    total = 0.0
    for start in range(0, len(weights), 32):  # short sums overlap, and round less
        part = 0.0
        for arc in range(u64(start), u64(min(start + 32, len(weights)))):
            part += abs(weights[arc]) * factor
        total += part
    return total


@kernel
def _scale_weights(offsets: Any, weights: Any, mean: float, scaled: Any, strengths: Any) -> None:
    for low in range(0, len(strengths), 256):  # the second loop finds its weights in the cache
        high = min(low + 256, len(strengths))
        for arc in range(u64(offsets[low]), u64(offsets[high])):
            weight = weights[arc] / mean
            scaled[arc] = math.copysign(max(abs(weight), LEAST_WEIGHT), weight)
        for node in range(u64(low), u64(high)):
            strength = 0.0
            for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
                strength += abs(scaled[arc])
            strengths[node] = strength


@kernel
def _keep_arcs(
    offsets: Any, neighbours: Any, directions: Any, way: int, new_offsets: Any, kept: Any
) -> None:
    count = u64(0)
    for node in range(u64(len(offsets) - 1)):
        for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
            kept[count] = neighbours[arc]
            count += u64(directions[arc] & way != 0)
        new_offsets[node + u64(1)] = count
