"""The sizes that a flow's plan implies: of a node's row, of a tally and of the messages."""

from typing import NamedTuple

from rwt.walk.plan import Plan, degree_thresholds
from rwt.walk.record import LABEL_BUCKETS

CURVES = 3
MAX_DIGITS = 5
NARROW_ROW, WIDE_ROW = 16, 32
HEADING_ROW_DIGITS = 2
MAX_AXES = 122  # with the walkers' digits, two cache lines
ROW_BUDGET = 3_000_000  # a row's bytes times the edges, up to which rows are wider than the least

# The columns of a tally. With `w` walkers on a node of strength `s`, each curve has the sums of w,
# of the chance that the node is no sink, of w * s and of w * w. `HUBS` is the sum of s * s.
ALIVE, OPEN, DEGREES, SQUARES = range(0, 4 * CURVES, CURVES)
HUBS, COHESION, LEAN, MEAN, COHESION_SHIFT, LEAN_SHIFT = range(4 * CURVES, 4 * CURVES + 6)
LANE_COLUMNS = 3  # the last three are repeated for each lane


class Rules(NamedTuple):
    """What the walk of one view needs to know of the whole graph."""

    nodes: int
    arcs: int
    """Also the sum of all strengths, since weights have a mean of 1."""
    thresholds: tuple[float, float, float]
    digits: int
    """The bytes in a row for each curve."""
    lanes: int
    """Of a heading. A graph with no more nodes than this gives each an axis of its own."""
    iterations: int
    seed: int
    first_run: int


def heading_lanes(nodes: int, edges: int) -> int:
    """An axis for each node of a small graph, and else as many lanes as are quick.

    >>> [heading_lanes(nodes, 10 * nodes) for nodes in (100, 1_000, 9_000, 10_000)]
    [100, 58, 26, 10]
    """
    if nodes <= MAX_AXES:
        return nodes
    size = next((size for size in (64, 32) if size * edges <= ROW_BUDGET), NARROW_ROW)
    return size - CURVES * HEADING_ROW_DIGITS


def view_arcs(plan: Plan) -> list[int]:
    """For the plain walk, then the weighted one, then along the arcs and against them."""
    both_ways = [2 * plan.n_edges] * (1 + bool(plan.mean_weight))
    return both_ways + [plan.directed_arcs] * (2 * bool(plan.directed_arcs))


def view_rules(plan: Plan) -> list[Rules]:
    digits = HEADING_ROW_DIGITS if plan.lanes else MAX_DIGITS
    rest = digits, plan.lanes, plan.options.iterations, plan.options.seed, plan.first_run
    nodes = plan.n_connected
    return [
        Rules(nodes, count, degree_thresholds(count, nodes), *rest) for count in view_arcs(plan)
    ]


def row_bytes(plan: Plan) -> int:
    used = CURVES * HEADING_ROW_DIGITS + plan.lanes
    return NARROW_ROW if used <= NARROW_ROW else -(-used // WIDE_ROW) * WIDE_ROW


def view_columns(plan: Plan) -> int:
    return MEAN + LANE_COLUMNS * plan.lanes


def tally_columns(plan: Plan) -> int:
    """Each view's, and then the counts of the labels' buckets."""
    return len(view_arcs(plan)) * view_columns(plan) + LABEL_BUCKETS * bool(plan.label_counts)


def message_bytes(plan: Plan, shards: int) -> int:
    """A bound on what all shards send in a step: rows, chances, hashes of labels and tallies."""
    for_node = len(view_arcs(plan)) * (row_bytes(plan) + 4 * CURVES) + 4 * bool(plan.label_counts)
    return (plan.n_connected + 2 * NARROW_ROW * shards) * for_node + 8 * shards * tally_columns(
        plan
    )
