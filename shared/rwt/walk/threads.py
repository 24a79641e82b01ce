"""A whole walk in one process. Threads share out the runs, or the nodes if runs are few."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.backend import Progress
from rwt.graph import Graph
from rwt.walk.buffers import close_outbox, describe_step, new_outbox, padded
from rwt.walk.kernel import Nodes, Step, step_nodes
from rwt.walk.plan import COLUMNS, Plan, Tally, tally_shape
from rwt.walk.scatter import Outbox
from rwt.walk.shards import shard_bounds

THREAD_WALKERS = 30_000  # fewer don't pay for waking a thread
BATCH_WALKERS = 500_000  # in the runs that go through the kernel together
RANGE_WALKERS = 250_000  # the fewest in a range of nodes, as threads meet at every step
RANGES_A_THREAD = 16  # walkers die unevenly, so threads take the next range as they come free

Map = Callable[..., Iterator[Any]]


def walk(graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
    """The tally of each step."""
    graph = graph.connected()
    tallies = np.zeros((plan.steps, *tally_shape(plan)), np.int64)
    threads = max(min(threads, plan.walkers // THREAD_WALKERS), 1)
    with ExitStack() as stack:
        run_all: Map = map if threads == 1 else stack.enter_context(ThreadPoolExecutor(threads)).map
        if plan.runs >= 2 * threads:
            _share_runs(graph, plan, tallies, threads, run_all, progress)
        else:
            _share_nodes(graph, plan, tallies, threads, run_all, progress)
    return tallies


def _share_runs(
    graph: Graph, plan: Plan, tallies: Tally, threads: int, run_all: Map, progress: Progress
) -> None:
    rounds = max(-(-plan.walkers // (BATCH_WALKERS * threads)), 1)
    batches = min(rounds * threads, plan.runs)
    cuts = [plan.runs * batch // batches for batch in range(batches + 1)]

    def walk_batch(runs: range) -> int:
        for _ in _steps(graph, plan, runs, tallies, 1, map):
            pass
        return runs.stop

    for done in run_all(walk_batch, [range(*cut) for cut in pairwise(cuts)]):
        progress(done, plan.runs)


def _share_nodes(
    graph: Graph, plan: Plan, tallies: Tally, threads: int, run_all: Map, progress: Progress
) -> None:
    # Each thread has its own counters. On many cores, keep them near the size of the graph.
    threads = min(threads, max(8, 2 * plan.n_edges // max(plan.n_connected, 1)))
    threads = max(min(threads, 2 * plan.n_edges // RANGE_WALKERS), 1)
    run_all = run_all if threads > 1 else map
    for run in range(plan.runs):
        for step in _steps(graph, plan, range(run, run + 1), tallies, threads, run_all):
            progress(run * plan.steps + step + 1, plan.runs * plan.steps)


def _steps(
    graph: Graph, plan: Plan, runs: range, tallies: Tally, threads: int, run_all: Map
) -> Iterator[int]:
    """Walk some runs from start to end, and yield each step's number once it is tallied."""
    width = padded(plan.n_connected)
    states = np.empty((len(runs), width), np.uint8)
    inbox, sent = np.zeros((2, threads, plan.curves, len(runs), width), np.uint8)
    carries = np.empty(0, np.int64)
    most = min(threads * RANGES_A_THREAD, 2 * plan.n_edges // RANGE_WALKERS)
    bounds = shard_bounds(graph, most if threads > 1 else 1)
    bounds = [min(padded(bound), plan.n_connected) for bound in bounds]
    for number in range(plan.steps):
        nodes = Nodes(0, graph.offsets, graph.neighbours, states, inbox, carries)
        step = describe_step(plan, number, runs.start)
        outboxes = [new_outbox(counts, plan) for counts in sent]
        ranges = iter(list(pairwise(bounds)))
        results = list(run_all(partial(_take_ranges, nodes, ranges, step), outboxes))
        for tally, _ in results:
            tallies[number, runs.start : runs.stop] += tally
        carries = np.concatenate([carried for _, carried in results])
        carries.sort()
        inbox, sent = sent, inbox
        yield number


def _take_ranges(
    nodes: Nodes, ranges: Iterator[tuple[int, int]], step: Step, out: Outbox
) -> tuple[Tally, NDArray[np.int64]]:
    """One thread's tally and carries."""
    curves, runs, _ = out.counts.shape
    tally = np.zeros((runs, curves, len(COLUMNS)), np.int64)
    for start, stop in ranges:
        carries = nodes.carries[nodes.carries.searchsorted(start * curves) :]
        step_nodes(nodes._replace(carries=carries), start, stop, step, out, tally)
    return tally, close_outbox(out)
