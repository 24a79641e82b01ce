"""Other whole-graph descriptors. Each takes networkx graphs on 0..n-1 and gives a row a graph.

LDP is karateclub's (`pip install --no-deps karateclub`), and NetLSD its authors'; both run on
their defaults.
"""

import importlib
import importlib.util
import sys

import networkx as nx
import numpy as np
import scipy.sparse

from benchmarks.baselines import slaq
from benchmarks.graph_sets import as_graph

MOST_EXACT_NODES = 1_024


def as_networkx(n_nodes, edges):
    graph = nx.empty_graph(n_nodes)
    graph.add_edges_from(edges.tolist())
    return graph


def karateclub_model(module, name):
    # The packages' own __init__ files import every other model, and all that those depend on.
    for package in ("karateclub", "karateclub.graph_embedding"):
        if package not in sys.modules:
            spec = importlib.util.find_spec(package)
            if spec is None:
                raise SystemExit("This needs karateclub: pip install --no-deps karateclub")
            sys.modules[package] = importlib.util.module_from_spec(spec)
    return getattr(importlib.import_module(f"karateclub.graph_embedding.{module}"), name)()


def ldp(graphs):
    """It adds a self-loop to every node of the graphs that it is given."""
    model = karateclub_model("ldp", "LDP")
    model.fit(graphs)
    return model.get_embedding()


def netlsd_heat(graphs):
    import netlsd

    return np.array([netlsd.heat(graph) for graph in graphs])


def heat_trace(n_nodes, edges):
    """NetLSD: by its authors' package while that is exact, and by their quicker SLaQ beyond."""
    if n_nodes <= MOST_EXACT_NODES:
        return netlsd_heat([as_networkx(n_nodes, edges)])[0]
    graph = as_graph(n_nodes, edges).connected()
    trace = slaq(graph.offsets, graph.neighbours, vectors=100, steps=20) + n_nodes - graph.n_nodes
    return np.interp(np.linspace(0, 1, 250), np.linspace(0, 1, len(trace)), trace) / n_nodes


def degree_histogram(graphs):
    histograms = [nx.degree_histogram(graph) for graph in graphs]
    width = max(map(len, histograms))
    return np.array([counts + [0] * (width - len(counts)) for counts in histograms])


def node_and_edge_counts(graphs):
    return np.array([(graph.number_of_nodes(), graph.number_of_edges()) for graph in graphs])


DESCRIPTORS = {
    "LDP": ldp,
    "NetLSD": netlsd_heat,
    "degree histogram": degree_histogram,
    "node and edge counts": node_and_edge_counts,
}


def netsimile(n_nodes, edges):
    """Five moments of seven features of each node, to be compared by Canberra distance.

    After Berlingerio, Koutra, Eliassi-Rad and Faloutsos (2012), on SciPy.
    """
    links = scipy.sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), (n_nodes, n_nodes))
    links = (links + links.T).tocsr()
    links.setdiag(0)
    links = (links > 0).astype(float)
    degree, two_steps = links.sum(axis=1), links @ links
    triangles = (two_steps * links).sum(axis=1) / 2
    clustering = 2 * triangles / np.maximum(degree * (degree - 1), 1)
    inside = degree + triangles
    within_two = (two_steps + links + scipy.sparse.eye_array(n_nodes) > 0).sum(axis=1)
    features = np.stack(
        [
            degree,
            clustering,
            links @ degree / np.maximum(degree, 1),
            links @ clustering / np.maximum(degree, 1),
            inside,
            links @ degree + degree - 2 * inside,
            within_two - degree - 1,
        ]
    )
    mean, deviation = features.mean(axis=1), features.std(axis=1)
    varies = deviation > 1e-12
    standard = (features - mean[:, None]) / np.where(varies, deviation, np.inf)[:, None]
    skew, kurtosis = (standard**3).mean(axis=1), (standard**4).mean(axis=1) - 3 * varies
    return np.concatenate([np.median(features, axis=1), mean, deviation, skew, kurtosis])
