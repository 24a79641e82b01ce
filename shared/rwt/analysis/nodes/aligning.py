"""From two graphs to each node's partner: soft rounds of votes, and then one hard pass."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from rwt.analysis.nodes import columns, nearest, sums, votes
from rwt.analysis.nodes.votes import NOBODY, Beliefs, Round, Side
from rwt.arrays import Floats32, Ints, Ints32, Mask
from rwt.graph import IN, OUT, Graph

_SHARPNESS = np.geomspace(4, 25, 30)
_PRIOR = 5.0
_JUDGING_SHARPNESS, _JUDGING_PRIOR = 8.0, 3.0
STEPS = len(_SHARPNESS) + 3


def align(
    first: Graph, second: Graph, seeds: Ints, step_done: Callable[[], None]
) -> tuple[Ints, Ints, Floats32]:
    """Pairs of nodes, and how surely each beats its rivals. The first graph has no more nodes."""
    (a, a_nodes), (b, b_nodes) = _side(first), _side(second)
    # Small graphs can afford more candidates, which large cliques need.
    size = max(len(a.neighbours), len(b.neighbours)) + second.n_nodes
    width, reach = int(np.clip(3e7 / size, 16, 64)), max(2e8 / size, 200.0)
    partners, taken = np.full(first.n_nodes, NOBODY, np.int32), np.zeros(second.n_nodes, bool)
    partners[a_nodes.argsort()[seeds[:, 0]]] = known = b_nodes.argsort()[seeds[:, 1]]
    taken[known] = True

    distances, nodes = nearest.Index(b.points, width).nearest(a.points, slack=2)
    padding = (0, 0), (0, width - nodes.shape[1])
    candidates = np.pad(nodes.astype(np.int32), padding, constant_values=NOBODY)
    scores = np.pad(-_PRIOR * distances.astype(np.float32), padding, constant_values=-np.inf)
    most_alike, even = candidates[:, 0].copy(), np.ones(second.n_nodes + 1, np.float32)
    beliefs, scales = _weigh(candidates, scores, partners, taken, even)
    for sharpness in _SHARPNESS:
        step_done()
        rules = Round(reach, sharpness, _PRIOR)
        # The scales of the round before, a little faded, are a good start.
        beliefs, scales = _weigh(*_vote(a, b, beliefs, rules), partners, taken, scales**0.9)
    step_done()
    # Rounding errors favour some of several equal nodes, so these share their mean price.
    prices = np.bincount(b.kinds, -np.log(scales[:-1]))[b.kinds] / b.copies
    seeded = partners != NOBODY
    votes.settle(a, b, beliefs, rules, prices.astype(np.float32), most_alike)
    step_done()

    taken[:] = False
    rivals = _vote(a, b, beliefs, Round(reach, _JUDGING_SHARPNESS, _JUDGING_PRIOR))
    judged = _weigh(*rivals, np.where(seeded, partners, NOBODY), taken, even)[0]
    sureness = (judged.weights * (judged.candidates == partners[:, None])).sum(axis=1)
    sureness /= np.maximum(a.copies, b.copies[partners])
    step_done()
    paired = partners != NOBODY
    return a_nodes[paired], b_nodes[partners[paired]], sureness[paired]


def _vote(a: Side, b: Side, beliefs: Beliefs, rules: Round) -> tuple[Ints32, Floats32]:
    parts = sums.over_ranges(
        lambda start, stop: votes.vote(a, b, beliefs, rules, start, stop), a.offsets, cost=50
    )
    candidates, scores = map(np.concatenate, zip(*parts, strict=True))
    return candidates, scores


def _weigh(
    candidates: Ints32, scores: Floats32, seeds: Ints32, taken: Mask, scales: Floats32
) -> tuple[Beliefs, Floats32]:
    """From scores to weights, by a softmax in which nodes compete for each candidate."""
    weights = np.exp(np.maximum(scores - scores[:, :1], -50))
    # A row whose candidates all tie holds an arbitrary few of many equal nodes.
    weights *= (candidates != NOBODY) & (scores[:, :1] > scores[:, -1:] + 1e-3)
    seeded = seeds != NOBODY
    weights[seeded] = 0
    scales = votes.balance(candidates, weights, scales)
    weights *= scales[candidates]
    candidates[seeded, 0], weights[seeded, 0] = seeds[seeded], 1
    return Beliefs(candidates, weights, seeds, taken), scales


def _side(graph: Graph) -> tuple[Side, Ints]:
    """The graph as the kernels take it, and its nodes in their new order."""
    names, values = columns.node_columns(graph, sums.triangles(graph))
    hashes = nearest.row_hashes(values)
    order = np.lexsort((hashes, -values[:, names.index("reach")], -graph.degrees))
    _, kinds, copies = np.unique(hashes[order], return_inverse=True, return_counts=True)
    # Each graph is standardised by itself, as one may be a thinned copy of the other.
    centre = values.mean(axis=0, dtype=float).astype(np.float32)
    points = (values - centre) / nearest.scales(values, names, floor=0.45)
    arcs = np.arange(len(graph.neighbours)), graph.neighbours, graph.offsets
    lists = csr_array(arcs, (graph.n_nodes,) * 2)[order][:, order].sorted_indices()
    if graph.weights is not None:
        sizes = np.stack(columns.weight_roots(graph), axis=1)[lists.data]
    elif graph.directions is not None:
        sizes = (graph.directions[lists.data, None] & [OUT, IN] > 0).astype(np.float32)
    else:
        sizes = np.empty((0, 2), np.float32)
    norms = np.maximum(graph.degrees[order], 1).astype(np.float32) ** -0.25
    offsets, neighbours = lists.indptr.astype(np.int64), lists.indices.astype(np.int32)
    return Side(offsets, neighbours, sizes, points[order], norms, kinds, copies[kinds]), order
