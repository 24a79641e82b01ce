"""How fast each format loads, beside the quickest other way to a graph, and in how much memory.

    python -m benchmarks.formats [--edges 200000] [--only GraphML JSON] [--cpu]

The graph is random and weighted, with a mean degree of 20. Memory is the peak of what Python and
NumPy allocate, so it leaves out that of Graphviz, Arrow and the reader of workbooks.
MATLAB files are decoded in a child process, whose time `--cpu` leaves out too.
"""

import argparse
import json
import tempfile
import time
import tracemalloc
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pygraphviz
import pyoxigraph
import scipy.io

import rwt
from benchmarks.timing import print_header, print_row


def random_table(n_edges):
    rng = np.random.default_rng(0)
    ends = np.unique(np.sort(rng.integers(0, n_edges // 10, (n_edges, 2))), axis=0)
    ends = rng.permutation(ends[ends[:, 0] != ends[:, 1]])
    weights = rng.integers(1, 1000, len(ends)) / 8
    return pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1], "weight": weights})


def as_igraph(table):
    ends = np.column_stack([table["source"], table["target"]])
    return igraph.Graph(edges=ends, edge_attrs={"weight": table["weight"].to_list()})


def as_networkx(table):
    return nx.from_pandas_edgelist(table, edge_attr="weight")


def as_matrix(table):
    return nx.to_scipy_sparse_array(as_networkx(table))


def write_parts(table, path):
    path.mkdir()
    for at in range(20):
        table[at::20].to_csv(path / f"part-{at:05}.csv", index=False)


def write_triples(table, path):
    row = "<http://example.org/{}> <http://example.org/knows> <http://example.org/{}> .\n"
    path.write_text("".join(map(row.format, table["source"], table["target"])))


def read_triples(path):
    return igraph.Graph.TupleList(
        (t.subject.value, t.object.value) for t in pyoxigraph.parse(path=path)
    )


def read_node_link(path):
    document = json.loads(Path(path).read_text())
    return igraph.Graph.DictList(document["nodes"], document["edges"], vertex_name_attr="id")


def as_json(convert):
    return lambda table, path: path.write_text(json.dumps(convert(as_networkx(table))))


def by_igraph(suffix, reader, peer="igraph"):
    return suffix, lambda table, path: as_igraph(table).write(str(path)), peer, reader


def read_with_networkx(path):
    return nx.node_link_graph(json.loads(Path(path).read_text()))


# The suffix, the writer, the peer's name and its reader.
FORMATS = {
    "GraphML": by_igraph("graphml", igraph.Graph.Read_GraphML),
    "GML": by_igraph("gml", igraph.Graph.Read_GML),
    "GraphML beside networkx": by_igraph("graphml", nx.read_graphml, "networkx"),
    "GML beside networkx": by_igraph("gml", lambda path: nx.read_gml(path, "id"), "networkx"),
    "JSON beside networkx": ("json", as_json(nx.node_link_data), "networkx", read_with_networkx),
    "Pajek": by_igraph("net", igraph.Graph.Read_Pajek),
    "DOT": ("dot", by_igraph("dot", None)[1], "Graphviz, parsing only", pygraphviz.AGraph),
    "GEXF": ("gexf", lambda t, path: nx.write_gexf(as_networkx(t), path), "networkx", nx.read_gexf),
    "JSON": ("json", as_json(nx.node_link_data), "json and igraph", read_node_link),
    "JSON lists": (
        "json",
        as_json(nx.to_dict_of_lists),
        "json and networkx",
        lambda path: nx.from_dict_of_lists(json.loads(Path(path).read_text())),
    ),
    "JSON Lines": (
        "jsonl",
        lambda table, path: table.to_json(path, orient="records", lines=True),
        "polars and igraph",
        lambda path: as_igraph(pl.read_ndjson(path)),
    ),
    "N-Triples": ("nt", write_triples, "Oxigraph and igraph", read_triples),
    "Matrix Market": (
        "mtx",
        lambda table, path: scipy.io.mmwrite(path, as_matrix(table)),
        "SciPy, to CSR",
        lambda path: scipy.io.mmread(path).tocsr(),
    ),
    "MATLAB": (
        "mat",
        lambda table, path: scipy.io.savemat(path, {"A": as_matrix(table)}, do_compression=True),
        "SciPy, to CSR",
        lambda path: scipy.io.loadmat(path)["A"].tocsr(),
    ),
    "Excel": (
        "xlsx",
        lambda table, path: table.to_excel(path, index=False),
        "pandas (calamine) and igraph",
        lambda path: as_igraph(pd.read_excel(path, engine="calamine")),
    ),
    "20 CSV parts": (
        "parts",
        write_parts,
        "polars and igraph",
        lambda path: as_igraph(pl.read_csv(f"{path}/*")),
    ),
}


def seconds(read, path, clock):
    start = clock()
    graph = read(path)  # kept until the clock is read, since freeing it takes time
    taken = clock() - start
    del graph
    return taken


def peak_bytes(path):
    tracemalloc.start()
    rwt.load_graph(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=200_000)
    parser.add_argument("--only", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter
    table = random_table(arguments.edges)

    columns = "Format", "rwt, ms", "Peak bytes an edge", "Peer", "Peer, ms", "Times rwt's"
    print_header(f"Loading {len(table):,} edges", *columns)
    for name in arguments.only:
        suffix, write, peer_name, peer = FORMATS[name]
        with tempfile.TemporaryDirectory() as folder:
            write(table, path := Path(folder, f"graph.{suffix}"))
            assert rwt.load_graph(path).n_edges == len(table)
            times = [
                [seconds(read, str(path), clock) for read in (rwt.load_graph, peer)]
                for _ in range(2)
            ]
            ours, theirs = (1e3 * float(best) for best in np.min(times, axis=0))
            print_row(name, ours, peak_bytes(path) // len(table), peer_name, theirs, theirs / ours)


if __name__ == "__main__":
    main()
