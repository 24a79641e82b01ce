"""When a series of graphs changed, in what, and where."""

from collections.abc import Iterator
from itertools import chain, compress, islice

import numpy as np

from rwt.analysis.collections.building import BuildProgress
from rwt.analysis.series.judging import Measured, judge
from rwt.analysis.series.opening import open_snapshots
from rwt.analysis.series.options import ChangeOptions, TimeOptions
from rwt.analysis.series.snapshots import Snapshots
from rwt.analysis.series.timeline import Changes
from rwt.api import choose_backend, options_to_meet
from rwt.backend import Backend
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, VerdictOptions, take
from rwt.signatures import Signature, require_comparable
from rwt.sources.activity import activities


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
        if not isinstance(options.get(name), str | None):
            options[name] = _spelled(options[name])
    timing, judging = take(TimeOptions, options), take(ChangeOptions, options)
    verdict, read = take(VerdictOptions, options), take(ReadOptions, options)
    options_to_meet([], options)  # a bad option is refused before a long read
    with thread_limit(threads):
        opened = open_snapshots(series, timing, read)
        measured = _measure(opened, options, choose_backend(backend, threads), progress)
        if (count := len(measured.signatures)) < 2:
            raise InputError(
                f"A series needs at least 2 snapshots that have edges, and this has {count}."
            )
        return judge(opened, measured, judging, verdict)


def _spelled(value: object) -> str:
    return f"{value.total_seconds()}s" if hasattr(value, "total_seconds") else str(value)


def _measure(
    opened: Snapshots, options: dict[str, object], backend: Backend, progress: BuildProgress | None
) -> Measured:
    entries = iter(opened)
    head = list(islice(entries, 1))
    walk = options_to_meet([e.content for e in head if isinstance(e.content, Signature)], options)
    names: list[str] = []
    sizes, records, walking, signatures = [], [], [], {}

    def graphs() -> Iterator[Graph]:
        for index, (name, content, activity) in enumerate(chain(head, entries)):
            names.append(name)
            sizes.append((content.n_nodes, content.n_edges))
            records.append(activity)
            if not content.n_edges or index in opened.partial:
                continue
            if isinstance(content, Graph):
                walking.append(index)
                yield content
            else:
                require_comparable(content.options, walk)
                signatures[index] = content

    for place, signature in enumerate(backend.signatures(graphs(), walk)):
        signatures[walking[place]] = signature
        if progress:
            progress(walking[place] + 1, opened.total and max(opened.total, len(names)))
    nodes, edges = np.array(sizes, np.int64).reshape(-1, 2).T
    known = activities(records) if all(compress(records, edges)) else None
    return Measured(names, nodes, edges, known, dict(sorted(signatures.items())))
