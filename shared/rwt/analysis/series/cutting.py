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
from rwt.arrays import Array, Ints, Ints32
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.native.jit import kernel
from rwt.options import ReadOptions
from rwt.readers.building.edges import Nodes
from rwt.readers.building.graphs import build_graph, node_ids
from rwt.readers.problems import reading
from rwt.sources.sketching import activities_of, id_keys

_WHOLE = 0.8  # a period at either end with less than this of the usual span and rows is partial
_ROWS_AT_ONCE = 20_000  # small snapshots are sketched together, in one compiled call
_log = logging.getLogger("rwt")


class CutSnapshots(Snapshots):
    """The rows stay in memory, so any snapshot can be built again."""

    def __init__(self, table: object, timing: TimeOptions, read: ReadOptions) -> None:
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
        self.every, self.calendar = str(periods.every), periods.rhythms()
        counts = np.bincount(periods.numbers)
        self.lengths = periods.lengths(timing.timezone or getattr(column.type, "tz", None))
        # Times that the zone's clock never showed weren't read from that clock. And rows that all
        # bear a month's one date are a state, which has no rate.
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
        first_id = nodes.first_id + nodes.low
        self._ids = node_ids(first_id, nodes.span, None, nodes.make_ids, nodes.sides)
        self._places = np.full(nodes.span, -1, np.int32)

    def __iter__(self) -> Iterator[Entry]:
        keys, count = id_keys(self._ids), len(self._names)
        step = 1 + _ROWS_AT_ONCE // max(np.diff(self._bounds))
        with reading("the edge list"):
            for start in range(0, count, step):
                built = map(self._build, range(start, min(start + step, count)))
                graphs, numbers = zip(*built, strict=True)
                records = activities_of(graphs, [keys[own] for own in numbers])
                yield from map(Entry, self._names[start : start + step], graphs, records)

    def graph(self, index: int) -> Graph:
        return self._build(index)[0]

    def _build(self, index: int) -> tuple[Graph, Ints32]:
        """The graph, and its nodes' numbers in the whole list."""
        rows = slice(*self._bounds[index : index + 2])
        ends, numbers = _numbered_anew(self._ends[rows].ravel(), self._places)
        edges = self._edges  # which the builder empties
        edges.chunks = [ends]
        edges.nodes = Nodes(len(numbers), make_ids=partial(np.take, self._ids, numbers))
        edges.weights = None if self._weights is None else [self._weights[rows]]
        edges.two_way = None if self._two_way is None else self._two_way[rows]
        return build_graph(edges, self._read)[0], numbers


def _numbered_anew(ends: Ints32, places: Ints32) -> tuple[Ints32, Ints32]:
    """The ends numbered from 0, and the old numbers. `places` is all -1, before and after.

    The time follows the rows alone, however many nodes the other periods have.
    """
    numbers = np.sort(_distinct(ends, places))
    places[numbers] = np.arange(len(numbers))
    anew = places.take(ends)
    places[numbers] = -1
    return anew, numbers


@kernel
def _distinct(ends: Ints32, places: Ints32) -> Ints32:
    """Each node once. The places of those nodes become 0."""
    numbers, count = np.empty_like(ends), 0
    for end in ends:
        numbers[count] = end
        count += places[end] < 0
        places[end] = 0
    return numbers[:count]


def _partial_ends(times: Array, order: Ints, bounds: list[int]) -> set[int]:
    """The first and last period, if they are both shorter and thinner than those next to them."""
    partial, inner = set(), range(1, len(bounds) - 2)
    for end, beside in ((0, inner[:7]), (len(bounds) - 2, inner[-7:])):
        periods = (times[order[bounds[at] : bounds[at + 1]]] for at in (end, *beside))
        own, *others = ((len(each), np.ptp(each).astype(float)) for each in periods if len(each))
        if len(others) > 1 and (own < _WHOLE * np.median(others, axis=0)).all():
            partial.add(end)
    return partial
