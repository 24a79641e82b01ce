"""The profile's definition, on top of the paper's pseudocode."""

import math

import numpy as np

from rwt.walk.pseudocode import calc_rwt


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

    neighbours = {i: list(graph[i]) for i in graph}
    curves = thresholds(graph, method)
    return np.array(
        [[calc_rwt(neighbours, k, rounded(phi), random) for phi in curves] for _ in range(runs)]
    )
