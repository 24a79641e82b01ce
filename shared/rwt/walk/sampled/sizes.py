"""The sizes that a sampled walk's plan implies: of a tally and of the messages."""

from rwt.walk.plan import Plan

# With `w` survivors on a node: the sums of w, of being a sink, of w * degree and of w * w.
COLUMNS = ALIVE, SINKS, DEGREES, SQUARES = range(4)


def tally_shape(plan: Plan) -> tuple[int, ...]:
    return plan.runs, plan.curves, len(COLUMNS)


def message_bytes(plan: Plan, shards: int) -> int:
    """An upper bound on all the letters that the shards exchange in one step."""
    states = plan.runs * plan.n_connected
    dense = shards * plan.curves * states
    counters = min(dense, 2 * plan.work + dense // 127)
    carries, headers_and_padding = plan.work // 32, 8 * shards * (8 * shards + plan.runs)
    return states + counters + carries + headers_and_padding
