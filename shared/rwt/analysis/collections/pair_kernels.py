"""The loops of `pairs`, around the functions of `rwt.score`.

Points are kept in blocks of `WIDTH`, each column as one set of lanes. A few dozen queries meet each
block in turn, so that it is fetched from memory once for them all.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from rwt import score
from rwt.arrays import Array, Floats, Ints, Ints32
from rwt.native.floats import (
    WIDTH,
    doubles,
    load_doubles,
    maximum,
    minimum,
    whole_sum,
)
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import Lanes, converter, loader, store, u64

_term, _label_score = inlined(score.term), inlined(score.label_score)
_with_layer = inlined(score.with_layer)
_WALKS, _LAYERS = 0, WIDTH  # the parts of a block's results
# Labels are also folded into a few buckets, and rounded up to whole units. That bounds a pair's
# overlap so tightly that only a close pair needs its labels whole.
BUCKETS, _UNIT = 256, 2.0**-14
STRETCH = 4 * WIDTH  # this many points' buckets lie side by side
_COUNTS, _FLOORS = Lanes(types.uint16, STRETCH), Lanes(types.float32, STRETCH)
_load_counts, _counts = loader(_COUNTS), converter(_COUNTS)
_load_floors, _floors = loader(_FLOORS), converter(_FLOORS)


class Scoring(NamedTuple):
    """A `Points`, for the kernels. The last four hold its `LabelShares`, end to end."""

    ends: Ints
    """0, and then the column at which each layer ends."""
    relative: bool
    takes_mean: bool
    weight: float
    starts: Ints
    totals: Floats
    columns: Ints32
    shares: Floats


class Candidates(NamedTuple):
    """Sorted into leaves of equally many blocks."""

    rows: Ints
    blocks: Floats
    lows: Floats
    highs: Floats
    """Columns x leaves: with `lows`, each leaf's bounding box."""
    earliest: Ints
    """The first row in each leaf."""
    buckets: Array
    """Stretches x parts x `BUCKETS` x `STRETCH`, from `fold_stretches`."""
    totals: Floats
    """Parts x the rows in this order."""


class _Query(NamedTuple):
    """One query, or with a further axis in each field, several."""

    row: Ints
    point: Floats
    buckets: Array
    used: Array
    """For each part, the buckets that aren't empty, and in the last place how many."""
    scores: Floats
    found: Ints
    """With `scores`, the nearest so far."""


class _Scratch(NamedTuple):
    spread: Floats
    bounds: Floats
    results: Floats


@inlined
def _score_block(scoring: Scoring, point: Floats, block: Floats, results: Floats) -> None:
    """For each point of a block: the score of its walks, and their number."""
    total = layers = doubles(0)
    for layer in range(len(scoring.ends) - 1):
        if not np.isnan(point[scoring.ends[layer]]):
            sums = doubles(0)
            for column in range(u64(scoring.ends[layer]), u64(scoring.ends[layer + 1])):
                others = load_doubles(block, column * u64(WIDTH))
                sums = sums + _term(point[column], others, scoring.relative)
            own, is_shared = maximum(sums, 0) * scoring.weight, sums > -1.0
            total = _with_layer(total, layers, own, is_shared, scoring.takes_mean)
            layers = layers + is_shared
    store(results, _WALKS, total)
    store(results, _LAYERS, layers)


@inlined
def _fold(scoring: Scoring, part: int, row: int, buckets: Array) -> None:
    for at in range(scoring.starts[part, row], scoring.starts[part, row + 1]):
        buckets[scoring.columns[at] % BUCKETS] += np.uint16(np.ceil(scoring.shares[at] / _UNIT))


@kernel
def fold_stretches(scoring: Scoring, members: Ints, buckets: Array) -> None:
    """`members` has the rows of each stretch."""
    for at, part, slot in np.ndindex(len(members), len(scoring.totals), STRETCH):
        _fold(scoring, part, int(members[at, slot]), buckets[at, part, :, slot])


