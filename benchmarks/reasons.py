"""The estimates and the reasons' clauses, against textbook statistics of real graphs.

    python -m benchmarks.reasons FOLDER [--fit] [--cache FOLDER]

FOLDER has `collections` and `series`, which hold sets as graph_sets.py describes, and `graphs`,
`roles` and `pairs`, which hold single graphs. `--fit` prints the coefficients of
`rwt.signatures.estimates`, from the sets in FITTED and the random models. Otherwise it judges them,
on all the other graphs.
"""

import argparse
import random
from itertools import combinations, product
from pathlib import Path

import igraph
import joblib
import numba
import numpy as np

import rwt
from benchmarks.graph_sets import as_graph, sets_in
from benchmarks.models import MODELS, MORE_MODELS
from benchmarks.timing import print_header, print_row
from rwt.signatures.estimates import COEFFICIENTS, predictors

FITTED = "ANIMALS", "DOMAINS", "FOODWEBS", "IMDB-BINARY", "MALNET-400", "PROTEINS"
MOST_OF_A_FITTED_SET, MOST_OF_A_SET, LEAST_EDGES = 250, 20, 10
RIDGE = 0.02
CLAUSES = {
    "clustering": "has more triangles",
    "modularity": "has stronger communities",
    "max_cut": "is more two-sided",
    "hubs": "has more hubs",
}


@numba.njit(cache=True)
def largest_cut(offsets, neighbours):
    """As a share of the edges: two sides by breadth-first search, improved by annealing."""
    np.random.seed(0)
    nodes, best = len(offsets) - 1, 0.0
    sides, queue = np.zeros(nodes, np.int8), np.empty(nodes, np.int32)
    for root in np.argsort(offsets[:-1] - offsets[1:]):
        head, tail, queue[0] = 0, int(sides[root] == 0), root
        sides[root] += sides[root] == 0
        while head < tail:
            node, head = queue[head], head + 1
            for other in neighbours[offsets[node] : offsets[node + 1]]:
                if not sides[other]:
                    sides[other], queue[tail], tail = -sides[node], other, tail + 1
    for sweep in range(-4, 40):
        heat = 0.75 * max(1 - sweep / 35, 0) * (sweep >= 0) * (len(neighbours) / nodes) ** 0.5
        for node in range(nodes):
            gain = sides[neighbours[offsets[node] : offsets[node + 1]]].sum() * sides[node]
            if gain > 0 or (heat and np.random.random() < np.exp(2 * gain / heat)):
                sides[node] *= -1
        if not heat:
            best = max(best, np.mean(sides.repeat(np.diff(offsets)) != sides[neighbours]))
    return best


def statistics(nodes, edges):
    """Hubs are the degrees' mean square over their squared mean, without isolated nodes."""
    graph, linked = (
        igraph.Graph(nodes, edges.tolist()).simplify(),
        as_graph(nodes, edges).connected(),
    )
    random.seed(0)
    return {
        "clustering": graph.transitivity_avglocal_undirected("zero"),
        "modularity": graph.community_multilevel().modularity,
        "max_cut": largest_cut(linked.offsets, linked.neighbours),
        "hubs": np.mean(linked.degrees**2.0) / linked.degrees.mean() ** 2,
    }


def sampled(graph_set, most):
    graphs = zip(graph_set.nodes, graph_set.edges, strict=True)
    graphs = [each for each in graphs if as_graph(*each).n_edges >= LEAST_EDGES]
    return random.Random(0).sample(graphs, min(most, len(graphs)))


def fitted_graphs(folder):
    for graph_set in sets_in(folder / "collections", FITTED):
        yield from sampled(graph_set, MOST_OF_A_FITTED_SET)
    for model, nodes, degree in product(
        (MODELS | MORE_MODELS).values(), (50, 200, 1_000, 5_000), (4, 6, 8, 12, 20)
    ):
        yield nodes, model(nodes, degree, 0)


def single_graphs(folder):
    for path in sorted(
        p for name in ("graphs", "roles", "pairs") for p in (folder / name).glob("*.npz")
    ):
        with np.load(path) as data:
            suffix = "_a" * ("edges_a" in data)
            yield int(data[f"n{suffix}"]), data[f"edges{suffix}"]


def graphs_of_other_sets(folder):
    for graph_set in (*sets_in(folder / "collections"), *sets_in(folder / "series")):
        yield from sampled(graph_set, MOST_OF_A_SET * (graph_set.name not in FITTED))


def fit(signatures, truths):
    rows = np.array([predictors(each.plain) for each in signatures])
    for name in COEFFICIENTS:
        wanted = rows.T @ [each[name] for each in truths]
        weights = np.linalg.solve(rows.T @ rows + RIDGE * np.eye(rows.shape[1]), wanted)
        print(f'"{name}": {tuple(weights.round(3).tolist())},')


def judge(title, signatures, truths):
    print_header(
        f"{title}: {len(signatures)} graphs",
        *("Statistic", "Mean error", "95% within", "Pairs with the clause", "True in, %"),
        "Said if 0.2 apart, %",
    )
    pairs = [
        (rwt.compare(a, b, size_filter=False).reason, x, y)
        for (a, x), (b, y) in combinations(zip(signatures, truths, strict=True), 2)
    ]
    for name, words in CLAUSES.items():
        said = np.array(
            [(f"first {words}" in text) - (f"second {words}" in text) for text, _, _ in pairs]
        )
        gaps = np.array([x[name] - y[name] for _, x, y in pairs])
        errors, recall = ["", ""], ""
        if name != "hubs":
            found = [
                abs(s.estimates[name] - t[name]) for s, t in zip(signatures, truths, strict=True)
            ]
            errors = np.mean(found), np.quantile(found, 0.95)
            recall = 100 * np.mean((said * gaps > 0)[abs(gaps) >= 0.2])
        true = 100 * np.mean((said * gaps > 0)[said != 0])
        print_row(name, *errors, int(np.count_nonzero(said)), true, recall)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--cache", help="a folder that keeps the statistics")
    arguments = parser.parse_args()
    cached = joblib.Memory(arguments.cache, verbose=0).cache(statistics)

    def measured(graphs):
        return zip(
            *((rwt.signature(as_graph(*each)), cached(*each)) for each in graphs), strict=True
        )

    if arguments.fit:
        return fit(*measured(fitted_graphs(arguments.folder)))
    judge("Single graphs", *measured(single_graphs(arguments.folder)))
    return judge("From sets and series", *measured(graphs_of_other_sets(arguments.folder)))


if __name__ == "__main__":
    main()
