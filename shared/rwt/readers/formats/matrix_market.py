"""Matrix Market, also with a damaged or missing banner, as Network Repository has it.

SciPy's reader refuses those, and can crash the interpreter on a last line that ends in a space.
"""

from typing import Any

import numpy as np

from rwt.readers.building.edges import Edges, interleave, require_size
from rwt.readers.formats.preamble import counts, disagreement, first_row
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.adjacency import matrix_edges, require_shape
from rwt.readers.tables.rows import Dialect, Rows, map_rows

DIALECT = Dialect()


def read(source: OpenFile) -> Edges:
    top = source.head[:200].lstrip().lower().splitlines()[:1]
    banner = top[0].decode(errors="ignore").split() if top and b"matrixmarket" in top[0] else []
    n_values = 2 if "complex" in banner else int(bool({"real", "integer", "double"} & set(banner)))
    symmetry = next((word for word in banner if "symmetric" in word or word == "hermitian"), None)
    cells, line = first_row(source, DIALECT)
    dense = "array" in banner
    allowed = range(2, 3) if dense else range(3 if banner else 2, 4)
    sizes = counts(cells, allowed, "rows columns" if dense else "rows columns entries", line)
    shape = (sizes[0], sizes[1] if dense else sizes[-2])
    if symmetry and shape[0] != shape[1]:
        raise Unreadable("a symmetric matrix must be square", line)
    require_shape(shape, source.options.format)
    if dense:
        chunks = _array_entries(source, line, shape, symmetry, max(n_values, 1))
    else:
        require_size(0, sizes[-1])
        chunks = _coordinate_entries(source, line, shape, sizes[-1], n_values if banner else None)
    if symmetry and source.bipartite:
        chunks += [interleave(chunk[1::2], chunk[0::2]) for chunk in chunks]
    edges = matrix_edges(chunks, shape, source.options.format)
    edges.weighted = n_values > 0
    if symmetry or not banner:
        edges.directed = False
    return edges


def _nonzero(rows: Rows, first: int, n_values: int) -> Any:
    values = rows.columns(*range(first, first + n_values))
    return rows.entries(values).reshape(-1, n_values).any(axis=1)


def _coordinate_entries(
    source: OpenFile, line: int, shape: tuple[int, int], stated: int, n_values: int | None
) -> list[Any]:
    def work(rows: Rows) -> tuple[Any, int]:
        limits = shape[0] if shape[0] == shape[1] else np.tile(shape, len(rows))
        ends = rows.node_numbers(rows.columns(0, 1), limits)
        count = int((rows.widths > 2).all()) if n_values is None else n_values
        return ends[np.repeat(_nonzero(rows, 2, count), 2)] if count else ends, len(rows)

    parts = list(map_rows(source.blocks(line), DIALECT, work, line + 1))
    found = sum(count for _, count in parts)
    if found != stated:
        raise disagreement(stated, found, "entries")
    return [ends for ends, _ in parts]


def _array_entries(
    source: OpenFile, line: int, shape: tuple[int, int], symmetry: str | None, n_values: int
) -> list[Any]:
    """Values go column by column; a symmetric matrix has only those from the diagonal down."""
    parts = map_rows(
        source.blocks(line), DIALECT, lambda rows: _nonzero(rows, 0, n_values), line + 1
    )
    filled = np.concatenate(list(parts))
    skew = symmetry == "skew-symmetric"
    stated = shape[0] * (shape[0] + 1 - 2 * skew) // 2 if symmetry else shape[0] * shape[1]
    if len(filled) != stated:
        raise disagreement(stated, len(filled), "entries")
    heights = shape[0] - (np.arange(shape[1]) + skew) * bool(symmetry)
    places, column_ends = np.flatnonzero(filled), heights.cumsum()
    columns = column_ends.searchsorted(places, side="right")
    return [interleave(places - column_ends[columns] + shape[0], columns)]
