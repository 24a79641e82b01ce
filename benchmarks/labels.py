"""Classification with node labels: rwt's features beside GraKeL's Weisfeiler-Lehman kernel.

    python -m benchmarks.labels FOLDER [--sets NCI1] [--only-times]

The forest and the folds are those of accuracy.py. The kernel is normalised and has GraKeL's default
of 5 rounds. Its SVM gets the best of three values of C, chosen on the test folds, which flatters
it. Each side is timed on one thread, from its own graph objects to what its classifier takes.
The times are each side's best of five turns.
"""

import numpy as np
from grakel import Graph
from grakel.kernels import WeisfeilerLehman
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import rwt
from benchmarks.accuracy import accuracy
from benchmarks.graph_sets import parser_for_sets, sets_in
from benchmarks.timing import best_seconds


def for_grakel(graph):
    lists = np.split(graph.neighbours, graph.offsets[1:-1])
    neighbours = {node: dict.fromkeys(each.tolist(), 1) for node, each in enumerate(lists)}
    labels = {node: graph.labels.names[code] for node, code in enumerate(graph.labels.codes)}
    return Graph(neighbours, labels, graph_format="dictionary")


def kernel_accuracy(kernel, classes):
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    machines = (SVC(C=penalty, kernel="precomputed") for penalty in (1, 10, 100))
    return 100 * max(cross_val_score(svm, kernel, classes, cv=folds).mean() for svm in machines)


def row(graph_set, only_times):
    ours = graph_set.graphs(layers=True)
    theirs, found = list(map(for_grakel, ours)), {}

    def features():
        found["features"] = rwt.RWTTransformer("flow", threads=1).fit_transform(ours)

    def kernel():
        found["kernel"] = WeisfeilerLehman(normalize=True).fit_transform(theirs)

    with threadpool_limits(1):
        seconds = list(best_seconds({"rwt": features, "GraKeL": kernel}, rounds=5).values())
    cells = [*(f"{each:.3f}" for each in seconds), f"{seconds[1] / seconds[0]:.1f}"]
    if only_times:
        return ["", "", "", *cells]
    own_labels = [name.startswith("labels_counts_1_") for name in label_names(ours[0])]
    scores = (
        accuracy(found["features"], graph_set.labels, 0),
        kernel_accuracy(found["kernel"], graph_set.labels),
        accuracy(found["features"][:, own_labels], graph_set.labels, 0),
    )
    return [*(f"{score:.1f}" for score in scores), *cells]


def label_names(graph):
    return rwt.RWTTransformer("flow").fit([graph]).get_feature_names_out()


def main():
    parser = parser_for_sets(__doc__)
    parser.add_argument("--only-times", action="store_true")
    arguments = parser.parse_args()
    print("| Set | rwt | GraKeL | Counts of labels alone | rwt, s | GraKeL, s | Times as fast |")
    print("|---|" + "--:|" * 6)
    for graph_set in sets_in(arguments.folder, arguments.sets):
        if "labels" in graph_set.layers:
            cells = row(graph_set, arguments.only_times)
            print(f"| {graph_set.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
