"""The sizes that a sampled walk's plan implies: of a tally and of the messages."""

from rwt.walk.plan import Plan

# With `w` survivors on a node: the sums of w, of being a sink, of w * degree and of w * w.
COLUMNS = ALIVE, SINKS, DEGREES, SQUARES = range(4)
_FRAME_BYTES = 128  # at most, in a letter's head and between its arrays


def tally_shape(plan: Plan) -> tuple[int, ...]:
    return plan.runs, plan.curves, len(COLUMNS)


def message_bytes(plan: Plan, shards: int) -> int:
    """An upper bound on all the letters that the shards exchange in one step."""
    states = plan.runs * plan.n_connected
    dense = shards * plan.curves * states
    counters = min(dense, 2 * plan.work + dense // 127)
    carries, padding = plan.work // 32, 8 * shards * plan.runs
    return states + counters + carries + padding + _FRAME_BYTES * shards**2
