"""Wrong verdicts on pairs of random graphs of one mean degree, at equal sizes and across sizes.

    python -m benchmarks.verdicts [--method-version 1] [--sizes 1000 10000 100000] [--draws 2]

Two draws from one model should be similar, and draws from two models should not. The size filter
is off, so that the score alone decides.
"""

import argparse
from collections import Counter, defaultdict
from itertools import combinations

from sklearn.metrics import average_precision_score

import rwt
from benchmarks.graph_sets import as_graph
from benchmarks.models import ALL_MODELS, HELD_OUT

DEGREES = 4, 8, 20
FIRST_SEED = 1_000  # the score's constants were chosen on other seeds
MOST_NODES_OF_NETWORKX = 20_000
BY_NETWORKX = "regular", "Barabási-Albert", "Holme-Kim", "Watts-Strogatz", "caves"


def signatures(sizes, degree, draws, options):
    for nodes in (size for size in sizes if degree < size / 3):
        is_small = nodes <= MOST_NODES_OF_NETWORKX
        names = [name for name in ALL_MODELS if is_small or not name.startswith(BY_NETWORKX)]
        for seed, name in enumerate(names * draws, FIRST_SEED + nodes):
            edges = ALL_MODELS[name](nodes, degree, seed)
            yield name, nodes, rwt.signature(as_graph(nodes, edges), **options)


def print_row(title, pairs):
    """Each pair is its models, its score and its verdict."""
    cells = []
    for held_out in (False, True):
        for count in (1, 2):
            own = [p for p in pairs if len(p[0]) == count and held_out == bool(p[0] & {*HELD_OUT})]
            wrong = sum(similar != (count == 1) for _, _, similar in own)
            cells.append(f"{wrong / len(own):.1%} of {len(own):,}")
    for own in ([p for p in pairs if not p[0] & {*HELD_OUT}], pairs):
        precision = average_precision_score([len(p[0]) == 1 for p in own], [-p[1] for p in own])
        cells.append(f"{precision:.3f}")
    causes = Counter(" and ".join(sorted(p[0])) for p in pairs if p[2] != (len(p[0]) == 1))
    most = ", ".join(f"{name} ({count})" for name, count in causes.most_common(4))
    print(f"| {title} |", " | ".join(cells), f"| {most} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--method", default="flow")
    parser.add_argument("--method-version", type=int)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 100, 300, 1_000, 10_000])
    parser.add_argument("--draws", type=int, default=4)
    arguments = parser.parse_args()
    options = {"method": arguments.method, "method_version": arguments.method_version}

    rows = defaultdict(list)
    for degree in DEGREES:
        drawn = signatures(sorted(arguments.sizes), degree, arguments.draws, options)
        for (first, few, a), (second, many, b) in combinations(drawn, 2):
            if few == many or (few >= 1_000 and many // few in (10, 100)):
                result = rwt.compare(a, b, size_filter=False)
                key = (0, f"{few:,}") if few == many else (1, f"{many // few} times apart")
                rows[key].append(({first, second}, result.score, result.similar))
    print(
        "| Nodes | One model | Two models | One held out | Two, with one held out | Precision | "
        "With the held out | Most often |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    for key in sorted(rows, key=lambda key: key[0]):
        print_row(key[1], rows[key])


if __name__ == "__main__":
    main()
