"""Which column or attribute holds the weights, and what its values mean."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from rwt.options import ReadOptions, is_missing
from rwt.readers.building.edges import Edges, WeightField, Weights
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.text.values import decimal_mark, read_number

COUNT = "count"
AUTO = "auto"
"""The declared weights, or else the count."""
_DECLARED = "weight", "weights"
_POSSIBLE = re.compile(
    r"(?i)weight|value|score|count|amount|strength|freq|rating|volume|total|corr|edge_attr|^[wn]$"
)

Problem = Callable[[int, str], Unreadable]
"""Makes the error, with its line, from a value's place and what the value should have been."""


def weight_field(
    options: ReadOptions, names: Sequence[str], taken: Collection[int] = (), own: int | None = None
) -> WeightField:
    """Choose among a source's columns or edge attributes. One that has no name is "".

    `taken` have another use, such as the endpoints. `own` is the format's own field for weights.

    >>> weight_field(ReadOptions(), ["from", "to", "Weight"]).at
    2
    """
    free = [at for at in range(len(names)) if at not in taken]

    def find(*wanted: str) -> int | None:
        exact = (at for at in free if names[at] in wanted)
        loose = (at for at in free if names[at].strip().casefold() in map(str.casefold, wanted))
        return next(exact, next(loose, None))

    declared = own if find(*_DECLARED) is None else find(*_DECLARED)
    possible = [at for at in free if _POSSIBLE.search(names[at])]
    possible += [at for at in free[:1] if not names[at]]
    match options.weights:
        case None | "auto":
            chosen = declared
        case False:
            chosen = None
        case True:
            chosen = next(iter(possible or free), None) if declared is None else declared
        case int(position):
            chosen = position if position in free else None
        case str(name):
            chosen = find(name)
            # A format's own field goes by any name that the user gives it.
            if chosen is None and name != COUNT and not any(names[at] for at in free):
                chosen = own
    others = tuple(names[at] or at for at in possible if chosen is None and at != declared)
    return WeightField(chosen, names, declared is not None, others)


def offer_weights(
    edges: Edges,
    options: ReadOptions,
    names: Sequence[str],
    column: Callable[[int], Any],
    taken: Collection[int] = (),
    own: int | None = None,
) -> None:
    """For a source in memory, where `column` gives all edges' values at a place among `names`."""
    if len(names) == len(taken):
        return
    edges.weight_field = field = weight_field(options, names, taken, own)
    if field.at is not None:
        weights = as_weights(column(field.at))
        bounds = accumulate((len(chunk) // 2 for chunk in edges.chunks), initial=0)
        edges.weights = [weights[start:stop] for start, stop in pairwise(bounds)]


def as_weights(values: Any, problem: Problem | None = None) -> Weights:
    """Numbers or text as weights, with NaN for a missing one. The result may be `values` itself.

    >>> as_weights(["2", "0,5", "35%", None]).tolist()
    [2.0, 0.5, 0.35, nan]
    """

    def refuse(place: int, wanted: str) -> Unreadable:
        wanted = f"a weight{wanted}; --no-weights leaves weights out"
        if problem:
            return problem(place, wanted)
        return Unreadable(f"{quoted(values[place])}, of edge {place:,} (from 0), is not {wanted}")

    weights = None
    if getattr(values, "dtype", np.dtype(float)).kind != "c":
        with suppress(TypeError, ValueError, OverflowError):
            weights = np.asarray(values, np.float64, order="C")
    if weights is None or weights.ndim != 1:
        weights = _one_by_one(values, refuse)
    if np.isinf(weights).any():
        raise refuse(int(np.isinf(weights).argmax()), ", which must be finite")
    return weights


def _one_by_one(values: Any, refuse: Problem) -> Weights:
    texts = ["" if is_missing(value) else str(value).strip() for value in values]
    decimal = decimal_mark(v.strip() for v in values if isinstance(v, str) and "," in v)
    number = {text: read_number(text, decimal) for text in dict.fromkeys(texts)}
    weights = list(map(number.__getitem__, texts))
    if None in weights:
        raise refuse(weights.index(None), "")
    return np.array(weights, np.float64)
