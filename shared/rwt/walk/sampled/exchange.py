"""One shard's step, from bytes to bytes. How they travel is the cluster's business.

A letter is the lengths of its parts as 64-bit integers, and then the parts: the carries, the
nodes' states (only in a shard's letter to itself) and each cohort's packed counters.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from rwt.walk.plan import Plan
from rwt.walk.sampled.buffers import close_outbox, describe_step, new_outbox, padded
from rwt.walk.sampled.kernel import Nodes, step_nodes
from rwt.walk.sampled.packing import Bytes, add_packed, pack
from rwt.walk.sampled.scatter import Outbox
from rwt.walk.sampled.sizes import tally_shape
from rwt.walk.shards import Mail, Shard, StepResult

Letter = bytes | memoryview


def step_shard(plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
    """Settle the walkers that arrived, and send the survivors on.

    Each shard writes to each, in all steps but the last. Its letter to itself carries its sinks,
    so nothing else is kept between steps.
    """
    nodes = _receive(plan, shard, mail.letters(range(len(shard.bounds) - 1)) if step else [])
    outbox = new_outbox(np.zeros((plan.curves, plan.runs, plan.n_connected), np.uint8), plan)
    tally = np.zeros(tally_shape(plan), np.int64)
    described = describe_step(plan, step)
    step_nodes(nodes, 0, shard.lists.n_nodes, described, outbox, tally)
    receivers = [] if described.is_last else list(pairwise(shard.bounds))
    return StepResult(
        tally, enumerate(_send(outbox, receivers, shard.first_node, nodes.states)), {}
    )


def _receive(plan: Plan, shard: Shard, letters: Iterable[Letter]) -> Nodes:
    size, width = shard.lists.n_nodes, padded(shard.lists.n_nodes)
    states = np.zeros((plan.runs, width), np.uint8)
    inbox = np.zeros((1, plan.curves, plan.runs, width), np.uint8)
    # Letters leave out the padding, which is at the very end if there is one run.
    totals = inbox[0, ..., :size] if plan.runs == 1 else inbox[0, ..., :size].copy()
    carries = [np.empty(0, np.int64)]
    for letter in letters:
        its_carries, its_states, *cohorts = _split(letter, 2 + plan.curves)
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
    return Nodes(
        shard.first_node, shard.lists.offsets, shard.lists.neighbours, states, inbox, ascending
    )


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


def _split(letter: Letter, parts: int) -> list[Bytes]:
    lengths = np.frombuffer(letter, np.int64, count=parts)
    body = np.frombuffer(letter, np.uint8, offset=lengths.nbytes)
    return np.split(body, lengths.cumsum()[:-1])
