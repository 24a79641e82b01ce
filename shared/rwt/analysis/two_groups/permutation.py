"""A permutation test of the energy distance (Székely and Rizzo), in linear time.

Each graph gets a place at which squared distances are scores. The energy distance of a split is
then the squared distance between its two sides' means, so many splits take one matrix product.
Places are found from scores against a few landmarks, as in Nyström's method. Landmarks are drawn
without regard to the groups, so the test is valid however well they serve.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from rwt.score import Floats

LANDMARKS = 200
_ROUNDING = 1e-9  # values that differ by less than this share of their scale are equal
_BLOCK_CELLS = 1 << 20


def cross_scores(a: Floats, b: Floats, relative: bool) -> Floats:
    """The sum of `score.term` for each row of `a` with each row of `b`."""
    from scipy.spatial.distance import cdist

    rows = (np.ascontiguousarray(side) for side in (a, b))
    return np.asarray(cdist(*rows, "canberra" if relative else "cityblock"))


def landmarks(count: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Some of `count` positions, or all if they are few."""
    return np.sort(random.permutation(count)[:LANDMARKS])


class Places:
    """Of all the graphs, in one layer. A graph that lacks the layer counts for neither side."""

    def __init__(self, points: Floats, relative: bool, random: np.random.Generator) -> None:
        has = ~np.isnan(points[:, 0])
        held = points[has]
        marks = landmarks(len(held), random)
        scores = cross_scores(held, held[marks], relative)
        means = scores.mean(axis=1)
        middle = means[marks].mean()
        products = (means[:, None] + means[marks] - middle - scores) / 2
        lengths, axes = np.linalg.eigh(products[marks])
        kept = lengths > _ROUNDING * max(lengths[-1], 0)
        places = products @ (axes[:, kept] / np.sqrt(lengths[kept]))
        # What the landmarks don't span is a direction of the graph's own: an outlier stays far.
        rest = np.maximum(means - middle / 2 - (places**2).sum(axis=1), 0)
        self._columns = np.zeros((len(points), kept.sum() + 2))
        self._columns[has] = np.column_stack([places, rest, np.ones(len(held))])
        self._totals = self._columns.sum(axis=0)
        self.scale = float(means.mean())

    def separations(self, splits: Floats) -> Floats:
        """The sum of squares between the sides. A split has 1 for a graph on its first side."""
        first = splits @ self._columns
        sides = first, self._totals - first
        sizes = [side[:, -1:] for side in sides]
        a, b = (side / np.maximum(size, 1) for side, size in zip(sides, sizes, strict=True))
        n, m = (size[:, 0] for size in sizes)
        squares = ((a - b)[:, :-2] ** 2).sum(axis=1) * n * m + a[:, -2] * m + b[:, -2] * n
        return np.asarray(squares / (n + m))


def permutation_test(
    layers: Sequence[Places], sizes: tuple[int, int], permutations: int, random: np.random.Generator
) -> tuple[float, float, bool]:
    """The p-value, the smallest that these sizes allow, and whether every split was tried."""
    count, possible = sum(sizes), math.comb(sum(sizes), sizes[0])
    exact = possible <= permutations + 1
    given = (np.arange(count) < sizes[0]).astype(float)[None]
    observed = sum(layer.separations(given)[0] for layer in layers)
    least = observed - _ROUNDING * (observed + sum(layer.scale for layer in layers))
    # The given split is one of all splits, and is added to those that are drawn.
    as_far, tried = (0, possible) if exact else (1, permutations + 1)
    for splits in _all_splits(sizes) if exact else _drawn_splits(sizes, permutations, random):
        as_far += int(np.sum(sum(layer.separations(splits) for layer in layers) >= least))
    mirrored = exact and sizes[0] == sizes[1]
    return as_far / tried, (1 + mirrored) / tried, exact


def _all_splits(sizes: tuple[int, int]) -> Iterator[Floats]:
    """By their smaller side, since it is all the same which comes first."""
    choices = combinations(range(sum(sizes)), min(sizes))
    while block := list(islice(choices, 1 + _BLOCK_CELLS // sum(sizes))):
        splits = np.zeros((len(block), sum(sizes)))
        np.put_along_axis(splits, np.array(block), 1, axis=1)
        yield splits


def _drawn_splits(
    sizes: tuple[int, int], count: int, random: np.random.Generator
) -> Iterator[Floats]:
    rows = 1 + _BLOCK_CELLS // sum(sizes)
    for start in range(0, count, rows):
        lots = random.random((min(rows, count - start), sum(sizes)))
        yield (lots < np.partition(lots, sizes[0], axis=1)[:, sizes[0], None]).astype(float)
