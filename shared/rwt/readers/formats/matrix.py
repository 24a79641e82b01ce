"""Adjacency matrices as text, with or without names above the columns and beside the rows."""

import re
from typing import Any, NamedTuple

import numpy as np

from rwt.readers.building.edges import Edges, interleave
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns
from rwt.readers.tables.adjacency import NARROW, labelled_edges
from rwt.readers.tables.rows import Fields, Rows, map_rows
from rwt.readers.tables.sample import MAX_TITLE_ROWS, Sample, delimiter_name, take_sample
from rwt.readers.tables.spelling import MISSING

_TRUE, _FALSE = ("TRUE", "True", "true", "x", "X"), ("FALSE", "False", "false", *sorted(MISSING))
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_ONE = re.compile(r"1([.,]0*)?([eE]\+0+)?")
_ZERO = re.compile(r"[-+]?[0.,]*([eE][-+]?\d+)?")


class _Frame(NamedTuple):
    top: int
    """The first row under any titles."""
    column_names: list[str] | None
    row_names: bool


def _is_entry(cell: str) -> bool:
    return not cell or cell in _TRUE or cell in _FALSE or bool(_NUMBER.fullmatch(cell))


def _is_zero(cell: str) -> bool:
    return cell in _FALSE or bool(_ZERO.fullmatch(cell))


def _is_zero_or_one(cell: str) -> bool:
    return _is_zero(cell) or cell in _TRUE or bool(_ONE.fullmatch(cell))


def _frame(source: OpenFile, sample: Sample) -> _Frame:
    """Which rows and columns hold names rather than entries."""
    at = 0
    for row in sample.rows[: min(MAX_TITLE_ROWS, len(sample.rows) - 1)]:
        if all(map(_is_entry, row)) or (len(row) >= sample.width - 1 and sum(map(bool, row)) > 1):
            break
        at += 1
    top, *rest = sample.rows[at:]
    firsts = [row[0] for row in rest]
    words_beside = not all(map(_is_entry, firsts))
    corner = len(top) == sample.width - 1 or (not top[0] and all(top[1:-1]) and all(firsts))
    names_twice = len(set(firsts)) == len(firsts) > 2 and firsts == top[1 : len(firsts) + 1]
    header = source.options.header
    if header is None:
        numbered = top in ([str(start + i) for i in range(len(top))] for start in (0, 1))
        header = (
            corner
            or not all(map(_is_entry, top[words_beside:]))
            or (numbered and sample.n_rows - at == len(top) + 1)
        )
    if not header:
        return _Frame(at, None, words_beside)
    row_names = corner or words_beside or names_twice
    return _Frame(at, top[row_names and len(top) >= sample.width :], row_names)


def looks_like_one(source: OpenFile, sample: Sample) -> bool:
    """Whether a table with no stated format is a matrix rather than a list of edges."""
    if source.options.columns or sample.width < 3 or len(sample.rows) < 2:
        return False
    if sample.width > NARROW and not sample.has_named_header and _mostly_flags(sample.rows[1:]):
        return True  # even with a stray word in it, since as edges it would have two nodes
    if not all(map(_is_entry, sample.rows[-1][1:])):
        return False
    top, names, row_names = _frame(source, sample)
    body = sample.rows[top + (names is not None) :]
    trailing = not any(row[-1] for row in sample.rows)
    cells = [row[row_names : len(row) - trailing] for row in body]
    if not body or any(len(row) != sample.width for row in body):
        return False
    width, height = len(cells[0]), sample.n_rows - len(sample.rows) + len(body)
    if width <= NARROW and height > 9 * NARROW and not row_names:
        return False  # the common case: long and narrow
    if not all(_is_entry(cell) for row in cells for cell in row):
        return False
    if names and row_names and len(body) > 1 and {row[0] for row in body} <= set(names):
        return names != ["0", "1"]  # pandas's names for two columns
    if width < 3 or (names and not row_names and _names_endpoints(names)):
        return False
    if all(_is_zero_or_one(cell) for row in cells for cell in row):
        return width == height or width > NARROW or (row_names and names is not None)
    if width == height and all(_is_zero(row[at]) for at, row in enumerate(cells)):
        if width <= NARROW and not row_names:
            source.notes.append(
                "read it as an adjacency matrix; --format edges reads rows as edges"
            )
        return True
    return width > NARROW and not _begins_with_ids(body if row_names and not names else cells)


def _mostly_flags(rows: list[list[str]]) -> bool:
    flags = [_is_zero_or_one(cell) for row in rows for cell in row[1:NARROW]]
    return len(rows) > NARROW and sum(flags) > 0.9 * len(flags) and len(rows) < 2 * len(rows[0])


def _names_endpoints(names: list[str]) -> bool:
    """`id1, id2` does, but not as the start of `id1, id2, id3`."""
    stems = {columns.words(name)[:-1] for name in names}
    return (
        columns.surely_header(names)
        or columns.has_weights(names[2:])
        or (bool(columns.named_pairs(names)) and len(stems) > 1)
    )


def _begins_with_ids(cells: list[list[str]]) -> bool:
    """Among ids, few are zero and none is a fraction."""
    fractions = any(re.search(r"\.\d*[1-9]\d*$", cell) for row in cells for cell in row[:2])
    return not fractions and 4 * sum(all(map(_is_zero, row[:2])) for row in cells) < len(cells)


def read(source: OpenFile) -> Edges:
    sample = take_sample(source)
    if not sample.rows:
        raise Unreadable("it has no rows")
    top, names, named = _frame(source, sample)
    width = sample.width if len(sample.rows) > 1 else len(sample.rows[0])
    first_line = sample.lines[top] + (names is not None)
    n_columns = width - named
    if not any(row[-1] for row in sample.rows) and (names or sample.n_rows != n_columns):
        n_columns, names = n_columns - 1, names and names[:-1]  # each row ends in a delimiter

    def work(rows: Rows) -> tuple[Any, Any, list[str], int, bool]:
        if (rows.widths != width).any():
            raise rows.problem((rows.widths != width).argmax(), f"doesn't have {width} fields")
        places = np.arange(len(rows) * width).reshape(-1, width)[:, named : named + n_columns]
        cells = rows.fields.take(places.ravel())
        filled = np.flatnonzero(nonzero_entries(rows, cells))
        weighted = not all(map(_is_zero_or_one, cells.take(filled[:99]).texts()))
        labels = rows.columns(0).texts() if named else []
        return *np.divmod(filled, max(n_columns, 1)), labels, len(rows), weighted

    n_rows, row_names, chunks, weighted = 0, [], [], False
    for part in map_rows(source.blocks(first_line), sample.dialect, work, first_line + 1):
        chunks.append(interleave(part[0] + n_rows, part[1]))
        row_names += part[2]
        n_rows += part[3]
        weighted |= part[4]
    if names is not None and len(names) != n_columns:
        raise Unreadable(f"its header has {len(names):,} names for {n_columns:,} columns")
    edges = labelled_edges(
        chunks, (n_rows, n_columns), row_names or None, names, source.options.format
    )
    edges.weighted = weighted
    delimiter = delimiter_name(sample.dialect.delimiter)
    edges.details |= {"format": "matrix", "header": names is not None, "delimiter": delimiter}
    return edges


def nonzero_entries(rows: Rows, cells: Fields) -> Any:
    return rows.entries(cells) != 0
