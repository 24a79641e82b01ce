"""How well `rwt.changes` finds planted changes, and real ones.

    python -m benchmarks.changes [SERIES_FOLDER] [--seeds 10]

The folder may hold real series as .npz files with `edges` and `edge_offsets`, and perhaps
`weights`, `node_ids` with `node_offsets`, `events`, and `edge_truth` for the edges behind them.
"""

import argparse
import random
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import rwt
from benchmarks.timing import print_header, print_row

DAYS, NODES = 365, 300
# As in the papers on DARPA's data: the first hours are left out, and the top 250 are checked.
PROTOCOLS = {"DARPA-HOURLY": (256, 250)}


def planted_year(seed, weekends):
    """Barabasi-Albert days, with two Erdos-Renyi days of the same size and one rise in density."""
    chance = random.Random(seed)
    *spikes, shift = chance.sample(range(10, DAYS - 10), 3)
    links = chance.choice([2, 3, 4, 5])
    days = []
    for day in range(DAYS):
        nodes = NODES // 3 if weekends and day % 7 > 4 else NODES
        graph = nx.barabasi_albert_graph(nodes, links + (day >= shift), seed=chance)
        if day in spikes:
            graph = nx.gnm_random_graph(nodes, graph.number_of_edges(), seed=chance)
        days.append(rwt.load_graph(graph))
    return days, {(shift, "shift"), *((day, "spike") for day in spikes)}


def planted(seeds, options):
    print_header(
        f"{seeds} years of {DAYS} days of {NODES} nodes",
        *("Weekends", "Found", "False alarms a year", "Those of compare with the day before"),
    )
    for weekends in (False, True):
        hits, false, plain = [], [], []
        for seed in range(seeds):
            days, truth = planted_year(seed, weekends)
            changes = rwt.changes(days, **options)
            found = {(event.index, event.kind) for event in changes.events}
            hits.append(len(found & truth))
            false.append(len(found - truth) + len(changes.drifts))
            excused = {day + after for day, _ in truth for after in (0, 1)}
            pairs = enumerate(pairwise(changes.signatures.values()), 1)
            plain.append(sum(not rwt.compare(*pair) for day, pair in pairs if day not in excused))
        print_row(
            "A third of the nodes" if weekends else "None",
            f"{sum(hits)} of {3 * seeds}",
            *(f"{min(counts)} to {max(counts)}" for counts in (false, plain)),
        )


def read_series(path):
    """The file's arrays, and a table of edges for each snapshot."""
    with np.load(path) as file:
        arrays = dict(file)
    ends, offsets = arrays["edges"], arrays["edge_offsets"]
    if "node_ids" in arrays:
        firsts = np.repeat(arrays["node_offsets"][:-1], np.diff(offsets))
        ends = arrays["node_ids"][ends + firsts[:, None]]
    table = pd.DataFrame(ends, columns=["source", "target"])
    table["weight"], table["truth"] = arrays.get("weights", 1.0), arrays.get("edge_truth", 0)
    return arrays, [table[start:stop] for start, stop in pairwise(offsets)]


def ranking(scores, events, skipped, top):
    """The AUC and the precision; or for a few events, their ranks, give or take a snapshot."""
    if len(events) < 10:
        ranks = pd.Series(scores).rank(ascending=False, method="max")
        best = (int(ranks[max(event - 1, 0) : event + 2].min()) for event in events)
        return "ranks " + " and ".join(map(str, best))
    scores, truth = scores[skipped:], np.isin(np.arange(len(scores)), events)[skipped:]
    precision = truth[np.argsort(-scores, kind="stable")[: top or truth.sum()]].mean()
    return f"{roc_auc_score(truth, scores):.3f}, {precision:.3f}"


def is_true_edge(table, edges):
    ends = [edges[0].source, edges[0].target] if edges else []
    return table.truth[
        table.source.isin(ends) & table.target.isin(ends) & (table.source != table.target)
    ].any()


def real(folder, options):
    print_header(
        "Real series: AUC and precision, or the events' ranks",
        *("Series", "Snapshots", "Known events", "Flagged", "Of those, known", "Surprise", "Rows"),
    )
    notes = []
    for path in sorted(folder.glob("*.npz")):
        arrays, tables = read_series(path)
        changes = rwt.changes([table.drop(columns="truth") for table in tables], **options)
        events, flagged = arrays.get("events", []), [event.index for event in changes.events]
        skipped, top = PROTOCOLS.get(path.stem, (0, None))
        surprises = np.array([each.surprise for each in changes.snapshots])
        rows = np.array([table.weight.sum() for table in tables])
        figures = ["-"] * 3
        if len(events):
            figures = [ranking(scores, events, skipped, top) for scores in (surprises, rows)]
            figures.insert(0, int(np.isin(flagged, events).sum()))
        print_row(path.stem, len(tables), len(events), len(flagged), *figures)
        notes.append(f"{path.stem}: {changes.summary()}; {flagged[:20]}")
        if "edge_truth" in arrays:
            late = events[events >= skipped]
            first = [is_true_edge(tables[at], changes.snapshots[at].top_edges) for at in late]
            heaviest = [tables[at].truth[tables[at].weight.idxmax()] > 0 for at in late]
            notes.append(
                f"{path.stem}: an event's first edge is behind it in {np.mean(first):.1%}, "
                f"and its heaviest in {np.mean(heaviest):.1%}"
            )
    print("", *notes, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=10, help="0 skips the planted changes")
    parser.add_argument("--method")
    arguments = parser.parse_args()
    given = {"method": arguments.method} if arguments.method else {}
    if arguments.seeds:
        planted(arguments.seeds, given)
    if arguments.folder:
        real(arguments.folder, given)
