"""When a series of graphs changed, in what, and where."""

from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from itertools import compress, repeat

import numpy as np

from rwt.analysis.collections.building import BuildProgress
from rwt.analysis.series import aspects
from rwt.analysis.series.detection import MIN_SNAPSHOTS, drifts, find_changes
from rwt.analysis.series.explaining import MOST_PEERS, Explainer
from rwt.analysis.series.opening import open_snapshots
from rwt.analysis.series.options import ChangeOptions, TimeOptions
from rwt.analysis.series.snapshots import Measured, Snapshots, measure
from rwt.analysis.series.timeline import ASPECTS, Changes, Drift, Snapshot
from rwt.analysis.series.windows import limit_factor, usual
from rwt.api import choose_backend, options_to_meet
from rwt.arrays import Floats
from rwt.backend import Backend
from rwt.errors import InputError
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, VerdictOptions, take

_STRUCTURE, _VOLUME, _TURNOVER = range(len(ASPECTS))
_LEAST_BURST = 2.0  # the usual burst is taken to be at least so many deviations
_ODD_LENGTH = 0.2  # as a share of the usual length
_SECOND = timedelta(seconds=1)


def changes(
    series: object,
    *,
    threads: int | None = None,
    backend: Backend | None = None,
    progress: BuildProgress | None = None,
    **options: object,
) -> Changes:
    """Find the one-off spikes and the lasting shifts in a series' structure, volume and turnover.

    `series` is one edge list with a time column, as a file or a data frame, or else snapshots in
    order, as anything that `Collection.build` takes. The options are those of `rwt.compare`, of
    `TimeOptions` (such as `every="1d"`) and of `ChangeOptions`.

    >>> import networkx as nx
    >>> days = [nx.path_graph(30)] * 6 + [nx.wheel_graph(30)] * 6
    >>> days[2] = nx.star_graph(29)
    >>> [(event.index, event.kind, event.top_nodes[0].id) for event in changes(days).events]
    [(2, 'spike', 0), (6, 'shift', 0)]
    """
    for name in ("every", "from_", "to"):
        if not isinstance(value := options.get(name), str | None):
            options[name] = f"{value / _SECOND}s" if isinstance(value, timedelta) else str(value)
    timing, judging = take(TimeOptions, options), take(ChangeOptions, options)
    verdict, read = take(VerdictOptions, options), take(ReadOptions, options)
    options_to_meet([], options)  # a bad option is refused before a long read
    with thread_limit(threads):
        opened = open_snapshots(series, timing, read)
        measured = measure(opened, options, choose_backend(backend, threads), progress)
        if (count := len(measured.signatures)) < 2:
            raise InputError(f"A series needs at least 2 snapshots with edges; this has {count}.")
        return _judge(opened, measured, judging, verdict)


def _judge(
    opened: Snapshots, measured: Measured, options: ChangeOptions, verdict: VerdictOptions
) -> Changes:
    """From what was measured of each snapshot to its surprise and its kind."""
    names, nodes, edges, activities, signatures = measured
    count = len(names)
    lengths = np.ones(count) if opened.lengths is None else opened.lengths
    slots, lengths = np.flatnonzero(lengths), lengths[lengths > 0]
    whole = np.setdiff1d(np.arange(count), [*opened.partial]).astype(np.int64)
    active = whole[edges[whole] > 0]
    # A period much longer or shorter than the rest has another structure for that reason alone.
    thick = whole[(edges[whole] >= aspects.THIN) & (abs(lengths[whole] - 1) < _ODD_LENGTH)]
    volumes, unit = activities["volume"], np.median(activities["typical"][active]) or 1.0
    weighted = bool(np.ptp(activities["heaviest"][active]))

    sizes = _at_usual_length(np.column_stack([nodes, edges, volumes / unit]), lengths, weighted)
    volume = aspects.volume(whole, sizes[whole], verdict)
    # Nodes are also judged alone, since noisy weights would hide a change in their steady count.
    judged = [volume, replace(volume, points=volume.points[:, :1])]
    if len(thick) > 1:
        judged.append(aspects.structure({at: signatures[at] for at in thick.tolist()}, verdict))
        if turnover := aspects.turnover(thick, activities):
            judged.append(turnover)
    findings, shifts, period = find_changes(judged, edges, slots, opened.calendar, options)
    shares, distances = np.zeros((len(ASPECTS), count)), np.full((len(ASPECTS), count), np.nan)
    limits = np.full(count, np.nan)
    for number, (aspect, gaps, own_limits) in enumerate(findings):
        cells, share = (ASPECTS.index(aspect.name), aspect.times), gaps / own_limits
        if number == 1:  # the volume covers the nodes, so nodes add only their events
            share *= share > 1
        shares[cells] = np.fmax(shares[cells], share)
        distances[cells] = np.fmax(distances[cells], aspect.as_distance(gaps))
        if aspect.name == "structure":
            limits[aspect.times] = aspect.as_distance(own_limits)
    over = shares > 1

    burst = np.zeros(count)
    if weighted and verdict.size_filter and len(active) >= MIN_SNAPSHOTS:
        units = unit * lengths[active].clip(1)
        heights = aspects.bursts(activities[active], slots[active] % period, units)
        # A burst that goes on keeps its surprise, and yet is no event in every snapshot.
        factor = limit_factor(len(heights)) / options.sensitivity
        burst[active] = heights / (factor * max(np.median(heights), _LEAST_BURST))
        over[_VOLUME, active] |= (burst[active] > 1) & (heights > factor * usual(heights))

    kinds = np.array(["empty", "thin", "steady"], object)[np.digitize(edges, [1, aspects.THIN])]
    kinds[[*opened.partial]] = "partial"
    kinds[over.any(axis=0)] = "spike"
    kinds[shifts] = "shift"
    changed = [_in_words({*compress(ASPECTS, flags)}) or None for flags in over.T.tolist()]
    columns = (
        *(range(count), names, kinds, changed),
        *map(_nan_as_none, (distances[_STRUCTURE], limits, np.exp(-distances[_VOLUME]))),
        *(each.tolist() for each in (nodes, edges, shares.sum(axis=0) + burst, volumes)),
        _nan_as_none(distances[_TURNOVER]),
    )
    by_burst = burst > np.where(shares > 1, shares, 0).max(axis=0)
    events = np.flatnonzero(over.any(axis=0)).tolist()
    graph = lru_cache(2 * MOST_PEERS)(opened.graph)
    explain = Explainer(graph, edges, shifts, events, slots % period, by_burst)
    drifting = drifts([found.aspect for found in findings], [0, *shifts, count], options)
    return Changes(
        snapshots=list(map(Snapshot, *columns, repeat(explain))),
        drifts=[Drift(first, last, _in_words(own)) for first, last, own in drifting],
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
    # A table that has lost its weights counts 1 for each row, as a log with few repeats does.
    last, own = measured.activities[[before, newest]]
    if own["heaviest"] == own["typical"] == 1 and not 1 <= last["typical"] < 1.2:
        has -= {"weights"}
    return sorted(had - has) if newest == len(measured.names) - 1 else []


def _nan_as_none(values: Floats) -> list[float | None]:
    return list(np.where(np.isnan(values), np.array(None), values))


def _in_words(changed: set[str]) -> str:
    return " and ".join(", ".join(name for name in ASPECTS if name in changed).rsplit(", ", 1))
