"""A graph's layers as the kernel takes them: each is another view of its arcs."""

import math
from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Floats32, Ints, Ints32
from rwt.graph import IN, OUT, Graph, is_constant, read_only
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import frozen, u64
from rwt.walk.flow.rows import View
from rwt.walk.flow.rules import (
    AGAINST,
    ALONG,
    BY_WEIGHT,
    MAX_AXES,
    PLAIN,
    WEIGHTED_AGAINST,
    WEIGHTED_ALONG,
    Rules,
)

LEAST_WEIGHT = 1e-20  # of the mean; smaller ones would reach the slow subnormal numbers
EXPONENTS, SUMMED_BITS = 2_048, 28  # sizes are summed by exponent, as whole numbers
MEAN_BITS, VERSION_1_MEAN_BITS = 40, 20
EXACT_BITS = 15  # with the 8 bits of a row's byte, what a float adds up exactly
_ONES, _MUTUAL = read_only(np.ones(1)), read_only(np.full(1, OUT | IN, np.uint8))


class Lists(NamedTuple):
    """A graph's arrays for kernels. The last three have one entry if it stands for all."""

    offsets: Ints
    neighbours: Ints32
    weights: Floats
    in_weights: Floats
    directions: Bytes


class Facts(NamedTuple):
    """What decides the views that need a walk. They add up over ranges of nodes."""

    directed_arcs: int
    uneven: int
    """Entries whose two arcs differ in weight."""
    lowest: float
    highest: float


def lists_of(graph: Graph) -> Lists:
    """A graph without weights or direction is one of equal weights and mutual arcs."""
    weights = _compact(graph.weights, _ONES)
    in_weights, directions = (
        _compact(graph.in_weights, weights),
        _compact(graph.directions, _MUTUAL),
    )
    return Lists(graph.offsets, graph.neighbours, weights, in_weights, directions)


def _compact(array: Array | None, default: Array) -> Array:
    if array is None:
        return default
    return read_only(array[:1].copy()) if is_constant(array) else array


@inlined
def entry(array: Array, arc: int) -> float:
    return array[min(u64(arc), u64(len(array) - 1))]  # type: ignore[no-any-return]


@inlined
def _edge_weight(lists: Lists, arc: int, version: int) -> float:
    """The larger of the edge's two arcs, as when a graph is read without direction."""
    forth, back = entry(lists.weights, arc), entry(lists.in_weights, arc)
    if version == 1:
        return forth / 2 + back / 2
    return max(forth, back, 0.0) + min(forth, back, 0.0)


@kernel
def measure(lists: Lists, version: int, sizes: Ints) -> Facts:
    """Also adds to `sizes`, 2 x `EXPONENTS`: those of the edges' weights and of the arcs'."""
    arcs = len(lists.neighbours)
    entries = min(max(len(lists.weights), len(lists.in_weights), len(lists.directions)), arcs)
    times, directed, uneven, lowest, highest = arcs // max(entries, 1), 0, 0, np.inf, -np.inf
    for arc in range(entries):
        weight = entry(lists.weights, arc)
        uneven += times * (weight != entry(lists.in_weights, arc))
        if np.uint8(entry(lists.directions, arc)) & OUT:
            directed, lowest, highest = directed + times, min(lowest, weight), max(highest, weight)
        # Opposite arcs may cancel, and what rounding leaves of them must not be scaled up.
        larger = max(abs(weight), abs(entry(lists.in_weights, arc)))
        _add_size(sizes[0], larger if version > 1 else _edge_weight(lists, arc, version), times)
        _add_size(sizes[1], weight, times)
    return Facts(directed, uneven, lowest, highest)


@inlined
def _add_size(sums: Ints, weight: float, times: int) -> None:
    bits = int(np.float64(abs(weight)).view(np.int64))
    exponent, dropped = bits >> 52, 53 - SUMMED_BITS
    digits = bits - ((max(exponent, 1) - 1) << 52)
    sums[max(exponent, 1)] += times * ((digits + (1 << dropped - 1)) >> dropped)


