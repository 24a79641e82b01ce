"""Which groups a collection falls into, when nobody says how many.

Odd graphs are set aside. The rest are joined into a tree by Ward's rule, which is slow to give a
few graphs a branch of their own. A branch is parted where a gap runs through it, and also, if its
graphs are not similar, as far as the best silhouette asks.
"""

import numpy as np
from numpy.typing import NDArray

from rwt.arrays import Floats

MAX_CHOSEN_GROUPS = 50
FEWEST, FEW_SHARE = 3, 0.02  # a family has at least this many graphs, and this share of them
ODD_RATIO = 3  # an odd graph's reach, to the upper quartile of all
LARGEST_SHARE = 0.75  # a cut that only shaves small groups off the rest says little
GAP_SHARE = 0.25  # of alpha, which makes a gap
SHARP_RATIO = 10  # so does this many times the score within
LEAST_GAP = 0.1
OVERLAP = 0.05  # the share of pairs that may lie within a gap
_SAMPLE = 200  # graphs that stand for a branch
Labels = NDArray[np.int64]


def find_families(scores: Floats, alphas: Floats) -> Labels:
    """A number for each graph, from all scores and each graph's default alpha."""
    few = max(FEWEST, round(FEW_SHARE * len(scores)))
    is_odd = _odd(scores, alphas, few)
    usual, odd = np.flatnonzero(~is_odd), np.flatnonzero(is_odd)
    labels = np.zeros(len(scores), np.int64)
    for number, members in enumerate(_parts(scores, alphas, usual, few)):
        labels[members] = number
    if len(odd):
        tree = linkage_tree(scores, odd, "average")
        labels[odd] = labels.max() + 1 + cut(tree, count_at(tree, float(np.median(alphas))))
    return labels


def linkage_tree(scores: Floats, graphs: Labels, rule: str) -> Floats:
    """SciPy's linkage of these graphs."""
    from scipy.cluster.hierarchy import linkage

    if len(graphs) < 2:
        return np.empty((0, 4))
    pairs = np.concatenate([scores[graph][graphs[at:]] for at, graph in enumerate(graphs, 1)])
    return np.asarray(linkage(pairs, rule))


def count_at(tree: Floats, cutoff: float) -> int:
    """The groups that remain when those up to this height are joined."""
    return 1 + int((tree[:, 2] > cutoff).sum())


def cut(tree: Floats, groups: int) -> Labels:
    """Exactly that many groups, even where merges tie."""
    from scipy.cluster.hierarchy import fcluster

    if groups == 1:
        return np.zeros(len(tree) + 1, np.int64)
    merge_numbers = np.arange(len(tree), dtype=float)
    labels = fcluster(tree, len(tree) - groups, "monocrit", monocrit=merge_numbers)
    return np.asarray(labels - 1, np.int64)


def _odd(scores: Floats, alphas: Floats, few: int) -> NDArray[np.bool_]:
    """Graphs that must reach much further than most for the company that makes a family."""
    last = min(few, len(scores)) - 1
    reach = np.array([np.partition(row, last)[last] for row in scores])
    return np.asarray(reach > max(ODD_RATIO * np.quantile(reach, 0.75), np.median(alphas)))


def _parts(scores: Floats, alphas: Floats, graphs: Labels, few: int) -> list[Labels]:
    """From the leaves up. Whatever holds a parted branch is parted too."""
    tree = linkage_tree(scores, graphs, "ward")
    first_clear = len(graphs) - _clearest_count(scores, graphs, tree)
    branches = {at: [graphs[at : at + 1]] for at in range(len(graphs))}
    for merge, (left, right) in enumerate(tree[:, :2].astype(int).tolist()):
        parts = branches.pop(left) + branches.pop(right)
        if len(parts) == 2:
            both = np.concatenate(parts)
            alpha = alphas[both].max()  # as in a verdict, that of the smallest graph
            is_mixed = merge >= first_clear and _typical(scores, both) > alpha
            if not (is_mixed or (min(map(len, parts)) >= few and _has_gap(scores, parts, alpha))):
                parts = [both]
        branches[len(graphs) + merge] = parts
    return branches.popitem()[1]


def _has_gap(scores: Floats, sides: list[Labels], alpha: float) -> bool:
    """Whether nearly all pairs across score well above what is typical within a side."""
    across = np.quantile(scores[np.ix_(*map(_sample, sides))], OVERLAP)
    within = sum(_typical(scores, side) for side in sides) / 2
    # Between sides that hardly vary, a narrower gap is plain to see.
    return bool(across - within > max(LEAST_GAP, min(GAP_SHARE * alpha, SHARP_RATIO * within)))


def _typical(scores: Floats, graphs: Labels) -> float:
    """The mean score of two of them."""
    sample = _sample(graphs)
    return float(scores[np.ix_(sample, sample)].sum() / (len(sample) * (len(sample) - 1)))


def _sample(graphs: Labels) -> Labels:
    return graphs[:: 1 + len(graphs) // _SAMPLE]


def _clearest_count(scores: Floats, graphs: Labels, tree: Floats) -> int:
    """The number of groups with the best mean silhouette (Rousseeuw, 1987)."""
    most = min(len(graphs), MAX_CHOSEN_GROUPS)
    if most <= 2:
        return most
    finest, rows = cut(tree, most), np.arange(len(graphs))
    belongs = np.zeros((len(scores), most))
    belongs[graphs, finest] = 1
    to_finest = (scores @ belongs)[graphs]
    examples = np.unique(finest, return_index=True)[1]

    def silhouette(groups: int) -> float:
        labels = cut(tree, groups)
        sums, sizes = to_finest @ np.eye(groups)[labels[examples]], np.bincount(labels)
        within = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
        sums[rows, labels] = np.inf
        between = (sums / sizes).min(axis=1)
        widths = (between - within) / np.maximum(np.maximum(between, within), 1e-300)
        is_lopsided = sizes.max() > LARGEST_SHARE * len(graphs)
        return -np.inf if is_lopsided else float(np.mean(widths * (sizes[labels] > 1)))

    return max(range(2, most + 1), key=silhouette)
