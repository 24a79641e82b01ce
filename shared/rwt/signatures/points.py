"""Signatures as rows of numbers, so that one score serves a pair, a search and all pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from math import prod

import numpy as np

from rwt.arrays import Floats
from rwt.score import Curves, Metric, metric_of, term, with_layer
from rwt.signatures.signature import PLAIN, Signature
from rwt.signatures.tables import LABEL_PARTS, LabelShares, blocks_of, distinct_parts, label_shares
from rwt.walk.record import DIRECTION, LABELLED_ARCS, LABELS, WEIGHTED_ARCS

LABEL_COLUMNS = 1_024
_ROWS_AT_ONCE = 1_024  # their terms stay in the cache
_ASPECT_OF_PART = {WEIGHTED_ARCS: DIRECTION, LABELLED_ARCS: LABELS}
_LEAST_LEAN = 0.25  # of the difference in far lean, for telling sides from communities


@dataclass(frozen=True, eq=False, slots=True)
class Points:
    """Make one with `of`. Two rows are scored on the layers that both have."""

    values: Floats
    """A row for each signature, which is NaN in a layer that it lacks. Columns are contiguous."""
    layers: dict[str, slice]
    """The columns of the plain layer, and of each further part of the records."""
    labels: dict[str, LabelShares]
    """The parts that have too many columns for `values`."""
    plain_aspects: dict[str, slice]
    metric: Metric
    iterations: int

    @classmethod
    def of(
        cls, signatures: Sequence[Signature], iterations: int = 0, parts: list[str] | None = None
    ) -> "Points":
        """Of comparable signatures: by default, the iterations that all have and every part."""
        first, metric = signatures[0], metric_of(signatures[0].options)
        iterations = iterations or min(each.options.iterations for each in signatures)
        iterations = min(iterations, metric.most_iterations)
        parts = distinct_parts(signatures) if parts is None else parts
        walked = [name for name in parts if name not in LABEL_PARTS]
        aspects = metric.aspects(first.plain, first.plain, iterations)
        widths = {name: len(point) for name, point in aspects.items()}
        views = {PLAIN: 1} | {name: prod(first.layout.parts[name].shape) for name in walked}
        layers = _slices({name: count * sum(widths.values()) for name, count in views.items()})
        values = np.full((max(span.stop for span in layers.values()), len(signatures)), np.nan).T

        def points(curves: Curves, plain: Curves) -> Floats:
            """A part with two views is scored by their mean."""
            curves = curves.reshape(len(curves), -1)
            aspects = metric.aspects(curves, plain[:, None], iterations).values()
            return np.concatenate([*aspects], axis=-1).reshape(len(curves), -1) / curves.shape[1]

        for rows, plain, found in blocks_of(signatures, bool(walked)):
            block = values[rows]
            block[:, layers[PLAIN]] = points(plain, plain)
            for name in found.keys() & walked:
                places, data = found[name]
                curves = np.frombuffer(b"".join(data), signatures[rows.start].layout.parts[name])
                block[places, layers[name]] = points(curves, plain[places]) * metric.layer_weight
        labelled = [name for name in parts if name in LABEL_PARTS]
        labels = {name: label_shares(signatures, name, iterations) for name in labelled}
        return cls(values, layers, labels, _slices(widths), metric, iterations)

    @property
    def parts(self) -> list[str]:
        """Besides the plain layer."""
        return [*self.layers, *self.labels][1:]

    def dense(self, width: int = LABEL_COLUMNS) -> "Points":
        """With the labels in `values` too. If they need over `width` columns, rare ones share."""
        if not self.labels:
            return self
        folded = {name: shares.folded(width) for name, shares in self.labels.items()}
        widths = {name: span.stop - span.start for name, span in self.layers.items()}
        layers = _slices(widths | {name: each.shape[1] for name, each in folded.items()})
        values = np.concatenate([self.values.T, *(each.T for each in folded.values())]).T
        return replace(self, values=values, layers=layers, labels={})

    def score(self, a: Floats, b: Floats) -> Floats:
        """Of rows or means of rows, which broadcast. Labels count only in `dense` points."""
        return self._running_scores(self._layer_scores(a, b))[-1]

    def scores(self, other: "Points", row: int) -> Floats:
        """Of one row of `other`, which has the same parts and iterations, against each of these."""
        chunks = np.array_split(self.values, 1 + len(self.values) // _ROWS_AT_ONCE)
        walks = np.hstack([self._layer_scores(chunk, other.values[row]) for chunk in chunks])
        labels = [shares.scores(other.labels[name], row) for name, shares in self.labels.items()]
        return self._running_scores([*walks, *labels])[-1]

    def aspects(self, a: Floats, b: Floats) -> dict[str, Floats]:
        """The parts of a `dense` score, which add up to it. A further layer's is what it adds."""
        terms = term(a, b, self.metric.relative) * self.metric.weight
        found = {name: terms[..., span].sum(axis=-1) for name, span in self.plain_aspects.items()}
        if "sides" in found:
            # Headings also line up across two sides. Which way they lean tells the cause.
            together = terms[..., self.plain_aspects["communities"].stop - 1]
            share = found["sides"] / np.maximum(found["sides"] + together, _LEAST_LEAN)
            moved = found["communities"] * share**2
            found |= {"communities": found["communities"] - moved, "sides": found["sides"] + moved}
        scores = self._layer_scores(a, b)
        if self.metric.takes_mean:
            found.update(zip(self.parts, scores[1:], strict=True))
            shared = sum(~np.isnan(score) for score in scores)
            return {name: np.fmax(part, 0) / shared for name, part in found.items()}
        rises = np.diff(self._running_scores(scores), axis=0)
        for name, rise in zip(self.parts, rises, strict=True):
            aspect = _ASPECT_OF_PART.get(name, name)
            found[aspect] = found.get(aspect, 0) + rise
        return found

    def _layer_scores(self, a: Floats, b: Floats) -> list[Floats]:
        relative, weight, spans = self.metric.relative, self.metric.weight, self.layers.values()
        return [term(a[..., span], b[..., span], relative).sum(axis=-1) * weight for span in spans]

    def _running_scores(self, layer_scores: list[Floats]) -> list[Floats]:
        """The score up to and with each layer."""
        scores, layers = [np.zeros(())], np.zeros(())
        for own in layer_scores:
            is_shared, takes_mean = ~np.isnan(own) * 1.0, self.metric.takes_mean
            scores.append(with_layer(scores[-1], layers, np.fmax(own, 0), is_shared, takes_mean))
            layers = layers + is_shared
        return scores[1:]


def _slices(widths: dict[str, int]) -> dict[str, slice]:
    ends = accumulate(widths.values())
    return {name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)}
