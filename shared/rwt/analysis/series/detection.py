"""Finding shifts, spikes and drift in the aspects of a series.

Rhythms are taken out first. Shifts then cut the series into stretches, and each snapshot is held
against the median of its neighbours in its own stretch, so a shift causes no spikes.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwt.analysis.series.aspects import Aspect
from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.rhythms import has_slipped, same_phase, without_rhythm
from rwt.analysis.series.shifts import OVER_SLOPE, Shift, ShiftSearch
from rwt.analysis.series.windows import (
    NEIGHBOURS,
    limit_factor,
    medians,
    neighbourhoods,
    scatter_of,
    usual,
)
from rwt.arrays import Floats, Ints

MIN_SNAPSHOTS = 4
_MAX_DETOUR = 1.3  # a snapshot is on the way if the path through it is at most this much longer


class Findings(NamedTuple):
    """One aspect's gaps and limits. A shift's gap is that between the stretches on its sides."""

    aspect: Aspect
    """The aspect without its rhythm."""
    gaps: Floats
    limits: Floats
    """NaN if the series is too short."""
    step_limits: Floats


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
    clocked = [replace(aspect, times=slots[aspect.times]) for aspect in aspects]
    even, periods = zip(*(without_rhythm(aspect, calendar) for aspect in clocked), strict=True)
    period = next((period for period in periods if period > 1), 1)
    searches = [
        ShiftSearch(replace(aspect, points=level.points), options)
        for aspect, level in zip(aspects, even, strict=True)
    ]
    shifts = _merged([list(search.run()) for search in searches])
    times = sorted({shift.time for own in shifts for shift in own})
    findings = []
    for aspect, search, own in zip(aspects, searches, shifts, strict=True):
        findings.append(found := _judge(search, edges, slots, period, own, times))
        if period > 1 and not calendar:
            over = (found.gaps > found.limits) & ~np.isin(aspect.times, times)
            for row in np.flatnonzero(over).tolist():
                if has_slipped(aspect, period, row, found.limits[row]):
                    found.limits[row] = found.gaps[row]
    return findings, times, period


def drift(found: Findings, start: int, stop: int, width: int) -> Floats:
    """The distance between the first and last `width` snapshots of a stretch, and its limit."""
    aspect = found.aspect
    start, stop = np.searchsorted(aspect.times, [start, stop])
    if stop - start < 2 * width:
        return np.full(2, np.nan)
    starts = np.array([start, stop - width])
    gap = aspect.gap(*medians(aspect.points, starts, starts + width))[0]
    limit = max(found.step_limits[[start, stop - 2]].max(), *aspect.floor[starts])
    return aspect.as_distance(np.array([gap, limit]))


def _merged(shifts: list[list[Shift]]) -> list[list[Shift]]:
    """Aspects may place one shift a little apart. The sharpest aspect decides the place."""
    placed: dict[int, set[int]] = {}
    merged: list[list[Shift]] = [[] for _ in shifts]
    entries = [(owner, shift) for owner, own in enumerate(shifts) for shift in own]
    for owner, shift in sorted(entries, key=lambda e: (e[1].width, -e[1].gap / e[1].limit)):
        around = range(shift.time - shift.width // 2, shift.time + shift.width // 2 + 1)
        near = [time for time in around if owner not in placed.get(time, {owner})]
        time = min(near, key=lambda time: abs(time - shift.time), default=shift.time)
        placed.setdefault(time, set()).add(owner)
        merged[owner].append(shift._replace(time=time))
    return merged


def _judge(
    search: ShiftSearch, edges: Ints, slots: Ints, period: int, own: list[Shift], times: list[int]
) -> Findings:
    aspect, cuts = search.aspect, [0]
    for cut in np.searchsorted(aspect.times, times).tolist():
        if cuts[-1] + 1 < cut < len(aspect) - 1:  # each row needs a neighbour
            cuts.append(cut)
    starts, stops = neighbourhoods(np.array([*cuts, len(aspect)]), max(NEIGHBOURS, search.lasting))
    gaps = aspect.gap(aspect.points, medians(aspect.points, starts, stops, others=True))
    if len(aspect) < MIN_SNAPSHOTS:
        return Findings(aspect, gaps, np.full(len(aspect), np.nan), search.step_limits)
    typical, phases = usual(gaps), slots[aspect.times] % period
    # Small snapshots differ more by chance, and so do the quiet days of a rhythm.
    if aspect.noise_power:
        sizes = edges[aspect.times].astype(float)
        normal = same_phase(sizes, phases, period) if period > 1 else medians(sizes, starts, stops)
        typical *= (normal.clip(aspect.few_edges) / sizes).clip(1) ** aspect.noise_power
    if period > 1:
        typical = np.maximum(typical, same_phase(gaps, phases, period))
    lags = _lag_limits(aspect, search.steps, starts, stops)
    factor = limit_factor(len(gaps), scatter_of(gaps, typical))
    limits = np.maximum(np.maximum(factor * typical, lags) / search.sensitivity, search.floor)
    for cut in cuts[1:]:
        _excuse_transition(aspect, cut, starts[cut - 1], stops[cut], gaps, limits)
    if len(cuts) > 1:
        at, width = np.array(cuts[1:]), 2 * search.lasting - 1
        sides = np.maximum(starts[at - 1], at - width), at, np.minimum(stops[at], at + width)
        gaps[at] = np.maximum(gaps[at], aspect.across(*sides))
    for shift in own:
        row = np.searchsorted(aspect.times, shift.time)
        if row < len(aspect) and aspect.times[row] == shift.time:
            gaps[row], limits[row] = shift.gap, shift.limit
    return Findings(aspect, gaps, limits, search.step_limits)


def _lag_limits(aspect: Aspect, steps: Floats, starts: Ints, stops: Ints) -> Floats:
    """Near the end of a stretch the neighbours lie to one side, so drift alone makes a gap."""
    here = np.arange(len(aspect))
    lopsided = np.abs((here - starts) - (stops - 1 - here)) / (stops - starts)
    # The slope is taken on the longer side alone, so that a spike can't excuse itself.
    ahead = stops - 1 - here > here - starts
    starts, stops = np.where(ahead, here + 1, starts), np.where(ahead, stops, here)
    lags, near_end = np.zeros(len(aspect)), (lopsided > 0) & (stops - starts > 2)
    if near_end.any():
        starts, stops = starts[near_end], stops[near_end]
        # Drift shows in most steps. Other spikes tilt the side too, but in only a few.
        covered = medians(steps, starts, stops - 1) * (stops - starts) / 2
        lags[near_end] = np.minimum(aspect.slopes(starts, stops), covered)
    return np.asarray(OVER_SLOPE * lopsided * lags)


def _excuse_transition(
    aspect: Aspect, cut: int, start: int, stop: int, gaps: Floats, limits: Floats
) -> None:
    """Snapshots that touch a shift and lie between its two sides belong to the shift."""
    sides = medians(aspect.points, np.array([start, cut]), np.array([cut, stop]))
    direct = aspect.gap(*sides)[0]
    for outwards in (range(cut - 1, start, -1), range(cut + 1, stop)):
        for at in outwards:
            detour = aspect.gap(sides, aspect.points[at]).sum()
            if gaps[at] <= limits[at] or detour > _MAX_DETOUR * direct:
                break
            limits[at] = max(direct, gaps[at])
