"""Groups of like graphs, and the graph that stands for each."""

from collections.abc import Sequence

import numpy as np

from rwt.analysis import collections
from rwt.analysis.collections.families import Labels, count_at, cut, find_families, linkage_tree
from rwt.analysis.collections.results import Group, Groups
from rwt.arrays import Floats
from rwt.native.memory import require_memory
from rwt.signatures import Points, Signature, default_alpha


def group_graphs(
    names: list[str],
    signatures: Sequence[Signature],
    points: Points,
    groups: int | None,
    cutoff: float | None,
    threads: int | None,
) -> Groups:
    """Make that many groups, or join while the score is at most `cutoff`, or else choose."""
    require_memory(
        16 * len(names) ** 2,
        f"Grouping {len(names):,} graphs takes all their pairs",
        "the top few of each",
    )
    scores = collections.pairs.score_matrix(points, threads)
    if groups is None and cutoff is None:
        alphas = np.array([default_alpha(each) for each in signatures])
        return _described(names, scores, find_families(scores, alphas))
    tree = linkage_tree(scores, np.arange(len(names)), "average")
    return _described(names, scores, cut(tree, groups or count_at(tree, cutoff or 0)))


def _described(names: list[str], scores: Floats, labels: Labels) -> Groups:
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
