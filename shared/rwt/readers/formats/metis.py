"""METIS: after a line of counts, line `i` lists the neighbours of node `i`, and may be blank."""

from typing import Any

import numpy as np

from rwt.readers.building.edges import Edges, interleave, require_size
from rwt.readers.formats.preamble import counts, disagreement, first_row
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.rows import Dialect, Rows, map_rows

FORM = "nodes edges [flags [weights a node]]"


def read(source: OpenFile) -> Edges:
    cells, line = first_row(source, Dialect())
    n_nodes, n_edges, flags, n_weights = [*counts(cells, range(2, 5), FORM, line), 0, 0][:4]
    if flags not in (0, 1, 10, 11, 100, 101, 110, 111):
        raise Unreadable(f"expected `{FORM}`, with flags such as 011; see --format", line)
    require_size(n_nodes, n_edges)
    leading = flags // 100 + flags // 10 % 10 * min(max(n_weights, 1), 2**20)
    stride = 1 + flags % 10

    def work(rows: Rows) -> tuple[Any, int]:
        uneven = (rows.widths > 0) & (
            (rows.widths < leading) | ((rows.widths - leading) % stride > 0)
        )
        if uneven.any():
            raise rows.problem(uneven.argmax(), "lacks a weight")
        row, column = rows.positions()
        chosen = (column >= leading) & ((column - leading) % stride == 0)
        return interleave(row[chosen], rows.node_numbers(rows.fields.take(chosen), n_nodes)), len(
            rows
        )

    chunks, n_rows, last_listing = [], 0, 0
    try:
        for ends, count in map_rows(source.blocks(line), Dialect(keep_blank=True), work, line + 1):
            ends[0::2] += n_rows
            chunks.append(ends)
            n_rows += count
            last_listing = int(ends[-2]) + 1 if len(ends) else last_listing
    except Unreadable as problem:
        if problem.line:
            problem.cause += "; if this is no METIS file but a list of edges, use --format edges"
        raise
    # Editors add and remove blank lines at the end, so the count of edges is the real test.
    if last_listing > n_nodes:
        raise disagreement(n_nodes, last_listing, "nodes")
    arcs = sum(map(len, chunks)) // 2
    loops = sum(int(np.count_nonzero(ends[0::2] == ends[1::2])) for ends in chunks)
    if 2 * n_edges not in (arcs, arcs + loops) and (arcs != n_edges or n_rows < n_nodes):
        raise disagreement(n_edges, arcs // 2, "edges")
    if not arcs and n_rows < n_nodes:
        raise disagreement(n_nodes, n_rows, "nodes")
    return Edges(chunks, n_nodes, directed=None, weighted=stride == 2)
