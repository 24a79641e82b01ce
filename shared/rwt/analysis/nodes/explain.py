"""The nodes of each of two graphs that have no counterpart in the other."""

from collections import defaultdict

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rwt.analysis.nodes import columns, inputs
from rwt.analysis.nodes.node_signatures import Index, row_hashes
from rwt.analysis.nodes.results import ExplainOptions, Explanation, OddGroup, OddNode
from rwt.analysis.nodes.statistics import adjacency, count_triangles, graph_statistics
from rwt.arrays import Floats, Floats32, Ints
from rwt.graph import Graph
from rwt.native.threads import in_threads, thread_limit
from rwt.options import parse

_NEIGHBOURS = 10
_LEAST_SCORE = 0.06
_LEAST_SHARE = 0.35  # of its group's tenth highest score, for a node to be named
_HASTY = 50  # the slack of a search that looks at one leaf of the tree
_MOST_IN_DOUBT, _FAR = 40_000, 0.2  # so many nodes get a careful search, and all that are this far


def explain(
    a: object,
    b: object,
    top: int = 20,
    *,
    threads: int | None = None,
    progress: inputs.Progress | None = None,
    **options: object,
) -> Explanation:
    """Name the nodes of each graph that are unlike every node of the other. Ids play no part.

    The graphs and the options are those of `load_graph`.

    >>> import networkx as nx
    >>> ring = nx.cycle_graph(99)
    >>> why = explain(ring, nx.disjoint_union(ring, nx.complete_graph(5)))
    >>> why.only_in_first, why.groups_in_second[0].ids
    ([], [99, 100, 101, 102, 103])
    """
    top = parse(ExplainOptions, {"top": top}).top
    step_done = inputs.stepper(progress, 5)
    with thread_limit(threads):
        graphs, values, statistics = inputs.load_pair(a, b, options), [], []
        for graph in graphs:
            step_done()
            triangles = count_triangles(graph)
            names, rows = columns.node_columns(graph, triangles)
            values.append(rows)
            statistics.append(graph_statistics(graph, triangles))
        scales = np.minimum(*(columns.scales(rows, names) for rows in values))
        indexes = in_threads(lambda v: Index(np.divide(v, scales, order="C"), _NEIGHBOURS), values)
        found = []
        for graph, own, other in zip(graphs, indexes, indexes[::-1], strict=True):
            step_done()
            found.append(_odd_ones(graph, own, other, names, top))
        step_done()
    both = {name: (value, statistics[1][name]) for name, value in statistics[0].items()}
    return Explanation(found[0][0], found[1][0], found[0][1], found[1][1], both)


def _gaps(own: Index, other: Index) -> tuple[Ints, Floats, Floats32]:
    """The nodes that are far from the other graph, their scores, and how their columns differ."""
    count = min(own.count, other.count)
    # A hasty search gives a distance that is too long, if anything, and so rules out most nodes.
    hasty = other.nearest(own.points[own.order], _HASTY, count=1)[0][:, 0]
    least = np.quantile(hasty, max(1 - _MOST_IN_DOUBT / len(hasty), 0))
    nodes = own.order[hasty >= min(least, _FAR)]
    points, slack = own.points[nodes], 2 * len(nodes) / _MOST_IN_DOUBT
    (far, counterparts), (near, _) = (index.nearest(points, slack) for index in (other, own))
    # The k-th nearest nodes tell of k odd nodes, and the fewer those are, the less they count.
    scores = ((far[:, :count] - near[:, :count]) * np.arange(1, count + 1) / count).max(axis=1)
    scores = np.minimum(scores, 10 * far[:, 0])  # one near-exact likeness is a counterpart
    odd = np.flatnonzero(scores > _LEAST_SCORE)
    odd = odd[np.lexsort((nodes[odd], -scores[odd]))]
    return nodes[odd], scores[odd], points[odd] - other.points[counterparts[odd, 0]]


def _odd_ones(
    graph: Graph, own: Index, other: Index, names: list[str], top: int
) -> tuple[list[OddNode], list[OddGroup]]:
    """Chance makes some nodes a little odd, so a node is named only if its group stands out."""
    if not (own.count and other.count):
        return [], []
    nodes, scores, gaps = _gaps(own, other)
    ids, degrees = graph.ids[nodes], graph.degrees[nodes]
    # In a graph that is mostly leaves, a hub's luck repeats in every one of its leaves.
    leaf_luck = np.mean(graph.degrees == 1) ** 2
    standing_out = []
    for group in _groups(graph, nodes, own.points[nodes]):
        # A very odd group makes its ordinary neighbours a little odd.
        group = group[scores[group] > _LEAST_SHARE * scores[group[:_NEIGHBOURS]].min()]
        chance = 0.13 + 18 / len(group) ** 2 + 1.1 / graph.n_nodes**0.5
        if scores[group].mean() > chance + leaf_luck * np.mean(degrees[group] == 1):
            standing_out.append(group)
    places, groups = np.full(len(nodes), -1), []
    for place, group in enumerate(sorted(standing_out, key=lambda each: -scores[each].sum())):
        places[group], reason = place, _reason(gaps[group].mean(axis=0), names)
        groups.append(OddGroup(ids[group].tolist(), scores[group].mean().item(), reason))
    first = np.flatnonzero(places >= 0)[:top]
    fields = (field[first].tolist() for field in (ids, scores, degrees))
    reasons = (_reason(gap, names) for gap in gaps[first])
    return [*map(OddNode, *fields, reasons, places[first].tolist())], groups


def _groups(graph: Graph, nodes: Ints, points: Floats32) -> list[Ints]:
    """Places in `nodes`. Two nodes are in one group if an edge joins them, or they are twins."""
    links = adjacency(graph)[nodes][:, nodes]
    _, firsts, kinds = np.unique(row_hashes(points), return_index=True, return_inverse=True)
    links += coo_array((np.ones(len(nodes)), (np.arange(len(nodes)), firsts[kinds])), links.shape)
    components = connected_components(links, directed=False)[1]
    return np.split(components.argsort(kind="stable"), np.bincount(components).cumsum())[:-1]


def _reason(gaps: Floats32, names: list[str]) -> str:
    """The words for the one or two greatest gaps. A node's own numbers tell more than others'."""
    weights: dict[str, float] = defaultdict(float)
    for name, gap in zip(names, gaps.tolist(), strict=True):
        _, low, high = columns.COLUMNS[name]
        is_own = "_" not in name.removeprefix("label_") and name not in ("reach", "largest")
        weights[high if gap > 0 else low] += gap**2 / (1 if is_own else 4)
    first, second = sorted(weights, key=lambda words: -weights[words])[:2]
    return f"{first}, {second}" if weights[second] > weights[first] / 3 else first
