"""From two graphs to each node's partner: soft rounds of votes, and then one hard pass."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from rwt.analysis.nodes import columns, statistics
from rwt.analysis.nodes.node_signatures import Index, row_hashes
from rwt.analysis.nodes.votes import NOBODY, Beliefs, Round, Side, empty_tally, settle, vote
from rwt.arrays import Array, Floats32, Ints, Ints32, Mask
from rwt.graph import IN, OUT, Graph
from rwt.native.threads import in_threads, reading_threads

_SHARPNESS = np.geomspace(4, 25, 30)
_PRIOR = 7.0
_TURNS = 12  # of scaling rows and columns, in each round
_NODES_FOR_A_THREAD = 200
STEPS = len(_SHARPNESS) + 2


def align(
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
    names, values = columns.node_columns(graph, statistics.count_triangles(graph))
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
