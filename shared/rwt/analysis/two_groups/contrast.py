"""Two groups of signatures: the test, the size of their difference, and the words for it."""

from collections import defaultdict
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from rwt.analysis.collections.collection import Collection
from rwt.analysis.two_groups.design import Design
from rwt.analysis.two_groups.energy import Places, cross_scores, energy_test, landmarks
from rwt.analysis.two_groups.results import GroupComparison
from rwt.analysis.two_groups.splits import LEVEL
from rwt.score import Floats
from rwt.signatures import Points, Signature, default_alpha
from rwt.signatures.points import layer_records
from rwt.signatures.reasons import differences
from rwt.signatures.signature import PLAIN
from rwt.walk.methods import METHODS
from rwt.walk.record import LAYERS

TELLING_SPREAD = 1.5  # the ratio of the scores within two groups


class Terms(NamedTuple):
    """What all the comparisons of one call share, so that their distances can be ranked."""

    layers: list[str]
    iterations: int
    design: Design
    seed: int


def contrast(first: Collection, second: Collection, name: str, terms: Terms) -> GroupComparison:
    groups, sizes = (list(first.values()), list(second.values())), (len(first), len(second))
    splits = terms.design.splits(first.names, second.names, terms.seed)
    points = Points.of(groups[0] + groups[1], terms.iterations)
    if splits.strata.any():  # what sets the pairs or strata apart would drown the groups' gap
        for span in points.layers.values():
            layer = points.values[:, span]
            layer[:] = splits.centred(layer) + np.nanmean(layer, axis=0)
    random = np.random.default_rng(terms.seed)
    relative, sides = points.ruler.relative, np.split(points.values, sizes[:1])
    further = {layer: points.layers[layer] for layer in terms.layers}
    places = [
        Places(points.values[:, span], relative, random)
        for span in (points.layers[PLAIN], *further.values())
    ]
    p_value, smallest_p = energy_test(places, splits), splits.smallest_p

    weight, sampling = points.ruler.weight / len(places), int(random.integers(1 << 32))
    means = {
        aspect: weight * _mean_scores([side[:, span] for side in sides], relative, sampling)
        for aspect, span in (points.plain_aspects | further).items()
    }
    aspects = {aspect: float(mean @ [1, -0.5, -0.5]) for aspect, mean in means.items()}
    between, *within = np.sum(list(means.values()), axis=0).tolist()
    # A single graph is taken to vary as the other group does.
    variation = sum(within) / sum(size > 1 for size in sizes)

    reason = "chance could explain the difference"
    if not between:
        reason = "all the graphs have the same curves"
    elif p_value <= max(LEVEL, smallest_p):
        reason = _in_words(groups, points, aspects, within)
    if smallest_p > LEVEL:
        reason += f"; the test is too small to give a p-value below {smallest_p:.2g}"
    seen = {*points.layers, *(layer for group in groups for one in group for layer in one.ignored)}
    if left_out := [layer for layer in LAYERS if layer in seen - further.keys()]:
        reason += f"; left out: {' and '.join(left_out)}"
    distance = sum(aspects.values())
    alpha = max(float(np.median([*map(default_alpha, group[:100])])) for group in groups)
    return GroupComparison(
        name=name,
        p_value=p_value,
        effect=max(1 - variation / between, 0.0) if between else 0.0,
        reason=reason,
        similar=distance <= alpha,
        alpha=alpha,
        distance=distance,
        between=between,
        within=(within[0], within[1]),
        aspects=aspects,
        sizes=sizes,
        smallest_p=smallest_p,
        exact=splits.exact,
        left_out=left_out,
        failed=(dict(first.report.failed), dict(second.report.failed)),
    )


def _mean_scores(sides: list[Floats], relative: bool, seed: int) -> Floats:
    """Between the sides, and within each. Of a large side, every graph meets a sample."""
    sides = [side[~np.isnan(side[:, 0])] for side in sides]
    samples = [side[landmarks(len(side), np.random.default_rng(seed))] for side in sides]
    means = np.array([[cross_scores(a, b, relative).mean() for b in samples] for a in sides])
    counts = np.array([len(side) for side in sides])
    without_self = means.diagonal() * counts / np.maximum(counts - 1, 1)
    return np.array([(means[0, 1] + means[1, 0]) / 2, *without_self])


def _in_words(
    groups: Sequence[list[Signature]],
    points: Points,
    aspects: dict[str, float],
    within: list[float],
) -> str:
    """How the groups' mean curves differ, and which group is the more varied."""
    shift = "their curves differ"
    if METHODS[groups[0][0].method].has_headings:
        a, b = map(_mean_signature, groups)
        shift = differences(a, b, aspects, points.iterations)
    if min(map(len, groups)) == 1 or max(within) <= TELLING_SPREAD * min(within):
        return shift
    spread = f"the {'first' if within[0] > within[1] else 'second'} varies more"
    plain = np.split(points.values[:, points.layers[PLAIN]], [len(groups[0])])
    centres = [side.mean(axis=0, keepdims=True) for side in plain]
    apart = cross_scores(centres[0], centres[1], points.ruler.relative).item()
    # The mean of n graphs strays by about their score within, over the root of 2n.
    chance = np.sqrt(sum(w**2 / (2 * len(g)) for w, g in zip(within, groups, strict=True)))
    is_shifted = apart * points.ruler.weight > 2 * chance or aspects.keys() & set(LAYERS)
    return f"{shift}, and {spread}" if is_shifted else spread


def _mean_signature(signatures: list[Signature]) -> Any:
    """As much of a signature as `differences` reads. A layer's mean is of those that have it."""
    blocks: dict[str, list[Any]] = defaultdict(list)
    for layer, _, records in layer_records(signatures):
        blocks[layer].append(records)
    layers = {}
    for layer, parts in blocks.items():
        records = np.concatenate(parts)
        layers[layer] = {field: records[field].mean(axis=0) for field in parts[0].dtype.names}
    return SimpleNamespace(plain=layers.pop(PLAIN), layers=layers)
