"""From two graphs to each node's partner: soft rounds of votes, and then one hard pass."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from rwt.analysis.nodes import columns, nearest, sums, votes
from rwt.analysis.nodes.votes import NOBODY, Beliefs, Round, Side
from rwt.arrays import Floats32, Ints, Ints32, Mask
from rwt.graph import IN, OUT, Graph
from rwt.native.threads import in_threads, reading_threads

_SHARPNESS = np.geomspace(4, 25, 30)
_PRIOR = 7.0
_NODES_FOR_A_THREAD = 200
_JUDGING = {"sharpness": 8.0, "prior": 3.0}  # softer, so that a weight is about a chance
STEPS = len(_SHARPNESS) + 3


def align(
    first: Graph, second: Graph, seeds: Ints, step_done: Callable[[], None]
) -> tuple[Ints, Ints, Floats32]:
    """Pairs of nodes, and how surely each beats its rivals. The first graph has no more nodes."""
    (a, a_nodes, names), (b, b_nodes, _) = _side(first), _side(second)
    a, b = _standardised(a, b, names)
    # Small graphs can afford more candidates, which large cliques need, and more votes.
    size = max(len(a.neighbours), len(b.neighbours)) + second.n_nodes
    width, reach = int(np.clip(8e6 / size, 12, 64)), np.clip(5e7 / size, 100, 500)
    partners, taken = np.full(first.n_nodes, NOBODY, np.int32), np.zeros(second.n_nodes, bool)
    partners[a_nodes.argsort()[seeds[:, 0]]] = known = b_nodes.argsort()[seeds[:, 1]]
    taken[known] = True

    distances, nodes = nearest.Index(b.points, width).nearest(a.points, slack=2)
    padding = (0, 0), (0, width - nodes.shape[1])
    candidates = np.pad(nodes.astype(np.int32), padding, constant_values=NOBODY)
    scores = np.pad(-_PRIOR * distances.astype(np.float32), padding, constant_values=-np.inf)
    most_alike, even = candidates[:, 0].copy(), np.ones(second.n_nodes + 1, np.float32)
    beliefs, scales = _weigh(candidates, scores, partners, taken, even)
    for number, sharpness in enumerate(_SHARPNESS, 1):
        step_done()
        rules = Round(reach, sharpness, _PRIOR)
        # A node that is all but decided is asked again only now and then.
        in_doubt = (beliefs.weights.max(axis=1) < 0.98) | (number % 6 == 0)
        candidates = _vote(a, b, beliefs, rules, scores, in_doubt)
        # The scales of the round before, a little faded, are a good start.
        beliefs, scales = _weigh(candidates, scores, partners, taken, scales**0.9)
    step_done()
    # Rounding errors favour some of several equal nodes, so these share their mean price.
    # A node with an exact likeness in the first graph has no price.
    prices = np.bincount(b.kinds, -np.log(scales[:-1]))[b.kinds] / b.copies
    prices[np.isin(b.kinds, b.kinds[most_alike[distances[:, 0] < 1e-4]])] = 0
    seeded = partners != NOBODY
    votes.settle(a, b, beliefs, rules, prices.astype(np.float32), most_alike)
    step_done()

    taken[:] = False  # one more round shows each pair's rivals
    paired = partners != NOBODY
    rivals = _vote(a, b, beliefs, rules._replace(**_JUDGING), scores, paired)
    judged = _weigh(rivals, scores, np.where(seeded, partners, NOBODY), taken, even)[0]
    sureness = (judged.weights * (judged.candidates == partners[:, None])).sum(axis=1)
    sureness /= np.maximum(a.copies, b.copies[partners])
    step_done()
    return a_nodes[paired], b_nodes[partners[paired]], sureness[paired]


def _vote(
    a: Side, b: Side, beliefs: Beliefs, rules: Round, scores: Floats32, asked: Mask
) -> Ints32:
    """New candidates for the nodes that are asked. Their scores replace the old ones."""
    nodes, best = np.flatnonzero(asked), beliefs.candidates.copy()
    parts = min(reading_threads(), 1 + len(nodes) // _NODES_FOR_A_THREAD)
    shares = (nodes[part::parts].copy() for part in range(parts))
    in_threads(lambda share: votes.vote(a, b, beliefs, rules, share, best, scores), shares)
    return best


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


def _side(graph: Graph) -> tuple[Side, Ints, list[str]]:
    """The graph as the kernels take it, its nodes in their new order, and the columns' names."""
    names, values = columns.node_columns(graph, sums.triangles(graph))
    hashes = nearest.row_hashes(values)
    order = np.lexsort((hashes, -values[:, names.index("reach")], -graph.degrees))
    _, kinds, copies = np.unique(hashes[order], return_inverse=True, return_counts=True)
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
    side = Side(offsets, neighbours, sizes, values[order], norms, kinds, copies[kinds])
    return side, order, names


def _standardised(a: Side, b: Side, names: list[str]) -> tuple[Side, Side]:
    """A thinned copy is best standardised by itself, and a grown one by the other graph."""

    def by(side: Side, standard: Side) -> Side:
        centre = standard.points.mean(axis=0, dtype=float).astype(np.float32)
        scales = nearest.scales(standard.points, names, floor=0.45)
        return side._replace(points=(side.points - centre) / scales)

    def gap(side: Side) -> float:
        return float(nearest.Index(side.points, 1).nearest(sample, slack=2)[0].mean())

    sample = by(a, a).points[:: 1 + len(a.points) // 1_000]
    return by(a, a), min(by(b, b), by(b, a), key=gap)
