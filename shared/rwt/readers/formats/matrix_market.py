"""Matrix Market, also with a damaged or missing banner, as Network Repository has it.

SciPy's reader takes `0,5` for 0, fills a symmetric array that is cut short with zeros, and can
crash the interpreter. So the entries are read as any rows are.
"""

import numpy as np

from rwt.arrays import Floats, Ints32, Mask
from rwt.readers.building.edges import Edges, interleave, require_size
from rwt.readers.building.matrices import entry_weights, matrix_edges, require_shape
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

    def values_at(rows: Rows, at: int) -> Floats:
        if "complex" in banner:  # such a number counts by its size
            return abs(rows.entries(rows.columns(at, at + 1)).view(complex))
        values = rows.entries(rows.columns(at))
        return abs(values) if skew else values  # where the sign tells only the triangle

    def entries(rows: Rows) -> tuple[Ints32, Floats | None]:
        limits = height if height == width else np.tile(shape, len(rows))
        has_values = "pattern" not in banner and (len(banner) > 3 or (rows.widths > 2).all())
        ends = rows.node_numbers(rows.columns(0, 1), limits)
        return ends, values_at(rows, 2) if has_values else None

    blocks = source.blocks(line)
    parts: list[tuple[Ints32, Floats | None]]
    if dense:  # by columns; a symmetric matrix has only the entries from the diagonal down
        values = np.concatenate([*map_rows(blocks, Dialect(), lambda r: values_at(r, 0), line + 1)])
        stated = height * (height + 1 - 2 * skew) // 2 if symmetric else height * width
        if len(values) != stated:
            raise disagreement(stated, len(values), "entries")
        places = np.flatnonzero(values)
        column_ends = (height - (np.arange(width) + skew) * symmetric).cumsum()
        columns = column_ends.searchsorted(places, side="right")
        parts = [(interleave(places - column_ends[columns] + height, columns), values[places])]
    else:
        parts = list(map_rows(blocks, Dialect(), entries, line + 1))
        if (found := sum(len(ends) for ends, _ in parts) // 2) != sizes[-1]:
            raise disagreement(sizes[-1], found, "entries")
        parts = [(e, v) if v is None or v.all() else _chosen(e, v, v != 0) for e, v in parts]
    if symmetric and source.bipartite:
        parts += [_chosen(e.reshape(-1, 2)[:, ::-1], v, e[0::2] != e[1::2]) for e, v in parts]
    edges = matrix_edges([ends for ends, _ in parts], shape, source.options.format)
    if any(values is not None for _, values in parts):
        edges.weights = [entry_weights(np.ones(len(e) // 2) if v is None else v) for e, v in parts]
    if symmetric or not banner:
        edges.directed, edges.unordered = False, symmetric
    edges.nodes.first_id = 1
    return edges


def _chosen(ends: Ints32, values: Floats | None, mask: Mask) -> tuple[Ints32, Floats | None]:
    return ends.reshape(-1, 2)[mask].ravel(), None if values is None else values[mask]
