"""Finding the places where a series moves to a new level and stays there."""

import bisect
import math
from collections.abc import Iterator

import numpy as np

from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.variation import (
    OVER_SLOPE,
    ROUNDING,
    USUAL_TO_LIMIT,
    Floats,
    Series,
    limits,
    medians,
)

_WIDENINGS = 1, 2, 4, 8  # of the shortest window, to find ever fainter or slower shifts
_WINDOWS_AROUND = 12  # to each side, from which the usual gap across a cut is learnt
_MEDIAN_VARIANCE = math.pi / 2  # a median's over a mean's


class ShiftSearch:
    """A cut at `t` parts snapshot `t - 1` from snapshot `t`."""

    def __init__(self, series: Series, options: ChangeOptions, floor: Floats) -> None:
        self.series, self.floor = series, floor
        self.lasting, self.sensitivity = options.lasting, options.sensitivity
        self.cuts = [0, len(series)]
        self.steps = series.steps()
        self.step_limits = limits(self.steps) / options.sensitivity

    def run(self) -> dict[int, tuple[Floats, Floats]]:
        """Each shift's position, gap and limit."""
        found: dict[int, tuple[Floats, Floats]] = {}
        if len(self.series) < 2 * self.lasting:
            return found
        cuts = np.arange(1, len(self.series))
        # It takes `lasting` snapshots to move the median of the shortest window.
        for width in ((2 * self.lasting - 1) * times for times in _WIDENINGS):
            starts, stops = np.maximum(cuts - width, 0), np.minimum(cuts + width, len(self.series))
            across = self.series.across(starts, cuts, stops)
            for near in self._candidates(across, width):
                if shift := self._confirm(near, width, across):
                    found[shift[0]] = shift[1:]
                    bisect.insort(self.cuts, shift[0])
        return found

    def _candidates(self, across: Floats, width: int) -> Iterator[int]:
        """The cuts that chance alone can't explain, clearest first."""
        chance = np.maximum(self.step_limits * _shrinkage(width, width), self.floor)
        excess = (across / chance).max(axis=1)
        return (int(at) + 1 for at in np.argsort(-excess, kind="stable") if excess[at] > 1)

    def _confirm(self, near: int, width: int, across: Floats) -> tuple[int, Floats, Floats] | None:
        """The shift that lies near a candidate cut, given the shifts found so far."""
        place = bisect.bisect(self.cuts, near)
        start, stop = self.cuts[place - 1 : place + 1]
        if min(near - start, stop - near) < self.lasting:
            return None
        cut = self._locate(max(near - width, start), near, min(near + width, stop))
        start, stop = max(cut - width, start), min(cut + width, stop)
        if min(cut - start, stop - cut) < self.lasting:
            return None
        gap = self.series.across(np.array([start]), np.array([cut]), np.array([stop]))[0]
        limit = np.minimum(
            self._sudden(start, cut, stop), self._faint(start, cut, stop, across, width)
        )
        limit = np.maximum(limit, self.floor)
        return (cut, gap, limit) if (gap > limit).any() else None

    def _sudden(self, start: int, cut: int, stop: int) -> Floats:
        """The limit for a step that stands out, and at least half of which must stay."""
        step, limit = self.steps[cut - 1], self.step_limits[cut - 1]
        sides = self.steps[start : cut - 1], self.steps[cut : stop - 1]
        pace = np.max([np.quantile(side, 0.5, axis=0, method="lower") for side in sides], axis=0)
        # Drift slopes both sides, where a spike would slope only one.
        slopes = self.series.slopes(np.array([start, cut]), np.array([cut, stop]))
        staying = np.max([limit, step / 2, OVER_SLOPE * slopes.min(axis=0)], axis=0)
        return np.where(step > np.maximum(limit, 2 * pace), staying, np.inf)

    def _faint(self, start: int, cut: int, stop: int, across: Floats, width: int) -> Floats:
        """The limit for a gap that only shows between medians. It needs other cuts to judge by."""
        reach = _WINDOWS_AROUND * width
        others = np.arange(max(cut - reach, 1), min(cut + reach, len(self.series)))
        place = np.searchsorted(self.cuts, others)
        room = np.minimum(
            np.take(self.cuts, place) - others, others - np.take(self.cuts, place - 1)
        )
        others = others[(room > width // 2) & (np.abs(others - cut) > width // 2)]
        if len(others) < 2 * width:
            return np.full(2, np.inf)
        chance = self.step_limits[cut - 1] * _shrinkage(cut - start, stop - cut)
        usual = USUAL_TO_LIMIT * np.median(across[others - 1], axis=0)
        # Part of a slope is no shift. A wider window will take the slope whole.
        slopes = self.series.slopes(np.array([start, cut]), np.array([cut, stop]))
        return np.asarray(
            np.vstack([chance, usual / self.sensitivity, OVER_SLOPE * slopes]).max(axis=0)
        )

    def _locate(self, start: int, near: int, stop: int) -> int:
        """The cut that leaves the snapshots closest to the median of their side."""
        points = self.series.points[start:stop]
        sides = medians(self.series.points, np.array([start, near]), np.array([near, stop]))
        scale = np.maximum(self.step_limits[near - 1], self.floor)
        to_before, to_after = (self.series.gap(points, sides[:, None]) / scale).sum(axis=-1)
        # A spike belongs to neither side, and goes with the earlier one so as to be flagged too.
        stray = np.minimum(to_before, to_after) > 1
        costs = np.cumsum(np.where(stray, -ROUNDING, to_before - to_after))
        return start + 1 + int(np.argmin(costs[:-1]))


def _shrinkage(before: int, after: int) -> float:
    """The chance gap between the medians of so many snapshots, over that between two of them."""
    return math.sqrt(_MEDIAN_VARIANCE * (1 / before + 1 / after) / 2)
