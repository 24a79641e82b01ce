"""Finding shifts, spikes and drift in the aspects of a series.

Rhythms are taken out first. Shifts then cut the series into stretches, and each snapshot is held
against the median of its neighbours in its own stretch, so a shift causes no spikes.
"""

import bisect
import math
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from rwt.analysis.series.aspects import ROUNDING, Aspect
from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.rhythms import has_slipped, same_phase, without_rhythm
from rwt.analysis.series.windows import NEIGHBOURS, limit_factor, medians, neighbourhoods, usual
from rwt.arrays import Floats, Ints

MIN_SNAPSHOTS = 4
_MAX_DETOUR = 1.3  # a snapshot is on the way if the path through it is at most this much longer
_OVER_SLOPE = 4.0  # steady drift puts two windows twice as far apart as one window's halves
_STRIDES = 1, 2, 4, 8  # multiples of the shortest window, to find ever fainter or slower shifts
_WINDOWS_AROUND = 12  # to each side, from which the usual gap across a cut is learnt
_MEDIAN_VARIANCE = math.pi / 2  # the variance of a median over that of a mean

Step = tuple[float, float]
"""The gap between the two sides of a shift, and its limit."""


class Findings(NamedTuple):
    """One aspect's gaps and limits. A shift's gap is that between the stretches on its sides."""

    aspect: Aspect
    """The aspect without its rhythm."""
    gaps: Floats
    limits: Floats
    """NaN if the series is too short."""


def find_changes(
    aspects: Sequence[Aspect],
    edges: Ints,
    slots: Ints,
    calendar: Sequence[int],
    options: ChangeOptions,
) -> tuple[list[Findings], list[int], int]:
    """Each aspect's findings, the shifts, and the rhythm's period. Needs two snapshots or more.

    `slots` are the snapshots' places on the clock, which rhythms go by. `calendar` has the slots in
    a day and in a week, where the times tell.
    """
    levelled = (without_rhythm(aspect, slots[aspect.times], calendar) for aspect in aspects)
    even, periods = zip(*levelled, strict=True)
    period = next((period for period in periods if period > 1), 1)
    shifts = _shifts(even, options)
    findings = [_spikes(aspect, edges, slots, period, [*shifts], options) for aspect in even]
    for number, (aspect, (_, gaps, limits)) in enumerate(zip(aspects, findings, strict=True)):
        if period > 1 and not calendar:
            for row in np.flatnonzero(gaps > limits).tolist():
                if has_slipped(aspect, period, row, limits[row]):
                    limits[row] = gaps[row]
        for row, steps in zip(aspect.times.searchsorted([*shifts]), shifts.values(), strict=True):
            if step := steps[number]:
                gaps[row], limits[row] = step[0], min(step[1], limits[row])
    return findings, [*shifts], period


def drifts(
    aspects: Sequence[Aspect], cuts: list[int], options: ChangeOptions
) -> Iterator[tuple[int, int, set[str]]]:
    """The first and last snapshot of each stretch that ends far from its start, and the aspects."""
    width = 2 * options.lasting - 1
    for first, end in pairwise(cuts):
        # A shift may take a few snapshots, which are no drift.
        first, end, names = first + width * (first > 0), end - width * (end < cuts[-1]), set()
        for aspect in aspects:
            start, stop = np.searchsorted(aspect.times, [first, end])
            if stop - start >= 2 * width:
                starts = np.array([start, stop - width])
                limits = aspect.step_limits[[start, stop - 2]] / options.sensitivity
                gap = aspect.gap(*medians(aspect.points, starts, starts + width))
                if gap > max(*limits, *aspect.floor[starts]):
                    names.add(aspect.name)
        if names:
            yield first, end - 1, names


