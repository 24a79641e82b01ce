"""Signatures as rows of numbers, so that one score serves a pair, a search and all pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from rwt.arrays import Floats
from rwt.score import Curves, Metric, Nodes, connected_nodes, metric_of, term, with_layer
from rwt.signatures.labels import LabelShares, label_shares
from rwt.signatures.signature import PLAIN, Signature
from rwt.signatures.tables import LABEL_PARTS, blocks_of, distinct_parts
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
        cls,
        signatures: Sequence[Signature],
        iterations: int = 0,
        parts: Sequence[str] | None = None,
    ) -> "Points":
        """Of comparable signatures: by default, the iterations that all have and every part."""
        metric = metric_of(signatures[0].options)
        iterations = iterations or min(each.options.iterations for each in signatures)
        iterations = metric.scored_iterations(iterations)
        parts = distinct_parts(signatures) if parts is None else parts
        walked = [name for name in parts if name not in LABEL_PARTS]
        first = metric.aspects(signatures[0].plain, iterations, _nodes(signatures[0].plain))
        plain_aspects = _slices({name: len(point) for name, point in first.items()})
        width = sum(map(len, first.values()))
        views = {name: signatures[0].layout.parts[name].shape or (1,) for name in walked}
        layers = _slices({PLAIN: width} | {name: width * views[name][0] for name in walked})
        values = np.full((max(span.stop for span in layers.values()), len(signatures)), np.nan).T

        def points(curves: Curves, plain: Curves) -> Floats:
            """A part with two views is scored by their mean."""
            curves = curves.reshape(len(curves), -1)
            aspects = metric.aspects(curves, iterations, _nodes(plain[:, None])).values()
            return np.concatenate([*aspects], axis=-1).reshape(len(curves), -1) / curves.shape[1]

        for rows, plain, found in blocks_of(signatures, bool(walked)):
            values[rows, layers[PLAIN]] = points(plain, plain)
            for name in found.keys() & walked:
                places, data = found[name]
                curves = np.frombuffer(b"".join(data), signatures[rows.start].layout.parts[name])
                values[rows][places, layers[name]] = (
                    points(curves, plain[places]) * metric.layer_weight
                )
        labels = {
            name: label_shares(signatures, name, iterations)
            for name in parts
            if name in LABEL_PARTS
        }
        return cls(values, layers, labels, plain_aspects, metric, iterations)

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

    def score(self, a: Floats, b: Floats, labels: dict[str, Floats] | None = None) -> Floats:
        """Of rows or means of rows, which broadcast. `labels` has their sparse parts' scores."""
        return dict(self._running_scores(a, b, labels or {})).popitem()[1]

    def scores(self, other: "Points", row: int) -> Floats:
        """Of one row of `other`, which has the same parts and iterations, against each of these."""
        labels = {
            name: shares.scores(other.labels[name], row) for name, shares in self.labels.items()
        }
        chunks = (
            np.s_[at : at + _ROWS_AT_ONCE] for at in range(0, len(self.values), _ROWS_AT_ONCE)
        )
        return np.concatenate(
            [
                self.score(
                    self.values[rows], other.values[row], {n: s[rows] for n, s in labels.items()}
                )
                for rows in chunks
            ]
        )

    def aspects(
        self, a: Floats, b: Floats, labels: dict[str, Floats] | None = None
    ) -> dict[str, Floats]:
        """The parts of `score`, which add up to it. A further layer's is what it adds."""
        terms = term(a, b, self.metric.relative) * self.metric.weight
        found = {name: terms[..., span].sum(axis=-1) for name, span in self.plain_aspects.items()}
        if "sides" in found:
            # Headings also line up across two sides. Which way they lean tells the cause.
            together = terms[..., self.plain_aspects["communities"].stop - 1]
            share = found["sides"] / np.maximum(found["sides"] + together, _LEAST_LEAN)
            moved = found["communities"] * share**2
            found |= {"communities": found["communities"] - moved, "sides": found["sides"] + moved}
        if self.metric.takes_mean:
            further = dict(self._layer_scores(a, b, labels or {}))
            shared = sum(~np.isnan(each) for each in further.values())
            del further[PLAIN]
            return {name: np.fmax(each, 0) / shared for name, each in (found | further).items()}
        before = np.zeros(())
        for name, score in self._running_scores(a, b, labels or {}):
            if name != PLAIN:
                aspect = _ASPECT_OF_PART.get(name, name)
                found[aspect] = found.get(aspect, 0) + (score - before)
            before = score
        return found

    def _layer_scores(
        self, a: Floats, b: Floats, labels: dict[str, Floats]
    ) -> Iterator[tuple[str, Floats]]:
        for name, span in self.layers.items():
            terms = term(a[..., span], b[..., span], self.metric.relative)
            yield name, terms.sum(axis=-1) * self.metric.weight
        yield from labels.items()

    def _running_scores(
        self, a: Floats, b: Floats, labels: dict[str, Floats]
    ) -> Iterator[tuple[str, Floats]]:
        """The score up to and with each layer."""
        score = layers = np.zeros(())
        for name, own in self._layer_scores(a, b, labels):
            is_shared = ~np.isnan(own) * 1.0
            score = with_layer(score, layers, np.fmax(own, 0), is_shared, self.metric.takes_mean)
            layers = layers + is_shared
            yield name, score


def _nodes(plain: Curves) -> Nodes:
    connected = connected_nodes(plain)
    return Nodes(connected, np.asarray(1 - connected / np.maximum(plain["n_nodes"], 1)))


def _slices(widths: dict[str, int]) -> dict[str, slice]:
    ends = accumulate(widths.values())
    return {name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)}
