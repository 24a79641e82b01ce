"""Seeded edge arrays of any size, in the shapes that stress the walk in different ways."""

import numpy as np

MEAN_DEGREE = 20


def uniform(edges, degree=MEAN_DEGREE, seed=0):
    nodes = max(2 * edges // degree, 2)
    return np.random.default_rng(seed).integers(nodes, size=(edges, 2), dtype=np.int32)


def heavy_tailed(edges, degree=MEAN_DEGREE, seed=0):
    """Chung-Lu with the degree exponent of preferential attachment, and shuffled ids."""
    random = np.random.default_rng(seed)
    ids = random.permutation(max(2 * edges // degree, 2)).astype(np.int32)
    ends = np.empty((edges, 2), np.int32)
    for part in np.array_split(ends, 1 + edges // 4_000_000):
        part[:] = ids[(random.random(part.shape) ** 2 * len(ids)).astype(np.int64)]
    return ends


def sparse(edges):
    return uniform(edges, degree=4)


def dense(edges):
    return uniform(edges, degree=int(edges**0.5 / 2))


def lattice(edges):
    side = int((edges / 2) ** 0.5)
    grid = np.arange(side * side, dtype=np.int32).reshape(side, side)
    return np.concatenate(
        [np.stack([grid.ravel(), np.roll(grid, 1, axis).ravel()], axis=1) for axis in (0, 1)]
    )


def giant_hub(edges):
    """One node that meets all others holds half of the edges."""
    leaves = np.arange(1, edges // 2 + 1, dtype=np.int32)
    return np.concatenate([np.stack([0 * leaves, leaves], axis=1), uniform(edges // 2, degree=2)])


SHAPES = {
    "heavy-tailed": heavy_tailed,
    "uniform": uniform,
    "sparse": sparse,
    "lattice": lattice,
    "dense": dense,
    "giant hub": giant_hub,
}
