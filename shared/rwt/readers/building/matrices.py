"""Adjacency matrices, from whichever file or object: which row is which node."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rwt.arrays import Array, Floats
from rwt.frames import constant_array
from rwt.readers.building.edges import Edges, Nodes, Numbers, chunked, interleave, require_size
from rwt.readers.building.ids import named_by
from rwt.readers.building.weights import as_weights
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


def matrix_edges(chunks: list[Numbers], shape: Sequence[int], given_format: str | None) -> Edges:
    """From the row and the column of each entry that isn't zero."""
    require_shape(shape, given_format)
    if given_format != "bipartite":
        return Edges(chunks, Nodes(shape[0]), directed=None)
    for chunk in chunks:
        chunk[1::2] += shape[0]
    return Edges(chunks, Nodes(sum(shape)))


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
    """`names` are those of the rows and of the columns."""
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
    chunks = chunked(interleave(rows, columns))
    edges = _named_edges(chunks, shape, row_names, column_names, given_format)
    if values.dtype != bool:
        edges.set_weights(entry_weights(values))
    return edges


def entry_weights(values: Array) -> Floats:
    """A matrix's values. Ones become a constant view, which the builder need not sort."""
    if (values == 1).all():
        return constant_array(np.float64(1), len(values))
    return as_weights(np.abs(values) if values.dtype.kind == "c" else values)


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
    chunks: list[Numbers],
    shape: tuple[int, int],
    row_names: list[str],
    column_names: list[str],
    given_format: str | None,
) -> Edges:
    """Names that rows and columns share are one set of nodes, and names apart are two."""
    both = row_names + column_names
    in_step = not (row_names and column_names) or row_names == column_names
    in_step = in_step or list(map(core, row_names)) == list(map(core, column_names))
    apart = set(row_names).isdisjoint(column_names)
    if given_format == "bipartite":
        edges = matrix_edges(chunks, shape, given_format)
        return named_by(edges, both) if len(both) == sum(shape) and apart else edges
    if apart and shape[0] == shape[1] and not in_step:
        # One set of nodes may go by numbers down the side, or by shorter names along the top.
        ends = np.concatenate([np.empty(0, np.int64), *chunks]).reshape(-1, 2)
        mirrored = np.array_equal(np.sort(ends @ [shape[0], 1]), np.sort(ends @ [1, shape[0]]))
        in_step = given_format == "matrix" or (mirrored and len(ends) < shape[0] ** 2)
        loops = np.count_nonzero(ends[:, 0] == ends[:, 1])
        numbered = all(map(str.isdecimal, row_names)) or all(map(str.isdecimal, column_names))
        apart = not (mirrored or numbered or (not loops and len(ends) > 2 * shape[0]))
    if in_step:
        edges = matrix_edges(chunks, shape, given_format)
        return named_by(edges, row_names or column_names) if both else edges
    if not apart and set(row_names) != set(column_names) and given_format != "matrix":
        raise Unreadable(
            f"the matrix's {shape[0]:,} rows and {shape[1]:,} columns have different names; "
            f"--format matrix reads them as one set of nodes, and {_TWO_SETS}"
        )
    for chunk in chunks:
        chunk[1::2] += shape[0]
    return named_by(
        Edges(chunks, Nodes(sum(shape)), directed=False if apart else None), both, merge=True
    )
