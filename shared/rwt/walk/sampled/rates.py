"""From the tallies of a walk to its signature."""

import math

import numpy as np

from rwt.arrays import Floats, Ints
from rwt.native.jit import inlined, kernel
from rwt.walk.plan import Plan, Tally
from rwt.walk.sampled.sizes import ALIVE, DEGREES, SINKS, SQUARES

# With fewer runs than this, `_add_run_variance` stands in for the missing runs.
_ENOUGH_RUNS = 9


def curves_of(plan: Plan, tallies: Tally) -> bytes:
    """`tallies[step]` is that step's tally over all shards, and all runs in their order."""
    thresholds = np.array(plan.thresholds)
    tables = np.zeros((5, plan.curves, plan.options.iterations))
    _summarise(tallies, thresholds, plan.n_connected, tables)
    return thresholds.tobytes() + tables.tobytes()


@kernel
def _summarise(tallies: Tally, thresholds: Floats, nodes: int, summary: Floats) -> None:
    steps, runs, curves, _ = tallies.shape
    modelled = max(_ENOUGH_RUNS - runs, 0)
    for curve in range(curves):
        rates, spread, sinks = summary[0, curve], summary[1, curve], summary[2, curve]
        walker_degree, crowding = summary[3, curve], summary[4, curve]
        counts = tallies[:, :, curve]
        for run in range(runs if modelled else 0):
            alive, sunk = counts[:, run, ALIVE], counts[:, run, SINKS]
            _add_run_variance(alive, sunk, thresholds[curve], nodes, spread)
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


@inlined
def _add_run_variance(
    alive: Ints, sinks: Ints, threshold: float, nodes: int, variance: Floats
) -> None:
    """Add each rate's variance, from one curve's tally at each step of one run.

    A large graph gets one run, so no other runs show how its rates vary with the seed. Chance
    enters twice: in which walkers hit a sink, and in which nodes become sinks. Both errors feed
    forward, since fewer walkers make more sinks and more sinks leave fewer walkers. This model
    follows the two errors, linearised.
    """
    # Variances and covariance of the relative errors in the survival rate and in the walkers.
    survival_error = walkers_error = covariance = hit_error = 0.0
    last_survival, fall, last_sinks = 1.0, 0.0, 0
    # The relative change in walkers that it takes to turn a node near its threshold.
    blur = 0.5 / math.sqrt(threshold + 1)
    for step in range(len(variance)):
        if not alive[step + 1]:
            return
        survival = alive[step + 1] / alive[step]
        lost = max(1 - survival / last_survival, 0.0)
        new_sinks = sinks[step] - last_sinks
        # When walkers fall by more than the blur, most new sinks were certain to be.
        reach = math.sqrt(blur**2 + fall**2)
        if step:
            uncertain = (1 - new_sinks / max(nodes - last_sinks, 1)) * blur / reach
        else:  # only nodes whose degree is the threshold rounded up
            uncertain = (math.ceil(threshold) - threshold) / (threshold + 1)
        sink_error = (lost / max(1 - lost, 0.1)) ** 2 * uncertain / max(new_sinks, 1)
        gain = lost / reach if step > 1 else 0.0
        survival_error, walkers_error, covariance = (
            survival_error + 2 * gain * covariance + gain**2 * walkers_error + sink_error,
            walkers_error + 2 * covariance + survival_error + hit_error,
            (1 + gain) * covariance + survival_error + gain * walkers_error,
        )
        hit_error = (1 - survival) / alive[step + 1]
        # The linear model overshoots as the last walkers die; a rate can't leave 0 to 1.
        most = survival * (1 - survival) / 4
        variance[step] += min(survival**2 * (survival_error + hit_error), most)
        last_survival, fall, last_sinks = survival, 1 - last_survival, sinks[step]
