"""Whatever `changes` is given, as named snapshots in order."""

import logging
import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

import rwt
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.sources import named_sources
from rwt.errors import InputError, OptionError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.signatures import Signature, is_signature_file

_WHOLE = 0.8  # a period at either end with less than this of the usual span and rows is partial


class Snapshots(NamedTuple):
    named: Iterator[tuple[str, Graph | Signature]]
    total: int | None
    every: str | None = None
    partial: frozenset[int] = frozenset()
    """Periods that the edge list begins or ends in the middle of."""


def open_snapshots(series: Any, timing: TimeOptions, read: ReadOptions) -> Snapshots:
    """One table or one file is an edge list with times. All else is snapshots already."""
    options = msgspec.structs.asdict(read)
    if isinstance(series, np.ndarray) and series.shape[1:] == (3,):
        import pyarrow as pa

        series = pa.table(list(series.T), ["source", "target", "time"])
    if hasattr(type(series), "columns"):
        return _cut_edge_list(series, timing, options)
    sources = named_sources(series)
    head = list(islice(sources, 2))
    lone = head[0].item if len(head) == 1 else None
    if isinstance(lone, str | os.PathLike) and not is_signature_file(lone):
        return _cut_edge_list(lone, timing, options)
    if isinstance(lone, InputError):
        raise lone
    for name, value in msgspec.structs.asdict(timing).items():
        if value != getattr(TimeOptions(), name):
            raise OptionError(f"{name} goes with one edge list that has times, not with snapshots.")
    named = ((source.name, source.load(**options)) for source in chain(head, sources))
    return Snapshots(named, sources.total)


def _cut_edge_list(source: Any, timing: TimeOptions, options: dict[str, Any]) -> Snapshots:
    from rwt.analysis.series.periods import cut_periods, parse_every
    from rwt.analysis.series.times import read_times
    from rwt.readers import read_timed_edges

    if timing.every is not None:
        parse_every(timing.every)  # a slip is refused before a long read
    endpoints, column, name = read_timed_edges(source, timing.time_column, **options)
    if not len(endpoints):
        raise InputError("The edge list has no edges.")
    times = read_times(column, name, timing)
    periods = cut_periods(times, timing)
    if timing.every is None:
        logging.getLogger("rwt").info(
            "One snapshot every %s of %r; --every changes that.", periods.every, name
        )
    # NumPy sorts 16-bit numbers by radix, several times as fast.
    narrow = periods.numbers.astype(np.min_scalar_type(len(periods.starts)))
    rows = np.split(np.argsort(narrow, kind="stable"), np.cumsum(np.bincount(narrow))[:-1])
    graphs = (rwt.load_graph(endpoints.take(each, axis=0)) for each in rows)
    named = zip(periods.names(), graphs, strict=True)
    return Snapshots(named, len(rows), str(periods.every), _partial_ends(times.values, rows))


def _partial_ends(times: NDArray[Any], rows: list[NDArray[np.int64]]) -> frozenset[int]:
    """The first and last period, if they are both shorter and thinner than those next to them."""
    partial = set()
    for end, beside in ((0, rows[1:-1][:7]), (len(rows) - 1, rows[1:-1][-7:])):
        own, *others = (
            (len(each), np.ptp(times[each]).astype(np.float64))
            for each in (rows[end], *beside)
            if len(each)
        )
        if len(others) > 1 and (own < _WHOLE * np.median(others, axis=0)).all():
            partial.add(end)
    return frozenset(partial)
