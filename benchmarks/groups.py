"""How well `compare_groups` and the default `cluster` do, and how long a large test takes.

python -m benchmarks.groups [test] [cluster] [speed] [--data FOLDER] [--unlabelled FOLDER]
"""

import argparse
import time

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import rwt
from benchmarks.graph_sets import sets_in
from benchmarks.models import MODELS, holme_kim, uniform
from rwt.analysis.two_groups.contrast import Embedding, energy_test
from rwt.analysis.two_groups.design import Splits

FURTHER_MODELS = {
    "tree": lambda n, d, s: nx.random_labeled_tree(n, seed=s),
    "duplication": lambda n, d, s: nx.duplication_divergence_graph(n, 0.4, seed=s),
    "internet": lambda n, d, s: nx.random_internet_as_graph(n, seed=s),
    "Newman-Watts": lambda n, d, s: nx.newman_watts_strogatz_graph(n, 4, 0.3, seed=s),
}
ODD = [
    nx.star_graph(250),
    nx.cycle_graph(400),
    nx.complete_graph(25),
    nx.barbell_graph(20, 60),
    nx.ladder_graph(100),
    nx.windmill_graph(12, 9),
    nx.turan_graph(60, 3),
]
FIRST_SEED = 50_000


def walked(graphs):
    return list(rwt.Collection.build(dict(enumerate(graphs))).values())


def drawn(model, count, first=0, nodes=200):
    return walked(model(nodes, 6, FIRST_SEED + first + seed) for seed in range(count))


def test():
    """Groups are drawn from pools of 1,000 graphs, which spares walking 20,000."""
    random = np.random.default_rng(0)
    few, many = drawn(holme_kim(0.1), 1_000), drawn(holme_kim(0.3), 1_000, first=1_000)
    tiny = drawn(lambda n, d, s: uniform(n, 2, s), 1_000, nodes=5)

    def rejected(first, second, sizes, tries):
        found = 0
        for _ in range(tries):
            embedding = random.permutation(1_000)[: sum(sizes)]
            a, b = (
                [first[at] for at in embedding[: sizes[0]]],
                [second[at] for at in embedding[sizes[0] :]],
            )
            found += rwt.compare_groups(a, b).p_value <= 0.05
        return f"{found / tries:.1%} of {tries:,}"

    print("| Groups | Graphs | Rejected at 0.05 |\n|---|---|--:|")
    for name, *case in [
        ("Both Holme-Kim 0.1", few, few, (10, 10), 1_000),
        ("Both Holme-Kim 0.1", few, few, (1, 39), 1_000),
        ("Both uniform with 5 nodes, so with many ties", tiny, tiny, (5, 8), 1_000),
        ("Holme-Kim 0.1 and 0.3", few, many, (10, 10), 200),
        ("Holme-Kim 0.1 and 0.3", few, many, (5, 5), 200),
        ("Holme-Kim 0.1 and 0.3", few, many, (1, 39), 200),
    ]:
        print(f"| {name} | {case[2][0]} and {case[2][1]} | {rejected(*case)} |", flush=True)


def cluster(tries=30, each=12):
    random, odd = np.random.default_rng(1), walked(ODD)
    print("| Nodes | ARI | With 5 odd graphs | `groups=8`, with them | One stays one |")
    print("|---|--:|--:|--:|--:|")
    for low, high in (300, 300), (200, 600), (50, 150), (100, 2_000):
        pools = [
            walked(
                model(int(low * (high / low) ** random.random()), 6, int(random.integers(1 << 30)))
                for _ in range(each)
            )
            for model in (MODELS | FURTHER_MODELS).values()
        ]
        found, truth = [], [*np.arange(8).repeat(each), *range(8, 13)]
        for _ in range(tries):
            mixed = [one for at in random.permutation(len(pools))[:8] for one in pools[at]]
            more = rwt.Collection.build(mixed + [odd[at] for at in random.permutation(7)[:5]])
            results = rwt.Collection.build(mixed).cluster(), more.cluster(), more.cluster(8)
            found.append([adjusted_rand_score(truth[: len(r.labels)], r.labels) for r in results])
        cells = [f"{column.mean():.2f}, {column.min():.2f}" for column in np.array(found).T]
        whole = sum(len(rwt.Collection.build(pool).cluster()) == 1 for pool in pools)
        print(f"| {low} to {high:,}", *cells, f"{whole} of {len(pools)} |", sep=" | ", flush=True)


