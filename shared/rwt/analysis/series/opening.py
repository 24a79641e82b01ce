"""Whatever `changes` is given, as named snapshots in order."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import msgspec
import numpy as np
import pyarrow as pa

from rwt.analysis import series as lazy  # cutting needs Numba, and stored signatures don't
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.ordering import between_names, in_time_order, is_alphabetical
from rwt.analysis.series.snapshots import GivenSnapshots, Snapshots
from rwt.errors import InputError, OptionError
from rwt.options import ReadOptions
from rwt.signatures import is_signature_file
from rwt.sources.listing import NamedSource, named_sources

_FOR_SNAPSHOTS = "date_order", "from_", "to"


def open_snapshots(series: object, timing: TimeOptions, read: ReadOptions) -> Snapshots:
    """One table or one file is an edge list with times. All else is snapshots already."""
    if read.weights is None:
        read = msgspec.structs.replace(read, weights="auto")
    if (table := _as_edge_table(series)) is not None:
        return lazy.CutSnapshots(table, timing, read)
    listed = named_sources(series)
    head = list(islice(listed, 2))
    lone = head[0].item if len(head) == 1 else None
    if isinstance(lone, str | os.PathLike) and not is_signature_file(lone):
        return lazy.CutSnapshots(lone, timing, read)
    if isinstance(lone, InputError):
        raise lone
    for name, value in msgspec.structs.asdict(timing).items():
        if name not in _FOR_SNAPSHOTS and value != getattr(TimeOptions(), name):
            raise OptionError(f"{name} goes with one edge list that has times, not with snapshots.")
    given: Iterable[NamedSource] = chain(head, listed)
    if _leaves_order_open(series):
        given = in_time_order(list(given), timing.date_order)
    if (timing.from_, timing.to) != (None, None):
        given = between_names(list(given), timing.from_, timing.to)
    return GivenSnapshots(given, len(given) if isinstance(given, Sequence) else listed.total, read)


def _as_edge_table(series: object) -> object:
    """A data frame, an open file, or rows of two ends and a time. None for anything else."""
    if hasattr(type(series), "columns") or hasattr(series, "readline"):
        return series
    if not isinstance(series, np.ndarray | list | tuple) or not len(series):
        return None
    if not all(map(_is_timed_edge, series[:1] if isinstance(series, np.ndarray) else series)):
        return None
    columns = series.T if isinstance(series, np.ndarray) else zip(*series, strict=True)
    try:
        return pa.table(list(columns), ["source", "target", "time"])
    except pa.ArrowException as error:
        raise InputError(f"Can't read the rows as edges with times: {error}.") from None


def _is_timed_edge(row: object) -> bool:
    if not isinstance(row, np.ndarray | list | tuple) or len(row) != 3:
        return False
    return isinstance(row[2], str) or not isinstance(row[2], Iterable)


def _leaves_order_open(series: object) -> bool:
    """Whether these are files in an order that nobody chose."""
    items = series if isinstance(series, list | tuple) else [series]
    paths = [os.fsdecode(item) for item in items if isinstance(item, str | os.PathLike)]
    return len(paths) == len(items) and is_alphabetical(paths)