@inlined
def _bound_labels(
    scoring: Scoring, query: _Query, among: Candidates, first: int, bounds: Floats
) -> None:
    """For each point of a stretch, a floor that its labels put under its score."""
    floor = _floors(0)
    for part in range(len(scoring.totals)):
        overlap, others = _counts(0), among.buckets[first // STRETCH, part]
        for at in range(u64(query.used[part, -1])):
            bucket = u64(query.used[part, at])
            lesser = minimum(
                _load_counts(others, bucket * u64(STRETCH)), query.buckets[part, bucket]
            )
            overlap = overlap + lesser
        own, totals = scoring.totals[part, query.row[0]], _load_floors(among.totals[part], first)
        # One unit more makes up for the rounding of single precision.
        floor = maximum(_label_score(own, totals, _floors(overlap + 1) * _UNIT), floor)
    store(bounds, 0, floor * (1 / len(scoring.ends) if scoring.takes_mean else 1.0))


@inlined
def _spread(scoring: Scoring, row: int, spread: Floats, factor: float) -> None:
    """Write a row's shares into their columns, or with a factor of 0, clear them."""
    for part in range(len(scoring.totals)):
        for at in range(u64(scoring.starts[part, row]), u64(scoring.starts[part, row + 1])):
            spread[np.uint32(scoring.columns[at])] = scoring.shares[at] * factor


@inlined
def _with_labels(
    scoring: Scoring, row: int, other: int, spread: Floats, results: Floats, slot: int
) -> float:
    """The whole score of `row`, whose shares are in `spread`, against one point of a block."""
    total, layers = results[_WALKS + slot], results[_LAYERS + slot]
    for part in range(len(scoring.totals)):
        overlap = 0.0
        for at in range(u64(scoring.starts[part, other]), u64(scoring.starts[part, other + 1])):
            overlap += min(spread[np.uint32(scoring.columns[at])], scoring.shares[at])
        own = _label_score(scoring.totals[part, row], scoring.totals[part, other], overlap)
        if not np.isnan(own):
            total, layers = _with_layer(total, layers, own, 1.0, scoring.takes_mean), layers + 1
    return total  # type: ignore[no-any-return]


@kernel
def fill(
    scoring: Scoring, start: int, points: Floats, blocks: Floats, spread: Floats, scores: Floats
) -> None:
    """The scores of the rows from `start` on against themselves and all later ones, both ways."""
    results = np.empty(2 * WIDTH)
    for first in range(start, len(scores), WIDTH):
        for row in range(start, start + len(points)):
            _score_block(scoring, points[row - start], blocks[first // WIDTH], results)
            _spread(scoring, row, spread, 1.0)
            for other in range(first, min(first + WIDTH, len(scores))):
                found = _with_labels(scoring, row, other, spread, results, other - first)
                scores[row, other] = scores[other, row] = found
            _spread(scoring, row, spread, 0.0)


@inlined
def _find_floors(
    scoring: Scoring, point: Floats, among: Candidates, sums: Floats, floors: Floats
) -> None:
    """For each leaf, a score that none of its points is below."""
    layers = 0.0
    for layer in range(len(scoring.ends) - 1):
        if np.isnan(point[scoring.ends[layer]]):
            continue
        sums[:] = 0
        for column in range(scoring.ends[layer], scoring.ends[layer + 1]):
            x, lows, highs = point[column], among.lows[column], among.highs[column]
            for leaf in range(len(sums)):
                gap = _term(x, min(max(x, lows[leaf]), highs[leaf]), scoring.relative)
                sums[leaf] += 0.0 if np.isnan(lows[leaf]) else gap
        for leaf in range(len(sums)):
            own = sums[leaf] * scoring.weight
            floors[leaf] = _with_layer(floors[leaf], layers, own, 1.0, scoring.takes_mean)
        layers += 1
    # Labels may be one more layer of a mean, which may also round higher.
    for leaf in range(len(sums) * scoring.takes_mean):
        floors[leaf] *= layers / (layers + len(scoring.totals)) * (1 - 1e-12)


@kernel
def search(
    scoring: Scoring,
    rows: Ints,
    points: Floats,
    among: Candidates,
    spread: Floats,
    found: Ints,
    scores: Floats,
) -> None:
    """Improve `found` and `scores`, which have a row for each of some queries that are alike."""
    n_leaves = len(among.earliest)
    sums, floors = np.empty(n_leaves), np.zeros((len(rows), n_leaves))
    own = np.zeros((len(rows), len(scoring.totals), BUCKETS + 1), np.uint16)
    used = np.zeros(own.shape, np.uint16)
    for query in range(len(rows)):
        _find_floors(scoring, points[query], among, sums, floors[query])
        for part in range(len(scoring.totals)):
            _fold(scoring, part, rows[query], own[query, part])
            count = 0
            for bucket in range(BUCKETS):
                if own[query, part, bucket]:
                    used[query, part, count], count = bucket, count + 1
            used[query, part, -1] = count
    queries, home = (
        _Query(rows.reshape(-1, 1), points, own, used, scores, found),
        floors[0].argmin(),
    )
    scratch = _Scratch(spread, np.zeros(STRETCH), np.empty(2 * WIDTH))
    for turn in range(n_leaves):
        # Outwards from home, where the nearest tend to be: 0, -1, 1, -2, 2...
        leaf = (home + (-(turn + 1) // 2 if turn % 2 else turn // 2)) % n_leaves
        _search_leaf(scoring, queries, floors, among, leaf, scratch)


@inlined
def _search_leaf(
    scoring: Scoring,
    queries: _Query,
    floors: Floats,
    among: Candidates,
    leaf: int,
    scratch: _Scratch,
) -> None:
    width, (rows, points, buckets, used, scores, found) = (
        len(among.blocks) // len(among.earliest) * WIDTH,
        queries,
    )
    for at in range(len(rows)):
        if not _beats(floors[at, leaf], among.earliest[leaf], scores[at, -1], found[at, -1]):
            continue
        query = _Query(rows[at], points[at], buckets[at], used[at], scores[at], found[at])
        for first in range(leaf * width, min(leaf * width + width, len(among.rows)), WIDTH):
            if len(scoring.totals) and first % STRETCH == 0:
                _bound_labels(scoring, query, among, first, scratch.bounds)
            if whole_sum(load_doubles(scratch.bounds, first % STRETCH) > query.scores[-1]) < WIDTH:
                _search_block(scoring, query, among, first, scratch)


@inlined
def _search_block(
    scoring: Scoring, query: _Query, among: Candidates, first: int, scratch: _Scratch
) -> None:
    (spread, bounds, results), row = scratch, query.row[0]
    _score_block(scoring, query.point, among.blocks[first // WIDTH], results)
    is_spread, walks_bound = False, not (scoring.takes_mean and len(scoring.totals))
    for slot in range(min(WIDTH, len(among.rows) - first)):
        other, floor = (
            among.rows[first + slot],
            max(bounds[first % STRETCH + slot], results[_WALKS + slot] * walks_bound),
        )
        if floor <= query.scores[-1] and other != row:
            if not is_spread:
                _spread(scoring, row, spread, 1.0)
                is_spread = True
            whole = _with_labels(scoring, row, other, spread, results, slot)
            _insert(whole, other, query.scores, query.found)
    if is_spread:
        _spread(scoring, row, spread, 0.0)


@inlined
def _beats(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@inlined
def _insert(distance: float, other: int, best: Floats, nearest: Ints) -> None:
    """Into a sorted list, if it is nearer than the last."""
    rank = len(best) - 1
    if _beats(distance, other, best[rank], nearest[rank]):
        while rank and _beats(distance, other, best[rank - 1], nearest[rank - 1]):
            best[rank], nearest[rank] = best[rank - 1], nearest[rank - 1]
            rank -= 1
        best[rank], nearest[rank] = distance, other
