"""Finding shifts, spikes and drift in the aspects of a series.

Rhythms are taken out first. Shifts then cut the series into stretches, and each snapshot is held
against the median of its neighbours in its own stretch, so a shift causes no spikes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rwt.analysis.series.aspects import Aspect
from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.rhythms import has_slipped, same_phase, without_rhythm
from rwt.analysis.series.shifts import OVER_SLOPE, find_shifts
from rwt.analysis.series.windows import NEIGHBOURS, limit_factor, medians, neighbourhoods, usual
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
    shifts = find_shifts(even, options)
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


def drifting(aspect: Aspect, start: int, stop: int, options: ChangeOptions) -> bool:
    """Whether the last snapshots of a stretch lie far from its first."""
    start, stop = np.searchsorted(aspect.times, [start, stop])
    width = 2 * options.lasting - 1
    if stop - start < 2 * width:
        return False
    starts = np.array([start, stop - width])
    limit = max(*aspect.step_limits[[start, stop - 2]] / options.sensitivity, *aspect.floor[starts])
    return bool(aspect.gap(*medians(aspect.points, starts, starts + width)) > limit)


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
    for cut in cuts[1:]:
        _excuse_transition(aspect, cut, starts[cut - 1], stops[cut], gaps, limits)
    return Findings(aspect, gaps, limits)


def _lag_limits(aspect: Aspect, starts: Ints, stops: Ints) -> Floats:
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
        covered = medians(aspect.steps, starts, stops - 1) * (stops - starts) / 2
        lags[near_end] = np.minimum(aspect.slopes(starts, stops), covered)
    return np.asarray(OVER_SLOPE * lopsided * lags)


def _excuse_transition(
    aspect: Aspect, cut: int, start: int, stop: int, gaps: Floats, limits: Floats
) -> None:
    """Snapshots that touch a shift and lie between its two sides belong to the shift."""
    sides = medians(aspect.points, np.array([start, cut]), np.array([cut, stop]))
    direct = aspect.gap(*sides)
    for outwards in (range(cut - 1, start, -1), range(cut + 1, stop)):
        for at in outwards:
            detour = aspect.gap(sides, aspect.points[at]).sum()
            if gaps[at] <= limits[at] or detour > _MAX_DETOUR * direct:
                break
            limits[at] = max(direct, gaps[at])
