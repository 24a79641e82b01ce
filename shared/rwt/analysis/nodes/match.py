"""Which node of one graph is which node of another, by structure alone."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from rwt.analysis.nodes import columns, inputs
from rwt.analysis.nodes.node_signatures import Index, row_hashes
from rwt.analysis.nodes.results import Matching, NodeId
from rwt.analysis.nodes.statistics import adjacency, count_triangles, graph_statistics
from rwt.analysis.nodes.votes import NOBODY, Beliefs, Round, Side, empty_tally, settle, vote
from rwt.arrays import Array, Floats32, Ints, Ints32, Mask
from rwt.errors import OptionError
from rwt.graph import IN, OUT, Graph
from rwt.native.threads import in_threads, reading_threads, thread_limit
from rwt.options import id_text

Seeds = Mapping[NodeId, NodeId] | Iterable[tuple[NodeId, NodeId]]
_SHARPNESS = np.geomspace(4, 25, 30)  # of each soft round
_PRIOR = 7.0
_TURNS = 12  # of scaling rows and columns, in each round
_NODES_FOR_A_THREAD = 200
_GOOD_SHARE = 0.75  # of a node's edges: a pair that keeps fewer is less sure
_LEAST_SHARE = 0.4  # of the share that all pairs keep: a pair that keeps less is left out


def match(
    a: object,
    b: object,
    *,
    seeds: Seeds | None = None,
    threads: int | None = None,
    progress: inputs.Progress | None = None,
    **options: object,
) -> Matching:
    """Pair the nodes of two graphs one to one, so that as many edges as possible are kept.

    The graphs and the options are those of `load_graph`. Ids play no part, except in `seeds`:
    pairs that are known, as a mapping from ids in `a` to ids in `b`, or as a list.

    >>> found = match([(1, 2), (2, 3), (3, 4), (4, 2)], [(5, 6), (6, 7), (7, 5), (7, 8)])
    >>> found.pairs[1], found.pairs[2], found.trusted
    (8, 7, True)
    """
    with thread_limit(threads):
        first, second = inputs.load_pair(a, b, options)
        known = _seed_nodes(first, second, () if seeds is None else seeds)
        if not (first.n_nodes and second.n_nodes):
            return Matching(False, 0.0, first.n_nodes, second.n_nodes, [], [], [])
        step_done = inputs.stepper(progress, len(_SHARPNESS) + 2)
        if first.n_nodes <= second.n_nodes:
            ours, theirs, sureness = _align(first, second, known, step_done)
        else:
            theirs, ours, sureness = _align(second, first, known[:, ::-1], step_done)
        parts = adjacency(first)[ours][:, ours], adjacency(second)[theirs][:, theirs]
        kept = parts[0].multiply(parts[1]).sum(axis=1)
        evidence = _evidence(parts, kept.sum() / 2)

    degrees = np.sqrt(first.degrees[ours].astype(float) * second.degrees[theirs])
    shares = np.where(first.degrees[ours] + second.degrees[theirs], kept / degrees.clip(1), 1)
    around = (parts[0] @ shares + shares) / (first.degrees[ours] + 1)
    confidence = sureness * np.minimum(np.minimum(shares, around) / _GOOD_SHARE, 1)
    confidence *= expit(100 * evidence)
    seeded = np.isin(ours, known[:, 0])
    confidence[seeded] = 1
    has_partner = seeded | (shares >= _LEAST_SHARE * kept.sum() / max(degrees.sum(), 1))
    order = np.lexsort((ours, -confidence))
    order = order[has_partner[order]]
    return Matching(
        trusted=bool(evidence > 0),
        edges_kept=float(kept.sum() / 2 / max(min(first.n_edges, second.n_edges), 1)),
        first_nodes=first.n_nodes,
        second_nodes=second.n_nodes,
        first=first.ids[ours[order]].tolist(),
        second=second.ids[theirs[order]].tolist(),
        confidences=confidence[order].clip(0, 1).round(4).tolist(),
    )


def _align(
    first: Graph, second: Graph, seeds: Ints, step_done: Callable[[], None]
) -> tuple[Ints, Ints, Floats32]:
    """Pairs of nodes, and how surely each beats its rivals. The first graph has no more nodes."""
    (a, a_nodes, names), (b, b_nodes, _) = _side(first), _side(second)
    a, b = _standardised(a, b, names)
    seeds = np.c_[a_nodes.argsort()[seeds[:, 0]], b_nodes.argsort()[seeds[:, 1]]]
    # Small graphs can afford more candidates, which large cliques need, and more votes.
    size = max(len(a.neighbours), len(b.neighbours)) + second.n_nodes
    width, reach = int(np.clip(8e6 / size, 12, 64)), np.clip(5e7 / size, 100, 500)
    distances, nearest = Index(b.points, width).nearest(a.points, slack=2)
    scores, no_prices = -_PRIOR * distances.astype(np.float32), np.zeros_like(b.norms)
    beliefs = _weigh(nearest.astype(np.int32), scores, seeds, no_prices)
    for number, sharpness in enumerate(_SHARPNESS, 1):
        step_done()
        # A node that is all but decided is asked again only now and then.
        in_doubt = (beliefs.weights.max(axis=1) < 0.98) | (number % 6 == 0)
        rules = Round(reach, sharpness, _PRIOR)
        candidates = _vote(a, b, beliefs, rules, in_doubt)
        # The prices of the round before, a little faded, are a good start.
        beliefs = _weigh(candidates, scores, seeds, 0.9 * beliefs.prices)
    step_done()

    partners = np.full(first.n_nodes, NOBODY, np.int32)
    partners[seeds[:, 0]], a.twins[seeds[:, 0]] = seeds[:, 1], 1
    # Rounding errors favour some of several twins, so these share their weights and their prices.
    beliefs.weights[:] /= a.twins[:, None]
    beliefs.prices[:] = np.bincount(b.first_twins, beliefs.prices)[b.first_twins] / b.twins
    settle(a, b, beliefs, rules, partners, b.first_twins[nearest[:, 0]], empty_tally(b))
    paired = partners != NOBODY

    # One more round shows each pair's rivals. It is softer, so that a weight is about a chance.
    beliefs.taken[:] = False
    rivals = _vote(a, b, beliefs, Round(reach, sharpness=8.0, prior=3.0), paired)
    chances = _weigh(rivals, scores, seeds, no_prices).weights * (rivals == partners[:, None])
    sureness = chances.sum(axis=1) / np.maximum(a.twins, b.twins[partners])
    step_done()
    return a_nodes[paired], b_nodes[partners[paired]], sureness[paired]


def _vote(a: Side, b: Side, beliefs: Beliefs, rules: Round, asked: Mask) -> Ints32:
    """New candidates for the nodes that are asked. Their scores replace the old ones."""
    nodes, best = np.flatnonzero(asked), beliefs.candidates.copy()
    parts = min(reading_threads(), 1 + len(nodes) // _NODES_FOR_A_THREAD)
    shares = (nodes[part::parts].copy() for part in range(parts))
    in_threads(lambda share: vote(a, b, beliefs, rules, share, best, empty_tally(b)), shares)
    return best


def _weigh(candidates: Ints32, scores: Floats32, seeds: Ints, prices: Floats32) -> Beliefs:
    """From scores to weights, by a softmax in which nodes compete for each candidate."""
    weights = np.exp(np.maximum(scores - scores[:, :1], -50))
    # A row whose candidates all tie holds an arbitrary few of many twins.
    weights *= (candidates != NOBODY) & (scores[:, :1] > scores[:, -1:] + 1e-3)
    weights[seeds[:, 0]] = 0
    starts = np.arange(0, weights.size + 1, weights.shape[1], dtype=np.int32)
    lists = weights.ravel(), candidates.clip(0).ravel(), starts
    matrix, scales = csr_array(lists, (len(weights), len(prices))), np.exp(-prices)
    for _ in range(_TURNS):  # scale rows to a sum of 1 and columns to at most 1, as Sinkhorn did
        totals = matrix @ scales + 1e-9
        scales = 1 / np.maximum(matrix.T @ (1 / totals), 1)
    weights *= scales[candidates] / totals[:, None]
    candidates[seeds[:, 0], 0], weights[seeds[:, 0], 0] = seeds[:, 1], 1
    taken = np.isin(np.arange(len(prices)), seeds[:, 1])
    return Beliefs(candidates, scores, weights, -np.log(scales), taken)


def _side(graph: Graph) -> tuple[Side, Ints, list[str]]:
    """The graph as the kernels take it, its nodes in their new order, and the columns' names."""
    names, values = columns.node_columns(graph, count_triangles(graph))
    values = np.ascontiguousarray(values)
    hashes = row_hashes(values)
    order = np.lexsort((hashes, -values[:, names.index("reach")], -graph.degrees))
    _, firsts, kinds = np.unique(hashes[order], return_index=True, return_inverse=True)
    places = np.arange(len(graph.neighbours)), graph.neighbours, graph.offsets
    lists = csr_array(places, (graph.n_nodes,) * 2)[order][:, order].sorted_indices()
    arcs: Array = np.empty((0, 2))
    if graph.weights is not None:
        arcs = np.stack(columns.weight_roots(graph), axis=1)[lists.data]
    elif graph.directions is not None:
        arcs = graph.directions[lists.data, None] & [OUT, IN] > 0
    norms = np.maximum(graph.degrees[order], 1).astype(np.float32) ** -0.25
    edges = lists.indptr.astype(np.int64), lists.indices.astype(np.int32), arcs.astype(np.float32)
    return (
        Side(*edges, values[order], norms, firsts[kinds], np.bincount(kinds)[kinds]),
        order,
        names,
    )


