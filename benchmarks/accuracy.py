"""Graph classification by rwt's features and by other descriptors, under one protocol.

    python -m benchmarks.accuracy FOLDER [--sets MUTAG NCI1] [--only flow LDP] [--seed 0]

A 300-tree random forest, over 10 stratified, shuffled folds. graph_sets.py says what FOLDER holds.
"""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

import rwt
from benchmarks.descriptors import DESCRIPTORS, as_networkx
from benchmarks.graph_sets import parser_for_sets, sets_in

METHODS = "flow", "profile", "expected"


def accuracy(features, labels, seed):
    forest = RandomForestClassifier(300, random_state=seed)
    folds = StratifiedKFold(10, shuffle=True, random_state=seed)
    return 100 * cross_val_score(forest, features, labels, cv=folds, n_jobs=-1).mean()


def describe(name, graphs):
    """The rows of the table that one descriptor gives."""
    if name not in METHODS:
        return {name: DESCRIPTORS[name](graphs)}
    library = rwt.Collection.build(graphs, method=name)
    return {
        f"rwt `{name}`": library.features(),
        f"rwt `{name}`, no counts": library.features(counts=False),
    }


def main():
    parser = parser_for_sets(__doc__)
    everything = [*METHODS, *DESCRIPTORS]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    sets = list(sets_in(arguments.folder, arguments.sets))
    print("| Features |", " | ".join(s.name for s in sets), "| Mean | CPU seconds to describe |")
    print("|---|" + "--:|" * (len(sets) + 2))
    for name in arguments.only:
        rows, seconds = {}, 0.0
        describe(name, [as_networkx(sets[0].nodes[0], sets[0].edges[0])])  # imports and compiling
        for graph_set in sets:
            graphs = list(map(as_networkx, graph_set.nodes, graph_set.edges))
            start = time.process_time()
            described = describe(name, graphs)
            seconds += time.process_time() - start
            for row, features in described.items():
                found = accuracy(features, graph_set.labels, arguments.seed)
                rows.setdefault(row, []).append(found)
        for row, found in rows.items():
            cells = " | ".join(f"{value:.1f}" for value in [*found, np.mean(found), seconds])
            print(f"| {row} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