def _spikes(
    aspect: Aspect, edges: Ints, slots: Ints, period: int, shifts: list[int], options: ChangeOptions
) -> Findings:
    cuts = [0]
    for cut in np.searchsorted(aspect.times, shifts).tolist():
        if cuts[-1] + 1 < cut < len(aspect) - 1:  # each row needs a neighbour
            cuts.append(cut)
    starts, stops = neighbourhoods(np.array([*cuts, len(aspect)]), max(NEIGHBOURS, options.lasting))
    gaps = aspect.gap(aspect.points, medians(aspect.points, starts, stops, others=True))
    if len(aspect) < MIN_SNAPSHOTS:
        return Findings(aspect, gaps, np.full(len(aspect), np.nan))
    # Small snapshots differ more by chance, and so do the quiet days of a rhythm.
    sizes, times = edges[aspect.times].clip(1).astype(float), slots[aspect.times]
    normal = same_phase(sizes, times, period) if period > 1 else medians(sizes, starts, stops)
    typical = usual(gaps) * (normal.clip(aspect.few_edges) / sizes).clip(1) ** aspect.noise_power
    if period > 1:
        typical = np.maximum(typical, same_phase(gaps, times, period))
    limits = np.maximum(limit_factor(len(gaps)) * typical, _lag_limits(aspect, starts, stops))
    limits = np.maximum(limits / options.sensitivity, aspect.floor)
    for cut in cuts[1:]:  # snapshots beside a shift that lie between its sides belong to it
        rows = cut - 2 + np.flatnonzero(gaps[cut - 2 : cut + 3] > limits[cut - 2 : cut + 3])
        sides = medians(aspect.points, [starts[cut - 1], cut], [cut, stops[cut]])
        detours = aspect.gap(aspect.points[rows], sides[:, None]).sum(axis=0)
        rows = rows[detours <= _MAX_DETOUR * aspect.gap(*sides)]
        limits[rows] = gaps[rows].clip(aspect.gap(*sides))
    return Findings(aspect, gaps, limits)


def _lag_limits(aspect: Aspect, starts: Ints, stops: Ints) -> Floats:
    """Near the end of a stretch the neighbours lie to one side, so drift alone makes a gap."""
    here = np.arange(len(aspect))
    lopsided = np.abs((here - starts) - (stops - 1 - here)) / (stops - starts)
    # The slope is taken on the longer side alone, so that a spike can't excuse itself.
    ahead = stops - 1 - here > here - starts
    starts, stops = np.where(ahead, here + 1, starts), np.where(ahead, stops, here)
    near_end = (lopsided > 0) & (stops - starts > 2)
    starts, stops, lags = starts[near_end], stops[near_end], np.zeros(len(aspect))
    # Drift shows in most steps. Other spikes tilt the side too, but in only a few.
    covered = medians(aspect.steps, starts, stops - 1) * (stops - starts) / 2
    lags[near_end] = np.minimum(aspect.slopes(starts, stops), covered)
    return np.asarray(_OVER_SLOPE * lopsided * lags)


def _shifts(aspects: Sequence[Aspect], options: ChangeOptions) -> dict[int, list[Step | None]]:
    """By the first snapshot of each new level: its step in each aspect that can judge it."""
    shifts, bounds = {}, [0, sys.maxsize]
    for stride in _STRIDES:
        searches = [_Search(aspect, options, stride, bounds) for aspect in aspects]
        candidates = [(*each, search) for search in searches for each in search.candidates()]
        for _, near, search in sorted(candidates, key=lambda each: -each[0]):
            time = search.locate(near)
            if time is not None and (step := search.step(time)) and step[0] > step[1]:
                shifts[time] = [each.step(time) for each in searches]
                bisect.insort(bounds, time)
    return dict(sorted(shifts.items()))


