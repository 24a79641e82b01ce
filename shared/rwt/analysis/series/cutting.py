"""One edge list with times, cut into a graph for each period."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np
from msgspec.structs import asdict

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


def cut_snapshots(table: object, timing: TimeOptions, read: ReadOptions) -> Snapshots:
    """The rows stay in memory, so any snapshot can be built again."""
    if timing.every is not None:
        parse_every(timing.every)  # a bad length is refused before a long read
    edges, column, name = readers.read_timed_edges(table, timing.time_column, **asdict(read))
    if not len(column):
        raise InputError("The edge list has no edges.")
    times = read_times(column, name, timing)
    skipped = int(np.isnan(times.values).sum())
    is_guess = timing.time_column is None and name.startswith("column ") and not times.are_dates
    if is_guess and (np.diff(times.values) < 0).any():
        doubt = "its numbers aren't in order and may be weights; --time-column settles it"
        _log.warning("Took %s as times, but %s.", name, doubt)
    kept = np.flatnonzero(within(times, timing))
    times = times._replace(values=times.values[kept])
    every, numbers, starts = periods = cut_periods(times, timing)
    if timing.every is None:
        _log.info("One snapshot every %s of %r; --every changes that.", every, name)
    counts = np.bincount(numbers)
    lengths = periods.lengths(timing.timezone or getattr(column.type, "tz", None))
    # Rows in an hour that the zone skipped show that another clock wrote the times. And rows
    # that all bear one date in their month are a state, which has no rate.
    is_state = every.unit == "mo" and not np.ptp(times.values[numbers == counts.argmax()])
    if counts[lengths == 0].any() or is_state:
        lengths[:] = 1
    # NumPy sorts 16-bit numbers by radix, several times as fast.
    order = numbers.astype(np.min_scalar_type(len(starts))).argsort(kind="stable")
    cuts = counts[lengths > 0].cumsum()[:-1]
    rows = np.split(kept[order], cuts)
    cut_short = set(_partial_ends(np.split(times.values[order], cuts)))

    ends = np.concatenate(edges.chunks).reshape(-1, 2) - edges.nodes.low
    weights = np.concatenate(edges.weights) if edges.weights else None
    ids = edges.nodes.ids()
    keys = id_keys(ids)

    def build(index: int) -> tuple[Graph, Ints]:
        """The graph, and the keys of its nodes' ids."""
        nodes, places = np.unique(ends.take(rows[index], axis=0).ravel(), return_inverse=True)
        # The builder empties `edges`, so each snapshot refills it.
        edges.chunks = [places.astype(np.int32)]
        edges.nodes = Nodes(len(nodes), make_ids=partial(np.take, ids, nodes))
        edges.weights = None if weights is None else [weights[rows[index]]]
        return build_graph(edges, read)[0], keys[nodes]

    def entries() -> Iterator[Entry]:
        with reading("the edge list"):
            for index, start in enumerate(compress(periods.names(), lengths)):
                graph, own_keys = build(index)
                yield start, graph, activity_of(graph, own_keys)

    about = len(rows), str(every), periods.rhythms(), cut_short, skipped, lengths
    return Snapshots(entries(), lambda index: build(index)[0], *about)


def _partial_ends(periods: list[Array]) -> Iterator[int]:
    """The first and last period, if its times are fewer and span less than those beside it."""
    for end, beside in (0, periods[1:-1][:7]), (len(periods) - 1, periods[1:-1][-7:]):
        filled = filter(len, [periods[end], *beside])
        own, *others = ((len(times), np.ptp(times).astype(float)) for times in filled)
        if len(others) > 1 and (own < _WHOLE * np.median(others, axis=0)).all():
            yield end
