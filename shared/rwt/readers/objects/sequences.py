"""Python's own containers: rows of edges, `(sources, targets)`, or the rows of a matrix."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges
from rwt.readers.building.matrices import NARROW, dense_edges
from rwt.readers.objects.arrays import (
    column_edges,
    finish_table,
    is_matrix,
    listed_edges,
    says_rows,
)
from rwt.readers.objects.tensors import as_array
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.tables.layout import endpoints_of


def sequence_edges(items: Iterable[Any], options: ReadOptions, notes: list[str]) -> Edges:
    rows = items if isinstance(items, list) else list(items)
    kinds = set(map(type, rows))
    if not all(map(_is_row_type, kinds)) or (
        not kinds <= {tuple, list} and any(getattr(row, "ndim", 1) != 1 for row in rows)
    ):
        row = next(r for r in rows if not _is_row_type(type(r)) or getattr(r, "ndim", 1) != 1)
        raise Unreadable(f"{quoted(row)} is not a pair of nodes")
    widths = set(map(len, rows))
    if len(widths) == 1 and _are_columns(rows, isinstance(items, tuple), options):
        columns = [as_array(c) if hasattr(c, "ndim") else np.fromiter(c, object) for c in rows]
        edges = column_edges(*columns[:2])
        return finish_table(
            edges, ["", "", "weight"][: len(rows)], (0, 1), columns.__getitem__, options
        )
    if widths == {len(rows)} or (options.format == "matrix" and len(widths) == 1):
        numeric = all(isinstance(cell, Real | np.bool_) for row in rows for cell in row)
        if numeric and is_matrix(matrix := np.array(rows), options):
            return dense_edges(matrix, options.format)
    return _row_edges(rows, widths, options, notes) if rows else Edges([], 0)


def _is_row_type(kind: type) -> bool:
    is_text = issubclass(kind, str | bytes | bytearray | np.generic)
    return (issubclass(kind, Sequence | Set) or hasattr(kind, "__array__")) and not is_text


def _are_columns(rows: list[Any], in_tuple: bool, options: ReadOptions) -> bool:
    """Whether these are `(sources, targets)` or `(sources, targets, weights)`, and not edges."""
    if len(rows) not in (2, 3) or says_rows(options) or options.format == "matrix":
        return False
    length, arrays = len(rows[0]), all(hasattr(row, "ndim") for row in rows)
    if len(rows) == 3:
        return in_tuple and (length > NARROW or (arrays and length != 3))
    if length > NARROW or (in_tuple and arrays):
        return True
    if length == 2 or len({isinstance(cell, str) for cell in chain(*rows)}) > 1:
        return False
    cells = list(chain(*rows))
    if length > 2 and any(isinstance(cell, Mapping | float) or cell is None for cell in cells):
        return False  # weights or attributes
    if in_tuple and not isinstance(rows[0], tuple):
        return True
    if length > 2 and options.weights is not True:
        raise Unreadable(
            f"two rows of {length} may be two edges or the ends of {length}; say columns=(0, 1) "
            "for two edges, or pass zip(sources, targets)"
        )
    return False


def _row_edges(rows: list[Any], widths: set[int], options: ReadOptions, notes: list[str]) -> Edges:
    width, names = max(widths), getattr(rows[0], "_fields", None)
    if widths == {2} and not options.columns and not names:
        edges = listed_edges(list(chain.from_iterable(rows)))
        return finish_table(edges, ["", ""], (0, 1), rows.__getitem__, options)
    rows = list(map(tuple, rows))
    first, second = ends = endpoints_of(rows, names or [""] * width, options)
    if min(widths) <= max(ends) or (width > NARROW and not options.columns and not names):
        for number, row in enumerate(rows):
            if len(row) <= max(ends):
                raise Unreadable(f"row {number:,} (from 0), {quoted(row)}, lacks an endpoint")
            if len(row) > NARROW and not options.columns:
                raise Unreadable(f"row {number:,} (from 0), {quoted(row)}, is not a pair of nodes")
    edges = listed_edges([end for row in rows for end in (row[first], row[second])])
    if not any(isinstance(row[-1], dict) for row in rows if len(row) > 2):
        return finish_table(
            edges,
            names or [""] * width,
            ends,
            lambda at: [row[at] if at < len(row) else None for row in rows],
            options,
        )
    # As networkx lists them: attributes come last.
    records = [row[-1] if isinstance(row[-1], dict) else {} for row in rows]
    keys = [None] * width + list(dict.fromkeys(chain.from_iterable(records)))
    return finish_table(
        edges,
        ["" if key is None else str(key) for key in keys],
        range(width),
        lambda at: [record.get(keys[at]) for record in records],
        options,
    )
