"""METIS: after a line of counts, line `i` lists the neighbours of node `i`, and may be blank."""

import numpy as np

from rwt.readers.building.edges import Edges, interleave, require_size
from rwt.readers.building.labels import label_field
from rwt.readers.formats.declared import Listed, numbered, own_field, own_weights
from rwt.readers.formats.preamble import counts, disagreement, first_row
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows

FORM = "nodes edges [flags [weights a node]]"


def read(source: OpenFile) -> Edges:
    cells, line = first_row(source, Dialect())
    n_nodes, n_edges, flags, n_weights = [*counts(cells, range(2, 5), FORM, line), 0, 0][:4]
    if flags not in (0, 1, 10, 11, 100, 101, 110, 111):
        raise Unreadable(f"expected `{FORM}`, with flags such as 011; see --format", line)
    require_size(n_nodes, n_edges)
    leading = flags // 100 + flags // 10 % 10 * min(max(n_weights, 1), 2**20)
    stride, field = 1 + flags % 10, own_field(source.options)
    labelled = flags // 10 % 10 and label_field(source.options, ["weight"], own="weight")

    def work(rows: Rows) -> tuple[Listed, list[str], int]:
        filled = rows.widths > 0
        uneven = filled & ((rows.widths < leading) | ((rows.widths - leading) % stride > 0))
        if uneven.any():
            raise rows.problem(uneven.argmax(), "lacks a weight")
        row, column = rows.positions()
        chosen = np.flatnonzero((column >= leading) & ((column - leading) % stride == 0))
        ends = interleave(row[chosen], rows.node_numbers(rows.fields.take(chosen), n_nodes))
        weights = own_weights(rows, rows.fields.take(chosen + 1), field) if stride == 2 else None
        labels = rows.columns(flags // 100, rows=filled).texts() if labelled else []
        return Listed(ends, weights), labels, len(rows)

    parts, labels, n_rows, last_listing = [], [], 0, 0
    found = map_rows(source.blocks(line), Dialect(keep_blank=True), work, line + 1)
    try:
        for part, more, count in found:
            part.ends[0::2] += n_rows
            parts.append(part)
            labels += more
            n_rows += count
            last_listing = int(part.ends[-2]) + 1 if len(part.ends) else last_listing
    except Unreadable as problem:
        if problem.line:
            problem.cause += "; if this is no METIS file but a list of edges, use --format edges"
        raise
    # Editors add and remove blank lines at the end, so the count of edges is the real test.
    if last_listing > n_nodes or (labelled and len(labels) != n_nodes):
        raise disagreement(n_nodes, len(labels) or last_listing, "nodes")
    edges = numbered(parts, n_nodes, source.options, field)
    arcs = edges.n_listed
    loops = sum(int(np.count_nonzero(ends[0::2] == ends[1::2])) for ends in edges.chunks)
    if 2 * n_edges not in (arcs, arcs + loops) and (arcs != n_edges or n_rows < n_nodes):
        raise disagreement(n_edges, arcs // 2, "edges")
    if not arcs and n_rows < n_nodes:
        raise disagreement(n_nodes, n_rows, "nodes")
    edges.directed = None if arcs == n_edges else False  # a count of arcs shows a directed graph
    edges.nodes.labels = labels or None
    return edges
