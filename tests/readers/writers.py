"""A file in each format, by networkx's, igraph's, SciPy's or pandas's writer where there is one."""

import json

import igraph
import networkx as nx
import numpy as np
import scipy.io
import scipy.sparse

from rwt.readers import load_graph, save_graph


def sparse(graph):
    return nx.to_scipy_sparse_array(graph, sorted(graph))


def named_igraph(graph):
    copy = igraph.Graph(len(graph), list(nx.convert_node_labels_to_integers(graph).edges))
    copy.vs["name"] = list(map(str, graph))
    return copy


def in_order(graph):
    copy = nx.empty_graph(len(graph))
    copy.add_edges_from(nx.convert_node_labels_to_integers(graph, ordering="sorted").edges)
    return copy


def metis(graph, path):
    graph = in_order(graph)
    lines = [" ".join(str(other + 1) for other in graph[node]) for node in graph]
    path.write_text(f"% made up\n{len(graph)} {len(graph.edges)}\n" + "\n".join(lines) + "\n")


def dimacs(graph, path):
    copy = igraph.Graph(len(graph), list(in_order(graph).edges))
    copy.write_dimacs(str(path), 0, 1, [1] * copy.ecount())


def sif(graph, path):
    rows = [[node, "pp", *graph[node]] if graph[node] else [node] for node in graph]
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


def igraph_pajek(graph, path):
    copy = named_igraph(graph)
    copy.vs["id"] = copy.vs["name"]
    copy.write_pajek(str(path))


def table(graph):
    return nx.to_pandas_edgelist(graph)


# These have a row for each edge, and so no isolated nodes.
EDGES_ONLY = {
    "networkx.edges": nx.write_edgelist,
    "igraph.ncol": lambda g, path: named_igraph(g).write_ncol(str(path), weights=None),
    "pandas.csv": lambda g, path: table(g).to_csv(path, index=False),
    "indexed.csv": lambda g, path: table(g).to_csv(path),
    "bare.tsv": lambda g, path: table(g).to_csv(path, sep="\t", index=False, header=False),
    "pandas.parquet": lambda g, path: table(g).to_parquet(path),
    "records.json": lambda g, path: table(g).to_json(path, orient="records"),
}
WRITERS = EDGES_ONLY | {
    "networkx.adjlist": nx.write_adjlist,
    "networkx.graphml": nx.write_graphml,
    "networkx.gexf": nx.write_gexf,
    "networkx.gml": nx.write_gml,
    "networkx.net": nx.write_pajek,
    "networkx.json": lambda g, path: path.write_text(json.dumps(nx.node_link_data(g))),
    "networkx.cyjs": lambda g, path: path.write_text(json.dumps(nx.cytoscape_data(g))),
    "networkx.g6": lambda g, path: nx.write_graph6(in_order(g), path),
    "networkx.s6": lambda g, path: nx.write_sparse6(in_order(g), path, header=False),
    "igraph.gml": lambda g, path: named_igraph(g).write_gml(str(path)),
    "igraph.net": igraph_pajek,
    "igraph.dimacs": dimacs,
    "coordinate.mtx": lambda g, path: scipy.io.mmwrite(path, sparse(g)),
    "general.mtx": lambda g, path: scipy.io.mmwrite(path, sparse(g) * 0.5, symmetry="general"),
    "array.mtx": lambda g, path: scipy.io.mmwrite(path, sparse(g).toarray()),
    "scipy.npz": lambda g, path: scipy.sparse.save_npz(path, sparse(g)),
    "numpy.npy": lambda g, path: np.save(path, sparse(g).toarray()),
    "labelled-matrix.csv": lambda g, path: nx.to_pandas_adjacency(g).to_csv(path),
    "bare-matrix.txt": lambda g, path: np.savetxt(path, sparse(g).toarray()),
    "plain.graph": metis,
    "plain.sif": sif,
    "binary.rwtg": lambda g, path: save_graph(load_graph(g), path),
}
