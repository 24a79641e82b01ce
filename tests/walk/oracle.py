"""The paper's pseudocode, line by line, and the profile's definition on top of it."""

import math

import numpy as np


def calc_rwt(graph, k, phi, random):
    """One run. `phi` maps each node to its threshold."""
    walkers = dict(graph.degree)
    total_walkers = sum(walkers.values())
    neighbours = {i: list(graph[i]) for i in graph}
    rwt = []
    for _ in range(k):
        walkers_next = dict.fromkeys(graph, 0)
        at_start = total_walkers
        for i in graph:
            for _ in range(walkers[i]):
                j = random.choice(neighbours[i])
                if walkers[j] > phi[j]:
                    walkers_next[j] += 1
                else:
                    total_walkers -= 1
        walkers = walkers_next
        rwt.append((at_start - total_walkers) / at_start if at_start else 1.0)
    return rwt


def thresholds(graph, method):
    degrees = sorted(degree for _, degree in graph.degree)
    if method == "paper":
        return [degrees[len(degrees) // 5]]
    d = np.mean([degree for degree in degrees if degree])
    return [(d - 1) / 8, max((d - 1) / 2, d - 2 * math.sqrt(d)), d - 1]


def sample(graph, method, k, runs, random):
    """Runs x curves x iterations."""

    def rounded(phi):
        return {i: math.floor(phi) + (random.random() < phi % 1) for i in graph}

    curves = thresholds(graph, method)
    return np.array(
        [[calc_rwt(graph, k, rounded(phi), random) for phi in curves] for _ in range(runs)]
    )
