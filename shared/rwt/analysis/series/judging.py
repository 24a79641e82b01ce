"""From what was measured of each snapshot to its surprise and its kind."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.analysis.series import aspects
from rwt.analysis.series.bursts import bursts
from rwt.analysis.series.detection import MIN_SNAPSHOTS, Findings, drift, find_changes
from rwt.analysis.series.explaining import Explainer
from rwt.analysis.series.options import ChangeOptions
from rwt.analysis.series.snapshots import Snapshots
from rwt.analysis.series.timeline import ASPECTS, Changes, Drift, Snapshot, listed
from rwt.analysis.series.windows import Floats, Positions, limit_factor, usual
from rwt.options import VerdictOptions
from rwt.signatures import Signature
from rwt.sources.activity import Activities

_STRUCTURE, _VOLUME, _TURNOVER = range(len(ASPECTS))


class Measured(NamedTuple):
    """A row for each snapshot."""

    names: list[str]
    nodes: Positions
    edges: Positions
    activities: Activities
    signatures: dict[int, Signature]
    """Of those that are whole and have edges."""


def judge(
    opened: Snapshots, measured: Measured, options: ChangeOptions, verdict: VerdictOptions
) -> Changes:
    names, nodes, edges, activities, signatures = measured
    count = len(names)
    whole = np.setdiff1d(np.arange(count), [*opened.partial]).astype(np.int64)
    thick = whole[edges[whole] >= aspects.THIN]
    # A bare signature knows nothing of weights or ids, and then edges stand for the volume.
    active = whole[edges[whole] > 0]
    known = bool((activities["volume"][active] > 0).all())
    volumes = activities["volume"] if known else edges.astype(float)
    unit = float(np.median(activities["typical"][active])) if known else 1.0

    sizes = np.column_stack([nodes, edges, volumes / unit])[whole]
    volume = aspects.volume(whole, sizes, verdict)
    # Nodes are also judged alone, since restless weights would hide a change in their steady count.
    judged = [volume, replace(volume, points=volume.points[:, :1])]
    if len(thick) > 1:
        judged.append(aspects.structure({at: signatures[at] for at in thick.tolist()}, verdict))
        judged += filter(None, [aspects.turnover(thick, activities) if known else None])
    findings, shifts, period = find_changes(judged, edges, opened.calendar, options)
    shares, distances = np.zeros((len(ASPECTS), count)), np.full((len(ASPECTS), count), np.nan)
    limits = np.full(count, np.nan)
    for found in findings:
        rows = ASPECTS.index(found.aspect.name), found.aspect.times
        share = found.gaps / found.limits
        if found is findings[1]:  # the volume covers the nodes, so alone they add only their events
            share *= share > 1
        shares[rows] = np.fmax(shares[rows], share)
        distances[rows] = np.fmax(distances[rows], found.aspect.as_distance(found.gaps))
        if rows[0] == _STRUCTURE:
            limits[rows[1]] = found.aspect.as_distance(found.limits)
    over = shares > 1

    burst = np.zeros(count)
    weighted = known and bool(np.ptp(activities["heaviest"][active]))
    if weighted and verdict.size_filter and len(active) >= MIN_SNAPSHOTS:
        heights = bursts(activities[active], active % period, unit)
        burst[active], stands_out = _burst_shares(heights, options)
        over[_VOLUME, active] |= stands_out

    kinds = np.array(["empty", "thin", "steady"], object)[np.digitize(edges, [1, aspects.THIN])]
    kinds[[*opened.partial]] = "partial"
    kinds[over.any(axis=0)] = "spike"
    kinds[shifts] = "shift"
    changed = [
        listed([*compress(ASPECTS, flags)]) if any(flags) else None for flags in over.T.tolist()
    ]
    columns = (
        *(range(count), names, kinds, nodes.tolist(), edges.tolist(), changed),
        _known(distances[_STRUCTURE]),
        _known(limits),
        _known(np.exp(-distances[_VOLUME])),
        (shares.sum(axis=0) + burst).tolist(),
        volumes.tolist(),
        _known(distances[_TURNOVER]),
    )
    by_burst = burst > np.where(shares > 1, shares, 0).max(axis=0)
    explain = Explainer(
        opened, edges, shifts, np.flatnonzero(over.any(axis=0)).tolist(), period, by_burst
    )
    return Changes(
        snapshots=list(map(Snapshot, *columns, repeat(explain))),
        drifts=list(_drifts(findings, [0, *shifts, count], options)),
        every=opened.every,
        method=next(iter(signatures.values())).method,
        signatures=signatures,
        rhythm=period if period > 1 else None,
        skipped_rows=opened.skipped,
        shares=dict(zip(ASPECTS, shares, strict=True)) | {"volume": shares[_VOLUME] + burst},
    )


def _burst_shares(heights: Floats, options: ChangeOptions) -> tuple[Floats, NDArray[np.bool_]]:
    """Each burst over the whole series' limit, and whether it is above the local one too.

    So a burst that goes on keeps its surprise, and yet is no event in every snapshot.
    """
    factor = limit_factor(len(heights)) / options.sensitivity
    shares = heights / (factor * max(float(np.median(heights)), 2.0))
    return shares, (shares > 1) & (heights > factor * usual(heights))


def _known(values: Floats) -> list[Any]:
    """With None for NaN."""
    return list(np.where(np.isnan(values), None, values).tolist())  # type: ignore[call-overload]


def _drifts(findings: list[Findings], cuts: list[int], options: ChangeOptions) -> Iterator[Drift]:
    width = 2 * options.lasting - 1
    for start, stop in pairwise(cuts):
        # A shift may take a few snapshots, and those are no drift.
        start, stop = start + width * (start > 0), stop - width * (stop < cuts[-1])
        ends = [
            (
                found.aspect.name,
                *found.aspect.as_distance(np.array(drift(found, start, stop, width))),
            )
            for found in findings
        ]
        if over := {name for name, gap, limit in ends if gap > limit}:
            structure = next((end[1:] for end in ends if end[0] == "structure"), [np.nan] * 2)
            score, limit = _known(np.array(structure))
            changed = listed([name for name in ASPECTS if name in over])
            yield Drift(start, stop - 1, changed, score, limit, float(np.exp(-float(ends[0][1]))))
