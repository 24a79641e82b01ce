"""The loops of `pairs`, around the functions of `rwt.score`.

Points are kept in blocks of `WIDTH`, each column as one set of lanes. A few dozen queries meet each
block in turn, so that it is fetched from memory once for them all.
"""

from typing import NamedTuple

import numpy as np

from rwt import score
from rwt.arrays import Floats, Ints, Ints32
from rwt.native.floats import WIDTH, doubles, load_doubles, maximum
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import store, u64

_term, _label_score = inlined(score.term), inlined(score.label_score)
_with_layer = inlined(score.with_layer)
_WALKS, _LAYERS, _BOUND = range(0, 3 * WIDTH, WIDTH)  # the parts of a block's results


class Scoring(NamedTuple):
    """A `Points`, for the kernels. The last four hold its `LabelShares`, end to end."""

    ends: Ints
    """0, and then the column at which each layer ends."""
    walks: int
    """How many layers are walks. Any others are folded labels, whose scores are lower bounds."""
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


@inlined
def _score_block(scoring: Scoring, point: Floats, block: Floats, results: Floats) -> None:
    """For each point of a block: the score of its walks, their number, and a floor of its score."""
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
        if layer < scoring.walks:
            store(results, _WALKS, total)
            store(results, _LAYERS, layers)
    store(results, _BOUND, total)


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
    results = np.empty(3 * WIDTH)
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
    n_leaves, last = len(among.earliest), found.shape[1] - 1
    width, sums = len(among.blocks) // n_leaves * WIDTH, np.empty(n_leaves)
    floors, results = np.zeros((len(rows), n_leaves)), np.empty(3 * WIDTH)
    for query in range(len(rows)):
        _find_floors(scoring, points[query], among, sums, floors[query])
    home = floors[0].argmin()
    shrink = 1 - 1e-12 * scoring.takes_mean  # a mean of lower numbers may round higher

    for turn in range(n_leaves):
        # Outwards from home, where the nearest tend to be: 0, -1, 1, -2, 2...
        leaf = (home + (-(turn + 1) // 2 if turn % 2 else turn // 2)) % n_leaves
        for query in range(len(rows)):
            floor, row, is_spread = floors[query, leaf] * shrink, rows[query], False
            if not _beats(floor, among.earliest[leaf], scores[query, last], found[query, last]):
                continue
            for first in range(leaf * width, min(leaf * width + width, len(among.rows)), WIDTH):
                _score_block(scoring, points[query], among.blocks[first // WIDTH], results)
                for slot in range(min(WIDTH, len(among.rows) - first)):
                    other = among.rows[first + slot]
                    if results[_BOUND + slot] * shrink <= scores[query, last] and other != row:
                        if not is_spread:
                            _spread(scoring, row, spread, 1.0)
                            is_spread = True
                        whole = _with_labels(scoring, row, other, spread, results, slot)
                        _insert(whole, other, scores[query], found[query])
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
