"""What the walk is measured against. Each takes a graph's adjacency arrays, ready made."""

import numba
import numpy as np
import scipy.linalg
import scipy.sparse

from rwt.native.lanes import Lanes, loader, store


@numba.njit(cache=True)
def plain_loop(offsets, neighbours, phi, iterations):
    """The paper's pseudocode, compiled, with xorshift. Returns the walker steps that it took."""
    nodes = len(offsets) - 1
    walkers = (offsets[1:] - offsets[:-1]).astype(np.int32)
    walkers_next = np.zeros(nodes, np.int32)
    alive, steps = offsets[-1], 0
    x = np.uint64(88172645463325252)
    for _ in range(iterations):
        steps += alive
        for i in range(nodes):
            first = np.uint64(offsets[i])
            degree = np.uint64(offsets[i + 1] - offsets[i])
            for _ in range(walkers[i]):
                x ^= x << np.uint64(13)
                x ^= x >> np.uint64(7)
                x ^= x << np.uint64(17)
                j = np.uint32(neighbours[first + ((x >> np.uint64(32)) * degree >> np.uint64(32))])
                if walkers[j] > phi:
                    walkers_next[j] += 1
                else:
                    alive -= 1
        walkers[:] = 0
        walkers, walkers_next = walkers_next, walkers
    return steps


def numpy_walk(offsets, neighbours, phi, iterations):
    """The same walk in whole-array operations."""
    random = np.random.default_rng(0)
    degrees = np.diff(offsets)
    walkers = degrees
    for _ in range(iterations):
        picks = (random.random(walkers.sum()) * np.repeat(degrees, walkers)).astype(np.int64)
        targets = neighbours[np.repeat(offsets[:-1], walkers) + picks]
        walkers = np.bincount(targets, minlength=len(degrees)) * (walkers > phi)
    return walkers


@numba.njit(cache=True)
def bare_scatter(targets, counters, increments):
    """The limit: as many increments, at targets that are already known."""
    while increments > 0:
        for k in range(min(increments, len(targets))):
            counters[np.uint32(targets[k])] += 1
        increments -= len(targets)


def slaq(offsets, neighbours, vectors=10, steps=10):
    """The heat trace of the normalised Laplacian by stochastic Lanczos quadrature, in float32.

    After Tsitsulin, Munkhoeva and Perozzi, "Just SLaQ When You Approximate" (2020).
    """
    nodes, degrees = len(offsets) - 1, np.diff(offsets)
    scale = (degrees**-0.5).astype(np.float32)
    weights = np.repeat(scale, degrees) * scale[neighbours]
    adjacency = scipy.sparse.csr_array((weights, neighbours, offsets.astype(np.int32)))
    current = np.random.default_rng(0).standard_normal((nodes, vectors), np.float32)
    current /= np.linalg.norm(current, axis=0)
    previous = np.zeros_like(current)
    alphas, betas = np.zeros((2, steps + 1, vectors), np.float32)
    for step in range(steps):
        following = current - adjacency @ current - betas[step] * previous
        alphas[step] = np.einsum("ij,ij->j", following, current)
        following -= alphas[step] * current
        betas[step + 1] = np.sqrt(np.einsum("ij,ij->j", following, following))
        previous, current = current, following / np.maximum(betas[step + 1], 1e-12)
    times, trace = np.logspace(-2, 2, 256), 0
    for vector in range(vectors):
        values, basis = scipy.linalg.eigh_tridiagonal(alphas[:-1, vector], betas[1:-1, vector])
        trace += np.exp(-np.outer(times, values)) @ basis[0] ** 2
    return trace * nodes / vectors


_load_row = loader(Lanes(numba.uint16, 16))


@numba.njit(cache=True)
def bare_gathers(neighbours, rows, iterations):
    """The limit of method flow: a read of 16 bytes for each arc, and nothing for each node."""
    total = _load_row(rows, 0)
    for _ in range(iterations):
        for neighbour in neighbours:
            total = total + _load_row(rows, np.uint32(neighbour) * np.uint64(16))
    store(rows, 0, total)
