"""Rows of values as a text table, so that one rule decides how they are read."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from rwt.readers.streams.open_file import OpenFile

TABLE_FORMATS = ("edges", "matrix", "adjlist")
_KEPT_FORMATS = (*TABLE_FORMATS, "bipartite")
_BATCH_ROWS = 2**14


def as_text(source: OpenFile, rows: Iterable[Iterable[object]]) -> OpenFile:
    """With a line for each row, so that a message's line is the row's number."""
    given = source.options.format if source.options.format in _KEPT_FORMATS else None
    options = replace(source.options, delimiter="\t", format=given)
    return OpenFile("table", _pieces(iter(rows)), options, notes=source.notes, encoding="utf-8")


def cell_text(value: object) -> str:
    if type(value) is float and value.is_integer():
        # A sheet keeps 15 digits, and shows so with an exponent.
        return str(int(value)) if abs(value) < 1e15 else f"{value:.15E}"
    return "" if value is None else " ".join(str(value).splitlines())


def _pieces(rows: Iterator[Iterable[object]]) -> Iterator[bytes]:
    while batch := [map(cell_text, row) for row in islice(rows, _BATCH_ROWS)]:
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(batch)
        yield text.getvalue().encode()
