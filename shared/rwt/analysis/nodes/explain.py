"""The nodes of each of two graphs that have no counterpart in the other."""

from collections import defaultdict

import numpy as np
from scipy.sparse.csgraph import connected_components

from rwt.analysis.nodes import columns, inputs, nearest, sums
from rwt.analysis.nodes.results import ExplainOptions, Explanation, OddGroup, OddNode
from rwt.analysis.nodes.statistics import adjacency, graph_statistics
from rwt.arrays import Floats, Floats32, Ints
from rwt.graph import Graph
from rwt.native.threads import in_threads, thread_limit
from rwt.options import parse

_NEIGHBOURS = 10
_LEAST_SCORE = 0.06
_HASTY = 8  # the slack of a search that looks at little more than one leaf of the tree
_NODES_FOR_SLACK = 20_000  # the more nodes are in doubt, the rougher the search for each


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
            triangles = sums.triangles(graph)
            names, rows = columns.node_columns(graph, triangles)
            values.append(rows)
            statistics.append(graph_statistics(graph, triangles))
        scales = np.minimum(*(nearest.scales(rows, names) for rows in values))
        indexes = in_threads(lambda rows: nearest.Index(rows / scales, _NEIGHBOURS), values)
        found = []
        for graph, own, other in zip(graphs, indexes, indexes[::-1], strict=True):
            step_done()
            found.append(_odd_ones(graph, *_gaps(own, other), names, top))
        step_done()
    both = {name: (value, statistics[1][name]) for name, value in statistics[0].items()}
    return Explanation(found[0][0], found[1][0], found[0][1], found[1][1], both)


def _gaps(own: nearest.Index, other: nearest.Index) -> tuple[Ints, Floats, Floats32]:
    """The nodes that are far from the other graph, their scores, and how their columns differ."""
    count = min(own.count, other.count)
    if not count:
        return np.empty(0, np.int64), np.empty(0), own.points[:0]
    # A hasty search gives a distance that is too long, if anything, and so rules out most nodes.
    nodes = np.flatnonzero(other.nearest(own.points, _HASTY)[0][:, count - 1] > _LEAST_SCORE)
    points, slack = own.points[nodes], min(len(nodes) / _NODES_FOR_SLACK, _HASTY)
    (far, counterparts), (near, _) = (index.nearest(points, slack) for index in (other, own))
    # The k-th nearest nodes tell of k odd nodes, and the fewer those are, the less they count.
    scores = ((far[:, :count] - near[:, :count]) * np.arange(1, count + 1) / count).max(axis=1)
    odd = np.flatnonzero(scores > _LEAST_SCORE)
    odd = odd[np.argsort(-scores[odd], kind="stable")]
    return nodes[odd], scores[odd], points[odd] - other.points[counterparts[odd, 0]]


def _odd_ones(
    graph: Graph, nodes: Ints, scores: Floats, gaps: Floats32, names: list[str], top: int
) -> tuple[list[OddNode], list[OddGroup]]:
    """Chance makes some nodes a little odd, so a node is named only if its group stands out."""
    groups = _groups(graph, nodes)
    sizes, totals = np.bincount(groups), np.bincount(groups, scores)
    chance = 0.07 + 0.25 / np.sqrt(sizes) + 1.2 / np.sqrt(max(graph.n_nodes, 1))
    standing_out = np.flatnonzero(totals > chance * sizes)
    members = np.split(groups.argsort(kind="stable"), sizes.cumsum())
    places, listed = np.full(len(nodes), -1), []
    for place, group in enumerate(sorted(standing_out, key=lambda group: -totals[group])):
        places[own := members[group]] = place
        reason = _reason(gaps[own].mean(axis=0), names)
        listed.append(OddGroup(graph.ids[nodes[own]].tolist(), float(scores[own].mean()), reason))
    first = np.flatnonzero(places >= 0)[:top]
    reasons = [_reason(gap, names) for gap in gaps[first]]
    ids, degrees = graph.ids[nodes[first]].tolist(), graph.degrees[nodes[first]].tolist()
    return [
        *map(OddNode, ids, scores[first].tolist(), degrees, reasons, places[first].tolist())
    ], listed


def _groups(graph: Graph, nodes: Ints) -> Ints:
    """Numbers from 0. A neighbour that many nodes share joins them, as followers' buyer does."""
    links = adjacency(graph)[nodes]
    shared = np.bincount(links.indices, minlength=graph.n_nodes) >= _NEIGHBOURS
    shared[nodes] = False
    links = links[:, np.concatenate([nodes, np.flatnonzero(shared)])]
    links.resize(links.shape[1], links.shape[1])
    components = connected_components(links, directed=False)[1][: len(nodes)]
    return np.unique(components, return_inverse=True)[1]


def _reason(gaps: Floats32, names: list[str]) -> str:
    """The words for the one or two greatest gaps. A node's own numbers tell more than averages."""
    weights: dict[str, float] = defaultdict(float)
    for name, gap in zip(names, gaps.tolist(), strict=True):
        column = columns.COLUMNS[name]
        weights[column.high if gap > 0 else column.low] += gap**2 / (4 if name[-1].isdigit() else 1)
    first, second = sorted(weights, key=lambda words: -weights[words])[:2]
    return f"{first}, {second}" if weights[second] > weights[first] / 3 else first