def _standardised(a: Side, b: Side, names: list[str]) -> tuple[Side, Side]:
    """A thinned copy is best standardised by itself, and a grown one by the other graph."""

    def by(side: Side, standard: Side) -> Side:
        centre = standard.points.mean(axis=0, dtype=float).astype(np.float32)
        scales = columns.scales(standard.points, names, floor=0.45)
        return side._replace(points=(side.points - centre) / scales)

    def gap(side: Side) -> float:
        return float(Index(side.points, 1).nearest(sample, slack=2)[0].mean())

    sample = by(a, a).points[:: 1 + len(a.points) // 1_000]
    return by(a, a), min(by(b, b), by(b, a), key=gap)


def _evidence(parts: tuple[csr_array, csr_array], kept: float) -> float:
    """Above 0 if the paired nodes keep clearly more edges than those of unrelated graphs would.

    Unrelated graphs can be made to share most of a spanning forest, and beyond it about the share
    of edges that their transitivity gives. Small and sparse graphs often share more by luck.
    """
    both = [graph_statistics(Graph(p.indptr.astype(np.int64), p.indices)) for p in parts]
    edges = (both[0]["edges"] * both[1]["edges"]) ** 0.5
    if not edges:
        return -1
    forest = 0.8 * min(each["nodes"] - each["components"] for each in both)
    lost_by_chance = (edges - forest) * (1 - min(each["transitivity"] for each in both))
    beyond_chance = 1 - (edges - kept) / max(lost_by_chance, 1e-9)
    luck = 0.25 + 0.4 * forest / edges + 1.5 / both[0]["nodes"] ** 0.5
    return float(beyond_chance - min(luck, 0.9))


def _seed_nodes(first: Graph, second: Graph, seeds: Seeds) -> Ints:
    listed = seeds.items() if hasattr(seeds, "items") else seeds  # a pandas column too
    try:
        pairs = [(ours, theirs) for ours, theirs in listed]
    except (TypeError, ValueError):
        raise OptionError("Bad seeds: expected pairs of an id in each graph.") from None
    if len(pairs) > 1 and not any(map(_has, (first, second), pairs[0])):
        del pairs[0]  # the header of a file
    ours = inputs.find_nodes(first.ids, (pair[0] for pair in pairs), "The first graph")
    theirs = inputs.find_nodes(second.ids, (pair[1] for pair in pairs), "The second graph")
    known = np.unique(np.c_[ours, theirs], axis=0)
    if len(known) > min(len(set(ours)), len(set(theirs))):
        raise OptionError("Bad seeds: a node is in two different pairs.")
    return known


def _has(graph: Graph, node: object) -> bool:
    return id_text(node) in map(str, graph.ids.tolist())