@inlined
def _mean_size(sums: Ints, count: int, version: int) -> float:
    total, top = 0.0, 0
    for exponent in range(EXPONENTS):
        if sums[exponent]:
            total, top = math.ldexp(total, top - exponent) + sums[exponent], exponent
    fraction, shift = math.frexp(total / max(count, 1))
    # Rounding down at the very top keeps the mean finite.
    power = top - 1_022 - SUMMED_BITS + shift
    bits = MEAN_BITS if version > 1 else VERSION_1_MEAN_BITS
    digits = min(np.rint(fraction * 2**bits), 2**bits - (power >= 1_024))
    return max(math.ldexp(digits, min(power, 1_024) - bits), 5e-324)


@kernel
def plan_views(facts: Facts, sizes: Ints, arcs: int, version: int) -> list[tuple[int, int, float]]:
    """The kind, the arcs and the mean weight of each view that differs from the others."""
    views = [(PLAIN, arcs, 0.0)]
    if not (version and arcs):
        return views
    is_weighted = facts.lowest != facts.highest or (facts.lowest <= 0 and version > 1)
    is_directed, directed = facts.directed_arcs < arcs, facts.directed_arcs
    if is_weighted:
        views.append((BY_WEIGHT, arcs, _mean_size(sizes[0], arcs, version)))
    for kind in (ALONG, AGAINST):
        if is_directed:
            views.append((kind, directed, 0.0))
    for kind in (WEIGHTED_ALONG, WEIGHTED_AGAINST):
        if version > 1 and is_weighted and (is_directed or facts.uneven):
            views.append((kind, directed, _mean_size(sizes[1], directed, version)))
    return views


@kernel
def make_view(lists: Lists, first_node: int, kind: int, mean: float, rules: Rules) -> View:
    """Of the graph, or of a range of its nodes."""
    offsets, neighbours, nodes = lists.offsets, lists.neighbours, len(lists.offsets) - 1
    # These have one place too many. Pages that are left untouched take no memory.
    kept = np.empty((len(neighbours) + 1) * (kind >= ALONG), np.int32)
    scaled = np.empty((len(neighbours) + 1) * (mean > 0), np.float32)
    starts, count = np.zeros((nodes + 1) * (kind >= ALONG), np.int64), u64(0)
    strengths = np.empty(nodes * (mean > 0), np.float32)
    is_along = kind % 2 == ALONG % 2
    way, weights = (OUT, lists.weights) if is_along else (IN, lists.in_weights)
    version = 1 + (rules.settled > 0)
    for node in range(u64(nodes * (kind != PLAIN))):
        first = count
        for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
            if kind == BY_WEIGHT:
                scaled[count] = _scaled(_edge_weight(lists, arc, version), mean)
                count += u64(1)
                continue
            if mean > 0:
                scaled[count] = _scaled(entry(weights, arc), mean)
            kept[count] = neighbours[arc]
            count += u64(np.uint8(entry(lists.directions, arc)) & way != 0)
        if kind >= ALONG:
            starts[node + u64(1)] = count
        if mean > 0:
            if version > 1 and rules.nodes <= MAX_AXES:
                _round_weights(scaled, first, count)
            strengths[node] = _strength(scaled, first, count)
    if kind >= ALONG:
        offsets, neighbours = frozen(starts), frozen(kept[:count])
    return View(
        first_node, offsets, neighbours, frozen(scaled[: count * u64(mean > 0)]), frozen(strengths)
    )


@inlined
def _scaled(weight: float, mean: float) -> float:
    return math.copysign(max(abs(weight / mean), LEAST_WEIGHT), weight)


@inlined
def _strength(weights: Floats32, start: int, stop: int) -> float:
    total = 0.0
    for arc in range(start, stop):
        total += abs(weights[arc])
    return total


@inlined
def _round_weights(weights: Floats32, start: int, stop: int) -> None:
    """So that a node's sums are exact, and the order of its neighbours makes no difference."""
    step = math.ldexp(1.0, math.frexp(_strength(weights, start, stop))[1] - EXACT_BITS)
    for arc in range(start, stop):
        weights[arc] = np.rint(weights[arc] / step) * step
