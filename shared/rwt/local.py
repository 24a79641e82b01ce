"""The in-process backend."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import chain, groupby
from threading import Event

from rwt.backend import Progress
from rwt.graph import Graph
from rwt.native.threads import thread_map
from rwt.options import WalkOptions, thread_count
from rwt.signatures import Signature
from rwt.walk.methods import METHODS

# A graph with more edges has all threads to itself; smaller ones get a thread each.
LARGE_EDGES = 500_000
TINY_IN_A_CHUNK = 100


class LocalBackend:
    """Computes signatures on this machine's cores."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = thread_count(threads)

    def signature(
        self, graph: Graph, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        method = METHODS[options.method]
        return Signature(options, method.compute(graph, options, self.threads, progress or _silent))

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        method, stopped = METHODS[options.method], Event()

        def give_up_if_stopped(*_: int) -> None:
            if stopped.is_set():
                raise CancelledError

        def walk(chunk: list[Graph]) -> Iterable[Signature]:
            records = (method.compute(graph, options, 1, give_up_if_stopped) for graph in chunk)
            found = (Signature(options, record) for record in records)
            # Tiny graphs are mostly Python, where threads only hold each other up. So they are
            # left for the caller's thread to walk.
            return found if len(chunk) > TINY_IN_A_CHUNK else list(found)

        try:
            for is_large, run in groupby(graphs, lambda graph: graph.n_edges > LARGE_EDGES):
                if is_large or self.threads == 1:
                    yield from (self.signature(graph, options) for graph in run)
                else:
                    chunks = _chunks(run, method.chunk_edges // (options.runs or 1))
                    yield from chain.from_iterable(thread_map(walk, chunks, self.threads))
        finally:  # after an error or Ctrl-C, Python would wait for the walks that are under way
            stopped.set()


def _chunks(graphs: Iterable[Graph], most_edges: int) -> Iterator[list[Graph]]:
    """Small graphs share a turn on a thread. Each counts as a few hundred edges."""
    chunk: list[Graph] = []
    edges = 0
    for graph in graphs:
        chunk.append(graph)
        edges += graph.n_edges + 300
        if edges > most_edges:
            yield chunk
            chunk, edges = [], 0
    if chunk:
        yield chunk


def _silent(done: int, total: int) -> None:
    pass
