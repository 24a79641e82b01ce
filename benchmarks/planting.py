"""Structures to plant in a graph, and noisy shuffled copies, for the benchmarks about nodes."""

import networkx as nx
import numpy as np

import rwt


def _attached(shape, links):
    """New nodes in this shape. Each has on average `links` edges to random old nodes."""

    def plant(nodes, random):
        new = nx.convert_node_labels_to_integers(shape(int(random.integers(2**31))), nodes)
        count = round(links * len(new))
        ties = np.c_[random.choice(new, count), random.integers(nodes, size=count)]
        return np.vstack([new.edges, ties])

    return plant


def _followers(nodes, random):
    """200 new nodes, each of which follows 5 of the same 8 old ones."""
    buyers = random.choice(nodes, 8, replace=False)
    return np.array([(nodes + i, b) for i in range(200) for b in random.permutation(buyers)[:5]])


PLANTS = {
    "farm": _attached(lambda seed: nx.gnp_random_graph(150, 0.1, seed), 2),
    "clique": _attached(lambda _: nx.complete_graph(30), 1),
    "grid": _attached(lambda _: nx.grid_2d_graph(12, 12), 0.05),
    "chain": _attached(lambda _: nx.path_graph(100), 0.02),
    "followers": _followers,
}


def noisy_copy(edges, lost, random):
    """The graph less the share `lost` of its edges, under new ids; and each old node's new id."""
    ids = random.permutation(edges.max() + 1)
    return rwt.load_graph(ids[edges[random.random(len(edges)) >= lost]]), ids


def planted_pair(edges, kind, random, lost=0.05):
    """Two noisy copies, and the ids of the nodes planted in the second."""
    nodes = edges.max() + 1
    more = np.vstack([edges, PLANTS[kind](nodes, random)])
    (first, _), (second, ids) = (noisy_copy(each, lost, random) for each in (edges, more))
    return first, second, set(ids[nodes:].tolist())
