"""DIMACS: `p kind nodes edges`, then `e a b` or `a from to weight`; or bare pairs, as in PACE."""

from typing import Any

import numpy as np

from rwt.readers.building.edges import Edges, require_size
from rwt.readers.formats.preamble import counts, disagreement, first_row
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.rows import Dialect, Rows, map_rows

DIALECT = Dialect(comments="c#%")
ABOUT_NODES = list(b"nvdx")


def read(source: OpenFile) -> Edges:
    cells, line = first_row(source, DIALECT)
    if cells[0] != "p":
        raise Unreadable("expected `p edge nodes edges`; see --format", line)
    n_nodes, n_edges = counts(cells[2:4], range(2, 3), "p edge nodes edges", line)
    require_size(n_nodes, n_edges)

    def work(rows: Rows) -> tuple[Any, bool, bool]:
        heads = rows.columns(0)
        kinds = np.where(heads.ends - heads.starts == 1, heads.data[heads.starts], 0)
        lettered = (kinds == ord("e")) | (kinds == ord("a"))
        bare = ~lettered & ~np.isin(kinds, ABOUT_NODES)
        parts = [rows.columns(1, 2, rows=lettered), rows.columns(0, 1, rows=bare)]
        ends = np.concatenate([rows.node_numbers(part, n_nodes) for part in parts])
        return ends, bool((kinds == ord("a")).any()), bool((rows.widths[lettered] > 3).any())

    chunks, directed, weighted = zip(
        *map_rows(source.blocks(line), DIALECT, work, line + 1), strict=True
    )
    edges = Edges(list(chunks), n_nodes, directed=any(directed), weighted=any(weighted))
    if edges.n_listed < n_edges != 2 * edges.n_listed:  # some files count each edge twice
        raise disagreement(n_edges, edges.n_listed, "edges")
    if 2 * edges.n_listed == n_edges > 0:
        source.notes.append(f"it declares {n_edges:,} edges and lists half as many")
    else:
        edges.stated_edges = n_edges
    return edges
