"""One shard's step, from bytes to bytes. The cluster carries the bytes.

A letter is a frame of arrays: the carries, the nodes' states (only in a shard's letter to itself)
and each cohort's packed counters.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from rwt.arrays import Bytes
from rwt.frames import decode_frame, encode_frame
from rwt.walk.plan import Plan
from rwt.walk.sampled.counters import Outbox, add_packed, carries_of, new_outbox, pack
from rwt.walk.sampled.kernel import Nodes, describe_step, padded, step_nodes
from rwt.walk.sampled.sizes import tally_shape
from rwt.walk.shards import Mail, Shard, StepResult


def step_shard(plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
    """Settle the walkers that arrived, and send the survivors on.

    Each shard writes to every shard, in all steps but the last. A shard's letter to itself carries
    its sinks, so nothing else is kept between steps.
    """
    nodes = _receive(plan, shard, mail.letters(range(len(shard.bounds) - 1)) if step else [])
    outbox = new_outbox(np.zeros((plan.curves, plan.runs, plan.n_connected), np.uint8), plan)
    tally = np.zeros(tally_shape(plan), np.int64)
    described = describe_step(plan, step)
    step_nodes(nodes, 0, shard.lists.n_nodes, described, outbox, tally)
    receivers = [] if described.is_last else list(pairwise(shard.bounds))
    letters = _send(outbox, receivers, shard.first_node, nodes.states)
    return StepResult(tally, enumerate(letters), {})


def _receive(plan: Plan, shard: Shard, letters: Iterable[bytes | memoryview]) -> Nodes:
    size, width = shard.lists.n_nodes, padded(shard.lists.n_nodes)
    states = np.zeros((plan.runs, width), np.uint8)
    inbox = np.zeros((1, plan.curves, plan.runs, width), np.uint8)
    # Letters leave out the padding, which is at the very end if there is one run.
    totals = inbox[0, ..., :size] if plan.runs == 1 else inbox[0, ..., :size].copy()
    carries = [np.empty(0, np.int64)]
    for letter in letters:
        sent_carries, sent_states, *cohorts = decode_frame(letter).arrays
        carries.append(sent_carries)
        if sent_states is not None:
            states[:] = sent_states
        for cohort, packed in enumerate(cohorts):
            if len(packed):
                run, node = np.divmod(add_packed(packed, totals[cohort].reshape(-1)), size)
                carries.append((run * width + node) * plan.curves + cohort)
    if plan.runs > 1:
        inbox[0, ..., :size] = totals
    lists = shard.lists.offsets, shard.lists.neighbours
    return Nodes(shard.first_node, *lists, states, inbox, np.sort(np.concatenate(carries)))


def _send(
    outbox: Outbox, receivers: list[tuple[int, int]], sender: int, states: Bytes
) -> Iterator[list[memoryview]]:
    cohorts, _, nodes = outbox.counts.shape
    runs, places = np.divmod(carries_of(outbox), max(nodes * cohorts, 1))
    order = places.argsort(kind="stable")
    runs, places = runs[order], places[order]
    for start, stop in receivers:
        theirs = slice(*places.searchsorted([start * cohorts, stop * cohorts]))
        carries = (runs[theirs] * padded(stop - start) - start) * cohorts + places[theirs]
        packed = (pack(counts[:, start:stop].ravel()) for counts in outbox.counts)
        yield encode_frame([carries, states if start == sender else None, *packed])
