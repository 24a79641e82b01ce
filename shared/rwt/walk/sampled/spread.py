"""How much one run's rates would vary with the seed, told from that run alone.

A large graph gets one run, so there are no others to compare it with. Chance enters twice: in
which walkers hit a sink, and in which nodes become sinks. Both feed forward, since fewer walkers
make more sinks and more sinks leave fewer walkers. This follows the two errors, linearised.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rwt.native.jit import inlined


@inlined
def add_run_variance(
    alive: NDArray[np.int64],
    sinks: NDArray[np.int64],
    threshold: float,
    nodes: int,
    variance: NDArray[np.float64],
) -> None:
    """Add each iteration's variance, given one curve's tally at each step of one run."""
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
