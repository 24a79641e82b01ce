"""Putting snapshots in the order of the dates or numbers in their file names."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rwt.analysis.series.dates import read_dates
from rwt.analysis.series.options import DateOrder
from rwt.errors import InputError, OptionError
from rwt.sources.listing import NamedSource
from rwt.sources.paths import natural_order

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY, _YEAR, _MARK = r"\d\d?", r"(?:19|20)\d\d", "[-_. ]"
# Natural order gets these wrong: 30-01-2024, 30 Jan 2024, Jan 30 2024, Jan 2024, 2024 Jan 30.
_DATE = re.compile(
    rf"(?<!\d)(?:{_DAY}{_MARK}{_DAY}{_MARK}{_YEAR}|{_YEAR}{_MARK}?{_MONTH}(?:{_MARK}?{_DAY})?"
    rf"|(?:{_DAY}{_MARK}?)?{_MONTH}(?:{_MARK}?{_DAY}{_MARK})?{_MARK}?{_YEAR})(?!\d)",
    re.IGNORECASE,
)


def in_time_order(
    sources: Sequence[NamedSource], date_order: DateOrder | None
) -> Sequence[NamedSource]:
    """Sorted if the names differ only in a date or in numbers, and else as they are."""
    parts = [_DATE.split(source.name) for source in sources]
    if len({tuple(re.sub(r"\d+", "0", text) for text in each) for each in parts}) != 1:
        return sources
    days = _days(sources, date_order) if len(parts[0]) > 1 else [0] * len(sources)
    keys = [(day, natural_order("".join(each))) for day, each in zip(days, parts, strict=True)]
    order = sorted(range(len(sources)), key=keys.__getitem__)
    if order != list(range(len(sources))):
        first, last = sources[order[0]].name, sources[order[-1]].name
        logging.getLogger("rwt").info("The snapshots go by their names, %s to %s.", first, last)
    return [sources[at] for at in order]


def between_names(
    sources: Sequence[NamedSource], first: str | None, last: str | None
) -> Sequence[NamedSource]:
    """From the first snapshot whose name holds `first` to the last whose name holds `last`."""

    def places(option: str, text: str) -> list[int]:
        part = re.compile(rf"(?<!\d){re.escape(text)}(?!\d)")  # day1 is no part of day10
        found = [at for at, source in enumerate(sources) if part.search(source.name)]
        if sources and not found:
            raise OptionError(
                f"Bad {option} {text!r}: no snapshot has that in its name, "
                f"and they run from {sources[0].name} to {sources[-1].name}."
            )
        return found or [0]

    start = None if first is None else places("from", first)[0]
    return sources[start : None if last is None else places("to", last)[-1] + 1]


def is_alphabetical(paths: list[str]) -> bool:
    """Whether a shell may have listed them; most locales pass over case and punctuation."""
    letters = [re.sub(r"[\W_]", "", path.casefold()) for path in paths]
    return paths == sorted(paths) or letters == sorted(letters)


def _days(sources: Sequence[NamedSource], order: DateOrder | None) -> list[int]:
    texts = [re.sub(_MARK, "-", _DATE.findall(source.name)[0]) for source in sources]
    days, _, problem = read_dates(pa.array(texts), order)
    if np.isnat(days).any():
        raise InputError(
            f"The date in the name {sources[int(np.isnat(days).argmax())].name} {problem}."
        )
    return list(days.view(np.int64).tolist())
