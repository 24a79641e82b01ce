"""How well `node_signatures`, `explain` and `match` work, beside peers and trivial baselines.

    python -m benchmarks.nodes DATA_FOLDER [roles] [explain] [match]

The folder has .npz files in `roles` (n, edges, labels), `graphs` (n, edges) and `pairs` (n_a,
edges_a, n_b, edges_b, truth).
"""

import argparse
import time
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.optimize import quadratic_assignment
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import rwt
from benchmarks import models
from benchmarks.planting import PLANTS, planted_pair
from benchmarks.timing import print_header, print_row
from rwt.analysis.nodes.statistics import adjacency, count_triangles

RARE_CLASSES = "wiki_talk", "reddit", "tolokers"  # judged by AUC
MOST_FOR_SCIPY = 1_200


def load(nodes, edges):
    matrix = coo_array((np.ones(len(edges)), edges.T), (int(nodes),) * 2)
    return rwt.load_graph(matrix, weights=False, directed=False)


def refex(graph, rounds=2):
    """Henderson et al.'s recursive features, unpruned: egonet counts, and their sums and means."""
    links, degrees, inside = adjacency(graph), graph.degrees.astype(float), count_triangles(graph)
    found = [np.c_[degrees, degrees + inside, links @ degrees - degrees - 2 * inside]]
    for _ in range(rounds):
        sums = links @ found[-1]
        found.append(np.c_[sums, sums / np.maximum(degrees, 1)[:, None]])
    return np.hstack(found)


FEATURES = {
    "rwt": lambda graph: rwt.node_signatures(graph).values.astype(float),
    "ReFeX": refex,
    "log ReFeX": lambda graph: np.log1p(refex(graph)),
    "degree": lambda graph: np.log1p(graph.degrees)[:, None],
}


def roles(folder):
    scale = StandardScaler().fit_transform
    forest = RandomForestClassifier(50, max_samples=0.5, random_state=0, n_jobs=-1)
    for title, model in ("A forest", forest), ("The 10 nearest nodes", KNeighborsClassifier(10)):
        names = [name for name in FEATURES if model is not forest or name != "log ReFeX"]
        print_header(f"{title}: accuracy or AUC in 5 folds, %", "Network", *names)
        rows = []
        for path in sorted((folder / "roles").glob("*.npz")):
            data, rare = np.load(path), path.stem.endswith(RARE_CLASSES)
            graph, known = load(data["n"], data["edges"]), np.flatnonzero(data["labels"] >= 0)
            np.random.default_rng(0).shuffle(known)  # or ties would go by id
            classes = data["labels"][known] > 0 if rare else data["labels"][known]
            # Small networks are noisy, so they are split in several ways.
            seeds = range(5 if graph.n_nodes < 2_000 else 1)
            folds = [StratifiedKFold(shuffle=True, random_state=seed) for seed in seeds]
            splits = [split for fold in folds for split in fold.split(classes, classes)]
            judged = {"cv": splits, "scoring": "roc_auc" if rare else "accuracy"}
            tables = (scale(FEATURES[name](graph))[known] for name in names)
            rows.append([100 * cross_val_score(model, t, classes, **judged).mean() for t in tables])
            print_row(path.stem, *rows[-1])
        print_row("Mean", *np.mean(rows, axis=0))


def farthest(first, second, features, count):
    """The peer of `explain`: the nodes whose 10th nearest is farthest beyond their own graph's."""
    ours, theirs = (FEATURES[features](graph) for graph in (first, second))
    scales = ours.std(axis=0) + 1e-9
    points, places = np.unique(theirs / scales, axis=0, return_inverse=True)
    trees = KDTree(ours / scales), KDTree(theirs / scales)
    far, near = (tree.query(points, [10], eps=1, workers=-1)[0][:, 0] for tree in trees)
    return second.ids[np.argsort((near - far)[places], kind="stable")[:count]].tolist()


def explain(folder):
    peers = "log ReFeX", "degree"
    print_header("Planted nodes among as many named, %", "Graph", *PLANTS, "Mean", *peers)
    rows, random = [], np.random.default_rng(1)
    for path in sorted((folder / "graphs").glob("*.npz")):
        shares = []
        for kind in PLANTS:
            first, second, planted = planted_pair(np.load(path)["edges"], kind, random)
            ours = [node.id for node in rwt.explain(first, second, len(planted)).only_in_second]
            named = ours, *(farthest(first, second, peer, len(planted)) for peer in peers)
            shares.append([100 * len(planted & set(ids)) / len(planted) for ids in named])
        rows.append([*np.array(shares)[:, 0], *np.mean(shares, axis=0)])
        print_row(path.stem, *rows[-1])
    print_row("Mean", *np.mean(rows, axis=0))

    sizes = 100, 1_000, 5_000
    print_header("Of 10 pairs of draws, those in which any node is named", "Model", *sizes)
    for name, model in {
        "uniform": lambda n, seed: models.uniform(n, 8, seed),
        "preferential": lambda n, seed: nx.barabasi_albert_graph(n, 3, seed),
        "small world": lambda n, seed: nx.watts_strogatz_graph(n, 6, 0.1, seed),
        "Chung-Lu": lambda n, seed: models.chung_lu(n, 8, seed),
        "geometric": lambda n, seed: models.geometric(n, 8, seed),
        "tree": lambda n, seed: nx.barabasi_albert_graph(n, 1, seed),
    }.items():
        found = [
            [rwt.explain(model(n, s), model(n, s + 50)) for s in range(100, 110)] for n in sizes
        ]
        print_row(name, *(sum(bool([*why.rows()]) for why in tries) for tries in found))


def match(folder):
    print_header(
        "Nodes matched rightly, %",
        *("Pair", "rwt", "Seconds", "Trusted", "Sure pairs", "Right of those"),
        *("The rest, with 10% as seeds", "SciPy", "Seconds", "By degree"),
    )
    rwt.match([(0, 1)], [(0, 1)])  # so that no row counts the compiling
    for path in sorted((folder / "pairs").glob("*.npz")):
        data, random = np.load(path), np.random.default_rng(0)
        a, b = load(data["n_a"], data["edges_a"]), load(data["n_b"], data["edges_b"])
        truth = random.permutation(data["truth"]).tolist()

        def right(pairs, among=truth):
            return 100 * np.mean([pairs.get(ours) == theirs for ours, theirs in among])

        start = time.perf_counter()
        found = rwt.match(a, b)
        ours = right(found.pairs), time.perf_counter() - start, "yes" if found.trusted else "no"
        sure = [pair[:2] for pair in found.rows() if pair[2] >= 0.9]
        seeded = rwt.match(a, b, seeds=truth[: len(truth) // 10])
        peer, size = ("-", "-"), max(a.n_nodes, b.n_nodes)
        if size <= MOST_FOR_SCIPY:
            start = time.perf_counter()
            dense = [np.pad(adjacency(g).toarray(), (0, size - g.n_nodes)) for g in (a, b)]
            best = quadratic_assignment(*dense, options={"maximize": True, "rng": random})
            peer = right(dict(enumerate(best.col_ind))), time.perf_counter() - start
        by_degree = dict(zip(np.argsort(-a.degrees), np.argsort(-b.degrees), strict=False))
        print_row(
            *(path.stem, *ours, len(sure), right(dict(truth), sure) if sure else "-"),
            *(right(seeded.pairs, truth[len(truth) // 10 :]), *peer, right(by_degree)),
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (roles, explain, match)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (all)")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.folder)
