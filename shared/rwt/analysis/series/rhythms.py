"""Learning what comes back at regular times, so that a Sunday is held against Sundays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rwt.analysis.series.aspects import Aspect
from rwt.analysis.series.windows import NEIGHBOURS, medians, neighbourhoods
from rwt.arrays import Floats, Ints

_CALENDAR = 7, 24, 168  # for snapshots without times, which may well be days or hours
_OTHER_PERIODS = range(2, 32)
_CYCLES, _OTHER_CYCLES = 3, 7  # events can line up by chance, so other periods need more cycles
_CLEARLY = 0.9  # a rhythm must bring the mean gap down to this share
_SAMPLE = 2_000


def without_rhythm(aspect: Aspect, times: Ints, calendar: Sequence[int]) -> tuple[Aspect, int]:
    """The aspect less its rhythm, and that rhythm's period; 1 if there is none.

    This is the classical decomposition into a level and a season. A snapshot's season is the
    median over the cycles around it, without its own, so an event leaves no trace in a season.
    """
    points, period = aspect.points, _likely_period(aspect, times, calendar or _CALENDAR)
    if period == 1:
        return aspect, 1
    first = np.clip(times - period // 2, times[0], times[-1] + 1 - period)
    starts, stops = np.searchsorted(times, [first, first + period])
    sums = np.vstack([np.zeros_like(points[0]), points.cumsum(axis=0, dtype=float)])
    levels = ((sums[stops] - sums[starts]) / (stops - starts)[:, None]).astype(points.dtype)
    even = points - same_phase(points - levels, times, period)
    even[(even < 0) & (points.min(axis=0) >= 0)] = 0  # a rate must stay a rate
    before, after = (aspect.as_distance(aspect.gap(each, levels)).sum() for each in (points, even))
    # Among so many periods, one often fits the noise. Its season is too small to be a change.
    if after < _CLEARLY * before and (aspect.gap(points, even) > aspect.floor / 2).any():
        return replace(aspect, points=even), period
    return aspect, 1


def same_phase(values: Floats, times: Ints, period: int) -> Floats:
    """For each row, the median of the rows that are a few whole periods away."""
    order = np.argsort(times % period, kind="stable")
    cuts = np.append(0, np.bincount(times % period).cumsum())
    found = np.empty_like(values)
    windows = neighbourhoods(cuts, NEIGHBOURS)
    found[order] = medians(values[order], *windows, others=True, toward_zero=True)
    return found


def has_slipped(aspect: Aspect, period: int, row: int, near: float) -> bool:
    """Whether a snapshot is out of step only because others are missing, as files may be.

    Snapshots within the gap `near` then come in several cycles, and once a period away.
    """
    time, reach = aspect.times[row], _CYCLES * period
    around = slice(*np.searchsorted(aspect.times, [time - reach, time + reach]))
    alike = aspect.times[around][aspect.gap(aspect.points[around], aspect.points[row]) <= near]
    return len(set((alike - time) // period)) >= _CYCLES and period in abs(alike - time)


def _likely_period(aspect: Aspect, times: Ints, calendar: Sequence[int]) -> int:
    """The lag at which snapshots are most alike, if they are less alike at half that lag."""
    points, rows = aspect.points, np.random.default_rng(0).permutation(len(times))[:_SAMPLE]

    def mean_gap(lag: int) -> float:
        later = np.searchsorted(times, times[rows] + lag).clip(max=len(times) - 1)
        met = times[later] == times[rows] + lag
        gaps = aspect.as_distance(aspect.gap(points[rows[met]], points[later[met]]))
        return float(gaps.mean()) if met.any() else np.inf  # a median would miss one day in seven

    best, lowest = 1, np.inf
    for period in dict.fromkeys([*calendar, *_OTHER_PERIODS]):
        if period * (_CYCLES if period in calendar else _OTHER_CYCLES) > times[-1] - times[0] + 1:
            continue
        gap = mean_gap(period)
        # A smooth rhythm is nearly as alike one snapshot off, and always so at its multiples.
        is_rival = period % best == 0 or (best in calendar and period not in calendar)
        beats_best = gap < (_CLEARLY if is_rival else 1) * lowest
        if beats_best and gap < _CLEARLY * mean_gap(period // 2) < np.inf:
            best, lowest = period, gap
    return best
