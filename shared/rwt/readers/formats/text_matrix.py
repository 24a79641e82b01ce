"""Adjacency matrices as text, with or without names above the columns and beside the rows."""

from contextlib import suppress

import msgspec
import numpy as np

from rwt.arrays import Floats, Ints
from rwt.readers.building.edges import Edges
from rwt.readers.building.matrices import entry_edges
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.gathering import details
from rwt.readers.tables.head import text_head
from rwt.readers.tables.layout import Layout, decide
from rwt.readers.text.rows import Rows, map_rows


def looks_like_one(source: OpenFile) -> bool:
    with suppress(Unreadable):
        return bool(decide(text_head(source), source.options).matrix)
    return False


def read(source: OpenFile) -> Edges:
    options = msgspec.structs.replace(source.options, format="matrix")
    return read_as(source, decide(text_head(source), options))


def read_as(source: OpenFile, layout: Layout) -> Edges:
    if not (layout.matrix and layout.dialect):
        raise Unreadable("it has no rows")
    first, end, named = layout.matrix

    def work(rows: Rows) -> tuple[tuple[Ints, Floats], list[str], int]:
        extra = rows.column(end)
        if (odd := (rows.widths < end) | (extra.starts < extra.ends)).any():
            raise rows.problem(odd.argmax(), f"doesn't have {end} fields, as the others do")
        cells = rows.fields.take((rows.firsts[:-1, None] + np.arange(first, end)).ravel())
        values = rows.entries(cells, layout.decimal)
        filled = np.flatnonzero(values)
        return (filled, values[filled]), rows.column(first - 1).texts() if named else [], len(rows)

    n_rows, row_names, places, values = 0, [], [], []
    blocks = source.blocks(layout.first_line)
    for entries, labels, count in map_rows(blocks, layout.dialect, work, layout.first_line + 1):
        places.append(entries[0] + n_rows * (end - first))
        values.append(entries[1])
        row_names += labels
        n_rows += count
    names = [row_names, list(layout.names[first:end]) if layout.header else []]
    rows, columns = np.divmod(np.concatenate(places), max(end - first, 1))
    shape, given = (n_rows, end - first), source.options.format
    edges = entry_edges(rows, columns, np.concatenate(values), shape, given, names)
    edges.remarks.details |= details(layout) | {"format": "matrix"}
    return edges
