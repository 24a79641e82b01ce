"""Scores between the graphs of a collection: of all pairs, or of the nearest without the rest.

For the nearest, graphs are sorted into leaves of like graphs, as in a k-d tree. Each term of the
score grows with the gap, so the score against a leaf's bounding box is a floor for all that is in
it, and most leaves are never opened.
"""

import math
from itertools import accumulate

import numpy as np

from rwt.analysis.collections import pair_kernels as kernels
from rwt.analysis.collections.pair_kernels import STRETCH, Candidates, Queries, Scoring
from rwt.arrays import Floats, Ints
from rwt.native.floats import WIDTH
from rwt.native.memory import require_memory
from rwt.native.threads import in_threads
from rwt.options import thread_count
from rwt.signatures import Points

_MATRIX_ROWS = 4 * WIDTH
_TASKS = 64


def score_matrix(points: Points, threads: int | None) -> Floats:
    """All against all."""
    count = len(points.values)
    require_memory(8 * count**2, f"That is all pairs of {count:,} graphs", "the top few of each")
    scoring, scores = _scoring(points), np.empty((count, count))
    blocks = _blocks(points.values, np.arange(count), WIDTH)

    def fill_rows(start: int) -> None:
        rows = points.values[start : start + _MATRIX_ROWS].copy()
        kernels.fill(_with_own_room(scoring), start, rows, blocks, scores)

    in_threads(fill_rows, range(0, count, _MATRIX_ROWS), thread_count(threads))
    return scores


def nearest_graphs(
    points: Points, candidates: int, top: int, max_score: float | None, threads: int | None
) -> tuple[Ints, Floats]:
    """Each query's `top` nearest others and their scores; of equally near ones, the earliest.

    The first rows are the `candidates`. Any others are the queries, or else the candidates are.
    A place that no graph within `max_score` fills has the row -1 and an infinite score.
    """
    first_query = candidates % len(points.values)
    count = len(points.values) - first_query
    require_memory(16 * count * top, f"That is the top {top:,} of {count:,} graphs", "fewer")
    # Small leaves fit tightly, but every query is held against every box.
    width = STRETCH * math.ceil(math.sqrt(candidates) / 320)
    order = _tree_order(points, np.arange(candidates), width)
    queries = _tree_order(points, first_query + np.arange(count), width) if first_query else order
    scoring, blocks = _scoring(points), _blocks(points.values, order, width)
    stretches = _padded(order, width).reshape(-1, STRETCH)
    buckets = [kernels.fold_labels(scoring, rows).transpose(1, 2, 0) for rows in stretches]
    totals = scoring.totals.take(stretches.ravel(), axis=1)
    earliest = np.minimum.reduceat(order, range(0, candidates, width))
    among = Candidates(width, order, blocks, earliest, np.array(buckets), totals)
    leaves = blocks.reshape(len(earliest), -1, *blocks.shape[1:])
    corners = leaves.min(axis=1).min(axis=2), leaves.max(axis=1).max(axis=2)
    lows, highs = (_blocks(corner, np.arange(len(leaves)), WIDTH) for corner in corners)
    found = np.full((count, top), candidates)
    scores = np.full((count, top), np.inf if max_score is None else max_score)

    def search_from(starts: Ints) -> None:
        own = _with_own_room(scoring)
        for alike in (np.s_[start : start + width] for start in starts):
            rows, units = queries[alike], kernels.fold_labels(own, queries[alike])
            used = (units == 0).argsort(kind="stable").astype(np.uint8)
            values = np.ascontiguousarray(points.values[rows])
            floors = kernels.leaf_floors(own, values, lows, highs)
            asked = Queries(rows, values, units, used, found[alike], scores[alike])
            kernels.search(own, asked, among, floors, floors.sum(axis=0)[: len(leaves)].argsort())

    starts = np.arange(0, count * bool(top), width)
    in_threads(search_from, np.array_split(starts, _TASKS), thread_count(threads))
    scores[found == candidates], found[found == candidates] = np.inf, -1
    return found[queries.argsort()], scores[queries.argsort()]


def _scoring(points: Points) -> Scoring:
    parts, metric, rows = list(points.labels.values()), points.metric, len(points.values)
    entries = accumulate((len(part.shares) for part in parts), initial=0)
    keys = accumulate((len(part.keys) for part in parts), initial=0)
    return Scoring(
        np.array([0, *(span.stop for span in points.layers.values())]),
        metric.relative,
        metric.takes_mean,
        metric.weight,
        np.array([part.starts + next(entries) for part in parts], np.int64).reshape(-1, rows + 1),
        np.array([part.totals for part in parts]).reshape(-1, rows),
        np.concatenate([np.empty(0, np.int32), *(part.columns + next(keys) for part in parts)]),
        parts[0].shares if len(parts) == 1 else np.concatenate([[], *(p.shares for p in parts)]),
        np.zeros(sum(len(part.keys) for part in parts)),
        np.zeros(2 * STRETCH),
    )


def _with_own_room(scoring: Scoring) -> Scoring:
    return scoring._replace(spread=np.zeros(len(scoring.spread)), results=scoring.results.copy())


def _padded(rows: Ints, multiple: int) -> Ints:
    return np.pad(rows, (0, -len(rows) % multiple), "edge")


def _blocks(values: Floats, rows: Ints, multiple: int) -> Floats:
    """Blocks x columns x `WIDTH`. The last row is repeated up to a multiple of so many rows."""
    members = _padded(rows, multiple).reshape(-1, WIDTH)
    blocks = np.empty((len(members), values.shape[1], WIDTH))
    for at, column in enumerate(values.T):
        blocks[:, at] = column[members]
    return blocks


def _tree_order(points: Points, order: Ints, width: int) -> Ints:
    """Halve these rows along their widest column, again and again."""
    # Relative terms depend on ratios alone.
    places = np.log(points.values + 1e-4) if points.metric.relative else points.values
    parts = [(0, len(order))]
    while parts:
        start, stop = parts.pop()
        if stop - start > width:
            part = order[start:stop]
            # Graphs that lack a layer lie far off, and so apart.
            sample = np.nan_to_num(places[part[:: 1 + len(part) // 128]], nan=-100)
            column = sample.var(axis=0).argmax()
            part[:] = part[np.argsort(places[part, column], kind="stable")]
            middle = start + width * math.ceil(len(part) / width / 2)
            parts += [(start, middle), (middle, stop)]
    return order
