"""Finding shifts, spikes and drift in a series.

Shifts come first and cut the series into stretches. Each snapshot is then held against the median
of its neighbours in its own stretch, so the snapshots beside a shift don't look like spikes.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.shifts import ShiftSearch
from rwt.analysis.series.variation import (
    OVER_SLOPE,
    ROUNDING,
    Floats,
    Positions,
    Series,
    limits,
    medians,
    routine,
)
from rwt.comparison import MIN_SIZE_RATIO
from rwt.options import VerdictOptions

MIN_SNAPSHOTS = 4
_NEIGHBOURS = 7  # to each side, in a baseline
_OVER_NOISE = 3.0
_MAX_DETOUR = 1.3  # over the direct gap, for a snapshot that counts as on the way


class Drift(NamedTuple):
    """A stretch with no shift in it, which yet ends far from where it began."""

    first: int
    last: int
    gap: Floats
    limit: Floats


class Findings(NamedTuple):
    """A row for each snapshot. A shift's row holds the gap between the stretches that it parts."""

    gaps: Floats
    limits: Floats
    shifts: list[int]
    spikes: list[int]
    drifts: list[Drift]


def find_changes(
    series: Series, times: Positions, options: ChangeOptions, verdict: VerdictOptions
) -> Findings:
    """Judge a series of two snapshots or more. Too short a series gets infinite limits.

    `times` numbers the snapshots, and skips the empty ones.
    """
    if len(series) < MIN_SNAPSHOTS:
        gaps = _gaps_to_baselines(series, *_neighbourhoods([0, len(series)], _NEIGHBOURS))
        return Findings(gaps, np.full_like(gaps, np.inf), [], [], [])
    # What `compare` calls similar is never a change, and nor is what sampling explains.
    size_floor = -math.log(MIN_SIZE_RATIO) if verdict.size_filter else np.inf
    floor = np.array([max(verdict.alpha, _OVER_NOISE * series.noise), size_floor]) + ROUNDING
    search = ShiftSearch(series, options, floor)
    shifts = search.run()

    starts, stops = _neighbourhoods(search.cuts, max(_NEIGHBOURS, options.lasting))
    gaps = _gaps_to_baselines(series, starts, stops)
    lags = _lag_limits(series, search.steps, starts, stops)
    usual = np.max([limits(gaps), routine(gaps, times), lags], axis=0)
    limit = np.maximum(usual / options.sensitivity, floor)
    for cut in shifts:
        _excuse_transition(series, cut, starts[cut - 1], stops[cut], gaps, limit)
    for cut, (gap, shift_limit) in shifts.items():
        gaps[cut], limit[cut] = gap, shift_limit
    flagged = np.flatnonzero((gaps > limit).any(axis=1)).tolist()
    spikes = [at for at in flagged if at not in shifts]
    drifts = _drifts(series, search.cuts, options.lasting, np.maximum(search.step_limits, floor))
    return Findings(gaps, limit, sorted(shifts), spikes, list(drifts))


def _drifts(series: Series, cuts: list[int], lasting: int, step_limits: Floats) -> Iterator[Drift]:
    width = 2 * lasting - 1
    for start, stop in pairwise(cuts):
        # A shift may take a few snapshots, and those are no drift.
        start, stop = start + width * (start > 0), stop - width * (stop < len(series))
        if stop - start >= 2 * width:
            starts = np.array([start, stop - width])
            gap = series.gap(*medians(series.points, starts, starts + width))
            limit = np.maximum(step_limits[start], step_limits[stop - 2])
            if (gap > limit).any():
                yield Drift(start, stop - 1, gap, limit)


def _neighbourhoods(cuts: list[int], reach: int) -> tuple[Positions, Positions]:
    """Where each snapshot's neighbours start and stop. They never lie across a cut."""
    here, lengths = np.arange(cuts[-1]), np.diff(cuts)
    starts = np.maximum(here - reach, np.repeat(cuts[:-1], lengths))
    return starts, np.minimum(here + reach + 1, np.repeat(cuts[1:], lengths))


def _gaps_to_baselines(series: Series, starts: Positions, stops: Positions) -> Floats:
    baselines = medians(series.points, starts, stops, without=np.arange(len(series)))
    return series.gap(series.points, baselines)


def _lag_limits(series: Series, steps: Floats, starts: Positions, stops: Positions) -> Floats:
    """Near the end of a stretch the neighbours lie to one side, so drift alone makes a gap."""
    here = np.arange(len(series))
    lopsided = np.abs((here - starts) - (stops - 1 - here)) / (stops - starts)
    # The slope is taken on the longer side alone, so that a spike can't excuse itself.
    ahead = stops - 1 - here > here - starts
    starts, stops = np.where(ahead, here + 1, starts), np.where(ahead, stops, here)
    lags, near_end = np.zeros((len(series), 2)), (lopsided > 0) & (stops - starts > 2)
    if near_end.any():
        starts, stops = starts[near_end], stops[near_end]
        # Drift shows in most steps. Other spikes tilt the side too, but in only a few.
        covered = medians(steps, starts, stops - 1) * (stops - starts)[:, None] / 2
        lags[near_end] = np.minimum(series.slopes(starts, stops), covered)
    return np.asarray(OVER_SLOPE * lopsided[:, None] * lags)


def _excuse_transition(
    series: Series, cut: int, start: int, stop: int, gaps: Floats, limit: Floats
) -> None:
    """Snapshots that touch a shift and lie on the way from one side to the other are part of it."""
    sides = medians(series.points, np.array([start, cut]), np.array([cut, stop]))
    direct = series.gap(sides[0], sides[1])
    for outwards in (range(cut - 1, start, -1), range(cut + 1, stop)):
        for at in outwards:
            detour = series.gap(series.points[at], sides).sum(axis=0)
            over = gaps[at] > limit[at]
            if not over.any() or (detour > _MAX_DETOUR * direct)[over].any():
                break
            limit[at] = np.maximum(limit[at], np.maximum(direct, gaps[at]))
