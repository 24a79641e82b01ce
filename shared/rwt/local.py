"""The in-process backend."""

from collections.abc import Iterable, Iterator

import numpy as np

from rwt.backend import Progress
from rwt.graph import Graph
from rwt.options import WalkOptions, thread_count
from rwt.signatures import Signature
from rwt.walk.exchange import step_shard
from rwt.walk.plan import make_plan
from rwt.walk.rates import signature_from_tallies
from rwt.walk.shards import cut_shard


class LocalBackend:
    def __init__(self, threads: int | None = None) -> None:
        self.threads = thread_count(threads)

    def signature(self, graph: Graph, options: WalkOptions, progress: Progress | None = None) -> Signature:
        if options.method == "expected":
            return next(self.signatures([graph], options))
        plan, inbox, tallies = make_plan(graph, options), [], []
        shard = cut_shard(graph, 0, graph.n_connected)
        for step in range(plan.steps):
            result = step_shard(plan, [0, graph.n_connected], shard, step, inbox)
            inbox = list(result.messages)
            tallies.append(result.tally)
        return signature_from_tallies(plan, np.array(tallies))

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        for graph in graphs:
            if options.method == "expected":
                from rwt.walk.expected import expected_signatures

                yield from expected_signatures([graph], options)
            else:
                yield self.signature(graph, options)
