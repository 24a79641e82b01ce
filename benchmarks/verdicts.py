"""Wrong verdicts on pairs of random graphs of equal size and mean degree.

    python -m benchmarks.verdicts [--method profile] [--iterations 20] [--large 100000 1000000]

Two draws from one model should be similar, and draws from two models should not. The size filter
is off, so that the score alone decides.
"""

import argparse
from collections import Counter
from itertools import combinations, product

import networkx as nx

import rwt
from benchmarks.graph_sets import as_graph
from benchmarks.models import HELD_OUT, MODELS

SIZES = {"30": [30], "50": [50], "100": [100], "200 to 5,000": [200, 500, 2_000, 5_000]}
DEGREES = 4, 8, 16
FIRST_SEED = 1_000  # the score's constants were chosen on seeds 0 to 4
QUICKLY_MADE = "uniform", "Chung-Lu", "geometric", "2 blocks", "10 blocks", "bipartite", *HELD_OUT
CSL_SKIPS = 2, 3, 4, 5, 6, 9, 11, 12, 13, 16


def judged_pairs(names, nodes, degree, draws, options):
    """For each pair: its two models, and whether the verdict was wrong."""
    drawn = []
    for seed, name in enumerate(list(names) * draws, FIRST_SEED):
        edges = (MODELS | HELD_OUT)[name](nodes, degree, seed)
        drawn.append((name, rwt.signature(as_graph(nodes, edges), threads=1, **options)))
    for (first, a), (second, b) in combinations(drawn, 2):
        similar = rwt.compare(a, b, size_filter=False).similar
        yield tuple(sorted({first, second})), similar != (first == second)


def report(title, names, sizes, degrees, draws, options):
    pairs, wrong, causes = Counter(), Counter(), Counter()
    for nodes, degree in product(sizes, degrees):
        for models, is_wrong in judged_pairs(names, nodes, degree, draws, options):
            kind = not HELD_OUT.keys().isdisjoint(models), len(models)
            pairs[kind] += 1
            wrong[kind] += is_wrong
            causes[" and ".join(models)] += is_wrong
    cells = [f"{wrong[kind] / pairs[kind]:.1%} of {pairs[kind]:,}" for kind in sorted(pairs)]
    most = ", ".join(f"{name} ({count})" for name, count in (+causes).most_common(5))
    print(f"| {title} |", " | ".join(cells), f"| {most} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--method", default="flow")
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--large", type=int, nargs="+", help="only graphs of these many nodes")
    arguments = parser.parse_args()
    options = {"method": arguments.method, "iterations": arguments.iterations}

    rings = [nx.circulant_graph(41, [1, skip]) for skip in CSL_SKIPS]
    signatures = [rwt.signature(ring, **options) for ring in rings]
    results = [rwt.compare(a, b) for a, b in combinations(signatures, 2)]
    print(
        f"CSL: the lowest score between two classes is {min(each.score for each in results):.3f},",
        f"and {sum(map(bool, results))} of {len(results)} pairs are called similar.\n",
    )
    print("| Nodes | One model | Two models | One held out | Two, with one held out | Most often |")
    print("|---|--:|--:|--:|--:|---|")
    for title, sizes in () if arguments.large else SIZES.items():
        degrees = [degree for degree in DEGREES if degree < min(sizes) / 3]
        report(title, MODELS | HELD_OUT, sizes, degrees, 4, options)
    for nodes in arguments.large or ():
        report(f"{nodes:,}", QUICKLY_MADE, [nodes], [8], 3, options)


if __name__ == "__main__":
    main()
