"""What a flow's size decides: its lanes, its iterations, and the bytes of its rows and tallies.

Most of these functions are plain Python that the kernels compile too.
"""

import math
from typing import NamedTuple

from rwt.options import WalkOptions
from rwt.walk.plan import Plan

CURVES = 3
MAX_DIGITS = 5
NARROW_ROW, WIDE_ROW = 16, 32
HEADING_ROW_DIGITS = 2
MAX_AXES = 122  # with the walkers' digits, two cache lines
LEAST_SETTLING = 10
MOST_WEDGES = 2_048
NODE_WORK = 20  # a node costs as much as this many of its arcs
# More lanes give less noise. A graph of few nodes gets the most. One of some more gets a middling
# number if it has enough edges, beside which its nodes' lanes cost little.
FEW_NODES, SOME_NODES, MANY_EDGES = 300, 12_500, 95_000
LEAST_LANES, LANES_OF_FEW = 10, 58
VERSION_1_ROW_BUDGET = 3_000_000  # a row's bytes times the edges

# The kinds of view. The last two follow the arcs with their own weights.
PLAIN, BY_WEIGHT, ALONG, AGAINST, WEIGHTED_ALONG, WEIGHTED_AGAINST = range(6)

# The columns of a tally. With `w` walkers on a node of strength `s`, each curve has the sums of w,
# of the chance that the node is no sink, of w * s and of w * w. `HUBS` is the sum of s * s.
# `CLOSED` is that of the sampled wedges that are triangles.
ALIVE, OPEN, DEGREES, SQUARES = range(0, 4 * CURVES, CURVES)
HUBS, CLOSED, COHESION, LEAN, MEAN, COHESION_SHIFT, LEAN_SHIFT = range(4 * CURVES, 4 * CURVES + 7)
LANE_COLUMNS = 3  # the last three are repeated for each lane


class Request(NamedTuple):
    """The options of a flow, in a form that kernels take."""

    version: int
    """Of method flow, or 0 for method expected, which has no headings."""
    iterations: int
    runs: int
    seed: int
    first_run: int


class Rules(NamedTuple):
    """What the walk of one view needs to know of the whole graph."""

    nodes: int
    arcs: int
    """Also the sum of all strengths, since weights have a mean of 1."""
    is_directed: bool
    thresholds: tuple[float, float, float]
    digits: int
    """The bytes in a row for each curve."""
    lanes: int
    """Of a heading. A graph with no more nodes than this gives each an axis of its own."""
    iterations: int
    """Those that the curves record."""
    settled: int
    """The iteration by which headings have settled. It is 0 if they have no momentum."""
    steps: int
    """In a run: step 0, which only sends the walkers off, and one for each iteration."""
    runs: int
    seed: int
    first_run: int


def request_of(options: WalkOptions) -> Request:
    return Request(options.flow_version, options.iterations, options.runs or 1, options.seed, 0)


def view_rules(plan: Plan) -> list[Rules]:
    """For each view that the plan walks. They differ only in their arcs and thresholds."""
    request = request_of(plan.options)._replace(runs=plan.runs, first_run=plan.first_run)
    return [rules_for(request, plan.n_connected, plan.n_edges, arcs) for _, arcs, _ in plan.views]


def rules_for(request: Request, nodes: int, edges: int, arcs: int) -> Rules:
    """For a view of `arcs` arcs, in a graph with that many connected nodes and edges."""
    lanes = heading_lanes(nodes, edges, request.version) if request.version else 0
    settled = settling_iterations(nodes, edges) if request.version > 1 else 0
    return Rules(
        nodes,
        arcs,
        arcs < 2 * edges,
        degree_thresholds(arcs, nodes),
        HEADING_ROW_DIGITS if lanes else MAX_DIGITS,
        lanes,
        request.iterations,
        settled,
        max(request.iterations, settled) + 1,
        request.runs if 0 < lanes < nodes else 1,  # or else nothing is drawn
        request.seed,
        request.first_run,
    )


def degree_thresholds(arcs: int, nodes: int) -> tuple[float, float, float]:
    """Three ascending thresholds from the mean degree of the nodes that have an edge.

    >>> degree_thresholds(arcs=90, nodes=10)
    (1.0, 4.0, 8.0)
    """
    d = max(arcs / max(nodes, 1), 1.0)
    return (d - 1) / 8, max((d - 1) / 2, d - 2 * math.sqrt(d)), d - 1


def heading_lanes(nodes: int, edges: int, version: int) -> int:
    """An axis for each node of a small graph, and else as many lanes as are quick.

    >>> [heading_lanes(nodes, 4 * nodes, 2) for nodes in (100, 300, 3_000, 30_000)]
    [100, 58, 19, 10]
    """
    if nodes <= MAX_AXES:
        return nodes
    if version == 1:
        size = 2 * WIDE_ROW
        while size > NARROW_ROW and size * edges > VERSION_1_ROW_BUDGET:
            size //= 2
        return size - CURVES * HEADING_ROW_DIGITS
    if nodes <= FEW_NODES:
        return LANES_OF_FEW
    degree = 2 * edges / nodes
    has_edges = nodes <= SOME_NODES and degree >= (6.5 if edges < MANY_EDGES else 80)
    return min(17 + int(degree / 4), 26) if has_edges or nodes <= 4 * FEW_NODES else LEAST_LANES


def settling_iterations(nodes: int, edges: int) -> int:
    """Headings take longer to line up over more nodes, and along fewer edges.

    >>> [settling_iterations(1_000_000, edges) for edges in (10_000_000, 4_000_000)]
    [10, 16]
    """
    degree = max(2 * edges / max(nodes, 1), 4.0)
    return max(round(2 + math.log10(max(nodes, 1)) * (0.8 + 12 / degree)), LEAST_SETTLING)


def used_bytes(rules: Rules) -> int:
    return CURVES * rules.digits + rules.lanes


def row_bytes(rules: Rules) -> int:
    used = used_bytes(rules)
    return NARROW_ROW if used <= NARROW_ROW else -(-used // WIDE_ROW) * WIDE_ROW


def tally_columns(rules: Rules) -> int:
    return MEAN + LANE_COLUMNS * rules.lanes


def product_shape(rules: Rules) -> tuple[int, int]:
    """Of the sums that give agreement: each lane of the settled headings times each byte."""
    return rules.lanes * (rules.settled > 0), row_bytes(rules)


def view_columns(rules: Rules) -> int:
    """One view's share of a plan's tally: its columns, and then its products."""
    lanes, size = product_shape(rules)
    return tally_columns(rules) + lanes * size


def step_work(rules: Rules) -> int:
    """In reads of 16 bytes, of about a nanosecond each."""
    return (rules.arcs + NODE_WORK * rules.nodes) * row_bytes(rules) // NARROW_ROW