class _Search:
    """One aspect in windows of one width. The cut `t` lies between row `t - 1` and row `t`."""

    def __init__(
        self, aspect: Aspect, options: ChangeOptions, stride: int, bounds: list[int]
    ) -> None:
        """No window reaches across `bounds`, the growing list of the shifts found so far."""
        self.aspect, self.options, self.bounds = aspect, options, bounds
        shortest = 2 * options.lasting - 1  # `lasting` snapshots move the median of so many
        self.width = shortest * stride
        stops = np.arange(stride, len(aspect) + self.width, stride)
        windows = medians(aspect.points, (stops - self.width).clip(0), stops.clip(max=len(aspect)))
        self.cuts = stops[:-shortest]
        self.gaps = aspect.gap(windows[:-shortest], windows[shortest:])

    def candidates(self) -> Iterator[tuple[float, int]]:
        """The cuts that chance alone can't explain, each after its gap's multiple of chance."""
        shrinkage = _shrinkage(self.width, self.width)
        chance = self.aspect.step_limits[self.cuts - 1] * shrinkage / self.options.sensitivity
        floor = self.aspect.floor[self.cuts] * (shrinkage if self.aspect.least_is_noise else 1)
        excess = self.gaps / np.maximum(chance, floor)
        return zip(excess[excess > 1].tolist(), self.cuts[excess > 1].tolist(), strict=True)

    def locate(self, near: int) -> int | None:
        """The time near a cut that leaves the snapshots closest to the median of their side."""
        if not (window := self._window(near)):
            return None
        aspect, (start, stop) = self.aspect, window
        sides = medians(aspect.points, [start, near], [near, stop])
        scale = max(aspect.step_limits[near - 1] / self.options.sensitivity, aspect.floor[near])
        to_before, to_after = aspect.gap(aspect.points[start:stop], sides[:, None]) / scale
        # A spike belongs to neither side, and goes with the earlier side, to be flagged too.
        stray = np.minimum(to_before, to_after) > 1
        costs = np.cumsum(np.where(stray, -ROUNDING, to_before - to_after))
        return int(aspect.times[start + 1 + np.argmin(costs[:-1])])

    def step(self, time: int) -> Step | None:
        aspect, cut = self.aspect, int(self.aspect.times.searchsorted(time))
        if time not in aspect.times[cut : cut + 1] or not (window := self._window(cut)):
            return None
        start, stop = window
        chance, shrinkage = aspect.step_limits[cut - 1], _shrinkage(cut - start, stop - cut)
        # A shift is either one step that stands out from the steps beside it...
        pace = max(map(median_low, (aspect.steps[start : cut - 1], aspect.steps[cut : stop - 1])))
        is_sudden = aspect.steps[cut - 1] > max(chance / self.options.sensitivity, 2 * pace)
        sudden = chance if is_sudden else math.inf
        # ...or a faint gap between medians, which stands out from those at the cuts around.
        reach = _WINDOWS_AROUND * self.width
        near = slice(*self.cuts.searchsorted([cut - reach + 1, cut + reach]))
        around = self.gaps[near][np.abs(self.cuts[near] - cut) > self.width // 2]
        faint = math.inf
        if len(around) >= 4 * self.options.lasting - 2:
            faint = max(chance * shrinkage, limit_factor(1) * float(np.median(around)))
        # Drift slopes both sides, where a spike would slope only one. But part of a slope is no
        # faint shift: a wider window will take the slope whole.
        slopes = _OVER_SLOPE * aspect.slopes([start, cut], [cut, stop])
        limit = min(max(sudden, slopes.min()), max(faint, slopes.max())) / self.options.sensitivity
        floor = aspect.floor[cut - 1 : cut + 1].max() * (shrinkage if aspect.least_is_noise else 1)
        return aspect.across([start], [cut], [stop])[0], max(limit, floor)

    def _window(self, cut: int) -> tuple[int, int] | None:
        """The start and stop of the rows on both sides of a cut. None if a side is too short."""
        place = bisect.bisect(self.bounds, self.aspect.times[cut])
        start, stop = self.aspect.times.searchsorted(self.bounds[place - 1 : place + 1])
        start, stop = max(start, cut - self.width), min(stop, cut + self.width)
        return (start, stop) if min(cut - start, stop - cut) >= self.options.lasting else None


def _shrinkage(before: int, after: int) -> float:
    """The chance gap between the medians of so many snapshots, over that between two of them."""
    return math.sqrt(_MEDIAN_VARIANCE * (1 / before + 1 / after) / 2)
