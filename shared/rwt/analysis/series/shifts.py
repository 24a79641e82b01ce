"""Finding the places where a series moves to a new level and stays there."""

import bisect
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rwt.analysis.series.aspects import ROUNDING, Aspect
from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.windows import limit_factor, medians, usual
from rwt.arrays import Floats

OVER_SLOPE = 4.0  # steady drift puts two windows twice as far apart as one window's halves
_WIDENINGS = 1, 2, 4, 8  # multiples of the shortest window, to find ever fainter or slower shifts
_WINDOWS_AROUND = 12  # to each side, from which the usual gap across a cut is learnt
_STRIDE_SLACK = 1.5  # a gap between strided windows may fall this far short of the exact one
_MEDIAN_VARIANCE = math.pi / 2  # the variance of a median over that of a mean


class Shift(NamedTuple):
    time: int
    """The first snapshot of the new level."""
    gap: float
    limit: float
    width: int
    """The width of the windows that showed the shift."""


class ShiftSearch:
    """The search of one aspect. A cut at `t` lies between row `t - 1` and row `t`."""

    def __init__(self, aspect: Aspect, options: ChangeOptions) -> None:
        self.aspect, self.floor = aspect, aspect.floor
        self.lasting, self.sensitivity = options.lasting, options.sensitivity
        self.cuts = [0, len(aspect)]
        self.steps = aspect.gap(aspect.points[:-1], aspect.points[1:])
        self.step_limits = limit_factor(len(self.steps)) * usual(self.steps) / options.sensitivity

    def run(self) -> Iterator[Shift]:
        if len(self.aspect) < 2 * self.lasting:
            return
        for stride in _WIDENINGS:
            # `lasting` snapshots are enough to move the median of the shortest window.
            width = (2 * self.lasting - 1) * stride
            across = self._across(width, stride)
            for near in self._candidates(across, width, stride):
                if shift := self._confirm(near, width, across):
                    yield shift

    def _across(self, width: int, stride: int) -> Floats:
        """The gap between the windows on either side of each cut. Wide windows move in strides."""
        count, apart = len(self.aspect), width // stride
        stops = np.arange(stride, count + width, stride)
        windows = medians(self.aspect.points, (stops - width).clip(0), stops.clip(max=count))
        if len(windows) <= apart:
            return np.zeros(count - 1)
        gaps = self.aspect.gap(windows[:-apart], windows[apart:])
        return gaps.take((np.arange(1, count) - (stride + 1) // 2) // stride, mode="clip")

    def _candidates(self, across: Floats, width: int, stride: int) -> list[int]:
        """The cuts that chance alone can't explain, clearest first."""
        shrinkage = _shrinkage(width, width)
        chance = np.maximum(self.step_limits * shrinkage, self._lowered(self.floor[1:], shrinkage))
        excess = (across / chance)[stride - 1 :: stride]
        order = np.argsort(-excess, kind="stable")
        return list((stride * (order[excess[order] > 1] + 1)).tolist())

    def _confirm(self, near: int, width: int, across: Floats) -> Shift | None:
        """The shift that lies near a candidate cut, given the shifts found so far."""
        place = bisect.bisect(self.cuts, near)
        start, stop = self.cuts[place - 1 : place + 1]
        if min(near - start, stop - near) < self.lasting:
            return None
        cut = self._locate(max(near - width, start), near, min(near + width, stop))
        start, stop = max(cut - width, start), min(cut + width, stop)
        if min(cut - start, stop - cut) < self.lasting:
            return None
        sudden = self._sudden_limit(start, cut, stop)
        faint = self._faint_limit(start, cut, stop, across, width)
        if _STRIDE_SLACK * across[max(cut - 2, 0) : cut + 1].max() < min(sudden, faint):
            return None  # most candidates end here, before any more medians are taken
        gap = float(self.aspect.across(np.array([start]), np.array([cut]), np.array([stop]))[0])
        slopes = OVER_SLOPE * self.aspect.slopes(np.array([start, cut]), np.array([cut, stop]))
        # Drift slopes both sides, where a spike would slope only one. But part of a slope is no
        # faint shift: a wider window will take the slope whole.
        sudden, faint = max(sudden, slopes.min()), max(faint, slopes.max())
        floor = self._lowered(self.floor[cut - 1 : cut + 1], _shrinkage(cut - start, stop - cut))
        limit = float(max(min(sudden, faint), *floor))
        if gap <= limit:
            return None
        self.cuts.insert(place, cut)
        return Shift(int(self.aspect.times[cut]), gap, limit, width)

    def _lowered(self, floor: Floats, shrinkage: float) -> Floats:
        return floor * shrinkage if self.aspect.least_is_noise else floor

    def _sudden_limit(self, start: int, cut: int, stop: int) -> float:
        """The limit for a step that stands out, and at least half of which must stay."""
        step, limit = self.steps[cut - 1], self.step_limits[cut - 1]
        sides = self.steps[start : cut - 1], self.steps[cut : stop - 1]
        pace = max(np.sort(side)[(len(side) - 1) // 2] for side in sides)
        return float(max(limit, step / 2)) if step > max(limit, 2 * pace) else math.inf

    def _faint_limit(self, start: int, cut: int, stop: int, across: Floats, width: int) -> float:
        """The limit for a gap that only shows between medians, learnt from the cuts around."""
        reach = _WINDOWS_AROUND * width
        others = np.arange(max(cut - reach, 1), min(cut + reach, len(self.aspect)))
        first = bisect.bisect_left(self.cuts, others[0]) - 1
        cuts = np.array(self.cuts[first : bisect.bisect(self.cuts, others[-1]) + 1])
        place = np.searchsorted(cuts, others)
        room = np.minimum(cuts[place] - others, others - cuts[place - 1])
        others = others[(room > width // 2) & (np.abs(others - cut) > width // 2)]
        if len(others) < 2 * width:
            return math.inf
        chance = self.step_limits[cut - 1] * _shrinkage(cut - start, stop - cut)
        around = limit_factor(1) * np.median(across[others - 1]) / self.sensitivity
        return float(max(chance, around))

    def _locate(self, start: int, near: int, stop: int) -> int:
        """The cut that leaves the snapshots closest to the median of their side."""
        points = self.aspect.points[start:stop]
        sides = medians(self.aspect.points, np.array([start, near]), np.array([near, stop]))
        scale = max(self.step_limits[near - 1], self.floor[near])
        to_before, to_after = (self.aspect.gap(points, side) / scale for side in sides)
        # A spike belongs to neither side, and goes with the earlier side, to be flagged too.
        stray = np.minimum(to_before, to_after) > 1
        costs = np.cumsum(np.where(stray, -ROUNDING, to_before - to_after))
        return start + 1 + int(np.argmin(costs[:-1]))


def _shrinkage(before: int, after: int) -> float:
    """The chance gap between the medians of so many snapshots, over that between two of them."""
    return math.sqrt(_MEDIAN_VARIANCE * (1 / before + 1 / after) / 2)
