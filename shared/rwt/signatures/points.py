"""Signatures as rows of numbers, so that one score serves a pair, a search and all pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.score import Floats, Ruler, label_point, share_term, term
from rwt.signatures.signature import PLAIN, Signature
from rwt.walk.methods import METHODS
from rwt.walk.record import LAYERS

_CACHED_RECORDS = 512


@dataclass(frozen=True, eq=False, slots=True)
class Points:
    """Make one with `of`. The score of two rows is a mean over the layers that both have."""

    values: Floats
    """A row for each signature, which is NaN in a layer that it lacks. Columns are contiguous."""
    layers: dict[str, slice]
    """The columns of the plain layer, and of each further one that any signature has."""
    plain_aspects: dict[str, slice]
    ruler: Ruler
    iterations: int

    @classmethod
    def of(
        cls, signatures: Sequence[Signature], iterations: int = 0, layers: Any = None
    ) -> "Points":
        """Of comparable signatures: by default, the iterations that all have and every layer."""
        ruler = METHODS[signatures[0].method].ruler
        iterations = iterations or min(each.options.iterations for each in signatures)
        blocks: dict[str, list[tuple[Any, Floats]]] = {}
        for name, rows, curves in layer_records(signatures):
            if name == PLAIN:
                aspects = ruler.aspects(curves, iterations)
                point = np.hstack(list(aspects.values()))
            else:
                point = _layer_point(ruler, name, curves, iterations)
            blocks.setdefault(name, []).append((rows, point))
        widths = {name: parts[0][1].shape[1] for name, parts in blocks.items()}
        layers = layers or _slices(
            {name: widths[name] for name in (PLAIN, *LAYERS) if name in widths}
        )
        values = np.full((max(span.stop for span in layers.values()), len(signatures)), np.nan).T
        for name in blocks.keys() & layers.keys():
            for rows, point in blocks[name]:
                values[rows, layers[name]] = point
        plain_aspects = _slices({name: part.shape[1] for name, part in aspects.items()})
        return cls(values, layers, plain_aspects, ruler, iterations)

    @property
    def first_share(self) -> int:
        """The columns from here on, if any, are the labels' shares."""
        return int(self.layers["labels"].start if "labels" in self.layers else self.values.shape[1])

    def row_for(self, signature: Signature) -> Floats:
        """Another signature's row. It must have at least these iterations."""
        return np.asarray(Points.of([signature], self.iterations, self.layers).values[0])

    def aspects(self, a: Floats, b: Floats) -> dict[str, Floats]:
        """The parts of the score of rows, which broadcast. A layer that either lacks gives 0."""
        terms = term(a, b, self.ruler.relative)
        further = {name: span for name, span in self.layers.items() if name != PLAIN}
        sums = {
            name: terms[..., span].sum(-1) for name, span in (self.plain_aspects | further).items()
        }
        shared = 1 + sum(~np.isnan(sums[name]) for name in further)
        return {name: np.fmax(each, 0) * self.ruler.weight / shared for name, each in sums.items()}

    def score(self, a: Floats, b: Floats) -> Floats:
        """The score of rows, which broadcast."""
        return np.asarray(sum(self.aspects(a, b).values()))

    def scores_against(self, row: Floats) -> Floats:
        """As `score(row, values)`, a column at a time, which is several times quicker."""
        total, shared = np.zeros((2, len(self.values)))
        for span in self.layers.values():
            if not np.isnan(row[span.start]):
                sums, are_shares = np.zeros(len(total)), span.start == self.first_share
                for value, column in zip(row[span].tolist(), self.values.T[span], strict=True):
                    if not are_shares:
                        sums += term(column, value, self.ruler.relative)
                    elif value:
                        sums += share_term(value, column)
                total += np.fmax(sums, 0)
                shared += ~np.isnan(sums)
        return np.asarray(total * self.ruler.weight / shared)


def layer_records(signatures: Sequence[Signature]) -> Iterator[tuple[str, Any, NDArray[np.void]]]:
    """In blocks: a layer's name, the positions of signatures that have it, and their records."""
    start = 0
    while start < len(signatures):
        block = signatures[start : start + _CACHED_RECORDS]
        if any(
            each.options is not block[0].options and each.layout is not block[0].layout
            for each in block
        ):
            block = block[:1]
        layout, size = block[0].layout, block[0].layout.plain.itemsize
        plain = np.frombuffer(b"".join(each.record[:size] for each in block), layout.plain)
        yield PLAIN, slice(start, start + len(block)), plain
        longer = ((at, each) for at, each in enumerate(block, start) if len(each.record) > size)
        further = {at: layout.split(each.record)[0] for at, each in longer}
        for name, kind in layout.layers.items():
            if rows := [at for at, layers in further.items() if name in layers]:
                yield name, rows, np.frombuffer(b"".join(further[at][name] for at in rows), kind)
        start += len(block)


def _layer_point(ruler: Ruler, name: str, records: Any, iterations: int) -> Floats:
    if name == "labels":
        return label_point(records["counts"][:, : 1 + iterations])
    views = np.concatenate(list(ruler.aspects(records, iterations).values()), axis=-1)
    flat = views.reshape(len(records), -1)
    return np.asarray(flat * (views.shape[-1] / flat.shape[1]))  # a mean over the views


def _slices(widths: dict[str, int]) -> dict[str, slice]:
    ends = np.cumsum(list(widths.values())).tolist()
    return {name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)}
