"""Snapshots as points, the gaps between them, and how large a gap a series makes by itself.

A gap has two measures, on its last axis: the RWTScore, and the log of the size ratio.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.comparison import noise, score
from rwt.methods import METHODS
from rwt.options import Method
from rwt.signatures import Signature

Floats = NDArray[np.float64]
Positions = NDArray[np.int64]

MEASURES = "structure", "size"
_WIDE = 40  # snapshots to each side from which the usual gap is learnt
_NARROW = 9  # enough to notice a short restless stretch
# In a steady series the root of a gap is near normal, and its deviation is about this share of its
# median. Taking the share from the series itself would let real changes raise their own limit.
_SCATTER = 0.27
_DEVIATIONS = 4.0  # from the median up to the limit, in a short series
_MARGIN = 1.4  # deviations beyond the largest that a long series is expected to show
USUAL_TO_LIMIT = (1 + _DEVIATIONS * _SCATTER) ** 2
_OVER_ROUTINE = 1.5
OVER_SLOPE = 3.0  # steady drift makes a gap of twice that between a window's halves
ROUNDING = 1e-9  # a gap of this size is no gap
_ROUTINE_COUNT, _ROUTINE_SHARE = 7, 1 / 9  # what recurs this often, like Sundays, is no news
_ROUTINE_RETURNS = 0.75  # if this share of it comes again one period later
_MAX_GATHERED = 4_000_000  # numbers held at once while taking medians


@dataclass(frozen=True, slots=True)
class Series:
    """A row for each snapshot: its rates, then the logs of its node and edge counts."""

    points: Floats
    method: Method
    noise: float
    """The score that sampling alone gives between two of them, typically."""

    @classmethod
    def of(cls, signatures: Sequence[Signature]) -> "Series":
        """From the signatures of graphs that have edges."""
        iterations = min(signature.options.iterations for signature in signatures)
        method = signatures[0].method
        rates = np.array([signature.rates[:, :iterations] for signature in signatures])
        spread = np.array([signature.spread[:, :iterations] for signature in signatures])
        sizes = np.log([(signature.n_nodes, signature.n_edges) for signature in signatures])
        chance = float(np.median(noise(rates, spread, rates, spread, method)))
        return cls(np.hstack([rates.reshape(len(rates), -1), sizes]), method, chance)

    def __len__(self) -> int:
        return len(self.points)

    def gap(self, a: Floats, b: Floats) -> Floats:
        """Both measures, between points or baselines. It broadcasts."""
        a_rates, b_rates = (
            side[..., :-2].reshape(*side.shape[:-1], METHODS[self.method].curves, -1)
            for side in (a, b)
        )
        size = np.abs(a[..., -2:] - b[..., -2:]).max(axis=-1)
        return np.stack([score(a_rates, b_rates, self.method), size], axis=-1)

    def steps(self) -> Floats:
        """The gap from each snapshot to the next."""
        return self.gap(self.points[:-1], self.points[1:])

    def across(self, starts: Positions, cuts: Positions, stops: Positions) -> Floats:
        """The gaps between the medians of `start:cut` and `cut:stop`."""
        return self.gap(medians(self.points, starts, cuts), medians(self.points, cuts, stops))

    def slopes(self, starts: Positions, stops: Positions) -> Floats:
        """The gaps between the two halves of `start:stop`, which show drift."""
        return self.across(starts, (starts + stops) // 2, stops)


def medians(
    values: Floats, starts: Positions, stops: Positions, without: Positions | None = None
) -> Floats:
    """The median row of each `values[start:stop]`, less the row `without` if that is given.

    >>> medians(np.array([[1.0], [9.0], [2.0]]), np.array([0, 0]), np.array([3, 2])).tolist()
    [[2.0], [5.0]]
    """
    width = int((stops - starts).max())
    parts = []
    batch = max(_MAX_GATHERED // (width * values.shape[1]), 1)
    for part in (np.s_[first : first + batch] for first in range(0, len(starts), batch)):
        index = starts[part, None] + np.arange(width)
        inside = index < stops[part, None]
        if without is not None:
            inside &= index != without[part, None]
        ranked = np.where(inside[..., None], values.take(index, axis=0, mode="clip"), np.inf)
        ranked.sort(axis=1)
        rows, counts = np.arange(len(index)), inside.sum(axis=1)
        parts.append((ranked[rows, (counts - 1) // 2] + ranked[rows, counts // 2]) / 2)
    return np.concatenate(parts)


def limits(gaps: Floats) -> Floats:
    """For each gap, the most that the gaps around it make likely.

    Each side is judged alone and the higher limit stands, so that a calm stretch doesn't make
    the restless one beside it look like news.
    """
    # The largest of n normal draws grows as sqrt(2 ln n), so a long series needs a higher limit.
    deviations = max(_DEVIATIONS, math.sqrt(2 * math.log(len(gaps))) + _MARGIN)
    wide, narrow = (_usual_on_higher_side(gaps, width) for width in (_WIDE, _NARROW))
    return np.asarray((1 + deviations * _SCATTER) ** 2 * np.maximum(wide, narrow / 2))


def routine(gaps: Floats, times: Positions) -> Floats:
    """For each gap, a limit above those around it that come back at regular times."""
    windows = _windows(gaps, 2 * _WIDE)
    width = windows.shape[-1]
    rank = max(_ROUTINE_COUNT, round(_ROUTINE_SHARE * width))
    if width < 2 * rank:
        return np.zeros_like(gaps)
    starts = np.clip(np.arange(len(gaps)) - width // 2, 0, len(windows) - 1)
    recurring = np.partition(windows, -rank, axis=-1)[..., -rank][starts]
    # An empty snapshot is as unusual as any, and past the end nothing is known.
    by_time = np.full((times[-1] + 1 + width, 2), np.nan)
    by_time[: times[-1]], by_time[times] = np.inf, gaps
    regular = np.zeros(gaps.shape, bool)
    for period in range(2, width // 3 + 1):
        later = by_time[times + period]
        large = (gaps >= recurring) & ~np.isnan(later)
        tried, again = (
            _windows(each, width).sum(axis=-1) for each in (large, large & (later >= recurring / 2))
        )
        regular |= (again >= _ROUTINE_RETURNS * np.maximum(tried, rank - 1))[starts]
    return np.asarray(_OVER_ROUTINE * recurring * regular)


def _windows(gaps: NDArray[Any], width: int) -> NDArray[Any]:
    return np.lib.stride_tricks.sliding_window_view(gaps, min(width, len(gaps)), axis=0)


def _usual_on_higher_side(gaps: Floats, width: int) -> Floats:
    """The median of the window that ends at each gap or of the one that starts there."""
    windows, here = _windows(gaps, width), np.arange(len(gaps))
    starts = [here - windows.shape[-1] + 1, here]
    return np.asarray(np.median(windows, axis=-1).take(starts, axis=0, mode="clip").max(axis=0))
