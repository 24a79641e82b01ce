"""From the tallies of a walk to its signature."""

import numpy as np
from numpy.typing import NDArray

from rwt.signatures import Signature
from rwt.walk.plan import Plan

Tally = NDArray[np.int64]


def signature_from_tallies(plan: Plan, tallies: Tally) -> Signature:
    """`tallies[step]` is that step's tally, summed over the shards."""
    alive = tallies[..., 0]
    rates = (alive[:-1] - alive[1:]) / np.maximum(alive[:-1], 1) + (alive[:-1] == 0)
    sinks = tallies[:-1, ..., 1].mean(axis=1) / max(plan.n_connected, 1)
    return Signature(
        rates=rates.mean(axis=1).T.copy(),
        spread=rates.std(axis=1).T / np.sqrt(plan.runs),
        sinks=sinks.T.copy(),
        thresholds=np.array(plan.thresholds),
        runs=plan.runs,
        n_nodes=plan.n_nodes,
        n_edges=plan.n_edges,
        options=plan.options,
    )
