"""From what was measured of each snapshot to its surprise and its kind."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, pairwise, repeat
from typing import NamedTuple

import numpy as np

from rwt.analysis.series import aspects
from rwt.analysis.series.detection import MIN_SNAPSHOTS, Findings, drifts, find_changes
from rwt.analysis.series.explaining import Explainer
from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.snapshots import Snapshots
from rwt.analysis.series.timeline import ASPECTS, Changes, Drift, Snapshot
from rwt.analysis.series.windows import limit_factor, usual
from rwt.arrays import Floats, Ints, Mask
from rwt.options import VerdictOptions
from rwt.signatures import Signature
from rwt.sources.activity import Activities

_STRUCTURE, _VOLUME, _TURNOVER = range(len(ASPECTS))
_ODD_LENGTH = 0.2  # as a share of the usual length


class Measured(NamedTuple):
    """A row for each snapshot."""

    names: list[str]
    nodes: Ints
    edges: Ints
    activities: Activities | None
    """None with bare signatures, which know nothing of weights or ids."""
    signatures: dict[int, Signature]
    """By index, for the snapshots that are whole and have edges."""


def judge(
    opened: Snapshots, measured: Measured, options: ChangeOptions, verdict: VerdictOptions
) -> Changes:
    names, nodes, edges, activities, signatures = measured
    count = len(names)
    lengths = np.ones(count) if opened.lengths is None else opened.lengths
    slots, lengths = np.flatnonzero(lengths), lengths[lengths > 0]
    whole = np.setdiff1d(np.arange(count), [*opened.partial]).astype(np.int64)
    active = whole[edges[whole] > 0]
    # A period much longer or shorter than the rest has another structure for that reason alone.
    thick = whole[(edges[whole] >= aspects.THIN) & (abs(lengths[whole] - 1) < _ODD_LENGTH)]
    volumes, unit, weighted = edges.astype(float), 1.0, False
    if activities is not None:
        volumes, unit = activities["volume"], np.median(activities["typical"][active]) or 1.0
        weighted = bool(np.ptp(activities["heaviest"][active]))

    sizes = _at_usual_length(np.column_stack([nodes, edges, volumes / unit]), lengths, weighted)
    volume = aspects.volume(whole, sizes[whole], verdict)
    # Nodes are also judged alone, since noisy weights would hide a change in their steady count.
    judged = [volume, replace(volume, points=volume.points[:, :1])]
    if len(thick) > 1:
        judged.append(aspects.structure({at: signatures[at] for at in thick.tolist()}, verdict))
        if activities is not None and (turnover := aspects.turnover(thick, activities)):
            judged.append(turnover)
    findings, shifts, period = find_changes(judged, edges, slots, opened.calendar, options)
    shares, distances = np.zeros((len(ASPECTS), count)), np.full((len(ASPECTS), count), np.nan)
    limits = np.full(count, np.nan)
    for found in findings:
        rows = ASPECTS.index(found.aspect.name), found.aspect.times
        share = found.gaps / found.limits
        if found is findings[1]:  # the volume covers the nodes, so nodes add only their events
            share *= share > 1
        shares[rows] = np.fmax(shares[rows], share)
        distances[rows] = np.fmax(distances[rows], found.aspect.as_distance(found.gaps))
        if rows[0] == _STRUCTURE:
            limits[rows[1]] = found.aspect.as_distance(found.limits)
    over = shares > 1

    burst = np.zeros(count)
    if activities is not None and weighted and verdict.size_filter and len(active) >= MIN_SNAPSHOTS:
        units = unit * lengths[active].clip(1)
        heights = aspects.bursts(activities[active], slots[active] % period, units)
        burst[active], stands_out = _burst_shares(heights, options)
        over[_VOLUME, active] |= stands_out

    kinds = np.array(["empty", "thin", "steady"], object)[np.digitize(edges, [1, aspects.THIN])]
    kinds[[*opened.partial]] = "partial"
    kinds[over.any(axis=0)] = "spike"
    kinds[shifts] = "shift"
    changed = [_in_words([*compress(ASPECTS, flags)]) or None for flags in over.T.tolist()]
    columns = (
        *(range(count), names, kinds, changed),
        _nan_as_none(distances[_STRUCTURE]),
        _nan_as_none(limits),
        _nan_as_none(np.exp(-distances[_VOLUME])),
        *(nodes.tolist(), edges.tolist(), (shares.sum(axis=0) + burst).tolist()),
        volumes.tolist(),
        _nan_as_none(distances[_TURNOVER]),
    )
    by_burst = burst > np.where(shares > 1, shares, 0).max(axis=0)
    events = np.flatnonzero(over.any(axis=0)).tolist()
    explain = Explainer(opened, edges, shifts, events, slots % period, by_burst)
    return Changes(
        snapshots=list(map(Snapshot, *columns, repeat(explain))),
        drifts=list(_drifts(findings, [0, *shifts, count], options)),
        every=opened.every,
        method=next(iter(signatures.values())).method,
        signatures=signatures,
        rhythm=period if period > 1 else None,
        skipped_rows=opened.skipped,
        shares=dict(zip(ASPECTS, shares, strict=True)) | {"volume": shares[_VOLUME] + burst},
        lost_layers=_lost_layers(measured),
    )


def _at_usual_length(sizes: Floats, lengths: Floats, weighted: bool) -> Floats:
    """Nodes, edges and volume, had each period been of the usual length.

    Weight grows in step with time. Distinct nodes and edges grow by anything from nothing to as
    much, and within that range their counts are taken from the last ordinary period.
    """
    rates = sizes / lengths[:, None]
    ordinary = np.flatnonzero(abs(lengths - 1) <= max(_ODD_LENGTH, abs(lengths - 1).min()))
    before = sizes[ordinary[ordinary.searchsorted(np.arange(len(sizes))) - 1]]
    likely = before.clip(np.minimum(sizes, rates), np.maximum(sizes, rates))
    return np.column_stack([likely[:, :2], (rates if weighted else likely)[:, 2]])


def _lost_layers(measured: Measured) -> list[str]:
    """The layers that the newest snapshot lacks, though the previous snapshot has them."""
    *_, (before, earlier), (newest, latest) = measured.signatures.items()
    had, has = ({*each.layers, *each.ignored} for each in (earlier, latest))
    if measured.activities is not None:
        # A table that has lost its weights counts 1 for each row, as a log with few repeats does.
        last, own = measured.activities[[before, newest]]
        if own["heaviest"] == own["typical"] == 1 and not 1 <= last["typical"] < 1.2:
            has -= {"weights"}
    return sorted(had - has) if newest == len(measured.names) - 1 else []


def _burst_shares(heights: Floats, options: ChangeOptions) -> tuple[Floats, Mask]:
    """Each burst over the whole series' limit, and whether the burst exceeds the local limit.

    So a burst that goes on keeps its surprise, and yet is no event in every snapshot.
    """
    factor = limit_factor(len(heights)) / options.sensitivity
    shares = heights / (factor * max(float(np.median(heights)), 2.0))
    return shares, (shares > 1) & (heights > factor * usual(heights))


def _nan_as_none(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def _in_words(names: list[str]) -> str:
    return " and ".join(", ".join(names).rsplit(", ", 1))


def _drifts(findings: list[Findings], cuts: list[int], options: ChangeOptions) -> Iterator[Drift]:
    width = 2 * options.lasting - 1
    for start, stop in pairwise(cuts):
        # A shift may take a few snapshots, which are no drift.
        start, stop = start + width * (start > 0), stop - width * (stop < cuts[-1])
        over = {
            f.aspect.name
            for f in findings
            if drifts(f.aspect, start, stop, width, options.sensitivity)
        }
        if over:
            yield Drift(start, stop - 1, _in_words([name for name in ASPECTS if name in over]))
