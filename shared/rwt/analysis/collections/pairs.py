"""Scores between the graphs of a collection: of all pairs, or of the nearest without the rest.

For the nearest, graphs are sorted into leaves of like graphs, as in a k-d tree. Each term of the
score grows with the gap, so the score against a leaf's bounding box is a floor for all that is in
it, and most leaves are never opened.
"""

import math

import numpy as np

from rwt.analysis.collections.pair_kernels import Indices, Queries, Rule, fill, search
from rwt.native.floats import WIDTH
from rwt.native.memory import require_memory
from rwt.native.threads import in_threads
from rwt.options import thread_count
from rwt.score import Floats
from rwt.signatures import Points

_MATRIX_ROWS = 4 * WIDTH


def score_matrix(points: Points, threads: int | None) -> Floats:
    """All against all."""
    count = len(points.values)
    require_memory(8 * count**2, f"That is all pairs of {count:,} graphs", "the top few of each")
    order, rule, scores = np.arange(count), _rule(points), np.empty((count, count))
    blocks = _blocks(points, order, WIDTH)

    def fill_rows(start: int) -> None:
        fill(rule, _queries(rule, order, blocks, start, _MATRIX_ROWS), blocks, scores)

    in_threads(fill_rows, range(0, count, _MATRIX_ROWS), thread_count(threads))
    return scores


def nearest_graphs(points: Points, top: int, threads: int | None) -> tuple[Indices, Floats]:
    """Each graph's `top` nearest others and their scores; of equally near ones, the earliest."""
    count = len(points.values)
    require_memory(16 * count * top, f"That is the top {top:,} of {count:,} graphs", "fewer")
    found, scores = np.empty((count, top), np.int64), np.full((count, top), np.inf)
    # Small leaves fit tightly, but every query is held against every box.
    width = WIDTH * math.ceil(math.sqrt(count) / 80)
    order, rule = _tree_order(points, width), _rule(points)
    blocks = _blocks(points, order, width)
    leaves = blocks.reshape(-1, width // WIDTH, *blocks.shape[1:])
    boxes = leaves.min(axis=1).min(axis=2).T.copy(), leaves.max(axis=1).max(axis=2).T.copy()
    earliest = np.minimum.reduceat(order, range(0, count, width))

    def search_leaf(start: int) -> None:
        queries = _queries(rule, order, blocks, start, width)
        search(rule, queries, order, blocks, *boxes, earliest, found, scores)

    in_threads(search_leaf, range(0, count * bool(top), width), thread_count(threads))
    return found, scores


def _rule(points: Points) -> Rule:
    ends = np.array([0, *(span.stop for span in points.layers.values())])
    return Rule(ends, points.first_share, points.ruler.relative, points.ruler.weight)


def _blocks(points: Points, order: Indices, multiple: int) -> Floats:
    """Blocks x axes x `WIDTH`. The last graph fills them up to a multiple of that many graphs."""
    members = np.pad(order, (0, -len(order) % multiple), "edge").reshape(-1, WIDTH)
    blocks = np.empty((len(members), points.values.shape[1], WIDTH))
    for axis, column in enumerate(points.values.T):
        blocks[:, axis] = column[members]
    return blocks


def _queries(rule: Rule, order: Indices, blocks: Floats, start: int, count: int) -> Queries:
    block, slot = np.divmod(np.arange(start, min(start + count, len(order))), WIDTH)
    values = np.ascontiguousarray(blocks[block, :, slot])
    is_empty = values[:, rule.first_share :] == 0
    return Queries(start, values, rule.first_share + is_empty.argsort(axis=1, kind="stable"))


def _tree_order(points: Points, width: int) -> Indices:
    """Halve the points along their widest axis, again and again."""
    # Relative terms depend on ratios alone.
    places = np.log(points.values + 1e-4) if points.ruler.relative else points.values
    order, parts = np.arange(len(places)), [(0, len(places))]
    while parts:
        start, stop = parts.pop()
        if stop - start > width:
            part = order[start:stop]
            # Graphs that lack a layer lie far off, and so apart.
            sample = np.nan_to_num(places[part[:: 1 + len(part) // 128]], nan=-100)
            axis = sample.var(axis=0).argmax()
            part[:] = part[np.argsort(places[part, axis], kind="stable")]
            middle = start + width * math.ceil(len(part) / width / 2)
            parts += [(start, middle), (middle, stop)]
    return order
