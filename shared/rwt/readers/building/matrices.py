"""Adjacency matrices, from whichever file or object: which row is which node."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rwt.arrays import Array
from rwt.readers.building.edges import Edges, Nodes, chunked, interleave, require_size
from rwt.readers.building.ids import named_by
from rwt.readers.problems import Unreadable, quoted

if TYPE_CHECKING:
    from scipy.sparse import sparray

# A square of numbers that is no wider than this may as well be edges with weights and times.
NARROW = 4
_MANGLED = re.compile(r"^[XV](?=\d)|[\W_]")
_TOTAL = re.compile(r"(?i:(grand |row |column )?totals?)|Sum|All")
_TWO_SETS = "--format bipartite reads rows and columns as two sets of nodes"


def require_shape(shape: Sequence[int], given_format: str | None) -> None:
    if shape[0] != shape[1] and given_format != "bipartite":
        raise Unreadable(f"the matrix is {shape[0]:,} by {shape[1]:,}, not square; {_TWO_SETS}")
    require_size(sum(shape) if given_format == "bipartite" else shape[0])


def core(name: str) -> str:
    """What is left of a name when R or pandas has made a column name of it."""
    return _MANGLED.sub("", name).casefold()


def sparse_edges(matrix: "sparray", given_format: str | None) -> Edges:
    if matrix.ndim != 2:
        raise Unreadable("a sparse matrix must have two dimensions")
    require_shape(matrix.shape, given_format)
    entries = matrix.tocoo(copy=False)
    return entry_edges(entries.row, entries.col, entries.data, matrix.shape, given_format)


def dense_edges(
    matrix: Array, given_format: str | None, names: list[list[str]] | None = None
) -> Edges:
    rows, columns = (present := matrix != 0).nonzero()
    return entry_edges(rows, columns, matrix[present], matrix.shape, given_format, names)


def entry_edges(
    rows: Array,
    columns: Array,
    values: Array,
    shape: tuple[int, int],
    given_format: str | None,
    names: list[list[str]] | None = None,
) -> Edges:
    """`names` are those of the rows and of the columns. Either list may be empty."""
    row_names, column_names = names or ([], [])
    present = (values != 0) & np.isfinite(values)  # NaN and infinity mean no edge too
    if row_names and column_names:
        values = values if present.all() else np.where(present, values, 0)
        shape = (
            shape[0] - _ends_in_totals(rows, columns, values, row_names, given_format),
            shape[1] - _ends_in_totals(columns, rows, values, column_names, given_format),
        )
        row_names, column_names = row_names[: shape[0]], column_names[: shape[1]]
        present &= (rows < shape[0]) & (columns < shape[1])
    if not present.all():
        rows, columns, values = rows[present], columns[present], values[present]
    edges = _named_edges(rows, columns, shape, row_names, column_names, given_format)
    if values.dtype != bool:
        edges.set_weights(np.asarray(abs(values) if values.dtype.kind == "c" else values, float))
    return edges


def _ends_in_totals(
    lines: Array, across: Array, values: Array, names: list[str], given_format: str | None
) -> bool:
    """Whether the last row, or column, holds the sums of the others, as a pivot table's does."""
    named, last = _TOTAL.fullmatch(names[-1]), lines == len(names) - 1
    sums = values[last]
    # Without the name, a few small numbers may add up by chance. With it, they may be rounded.
    tolerance = 0.05 if named else 1e-6 if len(names) > NARROW and len(set(sums)) > 1 else -1
    if abs(values.sum() - 2 * sums.sum()) <= tolerance * np.abs(sums).sum():
        gaps = np.bincount(across, np.where(last, -values, values))
        if np.abs(gaps).sum() <= tolerance * np.abs(sums).sum():
            return bool(len(sums))
    if named and not given_format:
        raise Unreadable(
            f"the matrix ends with {quoted(names[-1])}, which doesn't hold its sums; delete that "
            "margin, or read it as a node with --format matrix"
        )
    return False


def _named_edges(
    rows: Array,
    columns: Array,
    shape: tuple[int, int],
    row_names: list[str],
    column_names: list[str],
    given_format: str | None,
) -> Edges:
    """Names that rows and columns share are one set of nodes, and names apart are two."""
    height, two_sets = shape[0], given_format == "bipartite"
    in_step = not (row_names and column_names) or row_names == column_names
    in_step = in_step or list(map(core, row_names)) == list(map(core, column_names))
    apart = set(row_names).isdisjoint(column_names)
    if apart and height == shape[1] and not in_step:
        # One set of nodes may go by numbers down the side, or by shorter names along the top.
        mirrored = np.array_equal(
            np.sort(rows * height + columns), np.sort(columns * height + rows)
        )
        in_step = given_format == "matrix" or (mirrored and len(rows) < height**2)
        numbered = all(map(str.isdecimal, row_names)) or all(map(str.isdecimal, column_names))
        apart = not (mirrored or numbered or ((rows != columns).all() and len(rows) > 2 * height))
    if in_step or two_sets:
        require_shape(shape, given_format)
    if in_step and not two_sets:
        edges = Edges(chunked(interleave(rows, columns)), Nodes(height), directed=None)
        return named_by(edges, row_names or column_names)
    if not (two_sets or apart or set(row_names) == set(column_names) or given_format == "matrix"):
        raise Unreadable(
            f"the matrix's {height:,} rows and {shape[1]:,} columns have different names; "
            f"--format matrix reads them as one set of nodes, and {_TWO_SETS}"
        )
    edges = Edges(chunked(interleave(rows, columns + height)), Nodes(sum(shape)))
    edges.directed = False if two_sets or apart else None
    return named_by(edges, row_names + column_names, merge=not two_sets)
