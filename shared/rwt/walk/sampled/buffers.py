"""The arrays that the kernel works in."""

import numpy as np
from numpy.typing import NDArray

from rwt.native.lanes import LANES
from rwt.walk.plan import Plan
from rwt.walk.sampled.kernel import Step
from rwt.walk.sampled.scatter import (
    BIN_PLACES,
    CACHED_NODES,
    CARRY,
    REGION_BITS,
    Outbox,
    empty_bins,
)


def padded(nodes: int) -> int:
    """The length of a row that has a byte for each node."""
    return -(-nodes // LANES) * LANES


def new_outbox(counts: NDArray[np.uint8], plan: Plan) -> Outbox:
    """An outbox over zeroed `counts`, with room for the carries of every walker."""
    _, runs, nodes = counts.shape
    carries = np.empty(1 + 2 * plan.n_edges * runs // CARRY, np.int64)
    carries[0] = 0
    regions = (counts.size >> REGION_BITS) + 1 if nodes > CACHED_NODES else 0
    bins = np.empty(regions * BIN_PLACES, np.uint16)
    return Outbox(counts, counts.reshape(-1), carries, bins, np.zeros(regions, np.uint32))


def close_outbox(outbox: Outbox) -> NDArray[np.int64]:
    """Complete its counts, and return its carries as an inbox takes them."""
    if len(outbox.waiting):
        empty_bins(outbox)
    carries = outbox.carries[1 : 1 + outbox.carries[0]]
    if not len(carries):
        return carries
    cohort, place = np.divmod(carries, outbox.counts[0].size)
    return np.asarray(place * len(outbox.counts) + cohort)


def describe_step(plan: Plan, number: int, skipped_runs: int = 0) -> Step:
    is_last, first_run = number == plan.steps - 1, plan.first_run + skipped_runs
    return Step(number, is_last, np.array(plan.thresholds), plan.options.seed, first_run)
