"""RWTScores in bulk. Rates are graphs x curves x iterations."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from rwt.comparison import score
from rwt.errors import OptionError
from rwt.methods import METHODS
from rwt.options import Method, thread_count
from rwt.signatures import Curves, Signature

Scores = NDArray[np.float64]
TINY = 1e-300  # makes 0 / 0 come out as 0
_CACHED_VALUES = 1 << 13  # NumPy's temporaries for this many stay in the processor's cache
_ROWS_A_TASK = 64


def canberra_points(rates: Curves, method: Method) -> NDArray[np.float64]:
    """A row a graph. Their Canberra distance, over the number of curves, is the score."""
    graphs, curves, iterations = rates.shape
    return rates.reshape(graphs, curves * iterations) + METHODS[method].rate_offset


def blocks(length: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def on_threads(work: Callable[[slice], None], parts: list[slice], threads: int | None) -> None:
    with ThreadPoolExecutor(thread_count(threads)) as pool:
        list(pool.map(work, parts))


def lowest_scoring(query: Signature, columns: Curves, top: int) -> list[int]:
    """The places of the graphs nearest to `query`; of equally near ones, the earliest.

    `columns` has the rates as curves x iterations x graphs. This ranks as `score` would, in a
    fifth of the time because it allocates nothing, and without the wait for SciPy to load.
    """
    offset = 2 * METHODS[query.method].rate_offset + TINY
    sums = np.zeros(columns.shape[-1])
    gaps, scales = np.empty((2, len(sums)))
    for curve, query_curve in zip(columns, query.rates, strict=True):
        for rates, rate in zip(curve, query_curve, strict=False):  # the iterations that both have
            np.abs(np.subtract(rates, rate, out=gaps), out=gaps)
            gaps /= np.add(rates, rate + offset, out=scales)
            sums += gaps
    last = min(top, len(sums)) - 1
    near = np.flatnonzero(sums <= np.partition(sums, last)[last])
    return [int(place) for place in near[np.argsort(sums[near], kind="stable")[:top]]]


def scores_of_pairs(rates: Curves, others: NDArray[np.int64], method: Method) -> Scores:
    """Each graph against those in its row of `others`."""
    scores = np.empty(others.shape)
    for rows in blocks(len(rates), _CACHED_VALUES // max(rates[others[:1]].size, 1)):
        scores[rows] = score(rates[rows, None], rates[others[rows]], method)
    return scores


def score_matrix(rates: Curves, method: Method, threads: int | None) -> Scores:
    """All against all."""
    from scipy.spatial.distance import cdist

    require_memory(
        8 * len(rates) ** 2, f"All pairs of {len(rates):,} graphs", "the top few of each"
    )
    points, scores = canberra_points(rates, method), np.empty((len(rates), len(rates)))

    def fill(rows: slice) -> None:
        strip = cdist(points[rows], points[rows.start :], "canberra") / rates.shape[1]
        scores[rows, rows.start :], scores[rows.start :, rows] = strip, strip.T

    on_threads(fill, blocks(len(rates), _ROWS_A_TASK), threads)
    return scores


def require_memory(needed: int, what: str, instead: str) -> None:
    """Refuse at once what would end, much later, with the process being killed."""
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        raise OptionError(
            f"{what} need {needed / 1e9:,.1f} GB and {free / 1e9:,.1f} GB is free; "
            f"ask for {instead}."
        )
