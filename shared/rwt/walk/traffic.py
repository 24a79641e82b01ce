"""How much a sharded walk writes, so that a cluster can reserve the memory for it."""

import math

import numpy as np

from rwt.walk.flow import rules
from rwt.walk.methods import METHODS
from rwt.walk.plan import Plan
from rwt.walk.sampled import sizes

_PROFILE_WORK = 300_000  # about what a tiny graph's step comes to, with its further runs
_FRAME_BYTES = 256
_WEDGE_BYTES = 12


def total_work(plan: Plan) -> int:
    """Of the whole walk, in the units of `Plan.work`."""
    return max(plan.work, _PROFILE_WORK * (plan.options.method == "profile")) * plan.steps


def tally_bytes(plan: Plan) -> int:
    """The largest size of one step's tally, in the narrowest integers that hold it."""
    widest = 8 if plan.views else min(np.min_scalar_type((2 * plan.n_edges) ** 2).itemsize, 8)
    return int(widest) * math.prod(METHODS[plan.options.method].tally_shape(plan))


def channels(plan: Plan) -> dict[str, int]:
    """The channels on which a step may publish notices, each with its bytes for a node."""
    rows = {
        f"rows{view}": rules.row_bytes(each) for view, each in enumerate(rules.view_rules(plan))
    }
    return {"tally": 0, "wedges": 0} | rows if rows else {}


def step_bytes(plan: Plan, shards: int) -> int:
    """A bound on the letters and notices that all shards send in one step."""
    if not plan.views:
        return sizes.message_bytes(plan, shards)
    each = rules.view_rules(plan)[0]
    for_node = rules.row_bytes(each) + 4 * rules.CURVES
    for_shard = 2 * rules.NARROW_ROW * for_node + 8 * rules.tally_columns(each) + _FRAME_BYTES
    views = len(plan.views) * (plan.n_connected * for_node + shards * for_shard)
    return views + _WEDGE_BYTES * rules.MOST_WEDGES


def mail_bytes(plan: Plan, shards: int) -> int:
    """The most that letters and notices take at any one time."""
    # A letter is freed by the step that reads it, and a notice outlasts that step.
    return (3 if plan.views else 2) * step_bytes(plan, shards)
