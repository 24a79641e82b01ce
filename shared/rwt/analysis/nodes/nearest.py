"""Distances between node signatures, and the search for the nearest."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from rwt.analysis.nodes.columns import COLUMNS
from rwt.arrays import Floats, Floats32, Ints
from rwt.native.threads import in_threads

_PLAIN_COLUMNS = 15
_QUERIES_IN_A_CHUNK = 2_000


def scales(values: Floats32, columns: Sequence[str], floor: float = 1) -> Floats32:
    """What to divide each column by, so that a distance of 1 is a standard deviation in each.

    A layer only adds to a distance, so a layer that agrees never softens one that doesn't.
    `floor` multiplies each column's least scale.
    """
    least = floor * np.array([COLUMNS[name].least_scale for name in columns])
    variances = values.var(axis=0, dtype=float) if len(values) else 0
    return np.asarray(np.sqrt((variances + least**2) * _PLAIN_COLUMNS), np.float32)


def row_hashes(points: Floats32) -> Ints:
    factors = np.random.default_rng(0).integers(2**63, size=points.shape[1]) | 1
    return np.asarray(np.einsum("ij,j->i", points.view(np.int32), factors))


class Index:
    """A k-d tree that holds at most `count` copies of a point, or equal nodes would cost n²."""

    def __init__(self, points: Floats32, count: int) -> None:
        hashes = row_hashes(points)
        order = hashes.argsort(kind="stable")
        surplus = order[count:][hashes[order[count:]] == hashes[order[:-count]]]
        self.kept = np.delete(np.arange(len(points)), surplus)
        self.points = points
        self.count = min(count, len(self.kept))
        self.tree = KDTree(points[self.kept], 16, compact_nodes=False, balanced_tree=False)
        self.order = np.concatenate([self.kept[self.tree.indices], surplus])
        """All nodes, with near ones side by side. Queries in this order stay in the cache."""

    def nearest(self, queries: Floats32, slack: float = 0, count: int = 0) -> tuple[Floats, Ints]:
        """Each query's least distances, at most `1 + slack` times too long, and their nodes."""
        ranks = range(1, (count or self.count) + 1)
        chunks = np.array_split(queries, 1 + len(queries) // _QUERIES_IN_A_CHUNK)
        found = in_threads(lambda chunk: self.tree.query(chunk, ranks, slack), chunks)
        distances, places = map(np.concatenate, zip(*found, strict=True))
        return distances, self.kept[places]
