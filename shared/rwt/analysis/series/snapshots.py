"""Whatever `changes` is given, as named snapshots in order."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

import rwt
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.ordering import in_time_order, is_alphabetical
from rwt.errors import EmptyError, InputError, OptionError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.signatures import Signature, is_signature_file
from rwt.sources.listing import NamedSource, named_sources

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
    if (table := _as_edge_table(series)) is not None:
        return _cut_edge_list(table, timing, options)
    listed = named_sources(series)
    head = list(islice(listed, 2))
    lone = head[0].item if len(head) == 1 else None
    if isinstance(lone, str | os.PathLike) and not is_signature_file(lone):
        return _cut_edge_list(lone, timing, options)
    if isinstance(lone, InputError):
        raise lone
    for name, value in msgspec.structs.asdict(timing).items():
        if name != "date_order" and value != getattr(TimeOptions(), name):
            raise OptionError(f"{name} goes with one edge list that has times, not with snapshots.")
    sources: Iterable[NamedSource] = chain(head, listed)
    if _leaves_order_open(series):
        sources = in_time_order(list(sources), timing.date_order)
    return Snapshots(((source.name, _load(source, options)) for source in sources), listed.total)


def _as_edge_table(series: Any) -> Any:
    """A data frame, an open file, or rows of two ends and a time. None for anything else."""
    if hasattr(type(series), "columns") or hasattr(series, "readline"):
        return series
    if not isinstance(series, np.ndarray | list | tuple) or not len(series):
        return None
    if not all(map(_is_timed_edge, series[:1] if isinstance(series, np.ndarray) else series)):
        return None
    import pyarrow as pa

    columns = series.T if isinstance(series, np.ndarray) else zip(*series, strict=True)
    try:
        return pa.table(list(columns), ["source", "target", "time"])
    except pa.ArrowException as error:
        raise InputError(f"Can't read the rows as edges with times: {error}.") from None


def _is_timed_edge(row: Any) -> bool:
    is_triple = isinstance(row, np.ndarray | list | tuple) and len(row) == 3
    return is_triple and (isinstance(row[2], str) or not isinstance(row[2], Iterable))


def _leaves_order_open(series: Any) -> bool:
    """Whether these are files in an order that nobody chose."""
    paths = series if isinstance(series, list | tuple) else [series]
    are_paths = all(isinstance(path, str | os.PathLike) for path in paths)
    return are_paths and is_alphabetical(list(map(os.fsdecode, paths)))


def _load(source: NamedSource, options: dict[str, Any]) -> Graph | Signature:
    try:
        return source.load(**options)
    except EmptyError:
        return rwt.load_graph([])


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
    is_guess = timing.time_column is None and name.startswith("column ") and not times.are_dates
    if is_guess and (np.diff(times.values) < 0).any():
        logging.getLogger("rwt").warning(
            "Took %s as times, but its numbers aren't in order and may be weights; "
            "--time-column settles it.",
            name,
        )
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
