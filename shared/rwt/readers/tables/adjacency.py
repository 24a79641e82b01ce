"""Adjacency matrices, from whichever file or object: which row is which node."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rwt.readers.building.edges import Edges, Numbers, interleave, require_size
from rwt.readers.building.ids import CHUNK_ENDS, named_by
from rwt.readers.building.weights import as_weights
from rwt.readers.problems import Unreadable

# A square of numbers that is no wider than this may as well be edges with weights and times.
NARROW = 4
_TWO_SETS = "--format bipartite reads rows and columns as two sets of nodes"


def require_shape(shape: Sequence[int], given_format: str | None) -> None:
    if shape[0] != shape[1] and given_format != "bipartite":
        raise Unreadable(f"the matrix is {shape[0]:,} by {shape[1]:,}, not square; {_TWO_SETS}")
    require_size(sum(shape) if given_format == "bipartite" else shape[0])


def matrix_edges(chunks: list[Numbers], shape: Sequence[int], given_format: str | None) -> Edges:
    """From the row and the column of each entry that isn't zero."""
    require_shape(shape, given_format)
    if given_format != "bipartite":
        return Edges(chunks, shape[0], directed=None)
    for chunk in chunks:
        chunk[1::2] += shape[0]
    return Edges(chunks, sum(shape))


def labelled_edges(
    chunks: list[Numbers],
    shape: tuple[int, int],
    row_names: list[str] | None,
    column_names: list[str] | None,
    given_format: str | None,
) -> Edges:
    if row_names and column_names and given_format != "bipartite":
        in_step = list(map(_core, row_names)) == list(map(_core, column_names))
        if not in_step or set(row_names) == set(column_names):
            if set(row_names) != set(column_names) and given_format != "matrix":
                raise Unreadable(
                    f"the matrix's {shape[0]:,} rows and {shape[1]:,} columns have different "
                    f"names; --format matrix matches them by name, and {_TWO_SETS}"
                )
            if row_names != column_names:
                for chunk in chunks:
                    chunk[1::2] += shape[0]
                edges = Edges(chunks, sum(shape), directed=None)
                return named_by(edges, row_names + column_names, merge=True)
    edges = matrix_edges(chunks, shape, given_format)
    names = row_names or column_names
    return named_by(edges, names) if names and given_format != "bipartite" else edges


def _core(name: str) -> str:
    """What is left of a name when R or pandas has made a column name of it."""
    return re.sub(r"^[XV](?=\d)|[\W_]", "", name).casefold()


def sparse_edges(matrix: Any, given_format: str | None) -> Edges:
    if matrix.ndim != 2:
        raise Unreadable("a sparse matrix must have two dimensions")
    require_shape(matrix.shape, given_format)
    entries = matrix.tocoo(copy=False)
    return _entry_edges(entries.row, entries.col, entries.data, matrix.shape, given_format)


def dense_edges(
    matrix: Any, given_format: str | None, names: list[list[str]] | None = None
) -> Edges:
    """`names` are those of the rows and of the columns."""
    rows, columns = np.nonzero(matrix)
    return _entry_edges(rows, columns, matrix[rows, columns], matrix.shape, given_format, names)


def _entry_edges(
    rows: Any,
    columns: Any,
    values: Any,
    shape: tuple[int, int],
    given_format: str | None,
    names: list[list[str]] | None = None,
) -> Edges:
    present = (values != 0) & np.isfinite(values)  # NaN and infinity mean no edge too
    if not present.all():
        rows, columns, values = rows[present], columns[present], values[present]
    parts = [slice(at, at + CHUNK_ENDS) for at in range(0, len(rows), CHUNK_ENDS)]
    chunks = [interleave(rows[part], columns[part]) for part in parts]
    row_names, column_names = names or (None, None)
    edges = labelled_edges(chunks, shape, row_names, column_names, given_format)
    if (values != 1).any():
        weights = as_weights(np.abs(values) if values.dtype.kind == "c" else values)
        edges.weights = [weights[part] for part in parts]
    return edges
