"""What sets the methods apart: their thresholds and how their rates are scored."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rwt.options import Method

PAPER_QUANTILE = 0.2


class MethodFacts(NamedTuple):
    version: int
    """Rises whenever the same graph and options would give other rates."""
    curves: int
    rate_offset: float
    """Added to each rate before scoring, so that rates near 0 don't dominate."""


METHODS: dict[Method, MethodFacts] = {
    "profile": MethodFacts(version=1, curves=3, rate_offset=0.01),
    "paper": MethodFacts(version=1, curves=1, rate_offset=0.0),
    "expected": MethodFacts(version=1, curves=3, rate_offset=0.01),
}

Count = TypeVar("Count", int, NDArray[np.int64])


def profile_thresholds(n_edges: Count, n_connected: Count) -> NDArray[np.float64]:
    """Three ascending thresholds from the mean degree; a row each for arrays of graphs.

    >>> profile_thresholds(n_edges=45, n_connected=10).tolist()
    [1.0, 4.0, 8.0]
    """
    d = np.maximum(2 * n_edges / np.maximum(n_connected, 1), 1.0)
    return np.stack([(d - 1) / 8, np.maximum((d - 1) / 2, d - 2 * np.sqrt(d)), d - 1], axis=-1)


def paper_threshold(degrees: NDArray[np.int32], quantile: float) -> int:
    """The degree at that quantile: `sorted(degrees)[n // 5]` for the paper's 0.2."""
    if not len(degrees):
        return 0
    # Rounding first keeps 0.29 * 100 from flooring to 28.
    position = min(math.floor(round(quantile * len(degrees), 6)), len(degrees) - 1)
    return int(np.partition(degrees, position)[position])
