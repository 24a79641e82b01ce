"""One shard's step of a flow, from bytes to bytes. How they travel is the cluster's business.

A shard publishes notices, which every shard reads: its tally, its nodes' rows in each view, and
the hashes of their labels. Its one letter is to itself, with the chances that they are no sinks.
"""

from itertools import islice
from typing import Any

import numpy as np

from rwt.graph import read_only
from rwt.native.floats import WIDTH
from rwt.walk.flow.kernel import State
from rwt.walk.flow.labels import first_hashes, refine
from rwt.walk.flow.rows import View
from rwt.walk.flow.rules import (
    CURVES,
    row_bytes,
    tally_columns,
    view_arcs,
    view_columns,
    view_rules,
)
from rwt.walk.flow.threads import step_range
from rwt.walk.flow.views import views
from rwt.walk.plan import Plan
from rwt.walk.record import LABEL_BUCKETS, LABEL_ROUNDS
from rwt.walk.shards import Mail, Shard, StepResult


def step_shard(plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
    """Take each view through one step. The same arguments always give the same bytes."""
    all_rules, size, columns = view_rules(plan), row_bytes(plan), view_columns(plan)
    nodes, iteration = shard.lists.n_nodes, step % (plan.options.iterations + 1)
    groups, is_last = nodes // WIDTH + 1, iteration == plan.options.iterations
    tally, before = np.zeros((2, tally_columns(plan)))
    no_sink = (np.empty if iteration else np.zeros)(
        (len(all_rules), groups, CURVES, WIDTH), np.float32
    )
    if iteration:
        before += np.frombuffer(mail.notices("tally")).reshape(-1, len(before)).sum(axis=0)
        (letter,) = mail.letters([shard.index])
        no_sink[:] = np.frombuffer(letter, np.float32).reshape(no_sink.shape)

    notices = {}
    for number, view in enumerate(_kept_views(plan, shard, mail)):
        own, channel = slice(number * columns, (number + 1) * columns), f"rows{number}"
        earlier = np.frombuffer(mail.notices(channel) if iteration else bytes(size), np.uint8)
        later = np.zeros((1, groups * WIDTH + WIDTH, size), np.uint8)
        state = State(
            earlier.reshape(1, -1, size), later, no_sink[number], before[None, own].copy()
        )
        tally[own] = step_range(all_rules[number], view, state, step, (0, nodes))
        # The kernel reads whole groups of rows, so the last shard's notice is longer.
        notices[channel] = later[0, : nodes + WIDTH * shard.is_last].reshape(-1).data
    if shard.lists.labels and plan.label_counts and step <= LABEL_ROUNDS and step == iteration:
        if step:
            found = read_only(np.frombuffer(mail.notices("labels"), np.uint32))
            hashes = refine(shard.lists, shard.first_node, found, tally[-LABEL_BUCKETS:])
        else:
            hashes = first_hashes(shard.lists.labels)
        notices["labels"] = hashes.view(np.uint8).data
    if is_last:
        return StepResult(tally.astype(np.int64), iter([]), {})
    letters = iter([(shard.index, [no_sink.reshape(-1).view(np.uint8).data])])
    return StepResult(
        tally.astype(np.int64), letters, notices | {"tally": tally.view(np.uint8).data}
    )


def _kept_views(plan: Plan, shard: Shard, mail: Mail) -> list[View]:
    """The arrays that the further views add are kept from step to step, after their sizes."""
    plain, count = next(views(plan, shard.lists, shard.first_node)), len(view_arcs(plan))
    shared: Any = plain[1:]

    def make() -> list[memoryview]:
        made = islice(views(plan, shard.lists), 1, None)
        pairs: Any = [pair for view in made for pair in zip(view[1:], shared, strict=True)]
        sizes = [-1 if array is like else array.nbytes for array, like in pairs]
        own = (array.view(np.uint8).data for array, like in pairs if array is not like)
        padded = (each for part in own for each in (part, bytes(-len(part) % 8)))
        return [memoryview(each) for each in (np.array(sizes, np.int64).tobytes(), *padded)]

    if count == 1:
        return [plain]
    data = memoryview(mail.kept("views", make))
    sizes = np.frombuffer(data, np.int64, len(shared) * (count - 1))
    found, at = [plain], sizes.nbytes
    for own_sizes in sizes.reshape(count - 1, -1).tolist():
        arrays = []
        for like, size in zip(shared, own_sizes, strict=True):
            arrays.append(like if size < 0 else np.frombuffer(data[at : at + size], like.dtype))
            at += max(size + -size % 8, 0)
        found.append(View(shard.first_node, *arrays))
    return found
