"""Which column or attribute holds the weights, and what its values mean."""

import shlex
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import filterfalse, islice

import numpy as np

from rwt.arrays import Array, Floats
from rwt.options import ReadOptions, is_missing
from rwt.readers.building.edges import Edges, WeightField
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.text.values import decimal_mark, read_number

Column = Sequence[object] | Array
COUNT = "count"
AUTO = "auto"
"""The declared weights, or else the count."""
SAMPLE_VALUES = 100
_DECLARED = "weight", "weights"
_OPTION_WORDS = AUTO, "true", "false"


def weight_field(
    options: ReadOptions,
    names: Sequence[str],
    taken: Collection[int] = (),
    own: int | None = None,
    numeric: Collection[int] = (),
) -> WeightField:
    """Choose among a source's columns or edge attributes. One that has no name is "".

    `taken` have another use, such as the endpoints. `own` is the format's own field for weights.
    `numeric` are those that hold numbers, and so might be weights.

    >>> weight_field(ReadOptions(), ["from", "to", "Weight"]).at
    2
    """
    free = [at for at in range(len(names)) if at not in taken]

    def find(*wanted: str) -> int | None:
        exact = (at for at in free if names[at] in wanted)
        loose = (at for at in free if names[at].strip().casefold() in map(str.casefold, wanted))
        return next(exact, next(loose, None))

    declared = own if find(*_DECLARED) is None else find(*_DECLARED)
    possible = [at for at in free if at in numeric]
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
    others = tuple(names[at] or at for at in possible if at not in (chosen, declared))
    return WeightField(chosen, names, declared is not None, others)


def unused_numbers(field: WeightField | None, options: ReadOptions) -> list[str]:
    """A note that names the columns of numbers that aren't read, unless an option has chosen."""
    if not (field and field.possible and options.weights in (None, AUTO)):
        return []
    names = [quoted(name) if isinstance(name, str) else f"column {name}" for name in field.possible]
    first = field.possible[0]
    if isinstance(first, str) and (not first[0].isalpha() or first.lower() in _OPTION_WORDS):
        first = field.names.index(first)  # the option would read such a name as something else
    option = f"--weights {shlex.quote(str(first))}"
    which = "them" if len(names) == 1 else "the first"
    return [f"left out the numbers in {', '.join(names)}; {option} reads {which} as weights"]


def offer_weights(
    edges: Edges,
    options: ReadOptions,
    names: Sequence[str],
    columns: Sequence[Column],
    taken: Collection[int] = (),
    own: int | None = None,
) -> None:
    """For a source in memory, which has a column for each name."""
    if len(names) == len(taken):
        return
    chosen = None if options.weights is True else weight_field(options, names, taken, own).at
    numeric = [at for at in {*range(len(names))} - {chosen, *taken} if holds_numbers(columns[at])]
    edges.weight_field = field = weight_field(options, names, taken, own, numeric)
    if field.at is not None:
        edges.set_weights(as_weights(columns[field.at]))


def holds_numbers(values: Column) -> bool:
    """Whether a column has numbers and nothing else, as far as its first values show."""
    if getattr(values, "ndim", 1) != 1:
        return False
    texts = [str(v).strip() for v in islice(filterfalse(is_missing, values), SAMPLE_VALUES)]
    decimal = decimal_mark(text for text in texts if "," in text)
    return any(texts) and all(read_number(text, decimal) is not None for text in texts)


def as_weights(
    values: Column, line_of: Callable[[int], int | None] | None = None, first: int = 0
) -> Floats:
    """Numbers or text as weights, with NaN for a missing one. The result may be `values` itself.

    A bad one is refused with its line, from its place, or else as an edge counted from `first`.

    >>> as_weights(["2", "0,5", "35%", None]).tolist()
    [2.0, 0.5, 0.35, nan]
    """

    def refusal(place: int, because: str = "") -> Unreadable:
        edge = "" if line_of else f", of edge {first + place:,} (from 0),"
        cause = f"{quoted(values[place])}{edge} is not a weight{because}; --no-weights ignores them"
        return Unreadable(cause, line_of(place) if line_of else None)

    weights = None
    if getattr(values, "dtype", np.dtype(float)).kind != "c":
        with suppress(TypeError, ValueError, OverflowError):
            weights = np.asarray(values, np.float64, order="C")
    if weights is None or weights.ndim != 1:
        texts = ["" if is_missing(value) else str(value).strip() for value in values]
        decimal = decimal_mark(v.strip() for v in values if isinstance(v, str) and "," in v)
        number = {text: read_number(text, decimal) for text in dict.fromkeys(texts)}
        numbers = list(map(number.__getitem__, texts))
        if None in numbers:
            raise refusal(numbers.index(None))
        weights = np.array(numbers, np.float64)
    if np.isinf(weights).any():
        raise refusal(int(np.isinf(weights).argmax()), ", which must be finite")
    return weights
