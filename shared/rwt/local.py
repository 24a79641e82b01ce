"""The in-process backend."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import groupby
from threading import Event

import numpy as np

from rwt.backend import Progress
from rwt.graph import Graph
from rwt.native.threads import thread_limit, work_ahead
from rwt.options import WalkOptions, thread_count
from rwt.score import metric_of
from rwt.signatures import Signature
from rwt.walk import flow
from rwt.walk.flow.rules import MAX_AXES
from rwt.walk.methods import METHODS
from rwt.walk.record import layout_of

# A graph's size is its edges, and some more for each node, times its runs of ten iterations.
NODE_SIZE = 8
LARGE_SIZE = 1_000_000  # a larger graph has all threads to itself; smaller ones get a thread each
PACK_SIZE = 40_000


class LocalBackend:
    """Computes signatures on this machine's cores."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = thread_count(threads)

    def signature(
        self, graph: Graph, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        return _walk([graph], options, self.threads, progress or _silent)[0]

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        stopped, repeats = Event(), _repeats(options)

        def give_up_if_stopped(*_: int) -> None:
            if stopped.is_set():
                raise CancelledError

        def walk(pack: list[Graph]) -> list[Signature]:
            return _walk(pack, options, 1, give_up_if_stopped)

        try:
            packs = _packs(graphs, repeats, PACK_SIZE if _can_pack(options) else 0)
            for is_large, run in groupby(packs, lambda pack: _size(pack[0]) * repeats > LARGE_SIZE):
                if is_large:
                    yield from (self.signature(graph, options) for [graph] in run)
                else:
                    for _, walked in work_ahead(walk, run, self.threads, joins_in=True):
                        yield from walked()
        finally:  # after an error or Ctrl-C, Python would wait for the walks that are under way
            stopped.set()


def _walk(
    graphs: list[Graph], options: WalkOptions, threads: int, progress: Progress
) -> list[Signature]:
    """One graph of any size, or several small ones."""

    def compute(graph: Graph) -> bytes:
        with thread_limit(threads):
            return METHODS[options.method].compute(graph, options, threads, progress)

    if not _can_pack(options) or _size(graphs[0]) * _repeats(options) > LARGE_SIZE:
        return [Signature(options, compute(graph)) for graph in graphs]
    records, layout = flow.packs.walk_pack(graphs, options), layout_of(options).plain
    if options.flow_version and not options.runs and any(len(g.offsets) > MAX_AXES for g in graphs):
        plain = np.frombuffer(b"".join(record[: layout.itemsize] for record in records), layout)
        for noisy in np.flatnonzero(metric_of(options).growth(plain, options.iterations) > 1):
            records[noisy] = compute(graphs[noisy])
    progress(1, 1)
    return [Signature(options, record) for record in records]


def _can_pack(options: WalkOptions) -> bool:
    return options.flow_version > 1 or options.method == "expected"


def _size(graph: Graph) -> int:
    return len(graph.neighbours) // 2 + NODE_SIZE * len(graph.offsets)


def _repeats(options: WalkOptions) -> float:
    return (options.runs or 1) * max(options.iterations / 10, 1)


def _packs(graphs: Iterable[Graph], repeats: float, most: int) -> Iterator[list[Graph]]:
    """A graph that would fill a pack is alone in one."""
    pack: list[Graph] = []
    total = 0.0
    for graph in graphs:
        size = _size(graph) * repeats
        if size > most and pack:
            yield pack
            pack = []
        pack.append(graph)
        total += size
        if total > most:
            yield pack
            pack, total = [], 0
    if pack:
        yield pack


def _silent(done: int, total: int) -> None:
    pass
