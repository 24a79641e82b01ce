"""The exact nearest neighbours of every graph, without scoring all pairs.

Graphs are sorted into leaves of like graphs, as in a k-d tree. Each term of the Canberra distance
grows with the gap, so the distance to a leaf's bounding box is a floor for all that is in it, and
most leaves are never opened.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rwt.analysis.collections.scores import (
    TINY,
    blocks,
    canberra_points,
    on_threads,
    require_memory,
)
from rwt.native.jit import inlined, kernel
from rwt.options import Method
from rwt.signatures import Curves

Points = NDArray[np.float64]
Indices = NDArray[np.int64]
_QUERIES_A_TASK = 512


def nearest_graphs(rates: Curves, method: Method, top: int, threads: int | None) -> Indices:
    """Each graph's `top` nearest others, nearest first; of equally near ones, the earliest."""
    if not top:
        return np.empty((len(rates), 0), np.int64)
    require_memory(16 * len(rates) * top, f"The top {top:,} of {len(rates):,} graphs", "fewer")
    points = canberra_points(rates, method)
    # Small leaves fit tightly, but every query is held against every box.
    width = 16 * math.ceil(math.sqrt(len(points)) / 80)
    order = _tree_order(points, width)
    members = np.pad(order, (0, -len(order) % width), "edge").reshape(-1, width)
    leaves = np.ascontiguousarray(points[members].transpose(0, 2, 1))
    lows, highs = leaves.min(axis=2).T.copy(), leaves.max(axis=2).T.copy()
    earliest = members.min(axis=1)
    found = np.empty((len(points), top), np.int64)

    def search(part: slice) -> None:
        scratch = np.empty(len(leaves)), np.empty(width), np.empty(top)
        _search(order, leaves, lows, highs, earliest, part.start, part.stop, *scratch, found)

    on_threads(search, blocks(len(points), _QUERIES_A_TASK), threads)
    return found


def _tree_order(points: Points, width: int) -> Indices:
    """Halve the points along their widest axis, again and again."""
    logs = np.log(points + 1e-4)  # the distance depends on ratios alone
    order, parts = np.arange(len(points)), [(0, len(points))]
    while parts:
        start, stop = parts.pop()
        if stop - start > width:
            part = order[start:stop]
            axis = logs[part[:: 1 + len(part) // 512]].var(axis=0).argmax()
            part[:] = part[np.argsort(logs[part, axis], kind="stable")]
            middle = start + width * math.ceil(len(part) / width / 2)
            parts += [(start, middle), (middle, stop)]
    return order


@inlined
def _term(a: float, b: float) -> float:
    return abs(a - b) / (a + b + TINY)


@inlined
def _beats(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@kernel
def _search(
    order: Indices,
    leaves: Points,
    lows: Points,
    highs: Points,
    earliest: Indices,
    start: int,
    stop: int,
    floors: Points,
    distances: Points,
    best: Points,
    found: Indices,
) -> None:
    """Fill `found` for the points at `start` to `stop` in `order`."""
    n_leaves, axes, width = leaves.shape
    last = len(best) - 1
    for place in range(start, stop):
        home, query = place // width, order[place]
        point, row = leaves[home, :, place % width], found[query]
        for rank in range(len(best)):
            best[rank] = np.inf
        for leaf in range(n_leaves):
            floors[leaf] = 0.0
        for axis in range(axes):
            x = point[axis]
            for leaf in range(n_leaves):
                floors[leaf] += _term(x, min(max(x, lows[axis, leaf]), highs[axis, leaf]))

        for turn in range(n_leaves):
            # Outwards from home, where the nearest tend to be: 0, -1, 1, -2, 2...
            leaf = home + (-(turn + 1) // 2 if turn % 2 else turn // 2)
            leaf += n_leaves if leaf < 0 else -n_leaves if leaf >= n_leaves else 0
            if not _beats(floors[leaf], earliest[leaf], best[last], row[last]):
                continue
            for slot in range(width):
                distances[slot] = 0.0
            for axis in range(axes):
                x = point[axis]
                for slot in range(width):
                    distances[slot] += _term(x, leaves[leaf, axis, slot])
            for slot in range(min(width, len(order) - leaf * width)):
                distance, other = distances[slot], order[leaf * width + slot]
                if _beats(distance, other, best[last], row[last]) and other != query:
                    rank = last
                    while rank and _beats(distance, other, best[rank - 1], row[rank - 1]):
                        best[rank], row[rank] = best[rank - 1], row[rank - 1]
                        rank -= 1
                    best[rank], row[rank] = distance, other
