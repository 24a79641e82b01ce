"""The loops of `pairs`, around the functions of `rwt.score`.

Points are kept in blocks of `WIDTH`, each column as one set of lanes. A few dozen queries meet each
block in turn, so that it is fetched from memory once for them all.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from rwt import score
from rwt.arrays import Array, Floats, Ints, Ints32
from rwt.native.floats import WIDTH, doubles, load_doubles, maximum, minimum, whole_sum
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import Lanes, Vector, converter, loader, store, u64

_term, _label_score = inlined(score.term), inlined(score.label_score)
_with_layer = inlined(score.with_layer)
_WALKS, _LAYERS, _FLOORS, _BOUNDS = range(0, 4 * WIDTH, WIDTH)  # the parts of `Scoring.results`
# Labels are also folded into a few buckets, and rounded up to whole units. That bounds a pair's
# overlap so tightly that only a close pair needs its labels whole.
BUCKETS, _UNIT = 256, 2.0**-14
STRETCH = 4 * WIDTH  # this many points' buckets lie side by side
_COUNTS, _SINGLES = Lanes(types.uint16, STRETCH), Lanes(types.float32, STRETCH)
_load_counts, _counts = loader(_COUNTS), converter(_COUNTS)
_load_singles, _singles = loader(_SINGLES), converter(_SINGLES)


class Scoring(NamedTuple):
    """A `Points`, for the kernels. From `starts` to `shares` come its `LabelShares`, end to end."""

    ends: Ints
    """0, and then the column at which each layer ends."""
    relative: bool
    takes_mean: bool
    weight: float
    starts: Ints
    totals: Floats
    columns: Ints32
    shares: Floats
    spread: Floats
    """A thread's room for one row's shares, with a column for each label."""
    results: Floats
    """A thread's room for the numbers of one block, and then for the floors of one stretch."""


class Candidates(NamedTuple):
    """Sorted into leaves of `width` points."""

    width: int
    rows: Ints
    blocks: Floats
    earliest: Ints
    """The first row in each leaf."""
    buckets: Array
    """Stretches x parts x `BUCKETS` x `STRETCH`."""
    totals: Floats
    """Parts x the rows in this order."""


class Queries(NamedTuple):
    """Some graphs that are alike, and the nearest to each so far."""

    rows: Ints
    points: Floats
    units: Array
    """Queries x parts x `BUCKETS`, from `fold_labels`."""
    used: Array
    """In the same shape: the buckets' numbers, with the empty ones last."""
    found: Ints
    scores: Floats


@inlined
def _score_block(scoring: Scoring, point: Floats, block: Floats) -> Vector:
    """Write the score of each point's walks, and their number. Return a floor under the score."""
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
    store(scoring.results, _WALKS, total)
    store(scoring.results, _LAYERS, layers)
    if scoring.takes_mean:  # further layers may lower a mean, and so may rounding
        total = total * layers * ((1 - 1e-12) / (len(scoring.ends) - 1 + len(scoring.totals)))
    return total  # type: ignore[no-any-return]


@inlined
def _spread(scoring: Scoring, row: int, factor: float) -> None:
    """Write a row's shares into their columns, or with a factor of 0, clear them."""
    for part in range(len(scoring.totals)):
        for at in range(u64(scoring.starts[part, row]), u64(scoring.starts[part, row + 1])):
            scoring.spread[np.uint32(scoring.columns[at])] = scoring.shares[at] * factor


@inlined
def _with_labels(scoring: Scoring, row: int, other: int, slot: int) -> float:
    """The whole score of `row`, whose shares are in `spread`, against one point of a block."""
    total, layers = scoring.results[_WALKS + slot], scoring.results[_LAYERS + slot]
    for part in range(len(scoring.totals)):
        overlap = 0.0
        for at in range(u64(scoring.starts[part, other]), u64(scoring.starts[part, other + 1])):
            overlap += min(scoring.spread[np.uint32(scoring.columns[at])], scoring.shares[at])
        own = _label_score(scoring.totals[part, row], scoring.totals[part, other], overlap)
        if not np.isnan(own):
            total, layers = _with_layer(total, layers, own, 1.0, scoring.takes_mean), layers + 1
    return total  # type: ignore[no-any-return]


