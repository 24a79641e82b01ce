"""From the tallies of a walk to its signature."""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from rwt.comparison import noise
from rwt.native.jit import kernel
from rwt.options import MAX_RUN_ITERATIONS
from rwt.signatures import Signature
from rwt.walk.plan import ALIVE, DEGREES, SINKS, SQUARES, Plan, Tally
from rwt.walk.spread import add_run_variance

# A graph's score against itself stays under three times its noise, so under the default alpha.
TARGET_NOISE = 0.03
MAX_RUNS_GROWTH = 32
# With fewer runs than this, the variance between them is helped by the model of one run.
TELLING_RUNS = 9


def signature_from_tallies(plan: Plan, tallies: Tally) -> Signature:
    """`tallies[step]` is that step's tally over all shards, and all runs in their order."""
    thresholds = np.array(plan.thresholds)
    summary = np.zeros((5, plan.curves, plan.options.iterations))
    _summarise(np.ascontiguousarray(tallies), thresholds, plan.n_connected, summary)
    rates, spread, sinks, walker_degree, crowding = summary
    return Signature(
        rates=rates,
        spread=spread,
        sinks=sinks,
        walker_degree=walker_degree,
        crowding=crowding,
        thresholds=thresholds,
        runs=tallies.shape[1],
        n_nodes=plan.n_nodes,
        n_edges=plan.n_edges,
        options=plan.options,
    )


def plan_more_runs(plan: Plan, tallies: Tally) -> Plan | None:
    """The further runs that bring the noise down to its target, if the first ones haven't.

    This is asked once, after the runs of `make_plan`, and only the default number of runs grows.
    """
    if plan.options.method != "profile" or plan.options.runs:
        return None
    first = signature_from_tallies(plan, tallies)
    found = float(noise(first.rates, first.spread, first.rates, first.spread, "profile"))
    growth = min((found / TARGET_NOISE) ** 2, MAX_RUNS_GROWTH)
    runs = min(math.ceil(plan.runs * growth), MAX_RUN_ITERATIONS // plan.options.iterations)
    if runs <= plan.runs:
        return None
    return msgspec.structs.replace(plan, first_run=plan.runs, runs=runs - plan.runs)


@kernel
def _summarise(
    tallies: Tally, thresholds: NDArray[np.float64], nodes: int, summary: NDArray[np.float64]
) -> None:
    steps, runs, curves, _ = tallies.shape
    modelled = max(TELLING_RUNS - runs, 0)
    for curve in range(curves):
        rates, spread, sinks = summary[0, curve], summary[1, curve], summary[2, curve]
        walker_degree, crowding = summary[3, curve], summary[4, curve]
        counts = tallies[:, :, curve]
        for run in range(runs if modelled else 0):
            alive, sunk = counts[:, run, ALIVE], counts[:, run, SINKS]
            add_run_variance(alive, sunk, thresholds[curve], nodes, spread)
        for step in range(steps - 1):
            total = squares = 0.0
            for run in range(runs):
                before, after = counts[step, run, ALIVE], counts[step + 1, run, ALIVE]
                rate = (before - after) / before if before else 1.0
                total += rate
                squares += rate * rate
                sinks[step] += counts[step, run, SINKS]
                if after:
                    walker_degree[step] += np.uint64(counts[step + 1, run, DEGREES]) / after
                    crowding[step] += np.uint64(counts[step + 1, run, SQUARES]) / after / after
            rates[step] = total / runs
            sinks[step] /= runs * max(nodes, 1)
            walker_degree[step] /= runs
            crowding[step] /= runs
            between_runs = max(squares - total * rates[step], 0.0)
            variance = (between_runs + modelled * spread[step] / runs) / (runs - 1 + modelled)
            spread[step] = math.sqrt(variance / runs)
