import numpy as np

import rwt


def layered(edges, seed=0):
    """A graph with signed weights, direction and labels on these edges."""
    random, edges = np.random.default_rng(seed), np.asarray(edges).reshape(-1, 2)
    edges = np.where(random.random((len(edges), 1)) < 0.5, edges, edges[:, ::-1])
    rows = [
        (*ends, weight)
        for ends, weight in zip(
            edges.tolist(), random.normal(1, 1, len(edges)).tolist(), strict=True
        )
    ]
    labels = {node: "CNO"[node % 7 % 3] for node in np.unique(edges).tolist()}
    return rwt.load_graph(rows, columns=(0, 1), weights=2, directed=True, labels=labels)
