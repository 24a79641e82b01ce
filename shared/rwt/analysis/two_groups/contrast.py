"""Two groups of signatures: the test, the size of their difference, and the words for it.

The test is of the energy distance (Székely and Rizzo), in linear time. The graphs are embedded so
that squared distances are scores. A split's energy distance is then the squared distance between
its two sides' means, so many splits take one matrix product. The embedding comes from scores
against a few landmarks, as in Nyström's method. Landmarks are drawn without regard to the groups,
so the test is valid even if the embedding is poor.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rwt.analysis.collections.collection import Collection
from rwt.analysis.two_groups.design import Design, Splits, p_values
from rwt.analysis.two_groups.results import LEVEL, GroupComparison
from rwt.arrays import Floats, Mask
from rwt.signatures import Points, Signature, default_alpha, differences, traits_of
from rwt.signatures.points import LABEL_COLUMNS
from rwt.signatures.tables import distinct_parts
from rwt.walk.record import LAYERS, NEEDED_LAYERS

_SPREAD_RATIO = 1.5  # at this ratio of the scores within two groups, one group varies more
_LEAST_SPREAD = 1e-6  # a smaller spread is rounding
_CLUSTERING_GAP = 0.04  # means over a group are more exact than one estimate
MOST_PAIRS = 40_000  # the pairs that are sampled for a mean score
_LABEL_CELLS, _LEAST_LABEL_COLUMNS = 500_000, 128  # among many graphs, rare labels share columns
LANDMARKS = 200
_ROUNDING = 1e-9  # values that differ by less than this share of their scale are equal
_BLOCK_CELLS, _CACHED_CELLS = 1 << 20, 1 << 17
Score = Callable[[Floats, Floats], Floats]


def contrast(
    groups: list[Collection], index: int, name: str, design: Design, seed: int
) -> GroupComparison:
    """`groups[index]` against the first group, on what all groups have, so that distances rank."""
    first, second = groups[0], groups[index]
    layers = [layer for layer in first.layers if all(layer in group.layers for group in groups)]
    iterations = min(group.options.iterations for group in groups)
    signatures, sizes = [*first.values(), *second.values()], (len(first), len(second))
    splits = design.splits(first.names, second.names, seed)
    points, random = _points(signatures, splits, layers, iterations), np.random.default_rng(seed)
    tested = points.values
    if first.options.flow_version > 1:
        # The noisiest columns mustn't drown the rest. No permutation changes the pooled spread.
        spreads = np.nanmean(np.abs(tested - np.nanmean(tested, axis=0)), axis=0)
        tested = tested / np.sqrt(spreads + _LEAST_SPREAD)
    # Each layer is tested on its own score, so that a noisy layer hides no other's difference.
    embeddings = [
        Embedding(tested[:, span], replace(points, layers={layer: slice(None)}).score, random)
        for layer, span in points.layers.items()
    ]
    p_value, smallest_p = energy_test(embeddings, splits), splits.smallest_p

    a, b = np.split(np.ascontiguousarray(points.values), sizes[:1])
    names = [*points.plain_aspects, *layers]
    pairs = (a, b), (a, a), (b, b)
    means = np.array([_mean_aspects(points, *pair, names, random) for pair in pairs])
    aspects = dict(zip(names, (means.T @ [1, -0.5, -0.5]).tolist(), strict=True))
    between, *within = means.sum(axis=1).tolist()
    # A single graph is taken to vary as the other group does.
    variation = sum(within) / sum(size > 1 for size in sizes)

    reason = "chance could explain the difference"
    if not between:
        reason = "all the graphs have the same curves"
    elif p_value <= max(LEVEL, smallest_p):
        reason = _shift_in_words(signatures, sizes[0], splits, aspects)
        if min(sizes) > 1 and max(within) > _SPREAD_RATIO * min(within):
            spread = f"the {'first' if within[0] > within[1] else 'second'} varies more"
            reason = f"{reason}, and {spread}" if _is_shifted(points, a, b, within) else spread
    if smallest_p > LEVEL:
        reason += f"; the test is too small to give a p-value below {smallest_p:.2g}"
    seen = {*first.layers, *second.layers, *(name for s in signatures for name in s.ignored)}
    if left_out := [layer for layer in LAYERS if layer in seen - {*layers}]:
        reason += f"; left out: {' and '.join(left_out)}"
    distance = sum(aspects.values())
    alpha = float(np.median([*map(default_alpha, signatures[:: 1 + len(signatures) // 100])]))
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
        failed=(first.report.failed, second.report.failed),
    )


def _points(pool: list[Signature], splits: Splits, layers: list[str], iterations: int) -> Points:
    parts = [part for part in distinct_parts(pool) if NEEDED_LAYERS[part] <= {*layers}]
    label_columns = max(_LABEL_CELLS // len(pool), _LEAST_LABEL_COLUMNS)
    points = Points.of(pool, iterations, parts).dense(min(label_columns, LABEL_COLUMNS))
    if splits.strata.any():  # what sets the pairs or strata apart would drown the groups' gap
        for span in points.layers.values():
            layer = splits.centred(points.values[:, span]) + np.nanmean(points.values[:, span], 0)
            points.values[:, span] = layer.clip(0) if points.metric.relative else layer
    return points


def _mean_aspects(
    points: Points, a: Floats, b: Floats, names: list[str], random: np.random.Generator
) -> Floats:
    """Each aspect's mean score between rows of `a` and other rows of `b`, from sampled pairs."""
    count = len(a) * len(b)
    rows, others = np.divmod(random.choice(count, min(count, MOST_PAIRS), replace=False), len(b))
    pairs = np.column_stack([rows, others])[(rows != others) | (a is not b)]
    sums = np.zeros(len(names))
    for chunk in np.array_split(pairs, 1 + len(pairs) * a.shape[1] // _CACHED_CELLS):
        found = points.aspects(a[chunk[:, 0]], b[chunk[:, 1]])
        sums += [np.sum(found.get(name, 0)) for name in names]
    return sums / max(len(pairs), 1)


def _shift_in_words(
    signatures: list[Signature], n_first: int, splits: Splits, aspects: dict[str, float]
) -> str:
    if not signatures[0].options.flow_version:
        return "their curves differ"
    # Strata of uneven sides could turn a difference of means around.
    kept = splits.balanced() if splits.strata.any() else np.arange(len(signatures))
    sides = kept[kept < n_first], kept[kept >= n_first]
    a, b = (traits_of([signatures[at] for at in side]) for side in sides)
    parts = {name: max(part, 0) for name, part in aspects.items()}
    return differences(a, b, parts, _CLUSTERING_GAP)


def _is_shifted(points: Points, a: Floats, b: Floats, within: list[float]) -> bool:
    """Whether the groups' means lie further apart than chance puts them."""
    # The mean of n graphs strays by about their score within, over the root of 2n.
    chance = np.sqrt(within[0] ** 2 / (2 * len(a)) + within[1] ** 2 / (2 * len(b)))
    return bool(points.score(np.nanmean(a, axis=0), np.nanmean(b, axis=0)) > 2 * chance)


class Embedding:
    """The graphs' coordinates in one layer. A graph without the layer counts for neither side."""

    def __init__(self, points: Floats, score: Score, random: np.random.Generator) -> None:
        has = ~np.isnan(points[:, 0])
        held = np.ascontiguousarray(points[has])
        marks = np.sort(random.permutation(len(held))[:LANDMARKS])
        chunks = np.array_split(held, min(1 + held.size * len(marks) // _CACHED_CELLS, len(held)))
        scores = np.vstack([score(chunk[:, None], held[marks]) for chunk in chunks])
        means = scores.mean(axis=1)
        middle = means[marks].mean()
        products = (means[:, None] + means[marks] - middle - scores) / 2
        lengths, axes = np.linalg.eigh(products[marks])
        kept = lengths > _ROUNDING * max(lengths[-1], 0)
        embedded = products @ (axes[:, kept] / np.sqrt(lengths[kept]))
        # What the landmarks don't span is a direction of the graph's own: an outlier stays far.
        rest = np.maximum(means - middle / 2 - (embedded**2).sum(axis=1), 0)
        self._columns = np.zeros((len(points), kept.sum() + 2))
        self._columns[has] = np.column_stack([embedded, rest, np.ones(len(held))])
        self._totals = self._columns.sum(axis=0)
        self.scale = float(means.mean())

    def separations(self, splits: Mask) -> Floats:
        """The sum of squares between the sides. A split is true for the graphs on one side."""
        first = splits.astype(float) @ self._columns
        sides = first, self._totals - first
        sizes = [side[:, -1:] for side in sides]
        a, b = (side / np.maximum(size, 1) for side, size in zip(sides, sizes, strict=True))
        n, m = (size[:, 0] for size in sizes)
        squares = ((a - b)[:, :-2] ** 2).sum(axis=1) * n * m + a[:, -2] * m + b[:, -2] * n
        return np.asarray(squares / (n + m))


def energy_test(layers: Sequence[Embedding], splits: Splits) -> float:
    """The p-value of the given split."""
    blocks = splits.blocks(1 + _BLOCK_CELLS // len(splits.strata))
    null = np.hstack([np.sum([each.separations(block) for each in layers], 0) for block in blocks])
    rounding = _ROUNDING * (null[0] + sum(layer.scale for layer in layers))
    return float(p_values(null[0], null, rounding))
