"""Scores between the graphs of a collection: of all pairs, or of the nearest without the rest.

For the nearest, graphs are sorted into leaves of like graphs, as in a k-d tree. Each term of the
score grows with the gap, so the score against a leaf's bounding box is a floor for all that is in
it, and most leaves are never opened.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt import score
from rwt.native.jit import inlined, kernel
from rwt.native.memory import require_memory
from rwt.native.threads import in_threads
from rwt.options import thread_count
from rwt.score import Floats
from rwt.signatures import Points

Indices = NDArray[np.int64]
_QUERIES_A_TASK = 128
_MATRIX_WIDTH = 64
_term = inlined(score.term)


def score_matrix(points: Points, threads: int | None) -> Floats:
    """All against all."""
    count = len(points.values)
    require_memory(8 * count**2, f"That is all pairs of {count:,} graphs", "the top few of each")
    leaves, scores = _leaves(points, np.arange(count), _MATRIX_WIDTH), np.empty((count, count))
    rule = _rule(points)
    in_threads(
        lambda leaf: _fill(rule, leaves, leaf, scores), range(len(leaves)), thread_count(threads)
    )
    return scores


def nearest_graphs(points: Points, top: int, threads: int | None) -> tuple[Indices, Floats]:
    """Each graph's `top` nearest others and their scores; of equally near ones, the earliest."""
    count = len(points.values)
    require_memory(16 * count * top, f"That is the top {top:,} of {count:,} graphs", "fewer")
    found, scores = np.empty((count, top), np.int64), np.full((count, top), np.inf)
    # Small leaves fit tightly, but every query is held against every box.
    width = 16 * math.ceil(math.sqrt(count) / 80)
    order, rule = _tree_order(points, width), _rule(points)
    leaves = _leaves(points, order, width)
    boxes = leaves.min(axis=2).T.copy(), leaves.max(axis=2).T.copy()
    earliest = np.minimum.reduceat(order, range(0, count, width))

    def search(start: int) -> None:
        places = start, min(start + _QUERIES_A_TASK, count)
        _search(rule, order, leaves, *boxes, earliest, places, found, scores)

    in_threads(search, range(0, count * bool(top), _QUERIES_A_TASK), thread_count(threads))
    return found, scores


def _rule(points: Points) -> tuple[Indices, bool, float]:
    ends = np.array([0, *(span.stop for span in points.layers.values())])
    return ends, points.ruler.relative, points.ruler.weight


def _leaves(points: Points, order: Indices, width: int) -> Floats:
    """Leaves x axes x `width`. The last leaf is filled up with its last graph."""
    members = np.pad(order, (0, -len(order) % width), "edge").reshape(-1, width)
    leaves = np.empty((len(members), points.values.shape[1], width))
    for axis, column in enumerate(points.values.T):
        leaves[:, axis] = column[members]
    return leaves


def _tree_order(points: Points, width: int) -> Indices:
    """Halve the points along their widest axis, again and again."""
    # Relative terms depend on ratios alone. Graphs that lack a layer lie far off, and so apart.
    logs = np.log(points.values + 1e-4) if points.ruler.relative else points.values
    places = np.nan_to_num(logs, nan=-100) if len(points.layers) > 1 else logs
    order, parts = np.arange(len(places)), [(0, len(places))]
    while parts:
        start, stop = parts.pop()
        if stop - start > width:
            part = order[start:stop]
            axis = places[part[:: 1 + len(part) // 128]].var(axis=0).argmax()
            part[:] = part[np.argsort(places[part, axis], kind="stable")]
            middle = start + width * math.ceil(len(part) / width / 2)
            parts += [(start, middle), (middle, stop)]
    return order


@inlined
def _score_leaf(rule: Any, point: Floats, leaf: Floats, work: Floats) -> None:
    """A point's score against each graph of a leaf, into the first row of `work`."""
    (ends, relative, weight), (total, shared, sums) = rule, (work[0], work[1], work[2])
    for slot in range(len(total)):
        total[slot] = shared[slot] = 0
    for layer in range(len(ends) - 1):
        if not np.isnan(point[ends[layer]]):
            for slot in range(len(sums)):
                sums[slot] = 0
            for axis in range(np.uint64(ends[layer]), np.uint64(ends[layer + 1])):
                value = point[axis]
                for slot in range(len(sums)):
                    sums[slot] += _term(value, leaf[axis, slot], relative)
            for slot in range(len(sums)):
                total[slot] += 0.0 if np.isnan(sums[slot]) else sums[slot]
                shared[slot] += not np.isnan(sums[slot])
    for slot in range(len(total)):
        total[slot] = total[slot] * weight / shared[slot]


@kernel
def _fill(rule: Any, leaves: Floats, home: int, scores: Floats) -> None:
    """The scores of one leaf's graphs against that leaf and all later ones, both ways."""
    width = leaves.shape[2]
    work = np.empty((3, width))
    for leaf in range(home, len(leaves)):
        for row in range(home * width, min(home * width + width, len(scores))):
            _score_leaf(rule, leaves[home, :, row % width], leaves[leaf], work)
            for column in range(leaf * width, min(leaf * width + width, len(scores))):
                scores[row, column] = scores[column, row] = work[0, column - leaf * width]


@inlined
def _beats(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@kernel
def _search(
    rule: Any,
    order: Indices,
    leaves: Floats,
    lows: Floats,
    highs: Floats,
    earliest: Indices,
    places: tuple[int, int],
    found: Indices,
    scores: Floats,
) -> None:
    """Fill `found` and `scores` for the points at these places in `order`."""
    (ends, relative, weight), (n_leaves, axes, width) = rule, leaves.shape
    floors, work, last = np.empty(n_leaves), np.empty((3, width)), found.shape[1] - 1
    shrink = 1 - 1e-12 * (len(ends) > 2)  # with several layers, a floor is summed in another order
    for place in range(*places):
        home, query = place // width, order[place]
        point, row, best = leaves[home, :, place % width], found[query], scores[query]
        for leaf in range(n_leaves):
            floors[leaf] = 0.0
        for axis in range(axes):
            x = point[axis]
            for leaf in range(0 if np.isnan(x) else n_leaves):
                gap = _term(x, min(max(x, lows[axis, leaf]), highs[axis, leaf]), relative)
                floors[leaf] += 0.0 if np.isnan(lows[axis, leaf]) else gap
        layers = 0
        for end in ends[:-1]:
            layers += not np.isnan(point[end])

        for turn in range(n_leaves):
            # Outwards from home, where the nearest tend to be: 0, -1, 1, -2, 2...
            leaf = home + (-(turn + 1) // 2 if turn % 2 else turn // 2)
            leaf += n_leaves if leaf < 0 else -n_leaves if leaf >= n_leaves else 0
            if not _beats(
                floors[leaf] * weight / layers * shrink, earliest[leaf], best[last], row[last]
            ):
                continue
            _score_leaf(rule, point, leaves[leaf], work)
            for slot in range(min(width, len(order) - leaf * width)):
                distance, other = work[0, slot], order[leaf * width + slot]
                if _beats(distance, other, best[last], row[last]) and other != query:
                    rank = last
                    while rank and _beats(distance, other, best[rank - 1], row[rank - 1]):
                        best[rank], row[rank] = best[rank - 1], row[rank - 1]
                        rank -= 1
                    best[rank], row[rank] = distance, other