@kernel
def fill(scoring: Scoring, start: int, points: Floats, blocks: Floats, scores: Floats) -> None:
    """The scores of the rows from `start` on against themselves and all later ones, both ways."""
    for first in range(start, len(scores), WIDTH):
        for row in range(start, start + len(points)):
            _score_block(scoring, points[row - start], blocks[first // WIDTH])
            _spread(scoring, row, 1.0)
            for other in range(first, min(first + WIDTH, len(scores))):
                found = _with_labels(scoring, row, other, other - first)
                scores[row, other] = scores[other, row] = found
            _spread(scoring, row, 0.0)


@kernel
def fold_labels(scoring: Scoring, rows: Ints) -> Array:
    """Rows x parts x `BUCKETS`: the shares in each bucket, in units."""
    units = np.zeros((len(rows), len(scoring.totals), BUCKETS), np.uint16)
    for place, part in np.ndindex(units.shape[:2]):
        for at in range(scoring.starts[part, rows[place]], scoring.starts[part, rows[place] + 1]):
            units[place, part, scoring.columns[at] % BUCKETS] += np.ceil(scoring.shares[at] / _UNIT)
    return units


@kernel
def leaf_floors(scoring: Scoring, points: Floats, lows: Floats, highs: Floats) -> Floats:
    """Points x leaves: the score against the nearest place in each leaf's bounding box."""
    floors, nearest = np.empty((len(points), len(lows) * WIDTH)), np.empty(lows.shape[1:])
    for block, query in np.ndindex(len(lows), len(points)):
        point, low, high = points[query], lows[block], highs[block]
        for column in range(u64(len(point))):
            at = column * u64(WIDTH)
            raised = maximum(doubles(point[column]), load_doubles(low, at))
            store(nearest, at, minimum(raised, load_doubles(high, at)))
        store(floors[query], block * WIDTH, _score_block(scoring, point, nearest))
    return floors


@kernel
def search(
    scoring: Scoring, queries: Queries, among: Candidates, floors: Floats, leaves: Ints
) -> None:
    """Improve the queries' nearest, from the leaves in this order."""
    scores, found = queries.scores, queries.found
    for leaf in leaves:
        for start in range(leaf * among.width, (leaf + 1) * among.width, STRETCH):
            for at in range(len(scores)):
                if _beats(floors[at, leaf], among.earliest[leaf], scores[at, -1], found[at, -1]):
                    _search_stretch(scoring, queries, at, among, start)


@inlined
def _search_stretch(
    scoring: Scoring, queries: Queries, query: int, among: Candidates, start: int
) -> None:
    row, scores, found = queries.rows[query], queries.scores[query], queries.found[query]
    store(scoring.results, _BOUNDS, _label_floors(scoring, queries, query, among, start))
    for first in range(start, min(start + STRETCH, len(among.rows)), WIDTH):
        floors = load_doubles(scoring.results, _BOUNDS + first - start)
        if whole_sum(floors > scores[-1]) == WIDTH:
            continue
        block = among.blocks[first // WIDTH]
        floors = maximum(floors, _score_block(scoring, queries.points[query], block))
        if whole_sum(floors > scores[-1]) == WIDTH:
            continue
        store(scoring.results, _FLOORS, floors)
        _spread(scoring, row, 1.0)
        for slot, other in enumerate(among.rows[first : first + WIDTH]):
            if scoring.results[_FLOORS + slot] <= scores[-1] and other != row:
                whole = _with_labels(scoring, row, other, slot)
                _insert(whole, other, scores, found)
        _spread(scoring, row, 0.0)


@inlined
def _label_floors(
    scoring: Scoring, queries: Queries, query: int, among: Candidates, start: int
) -> Vector:
    """For each point of a stretch, a floor that its labels put under its score."""
    floors = _singles(0)
    for part in range(len(scoring.totals)):
        overlap, buckets = _counts(0), among.buckets[start // STRETCH, part]
        units = queries.units[query, part]
        for bucket in queries.used[query, part]:
            if not units[bucket]:
                break
            others = _load_counts(buckets, u64(bucket) * u64(STRETCH))
            overlap = overlap + minimum(others, units[bucket])
        own = scoring.totals[part, queries.rows[query]]
        totals = _load_singles(among.totals[part], start)
        # One unit more makes up for the rounding of single precision.
        floors = maximum(_label_score(own, totals, _singles(overlap + 1) * _UNIT), floors)
    return floors * (1 / len(scoring.ends) if scoring.takes_mean else 1.0)  # type: ignore[no-any-return]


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
