"""Finding the nodes and edges that changed beyond what their size leads one to expect."""

import numpy as np

from rwt.analysis.differences.edge_lists import HALF, LOW, EdgeList
from rwt.analysis.differences.results import Diff, EdgeChange, NodeChange
from rwt.arrays import Floats, Ints
from rwt.graph import Ids
from rwt.native.jit import kernel

_COLUMNS_BY_SIGN = {1: [2], -1: [3], 0: [2, 3]}  # the columns of `moved` that rank nodes
_ROUNDING = 1e-9  # weights that differ by this share are equal


def compare_edges(ids: Ids, a: EdgeList, b: EdgeList, top: int, sign: int = 0) -> Diff:
    """Compare two lists that `aligned` gave. A `sign` of 1 ranks gains alone, and -1 losses."""
    # Each node's gained and lost weight, and then the same on the scale of roots.
    moved = np.zeros((len(ids), 4))
    keys, before, after, shared, roots = _merge(a.keys, a.weights, b.keys, b.weights, moved)
    in_a, in_b = ~np.isnan(a.strengths), ~np.isnan(b.strengths)
    strengths = np.nan_to_num([a.strengths, b.strengths])
    sizes = strengths[0] + moved[:, 0]
    # For counts the unit is 1. Other weights may be near 0, so the typical weight bounds the unit.
    typical = (sum(roots) / max(a.n_edges + b.n_edges, 1)) ** 2
    unit = max(min(a.lightest, b.lightest), typical / 10)
    # Growth of the typical weight is discounted, unless `sign` asks where the weight went.
    growth = 1.0
    if all(roots) and not sign:
        growth = (roots[1] * a.n_edges / (roots[0] * b.n_edges)) ** 2

    changed = np.flatnonzero(moved[:, 0] + moved[:, 1])
    node_scores = np.zeros(len(ids))
    sides = (moved[:, column] / unit for column in _COLUMNS_BY_SIGN[sign])
    node_scores[changed] = np.sqrt(sum(_excess(side, sizes / unit, changed) for side in sides))
    nodes = changed[highest(node_scores[changed], moved[changed, :2].sum(axis=1), top)]
    edge_scores, ties = _score_edges(keys, before, after, growth, unit, node_scores)
    if sign:
        edge_scores[sign * (abs(after) - abs(before)) < 0] = 0
    edges = highest(edge_scores, ties, top)

    node_columns = ids[nodes], *strengths[:, nodes], *moved[nodes, :2].T, node_scores[nodes]
    ends = ids[keys[edges] >> HALF], ids[keys[edges] & LOW]
    edge_columns = *ends, before[edges], after[edges], edge_scores[edges]
    whole = shared + moved[:, :2].sum() / 2
    return Diff(
        node_overlap=float((in_a & in_b).mean()) if len(ids) else 1.0,
        edge_overlap=float(shared / whole) if whole else 1.0,
        nodes_added=int(np.count_nonzero(~in_a)),
        nodes_removed=int(np.count_nonzero(~in_b)),
        edges_added=int(np.count_nonzero(before == 0)),
        edges_removed=int(np.count_nonzero(after == 0)),
        nodes=list(map(NodeChange, *(column.tolist() for column in node_columns))),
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


def highest(scores: Floats, ties: Floats, top: int) -> Ints:
    """The places of the highest scores, in linear time. Among equal scores, `ties` decides."""
    places = np.arange(len(scores))
    if len(scores) > top:
        bar = np.partition(scores, -top)[-top]
        above, level = np.flatnonzero(scores > bar), np.flatnonzero(scores == bar)
        wanted = top - len(above)
        places = np.append(above, level[np.argpartition(-ties[level], wanted - 1)[:wanted]])
    return places[np.lexsort((places, -ties[places], -scores[places]))]


@kernel
def _merge(
    a_keys: Ints, a_weights: Floats, b_keys: Ints, b_weights: Floats, moved: Floats
) -> tuple[Ints, Floats, Floats, float, tuple[float, float]]:
    """The edges that differ, with both weights; the shared weight; each list's summed roots."""
    room = len(a_keys) + len(b_keys)
    keys, before, after = np.empty(room, np.int64), np.empty(room), np.empty(room)
    i = j = count = 0
    shared = a_roots = b_roots = 0.0
    while i < len(a_keys) or j < len(b_keys):
        in_a = j == len(b_keys) or (i < len(a_keys) and a_keys[i] <= b_keys[j])
        in_b = i == len(a_keys) or (j < len(b_keys) and b_keys[j] <= a_keys[i])
        key = a_keys[i] if in_a else b_keys[j]
        a, b = a_weights[i] if in_a else 0.0, b_weights[j] if in_b else 0.0
        i, j = i + in_a, j + in_b
        a_root, b_root = np.sqrt(abs(a)), np.sqrt(abs(b))
        a_roots, b_roots = a_roots + a_root, b_roots + b_root
        kept = kept_root = 0.0  # an edge that changes its sign keeps nothing
        if in_a and in_b and (a > 0) == (b > 0):
            kept, kept_root = min(abs(a), abs(b)), min(a_root, b_root)
            shared += kept
        if abs(a - b) > _ROUNDING * kept:
            keys[count], before[count], after[count] = key, a, b
            count += 1
            for node in (key >> HALF, key & LOW):
                moved[node, 0] += abs(b) - kept
                moved[node, 1] += abs(a) - kept
                moved[node, 2] += (b_root - kept_root) ** 2
                moved[node, 3] += (a_root - kept_root) ** 2
    return keys[:count], before[:count], after[:count], shared, (a_roots, b_roots)


@kernel
def _score_edges(
    keys: Ints, before: Floats, after: Floats, growth: float, unit: float, node_scores: Floats
) -> tuple[Floats, Floats]:
    """Pearson's residual against the lesser weight, and the lesser score of the two ends."""
    scores, ties = np.empty(len(keys)), np.empty(len(keys))
    for at in range(len(keys)):
        a, b = before[at] * np.sqrt(growth) / unit, after[at] / np.sqrt(growth) / unit
        scores[at] = abs(b - a) / np.sqrt(min(abs(a), abs(b)) + 1)
        ties[at] = min(node_scores[keys[at] >> HALF], node_scores[keys[at] & LOW])
    return scores, ties
