"""One shard's step, from bytes to bytes. How they travel is the cluster's business.

A message is the lengths of its parts as 64-bit integers, and then the parts: the carries, the
nodes' states (only in a shard's message to itself) and each cohort's packed counters.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rwt.walk.buffers import close_outbox, describe_step, new_outbox, padded
from rwt.walk.kernel import Nodes, step_nodes
from rwt.walk.packing import Bytes, add_packed, pack
from rwt.walk.plan import Plan, Tally, tally_shape
from rwt.walk.scatter import Outbox
from rwt.walk.shards import Shard

Message = bytes | memoryview


class StepResult(NamedTuple):
    tally: Tally
    """Sum these over the shards."""
    messages: Iterator[list[memoryview]]
    """In parts, and on demand: one for each shard, this one included; none at the last step."""


def step_shard(
    plan: Plan, bounds: Sequence[int], shard: Shard, step: int, inbox: Iterable[Message]
) -> StepResult:
    """Settle the walkers that arrived, and send the survivors on.

    `inbox` has the message that each shard addressed to this one in the step before, in any
    order; it is empty at step 0. A shard's message to itself carries its sinks, so nothing else
    is kept between steps. The same arguments always give the same bytes.
    """
    nodes = _receive(plan, shard, inbox)
    outbox = new_outbox(np.zeros((plan.curves, plan.runs, plan.n_connected), np.uint8), plan)
    tally = np.zeros(tally_shape(plan), np.int64)
    described = describe_step(plan, step)
    step_nodes(nodes, 0, shard.n_nodes, described, outbox, tally)
    receivers = [] if described.is_last else list(pairwise(bounds))
    return StepResult(tally, _send(outbox, receivers, shard.first_node, nodes.states))


def _receive(plan: Plan, shard: Shard, messages: Iterable[Message]) -> Nodes:
    size, width = shard.n_nodes, padded(shard.n_nodes)
    states = np.zeros((plan.runs, width), np.uint8)
    inbox = np.zeros((1, plan.curves, plan.runs, width), np.uint8)
    # Messages leave out the padding, which is at the very end if there is one run.
    totals = inbox[0, ..., :size] if plan.runs == 1 else inbox[0, ..., :size].copy()
    carries = [np.empty(0, np.int64)]
    for message in messages:
        its_carries, its_states, *cohorts = _split(message, 2 + plan.curves)
        carries.append(its_carries.view(np.int64))
        if len(its_states):
            states[:] = its_states.reshape(states.shape)
        for cohort, packed in enumerate(cohorts):
            if len(packed):
                run, node = np.divmod(add_packed(packed, totals[cohort].reshape(-1)), size)
                carries.append((run * width + node) * plan.curves + cohort)
    if plan.runs > 1:
        inbox[0, ..., :size] = totals
    ascending = np.sort(np.concatenate(carries))
    return Nodes(shard.first_node, shard.offsets, shard.neighbours, states, inbox, ascending)


def _send(
    outbox: Outbox, receivers: list[tuple[int, int]], sender: int, states: Bytes
) -> Iterator[list[memoryview]]:
    cohorts, _, nodes = outbox.counts.shape
    runs, places = np.divmod(close_outbox(outbox), max(nodes * cohorts, 1))
    order = places.argsort(kind="stable")
    runs, places = runs[order], places[order]
    for start, stop in receivers:
        theirs = slice(*places.searchsorted([start * cohorts, stop * cohorts]))
        carries = (runs[theirs] * padded(stop - start) - start) * cohorts + places[theirs]
        parts = [carries.view(np.uint8), states.ravel()[: None if start == sender else 0]]
        parts += [pack(counts[:, start:stop].ravel()) for counts in outbox.counts]
        lengths = np.array([len(part) for part in parts], np.int64)
        yield [part.data for part in (lengths.view(np.uint8), *parts)]


def _split(message: Message, parts: int) -> list[Bytes]:
    lengths = np.frombuffer(message, np.int64, count=parts)
    body = np.frombuffer(message, np.uint8, offset=lengths.nbytes)
    return np.split(body, lengths.cumsum()[:-1])
