"""Which column or attribute holds the weights, and what its values mean."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.edges import WeightField, Weights
from rwt.readers.problems import Unreadable, quoted

COUNT = "count"
_DECLARED = "weight", "weights"
_POSSIBLE = re.compile(
    r"(?i)weight|value|score|count|amount|strength|freq|rating|volume|total|corr|^[wn]$"
)
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"}
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")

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
        case None:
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


def as_weights(values: Any, problem: Problem | None = None, decimal_comma: bool = False) -> Weights:
    """Numbers or text as weights, with NaN for a missing one. The result may be `values` itself.

    `decimal_comma` says that `1,234` is a fraction, as it is between semicolons.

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
        weights = _one_by_one(values, refuse, decimal_comma)
    if np.isinf(weights).any():
        raise refuse(int(np.isinf(weights).argmax()), ", which must be finite")
    return weights


def _one_by_one(values: Any, refuse: Problem, decimal_comma: bool) -> Weights:
    texts = [str(float(v) if isinstance(v, bool) else v).strip().replace("−", "-") for v in values]  # noqa: RUF001
    digits = [text.removesuffix("%").rstrip() for text in texts]
    # What each value with a comma can be: a fraction, thousands, or either.
    readings = {
        (bool(_DECIMAL_COMMA.fullmatch(text)), bool(_THOUSANDS.fullmatch(text)))
        for text in digits
        if "," in text
    }
    decimal_comma = decimal_comma or (True, False) in readings
    thousands = not decimal_comma and (False, True) in readings
    weights = np.full(len(texts), math.nan)
    for place, text in enumerate(digits):
        if "," in text:
            if not (decimal_comma or thousands) and _THOUSANDS.fullmatch(text):
                raise refuse(place, ", since its comma may mark thousands or a fraction")
            if (_THOUSANDS if thousands else _DECIMAL_COMMA).fullmatch(text):
                text = text.replace(",", "" if thousands else ".")
        if text.lower() not in _MISSING:
            try:
                weights[place] = float(text) / (100 if texts[place].endswith("%") else 1)
            except ValueError:
                raise refuse(place, "") from None
    return weights
