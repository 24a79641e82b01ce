"""What is settled about a walk before it starts."""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from rwt.graph import Graph
from rwt.methods import PAPER_QUANTILE, paper_threshold, profile_thresholds
from rwt.options import WalkOptions

# The default method first makes enough runs for this many walkers, and more if they prove noisy.
FIRST_WALKERS = 2_000_000
MAX_FIRST_RUNS = 1_024

Tally = NDArray[np.int64]
"""A step's sums over the nodes: runs x curves x COLUMNS."""
# With `w` survivors on a node: the sums of w, of being a sink, of w * degree and of w * w.
COLUMNS = ALIVE, SINKS, DEGREES, SQUARES = range(4)


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """All that a shard needs to know of the whole graph. It travels as JSON."""

    options: WalkOptions
    thresholds: tuple[float, ...]
    """Ascending, one for each curve."""
    runs: int
    first_run: int = 0
    n_nodes: int
    n_connected: int
    n_edges: int

    @property
    def curves(self) -> int:
        return len(self.thresholds)

    @property
    def steps(self) -> int:
        """Step 0 only sends walkers off, and the last only settles them."""
        return self.options.iterations + 1

    @property
    def walkers(self) -> int:
        """Walkers that move in the first iteration, over all runs: the size of a step."""
        return 2 * self.n_edges * self.runs


def make_plan(graph: Graph, options: WalkOptions) -> Plan:
    """Fix the thresholds and the first runs for method `profile` or `paper`."""
    if options.method == "paper":
        thresholds, runs = (_paper_threshold(graph, options),), 1
    else:
        thresholds = tuple(profile_thresholds(graph.n_edges, graph.n_connected).tolist())
        runs = math.ceil(FIRST_WALKERS / (2 * graph.n_edges)) if graph.n_edges else 1
        runs = min(runs, MAX_FIRST_RUNS)
    return Plan(
        options=options,
        thresholds=thresholds,
        runs=options.runs or runs,
        n_nodes=graph.n_nodes,
        n_connected=graph.n_connected,
        n_edges=graph.n_edges,
    )


def tally_shape(plan: Plan) -> tuple[int, ...]:
    return plan.runs, plan.curves, len(COLUMNS)


def max_message_bytes(plan: Plan, shards: int) -> int:
    """An upper bound on all the messages that the shards exchange in one step."""
    states = plan.runs * plan.n_connected
    dense = shards * plan.curves * states
    counters = min(dense, 2 * plan.walkers + dense // 127)
    carries, headers_and_padding = plan.walkers // 32, 8 * shards * (8 * shards + plan.runs)
    return states + counters + carries + headers_and_padding


def _paper_threshold(graph: Graph, options: WalkOptions) -> float:
    if options.threshold is not None:
        # Walkers are whole, and only the profile rounds at random.
        return float(math.floor(options.threshold))
    quantile = PAPER_QUANTILE if options.quantile is None else options.quantile
    return float(paper_threshold(graph.degrees, quantile))
