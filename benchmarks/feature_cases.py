"""Each feature as a Python call, as a command, and as work for the queue.

A call does all that its command does but the printing, so it too starts from the files.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pyarrow.parquet

import rwt
from rwt.analysis import plots
from rwt.readers import loading


class Case(NamedTuple):
    title: str
    call: Callable
    command: list
    queued: Callable | None = None
    """Takes a `backend`, and does the call's work there. None if the queue has no part in it."""


def walked(title, call, command):
    """The case of a call that takes a backend, to which it sends the walks."""
    return Case(title, call, command, call)


def as_task(name, first, second, **options):
    """What has one worker run the whole call."""
    return lambda backend: getattr(backend.client, name)(first, second, **options).result()


def info(given):
    graph = given.main
    return Case(graph.title, partial(rwt.load_graph, graph.path), ["info", graph.path])


def signature(given):
    graph = given.main
    return walked(graph.title, partial(rwt.signature, graph.path), ["signature", graph.path])


def layers(given):
    path, labels = given.main.layered

    def call(**place):
        loading._last_labels.cache_clear()  # or only the command would parse the labels' file
        return rwt.signature(path, directed=True, labels=str(labels), **place)

    return walked(given.main.title, call, ["signature", path, "--directed", "--labels", labels])


def compare(given):
    pair = given.main.path, given.main.changed
    return walked(given.main.title, partial(rwt.compare, *pair), ["compare", *pair])


def of_pair(name, title, pair):
    return Case(title, partial(getattr(rwt, name), *pair), [name, *pair], as_task(name, *pair))


def diff(given):
    return of_pair("diff", given.main.title, (given.main.path, given.main.changed))


def nodes(given):
    graph, out = given.lesser, given.folder / "nodes.parquet"

    def call():
        table = rwt.node_signatures(graph.path).to_table()
        pyarrow.parquet.write_table(table, out, use_dictionary=False)

    return Case(graph.title, call, ["nodes", graph.path, "-o", out, "--force"])


def explain(given):
    return of_pair("explain", given.lesser.title, (given.lesser.path, given.lesser.renumbered))


def match(given):
    return of_pair("match", given.lesser.title, (given.lesser.path, given.lesser.renumbered))


def matched_diff(given):
    pair = given.lesser.path, given.lesser.renumbered
    return Case(
        given.lesser.title,
        partial(rwt.diff, *pair, match=True),
        ["diff", *pair, "--match"],
        as_task("diff", *pair, match=True),
    )


def null_model(given):
    graph = given.lesser
    call = partial(rwt.compare_groups, graph.path, null="degrees")
    return walked(graph.title, call, ["compare-groups", graph.path, "--null", "degrees"])


def changes(given):
    return walked(
        f"{given.size.rows:,} rows, {given.size.days} days",
        partial(rwt.changes, given.log, every="1d"),
        ["changes", given.log, "--every", "1d"],
    )


def index(given):
    out = given.folder / "index.rwtc"  # which every run must make anew
    return walked(
        f"{given.size.files:,} files",
        partial(rwt.Collection.build, given.files, out),
        ["index", given.files, "-o", out],
    )


def search(given):
    query = given.files / "0.csv"
    return Case(
        f"{given.size.stored:,} signatures",
        lambda: rwt.Collection.load(given.stored).search(query),
        ["search", given.stored, query],
        as_task("search", given.stored, query),
    )


def many_queries(given):
    return walked(
        f"{given.size.files:,} files in {given.size.stored:,} signatures",
        lambda **place: rwt.Collection.load(given.stored).neighbours(queries=given.files, **place),
        ["search", given.stored, given.files, "--csv"],
    )


def neighbours(given):
    return Case(
        f"{given.size.stored:,} signatures",
        lambda: rwt.Collection.load(given.stored).neighbours(10),
        ["matrix", given.stored, "--top", "10", "--csv"],
    )


def matrix(given):
    return Case(
        f"{given.size.paired:,} signatures",
        lambda: rwt.Collection.load(given.paired).matrix(),
        ["matrix", given.paired, "--csv"],
    )


def cluster(given):
    return Case(
        f"{given.size.paired:,} signatures",
        lambda: rwt.Collection.load(given.paired).cluster(),
        ["cluster", given.paired],
    )


def plot(given):
    out = given.folder / "map.png"
    return Case(
        f"{given.size.paired:,} signatures",
        lambda: plots.save_figure(plots.heat_map(rwt.Collection.load(given.paired)), out),
        ["plot", given.paired, "-o", out],
    )


def compare_groups(given):
    return Case(
        f"{given.size.paired:,} signatures",
        lambda: rwt.compare_groups(*map(rwt.Collection.load, given.groups)),
        ["compare-groups", *given.groups],
    )


def diff_groups(given):
    return Case(
        f"{given.size.subjects} graphs of {given.size.regions} nodes",
        partial(rwt.diff_groups, *given.cohorts),
        ["diff-groups", *given.cohorts],
    )


GRAPH_FEATURES = {
    "info": info,
    "signature": signature,
    "signature with layers": layers,
    "compare": compare,
    "diff": diff,
    "nodes": nodes,
    "explain": explain,
    "match": match,
    "diff with match": matched_diff,
    "compare-groups with null": null_model,
}
"""Those that start from one graph, and so can take a real one."""
FEATURES = GRAPH_FEATURES | {
    "changes": changes,
    "index": index,
    "search": search,
    "search with many queries": many_queries,
    "matrix with top": neighbours,
    "matrix": matrix,
    "cluster": cluster,
    "plot": plot,
    "compare-groups": compare_groups,
    "diff-groups": diff_groups,
}
