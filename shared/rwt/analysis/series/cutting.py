"""One edge list with times, cut into a graph for each period."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import compress

import msgspec
import numpy as np

from rwt import readers
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.periods import cut_periods, parse_every
from rwt.analysis.series.snapshots import Entry, Snapshots
from rwt.analysis.series.times import read_times, within
from rwt.arrays import Array, Ints
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.readers.building.edges import Nodes
from rwt.readers.building.graphs import build_graph
from rwt.readers.problems import reading
from rwt.sources.sketching import activity_of, id_keys

_WHOLE = 0.8  # an end period with less than this share of the usual span and rows is partial
_log = logging.getLogger("rwt")


class CutSnapshots(Snapshots):
    """The rows stay in memory, so any snapshot can be built again."""

    def __init__(self, table: object, timing: TimeOptions, read: ReadOptions) -> None:
        if timing.every is not None:
            parse_every(timing.every)  # a bad length is refused before a long read
        options = msgspec.structs.asdict(read)
        edges, column, name = readers.read_timed_edges(table, timing.time_column, **options)
        if not len(column):
            raise InputError("The edge list has no edges.")
        times = read_times(column, name, timing)
        self.skipped = int(np.isnan(times.values).sum())
        is_guess = timing.time_column is None and name.startswith("column ") and not times.are_dates
        if is_guess and (np.diff(times.values) < 0).any():
            doubt = "its numbers aren't in order and may be weights; --time-column settles it"
            _log.warning("Took %s as times, but %s.", name, doubt)
        kept = np.flatnonzero(within(times, timing))
        times = times._replace(values=times.values[kept])
        periods = cut_periods(times, timing)
        if timing.every is None:
            _log.info("One snapshot every %s of %r; --every changes that.", periods.every, name)
        self.every, self.calendar = str(periods.every), periods.rhythms()
        counts = np.bincount(periods.numbers)
        self.lengths = periods.lengths(timing.timezone or getattr(column.type, "tz", None))
        # Rows in an hour that the zone skipped show that another clock wrote the times. And rows
        # that all bear one date in their month are a state, which has no rate.
        is_monthly = periods.every.unit == "mo"
        is_state = is_monthly and not np.ptp(times.values[periods.numbers == counts.argmax()])
        if counts[self.lengths == 0].any() or is_state:
            self.lengths[:] = 1
        exists = self.lengths > 0
        self._names, self.total = [*compress(periods.names(), exists)], int(exists.sum())
        # NumPy sorts 16-bit numbers by radix, several times as fast.
        order = periods.numbers.astype(np.min_scalar_type(len(counts))).argsort(kind="stable")
        self._bounds = np.append(0, counts[exists].cumsum()).tolist()
        self.partial = _partial_ends(times.values, order, self._bounds)

        rows = kept[order]
        self._read, self._edges, nodes = read, edges, edges.nodes
        self._ends = np.concatenate(edges.chunks).reshape(-1, 2).take(rows, axis=0) - nodes.low
        self._weights = np.concatenate(edges.weights)[rows] if edges.weights else None
        self._two_way = None if edges.two_way is None else edges.two_way[rows]
        self._ids = nodes.ids()
        self._places = np.empty(nodes.span, np.int32)

    def __iter__(self) -> Iterator[Entry]:
        keys = id_keys(self._ids)
        with reading("the edge list"):
            for index, name in enumerate(self._names):
                graph, numbers = self._build(index)
                yield Entry(name, graph, activity_of(graph, keys[numbers]))

    def graph(self, index: int) -> Graph:
        return self._build(index)[0]

    def _build(self, index: int) -> tuple[Graph, Ints]:
        """The graph, and its nodes' numbers in the whole list."""
        rows = slice(*self._bounds[index : index + 2])
        # Of a node's ends, one keeps its mark. So the time follows the period's rows alone, however
        # many nodes the other periods have.
        ends = self._ends[rows].ravel().astype(np.intp)
        self._places[ends] = marks = np.arange(len(ends), dtype=np.int32)
        numbers = np.sort(ends.compress(self._places.take(ends) == marks))
        self._places[numbers] = np.arange(len(numbers))
        edges = self._edges  # the builder empties this record, so each snapshot refills it
        edges.chunks = [self._places.take(ends)]
        edges.nodes = Nodes(len(numbers), make_ids=partial(np.take, self._ids, numbers))
        edges.weights = None if self._weights is None else [self._weights[rows]]
        edges.two_way = None if self._two_way is None else self._two_way[rows]
        return build_graph(edges, self._read)[0], numbers


def _partial_ends(times: Array, order: Ints, bounds: list[int]) -> set[int]:
    """The first and last period, if both shorter and thinner than the periods beside them."""
    partial, inner = set(), range(1, len(bounds) - 2)
    for end, beside in ((0, inner[:7]), (len(bounds) - 2, inner[-7:])):
        periods = (times[order[bounds[at] : bounds[at + 1]]] for at in (end, *beside))
        own, *others = ((len(each), np.ptp(each).astype(float)) for each in periods if len(each))
        if len(others) > 1 and (own < _WHOLE * np.median(others, axis=0)).all():
            partial.add(end)
    return partial
