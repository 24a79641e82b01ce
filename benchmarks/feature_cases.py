"""Each feature as a Python call and as a command, with the peer or the limit that it is held to.

A call does all that its command does but the printing, so it too starts from the files.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.csv
import scipy.sparse
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist, squareform

import rwt
from benchmarks.baselines import slaq
from rwt.analysis import plots

SAMPLED_QUERIES = 200


class Case(NamedTuple):
    input: str
    call: Callable
    command: list
    against: str
    rival: Callable
    start: str = "numba"
    """The heaviest library that the command can't do without."""
    is_queued: bool = False
    """Whether the call walks graphs, and so takes a backend."""
    rival_share: float = 1.0
    """Of the work, if the rival is timed on a sample."""


def by_scipy(path):
    table = pyarrow.csv.read_csv(path)
    ends = table[0].to_numpy(), table[1].to_numpy()
    nodes = max(ends[0].max(), ends[1].max()) + 1
    arcs = scipy.sparse.csr_array((np.ones(len(table), bool), ends), (nodes, nodes))
    return arcs + arcs.T


def by_slaq(*paths):
    for matrix in map(by_scipy, paths):
        with np.errstate(divide="ignore"):  # for nodes without an edge
            slaq(matrix.indptr, matrix.indices)


def by_sqlite(*paths, rows=-1):
    for path in paths:
        with closing(sqlite3.connect(path)) as database:
            database.execute("SELECT * FROM graphs LIMIT ?", [rows]).fetchall()


def points_of(*paths):
    return np.vstack([rwt.Collection.load(path).points.values for path in paths]).copy("C")


def edges(given):
    return f"{given.size.edges:,} edges"


def info(given):
    call, rival = partial(rwt.load_graph, given.graph), partial(by_scipy, given.graph)
    return Case(edges(given), call, ["info", given.graph], "Arrow and SciPy", rival)


def convert(given):
    out = given.folder / "graph.rwtg"
    return Case(
        edges(given),
        lambda: rwt.readers.save_graph(rwt.load_graph(given.graph), out),
        ["convert", given.graph, "-o", out],
        "Arrow and SciPy",
        lambda: scipy.sparse.save_npz(out.with_suffix(".npz"), by_scipy(given.graph), False),
    )


def signature(given):
    call, rival = partial(rwt.signature, given.graph), partial(by_slaq, given.graph)
    command = ["signature", given.graph]
    return Case(edges(given), call, command, "Arrow, SciPy and SLaQ", rival, is_queued=True)


def layers(given):
    graph, labels = given.layered
    return Case(
        edges(given),
        partial(rwt.signature, graph, directed=True, labels=str(labels)),
        ["signature", graph, "--directed", "--labels", labels],
        "Four plain signatures, as it makes four walks",
        partial(rwt.signature, given.graph),
        is_queued=True,
        rival_share=1 / 4,
    )


def compare(given):
    pair = given.graph, given.changed
    call, rival = partial(rwt.compare, *pair), partial(by_slaq, *pair)
    command = ["compare", *pair]
    return Case(edges(given), call, command, "Arrow, SciPy and SLaQ", rival, is_queued=True)


def compare_stored(given):
    return Case(
        edges(given),
        partial(rwt.compare, *given.signatures),
        ["compare", *given.signatures],
        "Parsing the two files",
        lambda: [json.loads(path.read_bytes()) for path in given.signatures],
        start="numpy",
    )


def diff(given):
    pair = given.graph, given.changed
    return Case(
        edges(given),
        partial(rwt.diff, *pair),
        ["diff", *pair],
        "Arrow and SciPy, with no ranking",
        lambda: by_scipy(pair[0]) != by_scipy(pair[1]),
    )


def changes(given):
    def by_pandas():
        frame = pd.read_csv(given.log, engine="pyarrow")
        for _, day in frame.groupby(pd.to_datetime(frame.time, unit="s").dt.floor("D")):
            rwt.signature(day[["source", "target"]], weights="count")

    return Case(
        f"{given.size.rows:,} rows, {given.size.days} days",
        partial(rwt.changes, given.log, every="1d"),
        ["changes", given.log, "--every", "1d"],
        "pandas and each day's signature",
        by_pandas,
        is_queued=True,
    )


