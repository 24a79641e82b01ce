"""Familiar statistics of a graph, as far as its flow shows them. docs/accuracy.md has their errors.

Clustering is measured on a sample. The others are ridge regressions on numbers of the walk, which
`python -m benchmarks.reasons FOLDER --fit` prints.
"""

import numpy as np

from rwt.arrays import Floats
from rwt.score import Curves, hub_ratio, mean_degree

COEFFICIENTS = {
    "modularity": (
        -0.053,
        -0.129,
        0.266,
        -0.379,
        1.351,
        -0.004,
        0.233,
        0.223,
        0.011,
        0.182,
        0.167,
        0.516,
        0.028,
        0.525,
        -0.473,
        -0.033,
    ),
    "max_cut": (
        0.503,
        0.087,
        -0.117,
        -0.007,
        0.716,
        -0.044,
        -0.126,
        0.31,
        -0.024,
        0.027,
        -0.027,
        0.189,
        -0.071,
        0.102,
        0.017,
        -0.021,
    ),
}


def predictors(plain: Curves) -> Floats:
    cohesion, lean, agreement = plain["far"]
    hubs = np.log(max(hub_ratio(plain), 1))
    degrees = hubs / (1 + hubs), mean_degree(plain) ** -0.5
    products = abs(lean), cohesion**2, cohesion * agreement, lean * agreement
    return np.array([1, *plain["near"][:, :3].flat, *plain["far"], *degrees, *products])


def estimates_of(plain: Curves) -> dict[str, float]:
    """From the plain record of a flow, version 2."""
    if not plain["n_edges"]:
        return dict.fromkeys(["clustering", *COEFFICIENTS], 0.0)
    connected_share = 2 * plain["n_edges"] / mean_degree(plain) / plain["n_nodes"]
    found = {"clustering": plain["clustering"] * connected_share}
    found |= {name: predictors(plain) @ weights for name, weights in COEFFICIENTS.items()}
    least = {"max_cut": 0.5}
    return {
        name: round(float(np.clip(value, least.get(name, 0), 1)), 3)
        for name, value in found.items()
    }
