"""NumPy arrays and Python sequences: pairs of ids, or an adjacency matrix."""

from collections.abc import Iterable
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from rwt.options import ReadOptions
from rwt.options import is_missing as is_missing
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.building.ids import (
    CHUNK_ENDS,
    Ids,
    edges_between,
    id_text,
    narrowed,
    separate_sides,
)
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.tables.adjacency import NARROW, dense_edges
from rwt.readers.tables.columns import endpoint_columns
from rwt.readers.tables.endpoints import require_ids
from rwt.readers.tables.sample import SAMPLE_ROWS


def array_edges(array: Any, options: ReadOptions, notes: list[str]) -> Edges:
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise Unreadable("the array has masked values")
    array = np.asarray(array)
    if array.dtype.names:
        first, second = endpoint_columns(
            array.dtype.names, len(array.dtype), options.columns, notes
        )
        pairs = zip(*(array[array.dtype.names[c]].tolist() for c in (first, second)), strict=True)
        return sequence_edges(pairs, ReadOptions(format=options.format), notes)
    if not array.size:
        return Edges([], 0)
    if array.ndim != 2:
        raise Unreadable(f"the array's shape is {array.shape}, where edges need (m, 2)")
    if _is_matrix(array, options):
        return dense_edges(array, options.format)
    if len(array) == 2 and array.shape[1] > 3 and not options.columns:
        array = array.T  # an `edge_index`
    elif _is_doubtful(array.shape) and not options.columns and options.format != "edges":
        raise Unreadable(
            f"an array of shape {array.shape} can be read in several ways; pass an (m, 2) "
            "array of edges, or say format='matrix' or columns=(0, 1)"
        )
    first, second = endpoint_columns(None, array.shape[1], options.columns, notes)
    if array.shape[1] < 2:
        raise Unreadable("the array has one column, where edges need two")
    _require_ids(array, options)
    edges = _pair_edges(array if array.shape[1] == 2 and first == 0 else array[:, [first, second]])
    edges.weighted = array.shape[1] > 2
    return separate_sides(edges) if options.format == "bipartite" else edges


def _require_ids(rows: Any, options: ReadOptions) -> None:
    if len(rows) and len(rows[0]) > 2 and not options.columns and options.format != "bipartite":
        require_ids(rows[:SAMPLE_ROWS], (0, 1), None)


def _is_doubtful(shape: tuple[int, ...]) -> bool:
    """Edges may have a weight and a time, but a wider or a square array is hardly edges."""
    return shape[1] > NARROW or shape in ((2, 3), (3, 3), (4, 4))


def _is_matrix(array: Any, options: ReadOptions) -> bool:
    if array.dtype.kind not in "biufc" or options.columns or options.format == "edges":
        return False
    n_rows, n_columns = array.shape
    if options.format == "matrix" or array.dtype.kind == "b":
        return True
    if options.format == "bipartite":
        return bool(n_columns > 2)
    if n_rows != n_columns or n_rows == 2:
        return False
    return bool(n_rows > NARROW or not array.diagonal().any() or np.isin(array, (0, 1)).all())


def whole_values(values: Any, first_row: int = 0) -> Any:
    """Ids as int64, or None if some aren't such integers. The first axis is the rows."""
    if values.dtype.kind == "f":
        if np.isnan(values).any():
            row = first_row + int(np.isnan(values).reshape(len(values), -1).any(axis=1).argmax())
            raise Unreadable(f"row {row:,} (from 0) lacks an endpoint")
        if np.abs(values).max(initial=0) > 2.0 ** (np.finfo(values.dtype).nmant + 1):
            raise Unreadable(f"ids this large have lost digits as {values.dtype}; use integers")
        return values.astype(np.int64) if (values == values.round()).all() else None
    fits = values.dtype.kind == "i" or (values.dtype.kind == "u" and values.max(initial=0) < 2**63)
    return values if fits else None


def _pair_edges(pairs: Any) -> Edges:
    values = whole_values(pairs)
    if values is None:
        return _object_edges(pairs.ravel().tolist())
    ids = Ids()
    for at in range(0, len(values), CHUNK_ENDS // 2):
        ids.add(narrowed(values[at : at + CHUNK_ENDS // 2]).ravel())
    return ids.edges()


def numbered_edges(pairs: Any, n_nodes: int) -> Edges:
    """Pairs of numbers below `n_nodes`, each of which is a node."""
    require_size(n_nodes)
    if pairs.size and not (
        pairs.shape[1:] == (2,)
        and pairs.dtype.kind in "iu"
        and 0 <= pairs.min() <= pairs.max() < n_nodes
    ):
        raise Unreadable(f"its edges are not pairs of numbers below {n_nodes:,}")
    return Edges([pairs.astype(np.int32, order="C").ravel()], n_nodes)


def sequence_edges(items: Iterable[Any], options: ReadOptions, notes: list[str]) -> Edges:
    rows = items if isinstance(items, list) else list(items)
    kinds = set(map(type, rows))
    if any(issubclass(k, str | bytes | dict) or not hasattr(k, "__len__") for k in kinds):
        row = next(
            r for r in rows if isinstance(r, str | bytes | dict) or not hasattr(r, "__len__")
        )
        raise Unreadable(f"{quoted(row)} is not a pair of nodes")
    widths = set(map(len, rows))
    if widths <= {2} and not options.columns and options.format != "matrix":
        edges = _object_edges(list(chain.from_iterable(rows)))
        return separate_sides(edges) if options.format == "bipartite" else edges
    if widths == {len(rows)} or (options.format == "matrix" and len(widths) == 1):
        numeric = all(isinstance(cell, Real | np.bool_) for row in rows for cell in row)
        if numeric and _is_matrix(matrix := np.array(rows), options):
            return dense_edges(matrix, options.format)
    if not rows:
        return Edges([], 0)
    first, second = endpoint_columns(None, max(widths), options.columns, notes)
    for number, row in enumerate(rows):
        if len(row) <= max(first, second):
            raise Unreadable(f"row {number:,} (from 0), {quoted(row)}, lacks an endpoint")
        if len(row) > NARROW and not options.columns:
            raise Unreadable(f"row {number:,} (from 0), {quoted(row)}, is not a pair of nodes")
    _require_ids(rows, options)
    pairs = [(row[first], row[second]) for row in map(tuple, rows)]
    edges = sequence_edges(pairs, ReadOptions(format=options.format), notes)
    edges.weighted = max(widths) > 2
    return edges


def _object_edges(ends: list[Any]) -> Edges:
    kinds = set(map(type, ends))
    if kinds == {int} and min(ends) >= -(2**63) and max(ends) < 2**63:
        return _pair_edges(np.array(ends, np.int64).reshape(-1, 2))
    if not kinds <= {str, int}:
        ends = [None if is_missing(end) else id_text(end) for end in ends]
    for missing in (None, ""):
        if missing in ends:
            raise Unreadable(f"row {ends.index(missing) // 2:,} (from 0) lacks an endpoint")
    return edges_between(ends)