def index(given):
    out = given.folder / "index.rwtc"  # which every run must make anew
    return Case(
        f"{given.size.files:,} files",
        partial(rwt.Collection.build, given.files, out),
        ["index", given.files, "-o", out],
        "Arrow and SciPy, with no walk",
        lambda: [by_scipy(path) for path in given.files.iterdir()],
        is_queued=True,
    )


def search(given):
    query, points = given.signatures[0], points_of(given.stored)
    return Case(
        f"{given.size.stored:,} signatures",
        lambda: rwt.Collection.load(given.stored).search(query),
        ["search", given.stored, query],
        "SQLite's rows and `cdist`",
        lambda: (by_sqlite(given.stored), cdist(points[:1], points, "cityblock").argsort()),
        start="numpy",
    )


def neighbours(given):
    points = points_of(given.stored)
    some = points[:SAMPLED_QUERIES]

    def by_cdist():
        by_sqlite(given.stored, rows=len(some))
        return np.argpartition(cdist(some, points, "cityblock"), 11)

    return Case(
        f"{given.size.stored:,} signatures",
        lambda: rwt.Collection.load(given.stored).neighbours(10),
        ["matrix", given.stored, "--top", "10", "--csv"],
        "SQLite's rows and `cdist`" + f", from {len(some)} of them" * (len(some) < len(points)),
        by_cdist,
        rival_share=len(some) / len(points),
    )


def features(given):
    return Case(
        f"{given.size.stored:,} signatures",
        lambda: rwt.Collection.load(given.stored).features(),
        [],
        "SQLite's rows",
        partial(by_sqlite, given.stored),
    )


def matrix(given):
    points = points_of(given.paired)
    return Case(
        f"{given.size.paired:,} signatures",
        lambda: rwt.Collection.load(given.paired).matrix(),
        ["matrix", given.paired, "--csv"],
        "SQLite's rows and `pdist`",
        lambda: (by_sqlite(given.paired), squareform(pdist(points, "cityblock"))),
    )


def cluster(given):
    points = points_of(given.paired)
    return Case(
        f"{given.size.paired:,} signatures",
        lambda: rwt.Collection.load(given.paired).cluster(),
        ["cluster", given.paired],
        "SQLite's rows and one `linkage`",
        lambda: (by_sqlite(given.paired), linkage(points, "average", "cityblock")),
    )


def compare_groups(given):
    points = points_of(*given.groups)

    def by_numpy():
        by_sqlite(*given.groups)
        scores = squareform(pdist(points, "cityblock"))
        signs = given.chance.permuted(np.resize([1.0, -1.0], (999, len(points))), axis=1)
        return (signs @ scores * signs).sum(axis=1)

    return Case(
        f"{given.size.paired:,} signatures",
        lambda: rwt.compare_groups(*map(rwt.Collection.load, given.groups), permutations=999),
        ["compare-groups", *given.groups, "--permutations", "999"],
        "SQLite's rows, `pdist` and NumPy",
        by_numpy,
    )


def plot(given):
    out, scores = given.folder / "map.png", rwt.Collection.load(given.paired).matrix()

    def bare_image():
        figure = Figure()
        figure.colorbar(figure.add_subplot().imshow(scores))
        figure.savefig(out.with_name("bare.png"), dpi=150)

    return Case(
        f"{given.size.paired:,} signatures",
        lambda: plots.save_figure(plots.heat_map(rwt.Collection.load(given.paired)), out),
        ["plot", given.paired, "-o", out],
        "`imshow` of the scores, unsorted",
        bare_image,
        start="matplotlib",
    )


FEATURES = {
    "info": info,
    "convert": convert,
    "signature": signature,
    "with layers": layers,
    "compare": compare,
    "compare stored": compare_stored,
    "diff": diff,
    "changes": changes,
    "index": index,
    "search": search,
    "neighbours": neighbours,
    "features": features,
    "matrix": matrix,
    "cluster": cluster,
    "compare-groups": compare_groups,
    "plot": plot,
}
