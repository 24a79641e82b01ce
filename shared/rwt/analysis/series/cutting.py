"""One edge list with times, cut into a graph for each period."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from rwt import readers
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.periods import cut_periods, parse_every
from rwt.analysis.series.snapshots import Entry, Snapshots
from rwt.analysis.series.times import read_times, within
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.native.jit import kernel
from rwt.options import ReadOptions
from rwt.readers.building.graphs import build_graph, node_ids
from rwt.readers.problems import reading
from rwt.sources.sketching import activity_of, id_keys

_WHOLE = 0.8  # a period at either end with less than this of the usual span and rows is partial
_log = logging.getLogger("rwt")


class CutSnapshots(Snapshots):
    """The rows stay in memory, so any snapshot can be built again."""

    def __init__(self, table: Any, timing: TimeOptions, read: ReadOptions) -> None:
        if timing.every is not None:
            parse_every(timing.every)  # a slip is refused before a long read
        options = msgspec.structs.asdict(read)
        edges, column, name = readers.read_timed_edges(table, timing.time_column, **options)
        if not len(column):
            raise InputError("The edge list has no edges.")
        times = read_times(column, name, timing)
        self.skipped = int(np.isnan(times.values).sum())
        is_guess = timing.time_column is None and name.startswith("column ") and not times.are_dates
        if is_guess and (np.diff(times.values) < 0).any():
            _log.warning(
                "Took %s as times, but its numbers aren't in order and may be weights; "
                "--time-column settles it.",
                name,
            )
        kept = np.flatnonzero(within(times, timing))
        times = times._replace(values=times.values[kept])
        periods = cut_periods(times, timing)
        if timing.every is None:
            _log.info("One snapshot every %s of %r; --every changes that.", periods.every, name)
        self._names, self.total = periods.names(), len(periods.starts)
        self.every, self.calendar = str(periods.every), periods.rhythms()
        # NumPy sorts 16-bit numbers by radix, several times as fast.
        order = periods.numbers.astype(np.min_scalar_type(self.total)).argsort(kind="stable")
        self._bounds = np.append(0, np.bincount(periods.numbers).cumsum()).tolist()
        self.partial = _partial_ends(times.values, order, self._bounds)

        rows = kept[order]
        self._read = read
        self._edges = replace(edges, low=0, gaps=False, first_id=0, listed=None, sides=False)
        self._ends = np.concatenate(edges.chunks).reshape(-1, 2).take(rows, axis=0) - edges.low
        self._weights = np.concatenate(edges.weights)[rows] if edges.weights else None
        self._ids = node_ids(
            edges.first_id + edges.low, edges.span, None, edges.make_ids, edges.sides
        )
        self._places = np.full(edges.span, -1, np.int32)

    def __iter__(self) -> Iterator[Entry]:
        keys = id_keys(self._ids)
        with reading("the edge list"):
            for index, name in enumerate(self._names):
                graph, numbers = self._build(index)
                yield Entry(name, graph, activity_of(graph, keys[numbers]))

    def graph(self, index: int) -> Graph:
        return self._build(index)[0]

    def _build(self, index: int) -> tuple[Graph, NDArray[np.int32]]:
        """The graph, and its nodes' numbers in the whole list."""
        rows = slice(*self._bounds[index : index + 2])
        ends, numbers = _numbered_anew(self._ends[rows].ravel(), self._places)
        edges = self._edges  # which the builder empties
        edges.chunks, edges.span = [ends], len(numbers)
        edges.weights = None if self._weights is None else [self._weights[rows]]
        edges.make_ids = partial(np.take, self._ids, numbers)
        return build_graph(edges, self._read)[0], numbers


def _numbered_anew(ends: Any, places: Any) -> tuple[Any, Any]:
    """The ends numbered from 0, and the old numbers. `places` is all -1, before and after.

    The time follows the rows alone, however many nodes the other periods have.
    """
    numbers = np.sort(_distinct(ends, places))
    places[numbers] = np.arange(len(numbers))
    anew = places.take(ends)
    places[numbers] = -1
    return anew, numbers


@kernel
def _distinct(ends: Any, places: Any) -> Any:
    """Each end once. Their places become 0."""
    numbers, count = np.empty_like(ends), 0
    for end in ends:
        numbers[count] = end
        count += places[end] < 0
        places[end] = 0
    return numbers[:count]


def _partial_ends(times: NDArray[Any], order: NDArray[np.intp], bounds: list[int]) -> set[int]:
    """The first and last period, if they are both shorter and thinner than those next to them."""
    partial, inner = set(), range(1, len(bounds) - 2)
    for end, beside in ((0, inner[:7]), (len(bounds) - 2, inner[-7:])):
        periods = (times[order[bounds[at] : bounds[at + 1]]] for at in (end, *beside))
        own, *others = ((len(each), np.ptp(each).astype(float)) for each in periods if len(each))
        if len(others) > 1 and (own < _WHOLE * np.median(others, axis=0)).all():
            partial.add(end)
    return partial
