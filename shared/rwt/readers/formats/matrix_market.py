"""Matrix Market, also with a damaged or missing banner, as Network Repository has it.

SciPy's reader takes `0,5` for 0, fills a symmetric array that is cut short with zeros, and can
crash the interpreter. So the entries are read as any rows are.
"""

import numpy as np

from rwt.arrays import Array, Ints32
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.building.matrices import entry_edges, require_shape
from rwt.readers.formats.numbered import counts, disagreement, first_row
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows


def read(source: OpenFile) -> Edges:
    top = b"".join(source.head[:200].lstrip().lower().splitlines()[:1]).decode(errors="ignore")
    banner = top.split() if "matrixmarket" in top else []
    dense, skew = "array" in banner, "skew-symmetric" in banner
    symmetric = skew or "symmetric" in banner or "hermitian" in banner
    cells, line = first_row(source, Dialect())
    allowed = range(2, 3) if dense else range(3 if banner else 2, 4)
    sizes = counts(cells, allowed, "rows columns" if dense else "rows columns entries", line)
    height, width = shape = sizes[0], sizes[1 if dense else -2]
    if symmetric and height != width:
        raise Unreadable("a symmetric matrix must be square", line)
    require_shape(shape, source.options.format)
    require_size(0, sizes[-1])

    def values_at(rows: Rows, at: int) -> Array:
        if "complex" in banner:
            return rows.entries(rows.columns(at, at + 1)).view(complex)
        if "pattern" in banner or (len(banner) <= 3 and (rows.widths <= at).any()):
            return np.ones(len(rows), bool)
        values = rows.entries(rows.columns(at))
        return abs(values) if skew else values  # where the sign tells only the triangle

    def entries(rows: Rows) -> tuple[Ints32, Array]:
        if dense:
            return np.empty(0, np.int32), values_at(rows, 0)
        limits = height if height == width else np.tile(shape, len(rows))
        return rows.node_numbers(rows.columns(0, 1), limits), values_at(rows, 2)

    parts = map_rows(source.blocks(line), Dialect(), entries, line + 1)
    ends, values = map(np.concatenate, zip(*parts, strict=True))
    in_array = height * (height + 1 - 2 * skew) // 2 if symmetric else height * width
    if len(values) != (stated := in_array if dense else sizes[-1]):
        raise disagreement(stated, len(values), "entries")
    rows, columns = ends[0::2], ends[1::2]
    if dense:  # by columns; a symmetric matrix has only the entries from the diagonal down
        columns, rows = (
            np.triu_indices(height, skew) if symmetric else np.divmod(np.arange(stated), height)
        )
    if symmetric and source.bipartite:
        values = np.append(values, values * (rows != columns))
        rows, columns = np.append(rows, columns), np.append(columns, rows)
    edges = entry_edges(rows, columns, values, shape, source.options.format)
    if symmetric or not banner:
        edges.directed, edges.unordered = False, symmetric
    edges.nodes.first_id = 1
    return edges
