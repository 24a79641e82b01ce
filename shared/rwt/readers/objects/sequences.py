"""Python's own containers: rows of edges, `(sources, targets)`, or the rows of a matrix."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, Nodes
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


def sequence_edges(items: Iterable[object], options: ReadOptions) -> Edges:
    rows: list[Any] = items if isinstance(items, list) else list(items)
    kinds = set(map(type, rows))
    odd_kinds = {kind for kind in kinds if not _is_row_type(kind)}
    for row in () if kinds <= {tuple, list} else rows:
        if type(row) in odd_kinds or getattr(row, "ndim", 1) != 1:
            raise Unreadable(f"{quoted(row)} is not a pair of nodes")
    widths = set(map(len, rows))
    if widths == {len(rows)} or (options.format == "matrix" and len(widths) == 1):
        numeric = all(isinstance(cell, Real | np.bool_) for row in rows for cell in row)
        if numeric and is_matrix(matrix := np.array(rows), options):
            return dense_edges(matrix, options.format)
    if len(widths) == 1 and _are_columns(rows, isinstance(items, tuple), options):
        columns = [as_array(c) if hasattr(c, "ndim") else np.fromiter(c, object) for c in rows]
        edges, names = column_edges(*columns[:2]), ["", "", "weight"][: len(rows)]
        return finish_table(edges, names, (0, 1), columns.__getitem__, options)
    return _row_edges(rows, widths, options) if rows else Edges([], Nodes(0))


def _is_row_type(kind: type) -> bool:
    is_text = issubclass(kind, str | bytes | bytearray | np.generic)
    return (issubclass(kind, Sequence | Set) or hasattr(kind, "__array__")) and not is_text


def _are_columns(rows: list[Any], in_tuple: bool, options: ReadOptions) -> bool:
    """Whether these are `(sources, targets)` or `(sources, targets, weights)`, and not edges."""
    if len(rows) not in (2, 3) or says_rows(options) or options.format == "matrix":
        return False
    length, arrays = len(rows[0]), all(hasattr(row, "ndim") for row in rows)
    if length > NARROW or (in_tuple and arrays and length != 3):
        return in_tuple or len(rows) == 2
    # An edge's row may mix names with numbers, or end in a weight or in attributes.
    mixed = any(len({isinstance(cell, str) for cell in row}) > 1 for row in rows)
    ends = chain(*rows[:2])
    weighted = not arrays and any(isinstance(cell, Mapping | float | None) for cell in ends)
    if length == 2 or mixed or weighted or (len(rows) == 3 and not in_tuple):
        return False
    if in_tuple and not isinstance(rows[0], tuple) and (len(rows), length) != (3, 3):
        return True
    if length > 2 and options.weights is not True:
        raise Unreadable(
            f"{len(rows)} rows of {length} may be {len(rows)} edges or the columns of {length}; "
            "say columns=(0, 1) if each is an edge, or else pass zip(*columns)"
        )
    return False


def _row_edges(rows: list[Any], widths: set[int], options: ReadOptions) -> Edges:
    width = max(widths)
    names = getattr(rows[0], "_fields", [""] * width)
    named = options.columns or any(names)
    if widths == {2} and not named:
        edges = listed_edges(list(chain.from_iterable(rows)))
        return finish_table(edges, ["", ""], (0, 1), rows.__getitem__, options)
    rows = list(map(tuple, rows))
    first, second = ends = endpoints_of(rows, names, options)
    if min(widths) <= max(ends) or (width > NARROW and not named):
        for number, row in enumerate(rows):
            if len(row) <= max(ends):
                raise Unreadable(f"row {number:,} (from 0), {quoted(row)}, lacks an endpoint")
            if len(row) > NARROW and not options.columns:
                raise Unreadable(f"row {number:,} (from 0), {quoted(row)}, is not a pair of nodes")
    edges = listed_edges([end for row in rows for end in (row[first], row[second])])
    # networkx lists an edge's attributes last. Their keys count as further columns.
    records = [row[-1] for row in rows if isinstance(row[-1], dict)]
    keys = list(dict.fromkeys(chain.from_iterable(records)))

    def column(at: int) -> list[object]:
        if at >= width:
            return [r[-1].get(keys[at - width]) if isinstance(r[-1], dict) else None for r in rows]
        return [row[at] if at < len(row) else None for row in rows]

    taken = range(width) if records else ends
    return finish_table(edges, [*names, *map(str, keys)], taken, column, options)
