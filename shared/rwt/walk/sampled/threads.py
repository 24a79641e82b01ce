"""A whole walk in one process. Threads share out the runs, or the nodes if runs are few."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from rwt.arrays import Ints
from rwt.graph import Graph
from rwt.native.threads import thread_map, thread_pool
from rwt.walk.plan import Plan, Progress, Tally
from rwt.walk.sampled.counters import Outbox, carries_of, new_outbox
from rwt.walk.sampled.kernel import Nodes, Step, describe_step, padded, step_nodes
from rwt.walk.sampled.sizes import COLUMNS, tally_shape
from rwt.walk.shards import shard_bounds

THREAD_WALKERS = 30_000  # fewer walkers don't pay for waking a thread
RUNS_WALKERS = 500_000  # the walkers in a batch of runs that go through the kernel together
RANGE_WALKERS = 250_000  # the fewest walkers in a range of nodes, as threads meet at every step
CALL_EDGES = 20_000_000  # about the most in one call of the kernel
RANGES_A_THREAD = 16  # walkers die unevenly, so threads take the next range as they come free


def walk(graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
    """The tally of each step."""
    tallies = np.zeros((plan.steps, *tally_shape(plan)), np.int64)
    threads = max(min(threads, plan.work // THREAD_WALKERS), 1)
    if plan.runs >= 2 * threads:
        rounds = max(-(-plan.work // (RUNS_WALKERS * threads)), 1)
        count = min(rounds * threads, plan.runs)
        batches = [
            range(*cut) for cut in pairwise(plan.runs * at // count for at in range(count + 1))
        ]
        walked = thread_map(lambda runs: [*_steps(graph, plan, runs, tallies, 1)], batches, threads)
        for runs, _ in zip(batches, walked, strict=True):
            progress(runs.stop, plan.runs)
        return tallies
    # Each thread has its own counters. On many cores, their sum must stay near the graph's size.
    threads = min(threads, max(8, 2 * plan.n_edges // max(plan.n_connected, 1)))
    threads = max(min(threads, 2 * plan.n_edges // RANGE_WALKERS), 1)
    for run in range(plan.runs):
        for step in _steps(graph, plan, range(run, run + 1), tallies, threads):
            progress(run * plan.steps + step + 1, plan.runs * plan.steps)
    return tallies


def _steps(graph: Graph, plan: Plan, runs: range, tallies: Tally, threads: int) -> Iterator[int]:
    """Walk some runs from start to end, and yield each step's number once it is tallied."""
    width = padded(plan.n_connected)
    states = np.empty((len(runs), width), np.uint8)
    inbox, sent = np.zeros((2, threads, plan.curves, len(runs), width), np.uint8)
    carries = np.empty(0, np.int64)
    most = min(threads * RANGES_A_THREAD, 2 * plan.n_edges // RANGE_WALKERS)
    # Ctrl-C is heeded between ranges, so a large graph has several even on one thread.
    bounds = shard_bounds(graph, most if threads > 1 else 1 + plan.n_edges // CALL_EDGES)
    bounds = [min(padded(bound), plan.n_connected) for bound in bounds]
    with thread_pool(threads) as on_each_thread:
        for number in range(plan.steps):
            nodes = Nodes(0, graph.offsets, graph.neighbours, states, inbox, carries)
            step = describe_step(plan, number, runs.start)
            outboxes = [new_outbox(counts, plan) for counts in sent]
            ranges = iter(list(pairwise(bounds)))
            results = on_each_thread(partial(_take_ranges, nodes, ranges, step, outboxes))
            for tally, _ in results:
                tallies[number, runs.start : runs.stop] += tally
            carries = np.sort(np.concatenate([carried for _, carried in results]))
            inbox, sent = sent, inbox
            yield number


def _take_ranges(
    nodes: Nodes, ranges: Iterator[tuple[int, int]], step: Step, outboxes: list[Outbox], thread: int
) -> tuple[Tally, Ints]:
    """One thread's tally and carries."""
    out = outboxes[thread]
    curves, runs, _ = out.counts.shape
    tally = np.zeros((runs, curves, len(COLUMNS)), np.int64)
    for start, stop in ranges:
        carries = nodes.carries[nodes.carries.searchsorted(start * curves) :]
        step_nodes(nodes._replace(carries=carries), start, stop, step, out, tally)
    return tally, carries_of(out)
