"""Medians over windows of a series, and the limits that follow from them."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rwt.arrays import Floats, Ints

Rows = Ints | list[int]
NEIGHBOURS = 7  # the snapshots to each side that make a baseline
_WIDE = 40  # snapshots to each side from which the usual gap is learnt
# In a steady series the root of a gap is near normal, with this share of its median as deviation.
_SCATTER = 0.27
_DEVIATIONS = 4.0  # from the median up to the limit, in a short series
_MARGIN = 1.4  # deviations beyond the largest that a long series is expected to show
_BATCH_CELLS = 16_000  # windows are sorted in batches that fit a processor's cache


def medians(
    values: Floats, starts: Rows, stops: Rows, others: bool = False, toward_zero: bool = False
) -> Floats:
    """The median row of each `values[start:stop]`.

    With `others`, window `i` leaves out row `i`. With `toward_zero`, an even count is settled
    by one more row of zeros.

    >>> medians(np.array([[1.0], [9.0], [2.0]]), [0, 0], [3, 2]).tolist()
    [[2.0], [5.0]]
    """
    starts, counts = np.asarray(starts), np.subtract(stops, starts) - others
    found = np.zeros((len(starts), *values.shape[1:]), values.dtype)
    for count in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == count)
        for part in np.array_split(alike, 1 + len(alike) * values[0].size // _BATCH_CELLS):
            index = starts[part] + np.arange(count)[:, None]
            index += others & (index >= part)
            ranked = np.sort(values[index], axis=0)
            low, high = ranked[(count - 1) // 2], ranked[count // 2]
            found[part] = np.clip(0, low, high) if toward_zero else (low + high) / 2
    return found


def neighbourhoods(cuts: Ints, reach: int) -> tuple[Ints, Ints]:
    """Where each row's neighbours start and stop. No neighbour lies across a cut."""
    here, lengths = np.arange(cuts[-1]), np.diff(cuts)
    starts = np.maximum(here - reach, np.repeat(cuts[:-1], lengths))
    return starts, np.minimum(here + reach + 1, np.repeat(cuts[1:], lengths))


def limit_factor(count: int) -> float:
    """The highest gap that `count` snapshots make likely, as a multiple of the usual gap."""
    # The largest of n normal draws grows as sqrt(2 ln n), so a long series needs a higher limit.
    deviations = max(_DEVIATIONS, math.sqrt(2 * math.log(count)) + _MARGIN)
    return (1 + deviations * _SCATTER) ** 2


def usual(gaps: Floats) -> Floats:
    """For each gap, the median of the gaps around it.

    Each side is judged alone and the higher median counts, so that a calm stretch doesn't make
    events of a noisy stretch beside it. A gap that a quarter of the snapshots reach is usual too.
    """
    width, here = min(_WIDE, len(gaps)), np.arange(len(gaps))
    quantiles = np.quantile(sliding_window_view(gaps, width), [1 / 2, 3 / 4], axis=1)
    median, quartile = quantiles.take([here - width + 1, here], axis=1, mode="clip").max(axis=1)
    return np.asarray(np.maximum(median, quartile / 3 * (len(gaps) >= _WIDE / 2)))
