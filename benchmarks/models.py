"""Random models, each a function of nodes, mean degree and a seed that gives an edge array."""

import math

import networkx as nx
import numpy as np
from scipy.spatial import KDTree


def _pairs(nodes, degree, seed, pick):
    """The first distinct pairs that `pick(random, count)` draws."""
    edges = nodes * degree // 2
    if nodes > 50_000:  # repeats are then too few to matter, and slow to find
        return pick(np.random.default_rng(seed), edges)
    drawn = np.sort(pick(np.random.default_rng(seed), 2 * edges), axis=1)
    drawn = drawn[drawn[:, 0] != drawn[:, 1]]
    first = np.unique(drawn[:, 0] * nodes + drawn[:, 1], return_index=True)[1]
    return drawn[np.sort(first)[:edges]]


def uniform(nodes, degree, seed):
    return _pairs(
        nodes, degree, seed, lambda random, count: random.integers(nodes, size=(count, 2))
    )


def blocks(count, between):
    """Equal communities. The share `between` of the edges ignores them."""

    def model(nodes, degree, seed):
        def pick(random, edges):
            ends = random.integers(nodes // count * count, size=(edges, 2))
            inside = random.random(edges) > between
            ends[inside, 1] += ends[inside, 0] % count - ends[inside, 1] % count
            return ends

        return _pairs(nodes, degree, seed, pick)

    return model


def bipartite(nodes, degree, seed):
    def pick(random, edges):
        return 2 * random.integers(nodes // 2, size=(edges, 2)) + [0, 1]

    return _pairs(nodes, degree, seed, pick)


def chung_lu(nodes, degree, seed):
    """Expected degrees follow a power law with exponent 2.5."""
    weights = np.arange(1, nodes + 1) ** (-1 / 1.5)
    chances = weights / weights.sum()
    return _pairs(nodes, degree, seed, lambda r, edges: r.choice(nodes, (edges, 2), p=chances))


def geometric(nodes, degree, seed):
    points = np.random.default_rng(seed).random((nodes, 2))
    radius = math.sqrt(degree / (math.pi * nodes))
    return KDTree(points, boxsize=1).query_pairs(radius, output_type="ndarray")


def core_and_periphery(nodes, degree, seed):
    """One end of each edge is in the core, which is a fifth of the nodes."""
    ends = [nodes // 5, nodes]
    return _pairs(nodes, degree, seed, lambda random, edges: random.integers(ends, size=(edges, 2)))


def teams(nodes, degree, seed):
    """Each team is four nodes drawn evenly, which all know each other."""
    places = np.column_stack(np.triu_indices(4, 1))

    def pick(random, edges):
        return random.integers(nodes, size=(edges // 6, 4))[:, places].reshape(-1, 2)

    return _pairs(nodes, degree, seed, pick)


def r_mat(nodes, degree, seed):
    """Each edge picks a quarter of the matrix again and again, with chances 9:4:4:3."""

    def pick(random, edges):
        ends = np.zeros((2, edges), np.int32)
        for _ in range(nodes.bit_length()):
            drawn = random.integers(20, size=edges, dtype=np.uint8)
            ends = 2 * ends + [drawn >= 13, (drawn >= 9) & (drawn < 13) | (drawn >= 17)]
        return ends.T.astype(np.int64) % nodes

    return _pairs(nodes, degree, seed, pick)


def unequal_blocks(nodes, degree, seed):
    """Communities of 50%, 30% and 20% of the nodes. A tenth of the edges ignore them."""

    def pick(random, edges):
        bounds = (np.array([0, 0.5, 0.8, 1]) * nodes).astype(int)
        first = random.integers(nodes, size=edges)
        block = bounds.searchsorted(first, "right")
        inside = random.integers(bounds[block - 1], bounds[block])
        return np.column_stack(
            [first, np.where(random.random(edges) < 0.1, random.permutation(first), inside)]
        )

    return _pairs(nodes, degree, seed, pick)


def three_sides(nodes, degree, seed):
    def pick(random, edges):
        sides = random.integers(3, size=(edges, 1)) + np.array([0, 1])
        return 3 * random.integers(nodes // 3, size=(edges, 2)) + sides % 3

    return _pairs(nodes, degree, seed, pick)


def blocks_with_hubs(nodes, degree, seed):
    """Six communities, in which expected degrees are lognormal."""

    def pick(random, edges):
        weights = np.random.default_rng(seed).lognormal(0, 0.8, nodes // 6)
        ends = weights.cumsum().searchsorted(random.random((edges, 2)) * weights.sum() * 0.999999)
        block = random.integers(6, size=(edges, 2))
        inside = random.random(edges) > 0.15
        block[inside, 1] = block[inside, 0]
        return 6 * ends + block

    return _pairs(nodes, degree, seed, pick)


def _from_networkx(make):
    return lambda nodes, degree, seed: np.array(make(nodes, degree, seed).edges)


def holme_kim(triangles):
    return _from_networkx(lambda n, d, s: nx.powerlaw_cluster_graph(n, d // 2, triangles, s))


def watts_strogatz(rewired):
    return _from_networkx(lambda n, d, s: nx.watts_strogatz_graph(n, d, rewired, s))


MODELS = {
    "uniform": uniform,
    "regular": _from_networkx(lambda n, d, s: nx.random_regular_graph(d, n, s)),
    "Barabási-Albert": _from_networkx(lambda n, d, s: nx.barabasi_albert_graph(n, d // 2, s)),
    "Holme-Kim 0.9": holme_kim(0.9),
    "Chung-Lu": chung_lu,
    "Watts-Strogatz 0.05": watts_strogatz(0.05),
    "Watts-Strogatz 0.3": watts_strogatz(0.3),
    "geometric": geometric,
    "2 blocks": blocks(2, 0.04),
    "10 blocks": blocks(10, 0.2),
    "bipartite": bipartite,
    "caves": _from_networkx(lambda n, d, s: nx.relaxed_caveman_graph(n // (d + 1), d + 1, 0.1, s)),
}

MORE_MODELS = {"4 blocks": blocks(4, 0.15)}

HELD_OUT = {
    "core and periphery": core_and_periphery,
    "teams": teams,
    "R-MAT": r_mat,
    "unequal blocks": unequal_blocks,
    "three sides": three_sides,
    "blocks with hubs": blocks_with_hubs,
}
"""These had no part in choosing the score's constants, and must get none."""
ALL_MODELS = MODELS | MORE_MODELS | HELD_OUT
