"""A permutation test of the energy distance (Székely and Rizzo), in linear time.

The graphs are embedded so that squared distances are scores. The energy distance of a split is
then the squared distance between its two sides' means, so many splits take one matrix product.
The embedding comes from scores against a few landmarks, as in Nyström's method. Landmarks are drawn
without regard to the groups, so the test is valid even if the embedding is poor.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rwt.analysis.two_groups.splits import Splits, p_values
from rwt.arrays import Floats, Mask

LANDMARKS = 200
_ROUNDING = 1e-9  # values that differ by less than this share of their scale are equal
_BLOCK_CELLS, CACHED_CELLS = 1 << 20, 1 << 17
Score = Callable[[Floats, Floats], Floats]


class Embedding:
    """The graphs' coordinates in one layer. A graph without the layer counts for neither side."""

    def __init__(self, points: Floats, score: Score, random: np.random.Generator) -> None:
        has = ~np.isnan(points[:, 0])
        held = np.ascontiguousarray(points[has])
        marks = np.sort(random.permutation(len(held))[:LANDMARKS])
        chunks = np.array_split(held, min(1 + held.size * len(marks) // CACHED_CELLS, len(held)))
        scores = np.vstack([score(chunk[:, None], held[marks]) for chunk in chunks])
        means = scores.mean(axis=1)
        middle = means[marks].mean()
        products = (means[:, None] + means[marks] - middle - scores) / 2
        lengths, axes = np.linalg.eigh(products[marks])
        kept = lengths > _ROUNDING * max(lengths[-1], 0)
        embedded = products @ (axes[:, kept] / np.sqrt(lengths[kept]))
        # What the landmarks don't span is a direction of the graph's own: an outlier stays far.
        rest = np.maximum(means - middle / 2 - (embedded**2).sum(axis=1), 0)
        self._columns = np.zeros((len(points), kept.sum() + 2))
        self._columns[has] = np.column_stack([embedded, rest, np.ones(len(held))])
        self._totals = self._columns.sum(axis=0)
        self.scale = float(means.mean())

    def separations(self, splits: Mask) -> Floats:
        """The sum of squares between the sides. A split is true for the graphs on one side."""
        first = splits.astype(float) @ self._columns
        sides = first, self._totals - first
        sizes = [side[:, -1:] for side in sides]
        a, b = (side / np.maximum(size, 1) for side, size in zip(sides, sizes, strict=True))
        n, m = (size[:, 0] for size in sizes)
        squares = ((a - b)[:, :-2] ** 2).sum(axis=1) * n * m + a[:, -2] * m + b[:, -2] * n
        return np.asarray(squares / (n + m))


def energy_test(layers: Sequence[Embedding], splits: Splits) -> float:
    """The p-value of the given split."""
    blocks = splits.blocks(1 + _BLOCK_CELLS // len(splits.strata))
    null = np.hstack([np.sum([each.separations(block) for each in layers], 0) for block in blocks])
    rounding = _ROUNDING * (null[0] + sum(layer.scale for layer in layers))
    return float(p_values(null[0], null, rounding))
