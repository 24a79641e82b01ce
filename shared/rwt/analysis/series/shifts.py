"""Finding the places where a series moves to a new level and stays there."""

import bisect
import math
import sys
from collections.abc import Iterator, Sequence
from statistics import median_low

import numpy as np

from rwt.analysis.series.aspects import ROUNDING, Aspect
from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.windows import limit_factor, medians

OVER_SLOPE = 4.0  # steady drift puts two windows twice as far apart as one window's halves
_STRIDES = 1, 2, 4, 8  # multiples of the shortest window, to find ever fainter or slower shifts
_WINDOWS_AROUND = 12  # to each side, from which the usual gap across a cut is learnt
_MEDIAN_VARIANCE = math.pi / 2  # the variance of a median over that of a mean

Step = tuple[float, float]
"""The gap between the two sides of a shift, and its limit."""


def find_shifts(aspects: Sequence[Aspect], options: ChangeOptions) -> dict[int, list[Step | None]]:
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
        sides = medians(aspect.points, np.array([start, near]), np.array([near, stop]))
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
        away = np.abs(self.cuts - cut)
        around = self.gaps[(away > self.width // 2) & (away < _WINDOWS_AROUND * self.width)]
        faint = math.inf
        if len(around) >= 4 * self.options.lasting - 2:
            faint = max(chance * shrinkage, limit_factor(1) * float(np.median(around)))
        # Drift slopes both sides, where a spike would slope only one. But part of a slope is no
        # faint shift: a wider window will take the slope whole.
        slopes = OVER_SLOPE * aspect.slopes([start, cut], [cut, stop])
        limit = min(max(sudden, slopes.min()), max(faint, slopes.max())) / self.options.sensitivity
        floor = aspect.floor[cut - 1 : cut + 1].max() * (shrinkage if aspect.least_is_noise else 1)
        return aspect.across(start, cut, stop)[0], max(limit, floor)

    def _window(self, cut: int) -> tuple[int, int] | None:
        """The start and stop of the rows on both sides of a cut. None if a side is too short."""
        place = bisect.bisect(self.bounds, self.aspect.times[cut])
        start, stop = self.aspect.times.searchsorted(self.bounds[place - 1 : place + 1])
        start, stop = max(start, cut - self.width), min(stop, cut + self.width)
        return (start, stop) if min(cut - start, stop - cut) >= self.options.lasting else None


def _shrinkage(before: int, after: int) -> float:
    """The chance gap between the medians of so many snapshots, over that between two of them."""
    return math.sqrt(_MEDIAN_VARIANCE * (1 / before + 1 / after) / 2)
