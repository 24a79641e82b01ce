"""When the structure of a series of graphs changed."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from rwt.analysis.series.detection import find_changes
from rwt.analysis.series.options import ChangeOptions, TimeOptions
from rwt.analysis.series.snapshots import Snapshots, open_snapshots
from rwt.analysis.series.timeline import Changes, Drift, Kind, Snapshot
from rwt.analysis.series.variation import MEASURES, Floats, Series
from rwt.api import choose_backend, options_to_meet
from rwt.backend import Backend
from rwt.comparison import require_comparable
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, VerdictOptions, take
from rwt.signatures import Signature

_THIN_EDGES = 30

SeriesProgress = Callable[[int, int | None], None]
"""Called with the snapshots done and, if it is known, their number."""


def changes(
    series: Any,
    *,
    threads: int | None = None,
    backend: Backend | None = None,
    progress: SeriesProgress | None = None,
    **options: Any,
) -> Changes:
    """Find the one-off spikes and the lasting shifts in a series of graphs.

    `series` is one edge list with a time column, as a file or a data frame, or else snapshots in
    order, as anything that `Collection.build` takes. The options are those of `rwt.compare`, of
    `TimeOptions` (such as `every="1d"`) and of `ChangeOptions`.

    >>> import networkx as nx
    >>> days = [nx.path_graph(30)] * 6 + [nx.wheel_graph(30)] * 6
    >>> days[2] = nx.star_graph(29)
    >>> [(event.index, event.kind) for event in changes(days).events]
    [(2, 'spike'), (6, 'shift')]
    """
    if not isinstance(options.get("every"), str | None):
        options["every"] = _spelled(options["every"])
    timing, judging = take(TimeOptions, options), take(ChangeOptions, options)
    verdict, read = take(VerdictOptions, options), take(ReadOptions, options)
    options_to_meet([], options)  # a slip is refused before a long read
    with thread_limit(getattr(backend, "threads", threads)):
        opened = open_snapshots(series, timing, read)
        snapshots, signatures = _walk(opened, options, choose_backend(backend, threads), progress)
    if len(signatures) < 2:
        raise InputError(
            f"A series needs at least 2 snapshots that have edges, and this has {len(signatures)}."
        )
    judged = list(signatures)
    points = Series.of(list(signatures.values()))
    found = find_changes(points, np.array(judged), judging, verdict)
    kinds: dict[int, Kind] = dict.fromkeys(found.spikes, "spike")
    kinds |= dict.fromkeys(found.shifts, "shift")
    for place, (index, gap, limit) in enumerate(zip(judged, found.gaps, found.limits, strict=True)):
        kind = kinds.get(place, "steady")
        snapshots[index] = replace(snapshots[index], kind=kind, **_figures(gap, limit))
    drifts = [
        Drift(judged[drift.first], judged[drift.last], **_figures(drift.gap, drift.limit))
        for drift in found.drifts
    ]
    if sum(snapshots[judged[at]].edges < _THIN_EDGES for at in found.spikes) > 2:
        logging.getLogger("rwt").warning(
            "Snapshots of under %d edges differ widely by chance; try longer periods.",
            _THIN_EDGES,
        )
    return Changes(snapshots, drifts, opened.every, points.method, signatures)


def _spelled(every: Any) -> str:
    return f"{every.total_seconds()}s" if hasattr(every, "total_seconds") else str(every)


def _walk(
    opened: Snapshots, options: dict[str, Any], backend: Backend, progress: SeriesProgress | None
) -> tuple[list[Snapshot], dict[int, Signature]]:
    """All the snapshots, not yet judged, and the signatures of those that will be, in order."""
    head = list(islice(opened.named, 1))
    walk = options_to_meet([item for _, item in head if isinstance(item, Signature)], options)
    snapshots: list[Snapshot] = []
    signatures: dict[int, Signature] = {}
    walking: list[int] = []

    def graphs() -> Iterator[Graph]:
        for index, (name, item) in enumerate(chain(head, opened.named)):
            kind: Kind = "partial" if index in opened.partial else "steady"
            kind = kind if item.n_edges else "empty"
            snapshots.append(Snapshot(index, name, kind, item.n_nodes, item.n_edges))
            if kind == "steady" and isinstance(item, Signature):
                require_comparable(item.options, walk)
                signatures[index] = item
            elif kind == "steady" and isinstance(item, Graph):
                walking.append(index)
                yield item

    for place, signature in enumerate(backend.signatures(graphs(), walk)):
        signatures[walking[place]] = signature
        if progress:
            done = walking[place] + 1
            progress(done, opened.total and max(opened.total, len(snapshots)))
    return snapshots, dict(sorted(signatures.items()))


def _figures(gap: Floats, limit: Floats) -> dict[str, Any]:
    over = [name for name, is_over in zip(MEASURES, gap > limit, strict=True) if is_over]
    return {
        "changed": " and ".join(over) or None,
        "score": float(gap[0]),
        "limit": float(limit[0]) if math.isfinite(limit[0]) else None,
        "size_ratio": math.exp(-gap[1]),
    }
