"""The loops of `pairs`.

Points are kept in blocks of `WIDTH`, each axis as one set of lanes. A few dozen queries meet each
block in turn, so that it is fetched from memory once for them all.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from rwt import score
from rwt.native.floats import WIDTH, doubles, load_doubles
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import Lanes, call, store
from rwt.score import Floats

Indices = NDArray[np.int64]
u64 = np.uint64
_term, _share_term = inlined(score.term), inlined(score.share_term)


class Rule(NamedTuple):
    ends: Indices
    """0, and then the axis at which each layer ends."""
    first_share: int
    relative: bool
    weight: float


class Queries(NamedTuple):
    """Points that lie side by side in the blocks."""

    start: int
    values: Floats
    filled: Indices
    """For each, the axes of its labels' shares, with those that are 0 last."""


@type_callable(abs)  # type: ignore[untyped-decorator]
def _type_abs(context: Any) -> Any:
    return lambda lanes: lanes if isinstance(lanes, Lanes) else None


@lower_builtin(abs, Lanes)  # type: ignore[untyped-decorator]
def _abs(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lanes = signature.return_type
    name = f"llvm.fabs.v{lanes.width}f{lanes.element.bitwidth}"
    return call(builder, name, lanes.vector, *arguments)


@inlined
def _score_block(rule: Rule, queries: Queries, query: int, block: Floats, work: Floats) -> None:
    """A query's score against each point of a block, into `work`."""
    point, total, shared = queries.values[query], doubles(0), doubles(0)
    for layer in range(len(rule.ends) - 1):
        start, sums = rule.ends[layer], doubles(0)
        if np.isnan(point[start]):
            continue
        if start == rule.first_share:
            for at in range(u64(queries.filled.shape[1])):
                bucket = u64(queries.filled[query, at])
                if not point[bucket]:
                    break
                sums = sums + _share_term(point[bucket], load_doubles(block, bucket * u64(WIDTH)))
        else:
            for axis in range(u64(start), u64(rule.ends[layer + 1])):
                others = load_doubles(block, axis * u64(WIDTH))
                sums = sums + _term(point[axis], others, rule.relative)
        store(work, 0, sums)
        for slot in range(WIDTH):
            work[slot] = 0.0 if np.isnan(work[slot]) else work[slot]
        total, shared = total + load_doubles(work, 0), shared + (sums > -1.0)
    store(work, 0, total * rule.weight / shared)


@kernel
def fill(rule: Rule, queries: Queries, blocks: Floats, scores: Floats) -> None:
    """The scores of the queries against themselves and all later points, both ways."""
    work = np.empty(WIDTH)
    for first in range(queries.start, len(scores), WIDTH):
        for query in range(len(queries.values)):
            _score_block(rule, queries, query, blocks[first // WIDTH], work)
            row = queries.start + query
            for column in range(first, min(first + WIDTH, len(scores))):
                scores[row, column] = scores[column, row] = work[column - first]


@inlined
def _beats(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@inlined
def _find_floors(rule: Rule, point: Floats, lows: Floats, highs: Floats, floors: Floats) -> None:
    """For each leaf, a score that none of its points is below."""
    layers = 0
    for end in rule.ends[:-1]:
        layers += not np.isnan(point[end])
    for axis in range(len(point)):
        x = point[axis]
        is_passed = np.isnan(x) or (axis >= rule.first_share and x == 0)
        for leaf in range(0 if is_passed else len(floors)):
            gap = _term(x, min(max(x, lows[axis, leaf]), highs[axis, leaf]), rule.relative)
            floors[leaf] += 0.0 if np.isnan(lows[axis, leaf]) else gap
    shrink = 1 - 1e-12 * (len(rule.ends) > 2)  # several layers' scores are summed in another order
    for leaf in range(len(floors)):
        floors[leaf] = floors[leaf] * rule.weight / layers * shrink


@kernel
def search(
    rule: Rule,
    queries: Queries,
    order: Indices,
    blocks: Floats,
    lows: Floats,
    highs: Floats,
    earliest: Indices,
    found: Indices,
    scores: Floats,
) -> None:
    """Fill `found` and `scores` for the queries, which are the points of one leaf."""
    n_leaves, n_queries, last = len(earliest), len(queries.values), found.shape[1] - 1
    width = len(blocks) // n_leaves * WIDTH
    floors, work = np.zeros((n_queries, n_leaves)), np.empty(WIDTH)
    for query in range(n_queries):
        _find_floors(rule, queries.values[query], lows, highs, floors[query])

    for turn in range(n_leaves):
        # Outwards from home, where the nearest tend to be: 0, -1, 1, -2, 2...
        leaf = (queries.start // width + (-(turn + 1) // 2 if turn % 2 else turn // 2)) % n_leaves
        for query in range(n_queries):
            own = order[queries.start + query]
            if not _beats(floors[query, leaf], earliest[leaf], scores[own, last], found[own, last]):
                continue
            for first in range(leaf * width, min(leaf * width + width, len(order)), WIDTH):
                _score_block(rule, queries, query, blocks[first // WIDTH], work)
                for slot in range(min(WIDTH, len(order) - first)):
                    if work[slot] <= scores[own, last] and order[first + slot] != own:
                        _insert(work[slot], order[first + slot], scores[own], found[own])


@inlined
def _insert(distance: float, other: int, best: Floats, nearest: Indices) -> None:
    """Into a sorted list, if it is nearer than the last."""
    rank = len(best) - 1
    if _beats(distance, other, best[rank], nearest[rank]):
        while rank and _beats(distance, other, best[rank - 1], nearest[rank - 1]):
            best[rank], nearest[rank] = best[rank - 1], nearest[rank - 1]
            rank -= 1
        best[rank], nearest[rank] = distance, other
