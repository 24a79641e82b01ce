"""Real graphs against themselves: under other seeds, renumbered, and less 1% of their edges.

    python -m benchmarks.stability FOLDER

FOLDER holds .npz files with `n` and `edges`. A cell has the mean score and then the worst.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np

import rwt
from benchmarks.graph_sets import as_graph

TRIES = 8


def mean_and_worst(results):
    scores = [result.score for result in results]
    different = sum(not result.similar for result in results)
    return f"{np.mean(scores):.3f}, {max(scores):.3f}" + f" ({different} differ)" * bool(different)


def row(n_nodes, edges):
    random, graph = np.random.default_rng(0), as_graph(n_nodes, edges)
    signatures = [rwt.signature(graph, seed=seed) for seed in range(TRIES)]
    reseeded = [rwt.compare(a, b) for a, b in combinations(signatures, 2)]

    def against_copies(renumber, share):
        for _ in range(TRIES):
            kept = random.permutation(edges)[int(share * len(edges)) :]
            kept = random.permutation(n_nodes)[kept] if renumber else kept
            yield rwt.compare(signatures[0], as_graph(n_nodes, kept))

    copies = [list(against_copies(*how)) for how in ((True, 0), (False, 0.01), (True, 0.01))]
    return [
        f"{graph.n_edges:,}",
        f"{reseeded[0].alpha:.3f}",
        f"{np.mean([result.noise for result in reseeded]):.3f}",
        *map(mean_and_worst, [reseeded, *copies]),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.npz"))
    print("| Graph | Edges | `alpha` | `noise` | Other seeds | Renumbered | Less 1% | Both |")
    print("|---|" + "--:|" * 7)
    for path in paths:
        with np.load(path) as data:
            print(f"| {path.stem} |", " | ".join(row(int(data["n"]), data["edges"])), "|")


if __name__ == "__main__":
    main()
