"""Groups of like graphs, by average linkage on the score."""

import numpy as np
from numpy.typing import NDArray

from rwt.analysis import collections
from rwt.analysis.collections.results import Group, Groups
from rwt.native.memory import require_memory
from rwt.score import Floats as Scores
from rwt.signatures import Points

MAX_CHOSEN_GROUPS = 50
Labels = NDArray[np.int64]


def group_graphs(
    names: list[str],
    points: Points,
    alpha: float,
    groups: int | None,
    cutoff: float | None,
    threads: int | None,
) -> Groups:
    """Make that many groups, or join while the score is at most `cutoff`, or else choose."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    require_memory(
        16 * len(names) ** 2,
        f"Grouping {len(names):,} graphs takes all their pairs",
        "the top few of each",
    )
    scores = collections.pairs.score_matrix(points, threads)
    if len(names) < 2:
        return _described(names, scores, np.zeros(len(names), np.int64))
    tree = linkage(squareform(scores, checks=False), "average")
    if groups is None:
        limit = alpha if cutoff is None else cutoff
        groups = 1 + int((tree[:, 2] > limit).sum())
        if cutoff is None:
            groups = _clearest_count(scores, tree, min(groups, MAX_CHOSEN_GROUPS))
    return _described(names, scores, _cut(tree, groups))


def _cut(tree: Scores, groups: int) -> Labels:
    """Exactly that many groups, even where merges tie."""
    from scipy.cluster.hierarchy import fcluster

    merge_numbers = np.arange(len(tree), dtype=float)
    labels = fcluster(tree, len(tree) - groups, "monocrit", monocrit=merge_numbers)
    return np.asarray(labels - 1, np.int64)


def _clearest_count(scores: Scores, tree: Scores, most: int) -> int:
    """The number of groups with the best mean silhouette (Rousseeuw, 1987)."""
    if most <= 2:
        return most
    finest = _cut(tree, most)
    to_finest = scores @ np.eye(most)[finest]
    examples = np.unique(finest, return_index=True)[1]
    graphs = np.arange(len(scores))

    def silhouette(groups: int) -> float:
        labels = _cut(tree, groups)
        sums, sizes = to_finest @ np.eye(groups)[labels[examples]], np.bincount(labels)
        within = sums[graphs, labels] / np.maximum(sizes[labels] - 1, 1)
        sums[graphs, labels] = np.inf
        between = (sums / sizes).min(axis=1)
        widths = (between - within) / np.maximum(np.maximum(between, within), 1e-300)
        return float(np.mean(widths * (sizes[labels] > 1)))

    return max(range(2, most + 1), key=silhouette)


def _described(names: list[str], scores: Scores, labels: Labels) -> Groups:
    """Largest group first, each with the member that is nearest to the others."""
    by_label = np.argsort(labels, kind="stable")
    parts = np.split(by_label, np.cumsum(np.bincount(labels))[:-1])
    groups, numbers = [], np.empty(len(names), np.int64)
    for number, members in enumerate(sorted(parts, key=lambda part: (-len(part), part[0]))):
        centre = members[np.argmin([scores[member, members].sum() for member in members])]
        numbers[members] = number
        groups.append(
            Group(names[centre], [names[m] for m in members], scores[centre, members].tolist())
        )
    return Groups(groups, numbers)
