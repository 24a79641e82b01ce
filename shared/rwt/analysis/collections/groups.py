"""Groups of like graphs, and the graph that stands for each.

If nobody says how many groups to make, outliers are set aside, and the other graphs are joined into
a tree by Ward's rule, which is slow to give a few graphs a branch of their own. A branch is split
where a gap runs through it, and also, if its graphs are not similar, as the best silhouette asks.
"""

from collections.abc import Mapping

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from rwt.analysis.collections.results import Group, Groups
from rwt.arrays import Floats, Ints, Mask
from rwt.signatures import Signature, default_alpha

MAX_CHOSEN_GROUPS = 50
FEWEST, FEW_SHARE = 3, 0.02  # a family has at least this many graphs, and this share of them
OUTLIER_RATIO = 3  # an outlier's reach, over the upper quartile of all graphs' reaches
LARGEST_SHARE = 0.75  # a cut that only shaves small groups off the rest says little
GAP_SHARE = 0.25  # this share of alpha between two branches is a gap
SHARP_RATIO = 10  # so is this many times the mean score within the branches
LEAST_GAP = 0.1
OVERLAP = 0.05  # the share of pairs that may lie within a gap
_SAMPLE = 200  # graphs that stand for a branch


def group_graphs(
    graphs: Mapping[str, Signature], scores: Floats, count: int | None, cutoff: float | None
) -> Groups:
    """Make `count` groups, or join while the score is at most `cutoff`, or else find families.

    The largest group comes first, and each has the member that is nearest to the others.
    """
    names = list(graphs)
    if count is None and cutoff is None:
        labels = find_families(scores, np.array([*map(default_alpha, graphs.values())]))
    else:
        labels = _by_average(scores, np.arange(len(names)), cutoff or 0, count)
    by_label = np.argsort(labels, kind="stable")
    parts = np.split(by_label, np.cumsum(np.bincount(labels))[:-1])
    groups = Groups()
    groups.labels = np.empty(len(names), np.int64)
    for number, members in enumerate(sorted(parts, key=lambda part: (-len(part), part[0]))):
        centre = members[np.argmin([scores[member, members].sum() for member in members])]
        groups.labels[members] = number
        named = [names[member] for member in members]
        groups.append(Group(names[centre], named, scores[centre, members].tolist()))
    return groups


def find_families(scores: Floats, alphas: Floats) -> Ints:
    """A group's number for each graph, from all scores and each graph's default alpha."""
    few = max(FEWEST, round(FEW_SHARE * len(scores)))
    is_outlier = _outliers(scores, alphas, few)
    usual, outliers = np.flatnonzero(~is_outlier), np.flatnonzero(is_outlier)
    labels = np.zeros(len(scores), np.int64)
    for number, members in enumerate(_parts(scores, alphas, usual, few)):
        labels[members] = number
    if len(outliers):
        odd = _by_average(scores, outliers, float(np.median(alphas)))
        labels[outliers] = labels.max() + 1 + odd
    return labels


def _linkage(scores: Floats, graphs: Ints, rule: str) -> Floats:
    """SciPy's linkage of these graphs."""
    if len(graphs) < 2:
        return np.empty((0, 4))
    pairs = np.concatenate([scores[graph][graphs[at:]] for at, graph in enumerate(graphs, 1)])
    return np.asarray(linkage(pairs, rule))


def _by_average(scores: Floats, graphs: Ints, cutoff: float, count: int | None = None) -> Ints:
    """Groups by average linkage: `count` of them, or those that are left above the `cutoff`."""
    tree = _linkage(scores, graphs, "average")
    return _cut(tree, count or 1 + int((tree[:, 2] > cutoff).sum()))


def _cut(tree: Floats, groups: int) -> Ints:
    """Exactly that many groups, even where merges tie."""
    if groups == 1:
        return np.zeros(len(tree) + 1, np.int64)
    merge_numbers = np.arange(len(tree), dtype=float)
    labels = fcluster(tree, len(tree) - groups, "monocrit", monocrit=merge_numbers)
    return np.asarray(labels - 1, np.int64)


def _outliers(scores: Floats, alphas: Floats, few: int) -> Mask:
    """The graphs whose reach, the score to their `few` nearest, is far above that of most."""
    last = min(few, len(scores)) - 1
    reach = np.array([np.partition(row, last)[last] for row in scores])
    return np.asarray(reach > max(OUTLIER_RATIO * np.quantile(reach, 0.75), np.median(alphas)))


def _parts(scores: Floats, alphas: Floats, graphs: Ints, few: int) -> list[Ints]:
    """The families, found from the leaves up. A branch that holds a split branch is split too."""
    tree = _linkage(scores, graphs, "ward")
    first_clear = len(graphs) - _clearest_count(scores, graphs, tree)
    branches = {at: [graphs[at : at + 1]] for at in range(len(graphs))}
    for merge, (left, right) in enumerate(tree[:, :2].astype(int).tolist()):
        parts = branches.pop(left) + branches.pop(right)
        if len(parts) == 2:
            both = np.concatenate(parts)
            alpha = alphas[both].max()  # the smallest graph's alpha, as in a verdict
            is_mixed = merge >= first_clear and _mean_score(scores, both) > alpha
            if not (is_mixed or (min(map(len, parts)) >= few and _has_gap(scores, parts, alpha))):
                parts = [both]
        branches[len(graphs) + merge] = parts
    return branches.popitem()[1]


def _has_gap(scores: Floats, sides: list[Ints], alpha: float) -> bool:
    """Whether nearly all pairs across score well above what is typical within a side."""
    across = np.quantile(scores[np.ix_(*map(_sample, sides))], OVERLAP)
    within = sum(_mean_score(scores, side) for side in sides) / 2
    # Between sides that hardly vary, a narrower gap is plain to see.
    return bool(across - within > max(LEAST_GAP, min(GAP_SHARE * alpha, SHARP_RATIO * within)))


def _mean_score(scores: Floats, graphs: Ints) -> float:
    """The mean score of two of these graphs."""
    sample = _sample(graphs)
    return float(scores[np.ix_(sample, sample)].sum() / (len(sample) * (len(sample) - 1)))


def _sample(graphs: Ints) -> Ints:
    return graphs[:: 1 + len(graphs) // _SAMPLE]


def _clearest_count(scores: Floats, graphs: Ints, tree: Floats) -> int:
    """The number of groups with the best mean silhouette (Rousseeuw, 1987)."""
    most = min(len(graphs), MAX_CHOSEN_GROUPS)
    if most <= 2:
        return most
    finest, rows = _cut(tree, most), np.arange(len(graphs))
    belongs = np.zeros((len(scores), most))
    belongs[graphs, finest] = 1
    to_finest = (scores @ belongs)[graphs]
    examples = np.unique(finest, return_index=True)[1]

    def silhouette(groups: int) -> float:
        labels = _cut(tree, groups)
        sums, sizes = to_finest @ np.eye(groups)[labels[examples]], np.bincount(labels)
        within = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
        sums[rows, labels] = np.inf
        between = (sums / sizes).min(axis=1)
        widths = (between - within) / np.maximum(np.maximum(between, within), 1e-300)
        is_lopsided = sizes.max() > LARGEST_SHARE * len(graphs)
        return -np.inf if is_lopsided else float(np.mean(widths * (sizes[labels] > 1)))

    return max(range(2, most + 1), key=silhouette)
