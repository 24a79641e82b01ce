"""A file in each format, by networkx's, igraph's, SciPy's or pandas's writer where there is one."""

import json

import h5py
import igraph
import networkx as nx
import numpy as np
import rdflib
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


def ntriples(graph, path):
    """Padded, so that the addresses sort as the ids do."""
    rank = {node: rdflib.URIRef(f"urn:node:{at:03}") for at, node in enumerate(sorted(graph))}
    triples = rdflib.Graph()
    for a, b in graph.edges:
        triples.add((rank[a], rdflib.FOAF.knows, rank[b]))
    triples.serialize(path, "nt", encoding="utf-8")


def as_stored(values):
    if values.dtype.kind == "c":
        return np.ascontiguousarray(values).view([("real", float), ("imag", float)])
    return values.astype(np.uint8) if values.dtype == bool else values


def hdf5_mat(path, **matrices):
    """As MATLAB saves with -v7.3."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, matrix in matrices.items():
            if scipy.sparse.issparse(matrix):
                matrix, item = matrix.tocsc(), file.create_group(name)
                item.attrs["MATLAB_sparse"] = np.uint64(matrix.shape[0])
                item["data"] = as_stored(matrix.data)
                item["ir"], item["jc"] = np.uint64(matrix.indices), np.uint64(matrix.indptr)
            else:
                item = file.create_dataset(name, data=as_stored(matrix.T))
            item.attrs["MATLAB_class"] = np.bytes_("logical" if matrix.dtype == bool else "double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


# These have a row for each edge, and so no isolated nodes.
EDGES_ONLY = {
    "networkx.edges": nx.write_edgelist,
    "igraph.ncol": lambda g, path: named_igraph(g).write_ncol(str(path), weights=None),
    "pandas.csv": lambda g, path: table(g).to_csv(path, index=False),
    "indexed.csv": lambda g, path: table(g).to_csv(path),
    "bare.tsv": lambda g, path: table(g).to_csv(path, sep="\t", index=False, header=False),
    "pandas.parquet": lambda g, path: table(g).to_parquet(path),
    "records.json": lambda g, path: table(g).to_json(path, orient="records"),
    "columns.json": lambda g, path: table(g).to_json(path),
    "index.json": lambda g, path: table(g).to_json(path, orient="index"),
    "split.json": lambda g, path: table(g).to_json(path, orient="split"),
    "table.json": lambda g, path: table(g).to_json(path, orient="table"),
    "values.json": lambda g, path: table(g).to_json(path, orient="values"),
    "lists.json": as_json(lambda g: table(g).to_dict("list")),
    "pandas.jsonl": lambda g, path: table(g).to_json(path, orient="records", lines=True),
    "pandas.xlsx": lambda g, path: table(g).astype(str).to_excel(path),
    "rdflib.nt": ntriples,
}
WRITERS = EDGES_ONLY | {
    "networkx.adjlist": nx.write_adjlist,
    "multiline.adjlist": nx.write_multiline_adjlist,
    "networkx.graphml": nx.write_graphml,
    "networkx.gexf": nx.write_gexf,
    "networkx.gml": nx.write_gml,
    "networkx.net": nx.write_pajek,
    "networkx.json": lambda g, path: path.write_text(json.dumps(nx.node_link_data(g))),
    "networkx.cyjs": lambda g, path: path.write_text(json.dumps(nx.cytoscape_data(g))),
    "adjacency.json": as_json(nx.adjacency_data),
    "dict-of-lists.json": as_json(nx.to_dict_of_lists),
    "dict-of-dicts.json": as_json(nx.to_dict_of_dicts),
    "matrix.json": as_json(lambda g: sparse(g).toarray().tolist()),
    "frame.json": lambda g, path: nx.to_pandas_adjacency(g).to_json(path),
    "rows.json": lambda g, path: nx.to_pandas_adjacency(g).to_json(path, orient="records"),
    "positions.json": as_json(lambda g: list(nx.to_dict_of_lists(in_order(g)).values())),
    "graphviz.dot": nx.nx_agraph.write_dot,
    "sparse.mat": lambda g, path: scipy.io.savemat(path, {"A": sparse(g)}, do_compression=True),
    "dense.mat": lambda g, path: scipy.io.savemat(path, {"A": sparse(g).toarray()}, format="4"),
    "hdf5.mat": lambda g, path: hdf5_mat(path, A=sparse(g)),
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
