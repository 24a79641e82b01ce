"""A whole flow in one process. Threads share out the nodes of a large graph at each step."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from rwt.graph import Graph, read_only
from rwt.native.floats import WIDTH
from rwt.native.memory import require_memory
from rwt.native.threads import crew
from rwt.walk.flow.kernel import State, walk_steps
from rwt.walk.flow.labels import first_hashes, refine
from rwt.walk.flow.rows import View
from rwt.walk.flow.rules import CURVES, Rules, row_bytes, view_columns, view_rules
from rwt.walk.flow.tally import Tallies
from rwt.walk.flow.views import views
from rwt.walk.plan import Plan, Progress, Tally
from rwt.walk.record import LABEL_BUCKETS, LABEL_ROUNDS

# Work is counted in reads of 16 bytes, of about a nanosecond each.
NODE_WORK = 20
THREAD_WORK = 1_000_000  # less doesn't pay for waking a thread
CALL_WORK = 20_000_000  # Ctrl-C is heeded between calls of the kernel
RANGES_A_THREAD = 8


def walk(graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
    """The tally of each step, for a graph that has no isolated node."""
    all_rules = view_rules(plan)
    parts: list[Tallies] = []
    require_memory(32 * plan.steps * view_columns(plan), f"That is {plan.runs:,} runs", "fewer")
    for rules, view in zip(all_rules, views(plan, graph), strict=False):
        totals = np.zeros((plan.steps, view_columns(plan)))
        for done in _steps(rules, view, row_bytes(plan), totals, threads) if rules.arcs else ():
            progress(len(parts) * plan.steps + done, len(all_rules) * plan.steps)
        parts.append(totals)
    if graph.labels and plan.label_counts:
        counts, hashes = np.zeros((plan.steps, LABEL_BUCKETS)), first_hashes(graph.labels)
        for step in range(1, min(LABEL_ROUNDS, plan.options.iterations) + 1):
            hashes = refine(graph, 0, hashes, counts[step])
        parts.append(counts)
    return np.concatenate(parts, axis=1, dtype=np.int64, casting="unsafe")


def _steps(rules: Rules, view: View, size: int, totals: Tallies, threads: int) -> Iterator[int]:
    """Fill in the totals, and now and then yield how many steps are done."""
    groups = rules.nodes // WIDTH + 1
    rows = np.empty((2, groups * WIDTH, size), np.uint8)
    no_sink = np.empty((groups, CURVES, WIDTH), np.float32)
    state = State(read_only(rows[:]), rows, no_sink, totals)
    work = (rules.arcs + NODE_WORK * rules.nodes) * size // WIDTH
    threads = max(min(threads, work // THREAD_WORK), 1)
    if threads == 1 and work <= CALL_WORK:
        for first in range(0, len(totals), CALL_WORK // work):
            last = min(first + CALL_WORK // work, len(totals))
            walk_steps(rules, view, state, (first, last), (0, rules.nodes), totals)
            yield last
        return
    count = max(min(threads * RANGES_A_THREAD, work // THREAD_WORK), work // CALL_WORK)
    work_before = view.offsets[::WIDTH] + NODE_WORK * WIDTH * np.arange(groups)
    cuts = work_before.searchsorted(np.arange(count) * work_before[-1] // count) * WIDTH
    ranges = list(pairwise([*cuts.tolist(), rules.nodes]))

    def take_ranges(step: int, waiting: Iterator[tuple[int, int]], thread: int) -> Tallies | int:
        return sum(step_range(rules, view, state, step, nodes) for nodes in waiting)

    with crew(threads) as take_turn:
        for step, total in enumerate(totals):
            total += sum(take_turn(partial(take_ranges, step, iter(ranges))))
            yield step + 1


def step_range(
    rules: Rules, view: View, state: State, step: int, nodes: tuple[int, int]
) -> Tallies:
    """Take a range of nodes through one step, and return their tally."""
    tally = np.zeros((1, state.totals.shape[1]))
    walk_steps(rules, view, state, (step, step + 1), nodes, tally)
    return np.asarray(tally[0])
