"""How often a graph's nearest other graph has its class, by rwt's score and by other distances.

    python -m benchmarks.nearest FOLDER [--sets MUTAG NCI1] [--cache FOLDER]

graph_sets.py says what FOLDER holds. Graphs that tie for nearest share the vote equally.
"""

import joblib
import numpy as np
from scipy.spatial.distance import pdist, squareform

import rwt
from benchmarks.descriptors import heat_trace, netsimile
from benchmarks.graph_sets import as_graph, parser_for_sets, sets_in

TIE = 1e-5  # renumbering a graph moves each of these distances by less
LAYERED = "DOMAINS", "FOODWEBS", "ANIMALS", "MALNET-400"
NO_PUBLICATION = "One_network_per_publication"


def accuracy(distances, classes, asked=slice(None)):
    distances = distances + np.diag(np.full(len(distances), np.inf))
    nearest = distances <= distances.min(axis=1, keepdims=True) + TIE
    votes = (nearest & (classes[:, None] == classes)).sum(axis=1) / nearest.sum(axis=1)
    return 100 * votes[asked].mean()


def log_size(n_nodes, edges):
    return np.log1p([n_nodes, as_graph(n_nodes, edges).n_edges])


def profile(n_nodes, edges):
    return rwt.signature(as_graph(n_nodes, edges), method="profile", threads=1)


DESCRIBE = {"profile": profile, "NetSimile": netsimile, "NetLSD": heat_trace, "size": log_size}


def describe(name, nodes, edges):
    return list(map(DESCRIBE[name], nodes, edges))


def all_distances(graph_set, describe):
    """Each contender's name, and its distance between every two graphs."""

    def described(name):
        return describe(name, graph_set.nodes, graph_set.edges)

    scores = rwt.Collection.build(graph_set.graphs()).matrix()
    yield "`flow`", scores
    yield "`profile`", rwt.Collection.build(described("profile")).matrix()
    # Canberra distance would make a whole term of a moment that is 0 but for rounding.
    yield "NetSimile", squareform(pdist(np.round(described("NetSimile"), 9), "canberra"))
    yield "NetLSD", squareform(pdist(described("NetLSD")))
    yield "Size alone", squareform(pdist(described("size")))
    if graph_set.layers:
        scores = rwt.Collection.build(graph_set.graphs(layers=True)).matrix()
    yield "`flow` with layers", scores
    if "gcd11" in graph_set.more:
        yield "GCD-11", graph_set.more["gcd11"]


def print_table(corner, rows):
    columns = list(next(iter(rows.values())))
    print(f"\n| {corner} |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(f"{row[column]:.1f}" for column in columns), "|")


def main():
    parser = parser_for_sets(__doc__)
    parser.add_argument("--cache", help="a folder that keeps all descriptors but flow's")
    arguments = parser.parse_args()
    cached = joblib.Memory(arguments.cache, verbose=0).cache(describe)

    found, by_publication = {}, {}
    for graph_set in sets_in(arguments.folder, arguments.sets):
        row = found[graph_set.name] = {}
        for name, distances in all_distances(graph_set, cached):
            if name != "GCD-11":
                row[name] = accuracy(distances, graph_set.labels)
            if (source := graph_set.more.get("publication")) is not None:
                asked = source != NO_PUBLICATION
                among = {
                    "all webs": accuracy(distances, source, asked),
                    "those webs": accuracy(distances[asked][:, asked], source[asked]),
                }
                for others, value in among.items():
                    by_publication.setdefault(others, {})[name] = value

    means = {
        "Mean": list(found),
        "Mean without CSL": [name for name in found if name != "CSL"],
        f"Mean of {', '.join(LAYERED)}": LAYERED if found.keys() >= set(LAYERED) else [],
    }
    for title, names in means.items():
        if names:
            found[title] = {each: np.mean([found[name][each] for name in names]) for each in row}
    print_table("Set", found)
    if by_publication:
        print_table("Same publication, among", by_publication)


if __name__ == "__main__":
    main()