def shape(groups):
    return f"{len(groups)} | {len(groups[0].members)}"


def real_sets(folder):
    print("| Set | Graphs | Classes | Groups | Largest | ARI | `groups=` classes | Sizes alone |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for each in sets_in(folder):
        graphs = (rwt.load_graph(edges, columns=(0, 1)) for edges in each.edges)
        library, classes = rwt.Collection.build(graphs), len(set(each.labels.tolist()))
        sizes = np.log([each.nodes, [len(edges) for edges in each.edges]]).T
        groups = library.cluster()
        labels = [groups.labels, library.cluster(classes).labels]
        labels.append(KMeans(classes, n_init=10, random_state=0).fit_predict(sizes))
        cells = [f"{adjusted_rand_score(each.labels, found):.2f}" for found in labels]
        print(
            f"| {each.name}",
            len(library),
            classes,
            shape(groups),
            *cells,
            "",
            sep=" | ",
            flush=True,
        )


def histograms(graph):
    """The cumulative shares of log degrees and of clustering coefficients."""
    matrix = sparse.csr_array((np.ones(len(graph.neighbours)), graph.neighbours, graph.offsets))
    degrees = graph.degrees.astype(float)
    closed = ((matrix @ matrix) * matrix).sum(axis=1) / np.maximum(degrees * (degrees - 1), 1)
    scaled = np.log1p(degrees) / np.log(1_000), closed
    return np.ravel([(each[:, None] <= np.linspace(0, 1, 50)).mean(axis=0) for each in scaled])


def real_tests(folder, side=5, tries=200):
    """How often two classes are told apart, and one class from itself."""
    print("| Set | One class | Two classes | By degrees and clustering | By sizes alone |")
    print("|---|--:|--:|--:|--:|")
    for each in sets_in(folder):
        random, rejected = np.random.default_rng(0), []
        graphs = [rwt.load_graph(edges, columns=(0, 1)) for edges in each.edges]
        signatures = np.array(walked(graphs))
        rivals = np.array([histograms(graph) for graph in graphs])
        sizes = np.log([(graph.n_nodes, graph.n_edges) for graph in graphs])
        classes = [np.flatnonzero(each.labels == label) for label in np.unique(each.labels)]
        classes = [members for members in classes if len(members) >= 2 * side]
        for _ in range(tries):
            first, second = (classes[at] for at in random.permutation(len(classes))[:2])
            a, twin = random.choice(first, (2, side), replace=False)
            b = random.choice(second, side, replace=False)
            found = [rwt.compare_groups(signatures[a], signatures[x]).p_value for x in (twin, b)]
            for points in rivals, sizes:
                embedding = Embedding(
                    points[[*a, *b]], lambda x, y: abs(x - y).sum(axis=-1), random
                )
                found.append(
                    energy_test([embedding], Splits((side, side), np.zeros(2 * side, int), 999, 0))
                )
            rejected.append(np.array(found) <= 0.05)
        cells = [f"{share:.0%}" for share in np.mean(rejected, axis=0)]
        print(f"| {each.name}", *cells, sep=" | ", end=" |\n", flush=True)


def speed(count=3_000):
    start = time.perf_counter()
    a, b = (rwt.Collection.build(drawn(uniform, count, first, 100)) for first in (0, count))
    built = time.perf_counter()
    rwt.compare_groups(a, b)
    took = time.perf_counter() - built
    print(
        f"{count:,} a side: the test took {took:.2f} s, {took / (built - start):.1%} of the build"
    )


if __name__ == "__main__":
    parts = {"test": test, "cluster": cluster, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="all three, if nothing else is asked for")
    parser.add_argument("--data", help="a folder of labelled sets, as graph_sets.py reads them")
    parser.add_argument("--unlabelled", help="a folder of graph files to group")
    asked = parser.parse_args()
    for name in asked.parts or ([] if asked.data or asked.unlabelled else parts):
        parts[name]()
    if asked.data:
        real_sets(asked.data)
        real_tests(asked.data)
    if asked.unlabelled:
        print("Groups | largest:", shape(rwt.Collection.build(asked.unlabelled).cluster()))
