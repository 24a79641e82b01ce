"""Whatever `changes` is given, as named snapshots in order."""

import os
import re
from collections.abc import Iterable
from itertools import chain, compress, islice

import msgspec
import numpy as np
import pyarrow as pa

from rwt.analysis.series.dates import read_dates
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.snapshots import Snapshots, as_given
from rwt.errors import InputError, OptionError
from rwt.options import ReadOptions
from rwt.signatures import is_signature_file
from rwt.sources.listing import NamedSource, named_sources
from rwt.sources.paths import natural_order

_FOR_SNAPSHOTS = "date_order", "from_", "to"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY, _YEAR, _MARK = r"\d\d?", r"(?:19|20)\d\d", "[-_. ]"
# Natural order gets these wrong: 30-01-2024, 30 Jan 2024, Jan 30 2024, Jan 2024, 2024 Jan 30.
_DATE = re.compile(
    rf"(?<!\d)(?:{_DAY}{_MARK}{_DAY}{_MARK}{_YEAR}|{_YEAR}{_MARK}?{_MONTH}(?:{_MARK}?{_DAY})?"
    rf"|(?:{_DAY}{_MARK}?)?{_MONTH}(?:{_MARK}?{_DAY}{_MARK})?{_MARK}?{_YEAR})(?!\d)",
    re.IGNORECASE,
)


def open_snapshots(series: object, timing: TimeOptions, read: ReadOptions) -> Snapshots:
    """One table or one file is an edge list with times. All else is snapshots already."""
    if read.weights is None:
        read = msgspec.structs.replace(read, weights="auto")
    if (table := _as_edge_table(series)) is None:
        listed = named_sources(series)
        head = list(islice(listed, 2))
        lone = head[0].item if len(head) == 1 else None
        if isinstance(lone, InputError):
            raise lone
        if not isinstance(lone, str | os.PathLike) or is_signature_file(lone):
            given = _chosen(chain(head, listed), _leaves_order_open(series), timing)
            return as_given(given, len(given) if isinstance(given, list) else listed.total, read)
        table = lone
    from rwt.analysis.series.cutting import cut_snapshots  # stored signatures need no Numba

    return cut_snapshots(table, timing, read)


def _chosen(given: Iterable[NamedSource], sort: bool, timing: TimeOptions) -> Iterable[NamedSource]:
    """The snapshots to judge, in order."""
    for name, value in msgspec.structs.asdict(timing).items():
        if name not in _FOR_SNAPSHOTS and value != getattr(TimeOptions(), name):
            raise OptionError(f"{name} goes with one edge list that has times, not with snapshots.")
    if sort:
        given = _in_time_order(list(given), timing)
    if timing.from_ is None and timing.to is None:
        return given
    sources = list(given)
    start = None if timing.from_ is None else _places(sources, "from", timing.from_)[0]
    return sources[start : None if timing.to is None else _places(sources, "to", timing.to)[-1] + 1]


def _as_edge_table(series: object) -> object:
    """A data frame, an open file, or rows of two ends and a time. None for anything else."""
    if hasattr(type(series), "columns") or hasattr(series, "readline"):
        return series
    rows = series[:1] if isinstance(series, np.ndarray) else series
    if not (
        isinstance(rows, np.ndarray | list | tuple) and len(rows) and all(map(_is_timed_edge, rows))
    ):
        return None
    columns = series.T if isinstance(series, np.ndarray) else zip(*rows, strict=True)
    try:
        return pa.table(list(columns), ["source", "target", "time"])
    except pa.ArrowException as error:
        raise InputError(f"Can't read the rows as edges with times: {error}.") from None


def _is_timed_edge(row: object) -> bool:
    if not isinstance(row, np.ndarray | list | tuple) or len(row) != 3:
        return False
    return isinstance(row[2], str) or not isinstance(row[2], Iterable)


def _leaves_order_open(series: object) -> bool:
    """Whether these are files in an order that nobody chose."""
    items = series if isinstance(series, list | tuple) else [series]
    paths = [os.fsdecode(item) for item in items if isinstance(item, str | os.PathLike)]
    # A shell lists files alphabetically, and most locales pass over case and punctuation.
    letters = [re.sub(r"[\W_]", "", path.casefold()) for path in paths]
    return len(paths) == len(items) and (paths == sorted(paths) or letters == sorted(letters))


def _in_time_order(sources: list[NamedSource], timing: TimeOptions) -> list[NamedSource]:
    """The files by the dates or numbers in their names, if the names differ in nothing else."""
    parts = [_DATE.split(source.name) for source in sources]
    if len({tuple(re.sub(r"\d+", "0", text) for text in each) for each in parts}) != 1:
        return sources
    days = np.zeros(len(sources))
    if len(parts[0]) > 1:
        texts = [re.sub(_MARK, "-", _DATE.findall(source.name)[0]) for source in sources]
        days, _, problem = read_dates(pa.array(texts), timing)
        for source in compress(sources, np.isnat(days)):
            raise InputError(f"The date in the name {source.name} {problem}.")
    keys = [(day, natural_order("".join(each))) for day, each in zip(days, parts, strict=True)]
    return [sources[at] for at in sorted(range(len(sources)), key=keys.__getitem__)]


def _places(sources: list[NamedSource], option: str, text: str) -> list[int]:
    """Where the snapshots' names hold the text."""
    part = re.compile(rf"(?<!\d){re.escape(text)}(?!\d)")  # day1 is no part of day10
    if found := [at for at, source in enumerate(sources) if part.search(source.name)]:
        return found
    known = f", and they run from {sources[0].name} to {sources[-1].name}" if sources else ""
    raise OptionError(f"Bad {option} {text!r}: no snapshot has that in its name{known}.")
