"""How well and how fast `diff_groups`, the null model and `diff --check` work.

    python -m benchmarks.studies [cohorts] [null] [gate] [speed] [--cohort FILE] [--graphs FOLDER]

The cohort is an .npz file with `n`, `strain` and `weights`, a row of upper triangles. The folder
holds real graphs as .npz files with `edges`.
"""

import argparse
import time
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

import rwt
from benchmarks.timing import print_header, print_row
from rwt.analysis.two_groups.shuffling import TRIES_PER_EDGE, shuffles, swapped


def simulated(count, nodes, density=1.0):
    """Subjects who differ in overall strength, at each node and at each edge."""
    random = np.random.default_rng(0)
    template = random.lognormal(0, 1.5, (nodes, nodes))
    for _ in range(count):
        gains = random.lognormal(0, 0.1, nodes) * random.lognormal(0, 0.05)
        weights = template * np.outer(gains, gains) * random.lognormal(0, 0.4, template.shape)
        upper = np.triu(weights * (weights >= np.quantile(weights, 1 - density)), 1)
        yield upper + upper.T


def planted(matrices, nodes, factor):
    gains = np.where(np.isin(np.arange(len(matrices[0])), nodes), factor, 1)
    return [matrix * np.outer(gains, gains) for matrix in matrices]


def cohorts(asked, tries=400):
    pools = {"Simulated, 40 of 60 nodes": list(simulated(40, 60, 0.3))}
    if asked.cohort:
        data = np.load(asked.cohort)
        mice = [squareform(row).astype(float) for row in data["weights"]]
        pools[asked.cohort.stem] = mice
    print_header("Random halves", "Cohort", "Some node", "Some edge", "Overall", "Planted, of 5")
    for name, matrices in pools.items():
        random, half, found, hits = np.random.default_rng(0), len(matrices) // 2, [], []
        graphs = [rwt.load_graph(matrix) for matrix in matrices]
        for seed in range(tries):
            order = random.permutation(len(graphs))
            a, b = ([graphs[at] for at in side] for side in (order[:half], order[half:]))
            result = rwt.diff_groups(a, b, permutations=199, seed=seed)
            found.append(
                [result.significant_nodes, result.significant_edges, result.p_value <= 0.05]
            )
            if seed < 20:
                nodes = random.choice(len(matrices[0]), 5, replace=False)
                b = planted([matrices[at] for at in order[half:]], nodes, 0.5)
                top = rwt.diff_groups(a, b, top=5, permutations=1).nodes
                hits.append(sum(node.id in nodes for node in top))
        shares = np.mean(np.array(found) > 0, axis=0)
        print_row(name, *(f"{share:.1%}" for share in shares), f"{np.mean(hits):.1f}")
    if asked.cohort:
        left = np.arange(data["n"]) < data["n"] // 2
        cut = [np.where(left == left[:, None], 1, 0.8) * matrix for matrix in mice]
        print("\nA fifth less between the halves of the nodes: p unpaired and paired")
        for test in (rwt.diff_groups, rwt.compare_groups):
            print(test.__name__, *(test(mice, cut, paired=each).p_value for each in (False, True)))
        a, b = (
            [m for m, own in zip(mice, data["strain"], strict=True) if own == strain]
            for strain in np.unique(data["strain"])
        )
        print("The strains:", rwt.diff_groups(a, b).summary())


def real_graphs(asked):
    return (
        (p.stem, np.load(p)["edges"])
        for p in sorted(asked.graphs.glob("*.npz") if asked.graphs else [])
    )


def null(asked, tries=300):
    print_header("Against 19 shuffles", "Graph", "p", "Clustering", "Of shuffles", "Reason")
    for name, edges in real_graphs(asked):
        result = rwt.compare_groups(edges, null="degrees", shuffles=19)
        clustering = result.statistics[1]
        print_row(name, result.p_value, clustering.value, clustering.shuffled, result.reason)
    rejected = 0
    for seed in range(tries):  # shuffled by igraph, so that no fault of ours can cancel
        graph = igraph.Graph.from_networkx(nx.powerlaw_cluster_graph(150, 3, 0.5, seed))
        graph.rewire(20 * graph.ecount())
        result = rwt.compare_groups(graph.get_edgelist(), null="degrees", shuffles=19, seed=seed)
        rejected += result.p_value <= 0.05
    print(f"\nRejected {rejected / tries:.1%} of {tries} graphs that are themselves shuffles")


def gate(asked):
    print_header(
        "diff --check fails", "Graph", "End", "3 hubs", "Doubled", "Zero", "Gone", "0.5%, of 10"
    )
    for name, edges in real_graphs(asked):
        rows = pd.DataFrame(edges, columns=["source", "target"])
        rows["weight"] = np.random.default_rng(0).zipf(2.2, len(rows))
        hubs = np.argsort(np.bincount(edges.ravel()))[-3:]
        builds = [
            *(rows[: int(0.85 * len(rows))], rows[~np.isin(edges, hubs).any(axis=1)]),
            *(pd.concat([rows, rows]), rows.assign(weight=0), rows.drop(columns="weight")),
            *(rows.sample(frac=0.995, random_state=seed) for seed in range(10)),
        ]
        failed = [bool(rwt.diff(rows, build, weights="auto").problems) for build in builds]
        print_row(name, *map(str, failed[:5]), str(sum(failed[5:])))


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def speed(asked):
    matrices = list(simulated(100, 400))
    rwt.diff_groups(matrices[:2], matrices[2:4])
    took = seconds(lambda: rwt.diff_groups(matrices[:50], matrices[50:]))
    print(f"100 full matrices of 400 nodes, 9,999 permutations: {took:.1f} s")
    ends = (100_000 * np.random.default_rng(0).random((1_000_000, 2)) ** 2).astype(np.int64)
    graph, peer = rwt.load_graph(ends), igraph.Graph(ends).simplify()
    next(shuffles(rwt.load_graph(ends[:9]), 1, 0))
    tries = 2 * TRIES_PER_EDGE * graph.n_edges
    ours, theirs = seconds(lambda: swapped(graph, tries, 0)), seconds(lambda: peer.rewire(tries))
    print(f"{tries:,} swaps tried on {graph.n_edges:,} edges: {ours:.1f} s, igraph {theirs:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cohorts, null, gate, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="all four, if none is named")
    parser.add_argument("--cohort", type=Path)
    parser.add_argument("--graphs", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments)
