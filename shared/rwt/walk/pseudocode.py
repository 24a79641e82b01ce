"""The walks in plain Python, to be read. The tests hold the kernels to these."""

import random
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from rwt.arrays import Floats


def calc_rwt(
    neighbours: Mapping[Hashable, Sequence[Hashable]],
    k: int,
    phi: Mapping[Hashable, float],
    chance: random.Random,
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


def termination(arcs: Floats, thresholds: Sequence[float], k: int) -> dict[str, Floats]:
    """Our method's first half: the same walk in expected numbers, with a curve for each threshold.

    `arcs[i, j]` is 1 for an edge, or its weight at a mean size of 1. The results have a row for
    each iteration.
    """
    strength = abs(arcs).sum(axis=1, keepdims=True)
    walkers = np.repeat(strength, len(thresholds), axis=1)
    no_sink = np.clip(strength - thresholds, 0, 1)
    rates, sinks = [], []
    for _ in range(k):
        arrived, at_start = (
            abs(arcs) @ (walkers / np.maximum(strength, 1e-300)),
            walkers.sum(axis=0),
        )
        walkers = arrived * no_sink
        rates.append(1 - walkers.sum(axis=0) / np.maximum(at_start, 1e-300))
        sinks.append(1 - no_sink.mean(axis=0))
        # Close to the chance that a Poisson count of that mean is above the threshold.
        no_sink /= 1 + np.exp(-3.4 * (np.sqrt(arrived) - np.sqrt(np.add(thresholds, 0.5))))
    return {"rates": np.array(rates), "sinks": np.array(sinks)}


def headings(arcs: Floats, heading: Floats, settled: int) -> dict[str, Floats]:
    """Its second half: each node turns towards its neighbours, for `settled` iterations.

    `heading` has a row of length 1 for each node: an axis of its own, or a few drawn lanes.
    """
    strength = abs(arcs).sum(axis=1, keepdims=True)
    nodes, lanes = heading.shape
    share, older, cohesion, lean = strength / strength.sum(), heading, [], []
    for iteration in range(1, settled + 1):
        pull = arcs @ heading / np.maximum(strength, 1e-300) - (share * heading).sum(axis=0)
        pull = np.where(strength > 0, pull, heading)  # a dead end keeps its heading
        cohesion.append((share * _length(pull)).sum())
        lean.append((share * pull * heading).sum())
        new = pull / (_length(pull) + (0.0001 if lanes < nodes else 0.005))
        if iteration >= 3:  # momentum
            new = 1.7 * new - 0.7 * older
            new /= _length(new) + 0.001
        older, heading = heading, new

    outer = heading.T @ (share * heading)
    agreement = (outer**2).sum()
    if lanes < nodes:  # less what drawn headings have by chance
        agreement = (agreement - outer.trace() ** 2 / lanes) / (1 - 1 / lanes)
    far = np.mean(cohesion[-2:]), np.mean(lean[-2:]), agreement
    return {"cohesion": np.array(cohesion), "lean": np.array(lean), "far": np.array(far)}


def label_rounds(arcs: Floats, labels: Sequence[Hashable]) -> list[Counter[Hashable]]:
    """What the labels' five rounds count. The kernel counts hashes of these."""
    rounds = [
        Counter(labels),
        Counter[Hashable]((labels[i], labels[j]) for i, j in np.argwhere(arcs).tolist()),
    ]
    near = [np.flatnonzero(row).tolist() for row in (arcs != 0) | (arcs.T != 0)]
    for _ in range(3):
        seen = (
            Counter((labels[j], arcs[i, j] != 0, arcs[j, i] != 0) for j in own)
            for i, own in enumerate(near)
        )
        labels = [
            (label, frozenset(each.items())) for label, each in zip(labels, seen, strict=True)
        ]
        rounds.append(Counter(labels))
    return rounds


def _length(rows: Floats) -> Floats:
    return np.asarray(np.linalg.norm(rows, axis=1, keepdims=True))
