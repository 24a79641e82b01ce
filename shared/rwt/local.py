"""The in-process backend."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from rwt.backend import Progress
from rwt.graph import Graph
from rwt.options import WalkOptions, thread_count
from rwt.signatures import Signature
from rwt.walk.plan import make_plan

# A graph with more edges has all threads to itself; smaller ones get a thread each.
LARGE_EDGES = 500_000
# Method "expected" is so quick that small graphs must share a call.
CHUNK_GRAPHS = 256


class LocalBackend:
    """Computes signatures on this machine's cores."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = thread_count(threads)

    def signature(
        self, graph: Graph, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        return _signatures([graph], options, self.threads, progress)[0]

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        pending: deque[Future[list[Signature]]] = deque()
        pool = ThreadPoolExecutor(self.threads)
        try:
            for chunk in _chunks(graphs, CHUNK_GRAPHS if options.method == "expected" else 1):
                alone = self.threads == 1 or chunk[-1].n_edges > LARGE_EDGES
                while len(pending) > (0 if alone else 2 * self.threads):
                    yield from pending.popleft().result()
                if alone:
                    yield from _signatures(chunk, options, self.threads)
                else:
                    pending.append(pool.submit(_signatures, chunk, options, 1))
            while pending:
                yield from pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _chunks(graphs: Iterable[Graph], most: int) -> Iterator[list[Graph]]:
    chunk: list[Graph] = []
    edges = 0
    for graph in graphs:
        chunk.append(graph)
        edges += graph.n_edges
        if len(chunk) == most or edges > LARGE_EDGES:
            yield chunk
            chunk, edges = [], 0
    if chunk:
        yield chunk


def _signatures(
    graphs: list[Graph], options: WalkOptions, threads: int, progress: Progress | None = None
) -> list[Signature]:
    if options.method == "expected":
        from rwt.walk.expected import expected_signatures

        return expected_signatures(graphs, options)
    return [_sampled(graph, options, threads, progress or (lambda *_: None)) for graph in graphs]


def _sampled(graph: Graph, options: WalkOptions, threads: int, progress: Progress) -> Signature:
    # Imported here, so that work on stored signatures never waits for Numba.
    from rwt.walk.rates import plan_more_runs, signature_from_tallies
    from rwt.walk.threads import walk

    plan = make_plan(graph, options)
    tallies = walk(graph, plan, threads, progress)
    if more := plan_more_runs(plan, tallies):
        tallies = np.concatenate([tallies, walk(graph, more, threads, progress)], axis=1)
    return signature_from_tallies(plan, tallies)
