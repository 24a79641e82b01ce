"""From the tallies of a walk to its signature."""

import math

import numpy as np
from numpy.typing import NDArray

from rwt.native.jit import kernel
from rwt.walk.plan import Plan, Tally
from rwt.walk.sampled.sizes import ALIVE, DEGREES, SINKS, SQUARES
from rwt.walk.sampled.spread import add_run_variance

# With fewer runs than this, the variance between them is helped by the model of one run.
TELLING_RUNS = 9


def curves_of(plan: Plan, tallies: Tally) -> bytes:
    """`tallies[step]` is that step's tally over all shards, and all runs in their order."""
    thresholds = np.array(plan.thresholds)
    tables = np.zeros((5, plan.curves, plan.options.iterations))
    _summarise(tallies, thresholds, plan.n_connected, tables)
    return thresholds.tobytes() + tables.tobytes()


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
