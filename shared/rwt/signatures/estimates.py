"""Familiar statistics of a graph, as far as its flow shows them. docs/accuracy.md has their errors.

Clustering is measured on a sample. The others are ridge regressions on numbers of the walk, which
`python -m benchmarks.reasons FOLDER --fit` fits anew.
"""

import numpy as np

from rwt.arrays import Floats
from rwt.score import Curves, connected_nodes, hub_ratio, mean_degree

COEFFICIENTS = {
    "modularity": (
        -0.158, 0.596, 0.102, 1.158, 0.034, 0.14,
        0.022, 0.344, -0.433, -0.19, -0.016, -0.07,
        -0.021, -0.029, -0.342, 0.048, 0.208, 0.117,
        -0.598, -0.234, 2.326, 0.121, 0.109,
    ),
    "max_cut": (
        0.476, 0.579, 0.023, 0.263, -0.061, -0.11,
        -0.14, -0.403, -0.027, 0.182, 0.056, 0.49,
        -0.095, 0.254, -0.05, 0.179, 0.07, -0.356,
        -0.164, -0.069, 0.887, 0.013, -0.351,
    ),
}  # fmt: skip


def predictors(plain: Curves) -> Floats:
    """Most get three coefficients: one of their own, and one for each way that headings lean."""
    (cohesion, lean, agreement), near = plain["far"], plain["near"]
    hubs, degree = np.log(max(float(hub_ratio(plain)), 1)), float(mean_degree(plain))
    main = 1, cohesion, max(agreement, 0), degree**-0.5, hubs / (1 + hubs), near[0, 1]
    leaning = np.outer([1, max(lean, 0), max(-lean, 0)], main)
    return np.array([*leaning.flat, *near[:, [0, 2]].flat, near[1, 1]])


def estimates_of(plain: Curves) -> dict[str, float]:
    """From the plain record of a flow, version 2."""
    if not plain["n_edges"]:
        return dict.fromkeys(["clustering", *COEFFICIENTS], 0.0)
    found = {"clustering": plain["clustering"] * (connected_nodes(plain) / plain["n_nodes"])}
    found |= {name: predictors(plain) @ weights for name, weights in COEFFICIENTS.items()}
    found["max_cut"] = max(found["max_cut"], 0.5)
    return {name: round(float(np.clip(value, 0, 1)), 3) for name, value in found.items()}
