"""Finding the nodes and edges that changed beyond what their size leads one to expect."""

import numpy as np

from rwt.analysis.differences.edge_lists import HALF, LOW, EdgeList, node_sums, side_by_side
from rwt.analysis.differences.results import Diff, EdgeChange, NodeChange
from rwt.arrays import Array, Floats, Ints
from rwt.graph import Ids

_ROUNDING = 1e-9  # weights that differ by this share are equal
_MIN_EDGES = 30  # with fewer edges, unrelated ids can't be told from a large change


def compare_edges(ids: Ids, a: EdgeList, b: EdgeList, top: int, sign: int = 0) -> Diff:
    """Compare two lists that `aligned` gave. A `sign` of 1 ranks gains alone, and -1 losses."""
    keys, before, after = side_by_side(a, b)
    differs = np.flatnonzero(abs(after - before) > _ROUNDING * abs(before))
    keys, before, after = keys[differs], before[differs], after[differs]
    # An edge that changes its sign keeps nothing.
    kept = np.minimum(abs(before), abs(after)) * (np.sign(before) == np.sign(after))
    gained, lost = (node_sums(keys, abs(side) - kept, len(ids)) for side in (after, before))
    strengths = [node_sums(each.keys, abs(each.weights), len(ids)) for each in (a, b)]
    sizes, roots = strengths[0] + gained, [np.sqrt(abs(each.weights)).sum() for each in (a, b)]
    # For counts the unit is 1. Other weights may be near 0, so the typical weight bounds the unit.
    typical = (sum(roots) / max(a.n_edges + b.n_edges, 1)) ** 2
    unit = max(min(a.lightest, b.lightest), typical / 10)
    # Growth of the typical root is discounted, unless `sign` asks where the weight went.
    growth = roots[1] * a.n_edges / (roots[0] * b.n_edges) if all(roots) and not sign else 1.0

    changed, deviances = np.flatnonzero(gained + lost), np.zeros(len(ids))
    for side in {1: [after], -1: [before], 0: [after, before]}[sign]:
        moved = node_sums(keys, (np.sqrt(abs(side)) - np.sqrt(kept)) ** 2, len(ids))
        deviances[changed] += _excess(moved / unit, sizes / unit, changed)
    node_scores = np.sqrt(deviances)
    nodes = changed[highest(node_scores[changed], (gained + lost)[changed], top)]
    # An edge's score is Pearson's residual against its lesser weight.
    old, new = before * (growth / unit), after / (growth * unit)
    edge_scores = abs(new - old) / np.sqrt(np.minimum(abs(old), abs(new)) + 1)
    if sign:
        edge_scores[sign * (abs(after) - abs(before)) < 0] = 0
    ends = np.array([keys >> HALF, keys & LOW])
    edges = highest(edge_scores, node_scores[ends].min(axis=0), top)

    node_columns = ids, *strengths, gained, lost, node_scores
    edge_columns = *ids[ends[:, edges]], before[edges], after[edges], edge_scores[edges]
    shared, whole = (strengths[0] - lost).sum(), sizes.sum()
    in_a, in_b = a.degrees >= 0, b.degrees >= 0
    return Diff(
        node_overlap=float((in_a & in_b).mean()) if len(ids) else 1.0,
        edge_overlap=float(shared / whole) if whole else 1.0,
        nodes_added=int(np.count_nonzero(~in_a)),
        nodes_removed=int(np.count_nonzero(~in_b)),
        edges_added=int(np.count_nonzero(before == 0)),
        edges_removed=int(np.count_nonzero(after == 0)),
        nodes=list(map(NodeChange, *(column[nodes].tolist() for column in node_columns))),
        edges=list(map(EdgeChange, *(column.tolist() for column in edge_columns))),
    )


def _excess(moved: Floats, sizes: Floats, among: Ints) -> Floats:
    """The binomial deviance of each node's share that moved, where it is above the usual share."""
    shares = np.clip(moved / np.where(sizes > 0, sizes, 1), _ROUNDING, 1 - _ROUNDING)
    # The roots of the sizes weigh the mean, so that neither leaves nor one heavy edge decide it.
    usual = np.average(shares, weights=np.sqrt(sizes)) if len(among) else 0.5
    share = np.maximum(shares[among], usual)
    bits = share * np.log(share / usual) + (1 - share) * np.log((1 - share) / (1 - usual))
    return np.asarray(2 * sizes[among] * np.maximum(bits, 0))


def highest(scores: Array, ties: Array, top: int) -> Ints:
    """The places of the highest scores, in linear time. Then `ties` decides, and then place."""
    keys = -scores - 1j * ties  # NumPy orders complex numbers by one part and then the other
    places = np.flatnonzero(keys <= (np.partition(keys, top)[top] if len(keys) > top else np.inf))
    return places[keys[places].argsort(kind="stable")[:top]]


def overlap_is_chance(change: Diff, a: EdgeList, b: EdgeList) -> bool:
    """Whether a random graph with the second's degrees would share about as many edges."""
    shared, fewest = a.n_edges - change.edges_removed, min(a.n_edges, b.n_edges)
    if fewest < _MIN_EDGES or shared > fewest / 2:
        return False
    sources, targets, degrees = a.keys >> HALF, a.keys & LOW, b.degrees.clip(0).astype(float)
    expected = np.minimum(degrees[sources] * degrees[targets] / degrees.sum(), 1).sum()
    turned = np.sort(targets << HALF | sources)  # an arc that has turned still joins its nodes
    still_joined = np.count_nonzero(b.keys.take(b.keys.searchsorted(turned), mode="clip") == turned)
    return bool(max(shared, still_joined) <= 1.5 * expected + 3 * np.sqrt(expected))
