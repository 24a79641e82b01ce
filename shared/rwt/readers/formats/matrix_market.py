"""Matrix Market, also with a damaged or missing banner, as Network Repository has it.

SciPy's reader refuses those, and can crash the interpreter on a last line that ends in a space.
"""

import numpy as np

from rwt.arrays import Array, Floats
from rwt.readers.building.edges import Edges, interleave, require_size
from rwt.readers.building.matrices import entry_weights, matrix_edges, require_shape
from rwt.readers.formats.preamble import counts, disagreement, first_row
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows

DIALECT = Dialect()
Entries = list[tuple[Array, Floats | None]]
"""Chunks of the entries that aren't zero: their rows and columns, and any values."""


def read(source: OpenFile) -> Edges:
    top = source.head[:200].lstrip().lower().splitlines()[:1]
    banner = top[0].decode(errors="ignore").split() if top and b"matrixmarket" in top[0] else []
    n_values = 0 if "pattern" in banner else 2 if "complex" in banner else 1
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
        entries = _array_entries(source, line, shape, symmetry, max(n_values, 1))
    else:
        require_size(0, sizes[-1])
        entries = _coordinate_entries(source, line, shape, sizes[-1], n_values, len(banner) > 3)
    if symmetry == "skew-symmetric":  # the sign tells only which triangle an entry is in
        entries = [(ends, None if values is None else abs(values)) for ends, values in entries]
    if symmetry and source.bipartite:
        entries += [_mirrored(*entry) for entry in entries]
    edges = matrix_edges([ends for ends, _ in entries], shape, source.options.format)
    if any(values is not None for _, values in entries):
        edges.weights = [
            entry_weights(np.ones(len(e) // 2) if v is None else v) for e, v in entries
        ]
    if symmetry or not banner:
        edges.directed, edges.unordered = False, bool(symmetry)
    edges.nodes.first_id = 1
    return edges


def _mirrored(ends: Array, values: Floats | None) -> tuple[Array, Floats | None]:
    apart = ends[0::2] != ends[1::2]
    return ends.reshape(-1, 2)[apart, ::-1].ravel(), None if values is None else values[apart]


def _values(rows: Rows, first: int, n_values: int) -> Floats:
    """A complex number counts by its size."""
    values = rows.entries(rows.columns(*range(first, first + n_values)))
    return np.hypot(values[0::2], values[1::2]) if n_values == 2 else values


def _coordinate_entries(
    source: OpenFile, line: int, shape: tuple[int, int], stated: int, n_values: int, sure: bool
) -> Entries:
    def work(rows: Rows) -> tuple[Array, Floats | None, int]:
        limits = shape[0] if shape[0] == shape[1] else np.tile(shape, len(rows))
        ends = rows.node_numbers(rows.columns(0, 1), limits)
        if not n_values or not (sure or (rows.widths > 2).all()):
            return ends, None, len(rows)
        values = _values(rows, 2, n_values)
        if not values.all():
            ends, values = ends[np.repeat(values != 0, 2)], values[values != 0]
        return ends, values, len(rows)

    parts = list(map_rows(source.blocks(line), DIALECT, work, line + 1))
    found = sum(count for *_, count in parts)
    if found != stated:
        raise disagreement(stated, found, "entries")
    return [part[:2] for part in parts]


def _array_entries(
    source: OpenFile, line: int, shape: tuple[int, int], symmetry: str | None, n_values: int
) -> Entries:
    """Values go column by column; a symmetric matrix has only those from the diagonal down."""
    parts = map_rows(source.blocks(line), DIALECT, lambda r: _values(r, 0, n_values), line + 1)
    values = np.concatenate(list(parts))
    skew = symmetry == "skew-symmetric"
    stated = shape[0] * (shape[0] + 1 - 2 * skew) // 2 if symmetry else shape[0] * shape[1]
    if len(values) != stated:
        raise disagreement(stated, len(values), "entries")
    heights = shape[0] - (np.arange(shape[1]) + skew) * bool(symmetry)
    places, column_ends = np.flatnonzero(values), heights.cumsum()
    columns = column_ends.searchsorted(places, side="right")
    return [(interleave(places - column_ends[columns] + shape[0], columns), values[places])]
