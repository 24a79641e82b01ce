"""One shard's step, from bytes to bytes. How they travel is the cluster's business."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rwt.walk.kernel import step_nodes
from rwt.walk.plan import Plan
from rwt.walk.rates import Tally
from rwt.walk.shards import Shard


class StepResult(NamedTuple):
    tally: Tally
    """Sum these over the shards. The shape is `tally_shape(plan)`."""
    messages: Iterator[bytes]
    """One for each shard in order, this one included, made on demand; none at the last step."""


def tally_shape(plan: Plan) -> tuple[int, ...]:
    return plan.runs, plan.curves, 2


def max_message_bytes(plan: Plan, shards: int) -> int:
    """An upper bound on all the messages of one step together."""
    slots = plan.runs * plan.n_connected
    arrivals = min(shards * slots * plan.curves, 2 * plan.walkers + shards * slots // 40)
    return arrivals + slots + plan.walkers // 32 + 64 * shards**2


def step_shard(
    plan: Plan, bounds: Sequence[int], shard: Shard, step: int, inbox: Iterable[bytes]
) -> StepResult:
    """Settle the walkers that arrived, and send the survivors on.

    `inbox` has the message that each shard addressed to this one in the step before, in any
    order; it is empty at step 0. A shard's message to itself carries its sinks, so nothing else
    is kept between steps. The same arguments always give the same bytes.
    """
    import pickle  # TEMPORARY: the lead replaces this body; the signature stands.

    got = [pickle.loads(m) for m in inbox]
    width = shard.n_nodes
    states = next((s for s, _, _ in got if s is not None), np.zeros((plan.runs, width), np.uint8)).copy()
    box = np.array([b for _, b, _ in got], np.uint8).reshape(len(got), plan.curves, plan.runs, width)
    carries = np.sort(np.concatenate([np.zeros(0, np.int64)] + [c for _, _, c in got]))
    out = np.zeros((plan.curves, plan.runs, plan.n_connected), np.uint8)
    carries_out = np.empty(plan.walkers // 256 + 1, np.int64)
    tally = np.zeros(tally_shape(plan), np.int64)
    moving = step < plan.steps - 1
    n = step_nodes(shard.offsets, shard.neighbours, shard.first_node, 0, width, np.array(plan.thresholds), plan.options.seed, 0, step, moving, states, box, carries, out, carries_out, 0, tally)
    plane, node = np.divmod(carries_out[:n], max(plan.n_connected, 1))
    def messages() -> Iterator[bytes]:
        for a, b in pairwise(bounds if moving else []):
            mine = (node >= a) & (node < b)
            yield pickle.dumps((states if a == shard.first_node else None, out[:, :, a:b].copy(), plane[mine] * (b - a) + node[mine] - a))
    return StepResult(tally, messages())
