"""Adjacency matrices as text, with or without names above the columns and beside the rows."""

from contextlib import suppress

import numpy as np

from rwt.arrays import Floats, Ints
from rwt.readers.building.edges import Edges
from rwt.readers.building.matrices import entry_edges
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.gathering import details
from rwt.readers.tables.layout import Layout
from rwt.readers.tables.text_layout import text_layout
from rwt.readers.text.rows import Rows, map_rows


def matrix_layout(source: OpenFile) -> Layout | None:
    """None if the text doesn't look like a matrix."""
    with suppress(Unreadable):
        return layout if (layout := text_layout(source)).matrix else None
    return None


def matrix_edges(source: OpenFile, layout: Layout) -> Edges:
    assert layout.matrix
    assert layout.dialect
    (first, end, named), above = layout.matrix, len(layout.preamble.splitlines())

    def work(rows: Rows) -> tuple[Ints, Floats, list[str]]:
        extra = rows.column(end)
        if (odd := (rows.widths < end) | (extra.starts < extra.ends)).any():
            raise rows.problem(odd.argmax(), f"doesn't have {end} fields, as the others do")
        cells = rows.fields.take((rows.firsts[:-1, None] + np.arange(first, end)).ravel())
        entries = rows.entries(cells, layout.decimal)
        filled = np.flatnonzero(entries)
        return filled, entries[filled], rows.column(first - named).texts()

    places, values, labels = [], [], list[str]()
    for filled, entries, more in map_rows(source.blocks(above), layout.dialect, work, above + 1):
        places.append(filled + len(labels) * (end - first))
        values.append(entries)
        labels += more
    names = [labels if named else [], layout.names[first:end] if layout.header else []]
    rows, columns = np.divmod(np.concatenate(places), max(end - first, 1))
    shape, given = (len(labels), end - first), source.options.format
    edges = entry_edges(rows, columns, np.concatenate(values), shape, given, names)
    edges.remarks.details |= details(layout) | {"format": "matrix"}
    return edges
