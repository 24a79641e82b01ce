"""A large graph's flow in one process. Threads share out its nodes at each step."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from rwt.arrays import Floats
from rwt.graph import Graph
from rwt.native.floats import WIDTH
from rwt.native.memory import require_memory
from rwt.native.threads import thread_pool
from rwt.walk.flow.kernel import Range, State, Tallies, new_state, walk_range
from rwt.walk.flow.rows import View
from rwt.walk.flow.rules import (
    CLOSED,
    NODE_WORK,
    PLAIN,
    Rules,
    product_shape,
    step_work,
    tally_columns,
    view_columns,
    view_rules,
)
from rwt.walk.flow.views import lists_of, make_view
from rwt.walk.flow.wedges import closed_weight, draw_wedges
from rwt.walk.plan import Plan, Progress, Tally

THREAD_WORK = 1_000_000  # less doesn't pay for waking a thread
CALL_WORK = 20_000_000  # Ctrl-C is heeded between calls of a kernel
RANGES_A_THREAD = 8


def walk(graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
    """The tally of each step, for a graph that has no isolated node."""
    all_rules, lists = view_rules(plan), lists_of(graph)
    shape = len(all_rules), plan.steps, view_columns(all_rules[0])
    require_memory(32 * np.prod(shape, dtype=float), f"That is {plan.runs:,} runs", "fewer")
    tallies = np.zeros(shape)
    for number, (kind, arcs, mean) in enumerate(plan.views if plan.n_edges else ()):
        rules = all_rules[number]
        view = make_view(lists, 0, kind, mean, rules)
        for done in _steps(rules, view, tallies[number], threads) if arcs else ():
            progress(number * plan.steps + done, len(all_rules) * plan.steps)
        if kind == PLAIN and rules.settled:
            tallies[number, 1, CLOSED] = closed_weight(view, draw_wedges(rules, view))
    return tallies.swapaxes(0, 1).reshape(plan.steps, -1).astype(np.int64)


def _steps(rules: Rules, view: View, tallies: Floats, threads: int) -> Iterator[int]:
    """Fill in each step's tally, and yield how many steps are done."""
    state, work = new_state(rules, tallies), step_work(rules)
    threads = max(min(threads, work // THREAD_WORK), 1)
    count = max(min(threads * RANGES_A_THREAD, work // THREAD_WORK), work // CALL_WORK, 1)
    starts = view.offsets[::WIDTH]
    work_before = starts + NODE_WORK * WIDTH * np.arange(len(starts))
    cuts = work_before.searchsorted(np.arange(count) * work_before[-1] // count) * WIDTH
    ranges = list(pairwise([*cuts.tolist(), rules.nodes]))

    def take_ranges(step: int, waiting: Iterator[Range], thread: int) -> Floats | int:
        return sum(step_range(rules, view, state, step, nodes) for nodes in waiting)

    with thread_pool(threads) as on_each_thread:
        for step, total in enumerate(tallies):
            total += sum(on_each_thread(partial(take_ranges, step, iter(ranges))))
            yield step + 1


def step_range(rules: Rules, view: View, state: State, step: int, nodes: Range) -> Floats:
    """Take a range of nodes through one step, and return their tally."""
    tally, columns = np.zeros(view_columns(rules)), tally_columns(rules)
    parts = Tallies(
        tally[:columns].reshape(1, -1), tally[columns:].reshape(1, *product_shape(rules))
    )
    walk_range(rules, view, state, step, nodes, parts)
    return tally
