"""The arrays that the kernel works in."""

import numpy as np
from numpy.typing import NDArray

from rwt.walk.kernel import Step
from rwt.walk.lanes import LANES
from rwt.walk.plan import Plan
from rwt.walk.scatter import CARRY, Outbox


def padded(nodes: int) -> int:
    """The length of a row that has a byte for each node."""
    return -(-nodes // LANES) * LANES


def new_outbox(counts: NDArray[np.uint8], plan: Plan) -> Outbox:
    """An outbox over zeroed `counts`, with room for the carries of every walker."""
    runs = counts.shape[1]
    carries = np.empty(1 + 2 * plan.n_edges * runs // CARRY, np.int64)
    carries[0] = 0
    return Outbox(counts, carries)


def carries_of(outbox: Outbox) -> NDArray[np.int64]:
    return outbox.carries[1 : 1 + outbox.carries[0]]


def describe_step(plan: Plan, number: int, skipped_runs: int = 0) -> Step:
    is_last, first_run = number == plan.steps - 1, plan.first_run + skipped_runs
    return Step(number, is_last, np.array(plan.thresholds), plan.options.seed, first_run)
