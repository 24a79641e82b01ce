"""The walks in plain Python, to be read. The tests hold the kernels to these."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def calc_rwt(
    neighbours: Mapping[Any, Sequence[Any]], k: int, phi: Mapping[Any, float], chance: random.Random
) -> list[float]:
    """The paper's algorithm, line by line: one run of `k` iterations. `phi` is the threshold.

    >>> path = {0: [1], 1: [0, 2], 2: [1]}
    >>> calc_rwt(path, 2, dict.fromkeys(path, 1), random.Random(0))
    [0.5, 1.0]
    """
    walkers = {i: len(neighbours[i]) for i in neighbours}
    total_walkers = sum(walkers.values())
    rwt = []
    for _ in range(k):
        walkers_next = dict.fromkeys(neighbours, 0)
        at_start = total_walkers
        for i in neighbours:
            for _ in range(walkers[i]):
                j = chance.choice(neighbours[i])
                if walkers[j] > phi[j]:
                    walkers_next[j] += 1
                else:  # j is a sink
                    total_walkers -= 1
        walkers = walkers_next
        rwt.append((at_start - total_walkers) / at_start if at_start else 1.0)
    return rwt


def flow(
    arcs: NDArray[np.float64], heading: NDArray[np.float64], thresholds: Sequence[float], k: int
) -> dict[str, NDArray[np.float64]]:
    """Our method: the same walk in expected numbers, with a heading on each node.

    `arcs[i, j]` is 1 for an edge, or its weight at a mean size of 1. `heading` has a row of length
    1 for each node. The results have a row for each iteration.
    """
    strength = abs(arcs).sum(axis=1, keepdims=True)
    per_edge, share = (strength > 0) / np.maximum(strength, 1e-300), strength / strength.sum()
    walkers = np.repeat(strength, len(thresholds), axis=1)
    no_sink = np.clip(strength - thresholds, 0, 1)
    rates, sinks, cohesion, lean = [], [], [], []
    for _ in range(k):
        arrived, at_start = abs(arcs) @ (walkers * per_edge), walkers.sum(axis=0)
        walkers = arrived * no_sink
        rates.append(1 - walkers.sum(axis=0) / np.maximum(at_start, 1e-300))
        sinks.append(1 - no_sink.mean(axis=0))
        # Close to the chance that a Poisson count of that mean is above the threshold.
        no_sink /= 1 + np.exp(-3.4 * (np.sqrt(arrived) - np.sqrt(np.add(thresholds, 0.5))))

        towards = arcs @ heading * per_edge - (share * heading).sum(axis=0)
        length = np.linalg.norm(towards, axis=1, keepdims=True)
        cohesion.append((share * length).sum())
        lean.append((share * towards * heading).sum())
        heading = np.where(strength > 0, towards / (length + 1e-4), heading)
    curves = {"rates": rates, "sinks": sinks, "cohesion": cohesion, "lean": lean}
    return {name: np.array(values) for name, values in curves.items()}
