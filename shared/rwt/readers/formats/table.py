"""Tables as text: a row for each edge, as SNAP, KONECT, spreadsheets and networkx write them."""

import re
from functools import partial
from typing import Any

import numpy as np

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import as_chunk
from rwt.readers.formats import adjlist, text_matrix
from rwt.readers.problems import Empty, Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.gathering import Stretch, gather
from rwt.readers.tables.head import RULE, text_head
from rwt.readers.tables.layout import Layout, decide
from rwt.readers.text import tokens
from rwt.readers.text.rows import SPACE, Fields, Rows, map_rows
from rwt.readers.text.values import is_numeric

_PRINTED_BY_R = re.compile(rb"([^\r\n]*+[\r\n]++){0,3} *\[1,\] ")


def layout_of(source: OpenFile) -> Layout | None:
    """None if the rows are adjacency lists."""
    head = text_head(source)
    if source.options.format in (None, "bipartite") and source.time is False:
        if _PRINTED_BY_R.match(source.head):
            raise Unreadable("it is a matrix as R prints it; save it with write.csv")
        if len(head.rows) > 1 and all(re.match(r"\S+:( |$)", row[0]) for row in head.rows):
            return None
    return decide(head, source.options, source.time)


def read(source: OpenFile) -> Edges:
    if not (layout := layout_of(source)):
        return adjlist.read(source)
    if layout.matrix:
        try:
            return text_matrix.read_as(source, layout)
        except Unreadable as problem:
            problem.cause += "; if it is no matrix, name its endpoints with --columns"
            raise
    assert layout.dialect
    blocks, work = source.blocks(layout.first_line), partial(read_stretch, layout=layout)
    stretches = map_rows(blocks, layout.dialect, work, layout.first_line + 1)
    edges = gather(stretches, layout, source.notes)
    if not edges.n_listed:
        raise Empty("it has a header but no edges" if layout.header else "it has no edges")
    return edges


def read_stretch(rows: Rows, layout: Layout) -> Stretch:
    """Any whole lines from `layout.first_line` on, or of another part of the table."""
    kept = _rows_of_allowed_width(rows, layout)
    fields = rows.columns(*layout.ends, rows=kept)
    ends = as_chunk(fields)
    if ends is fields:
        kept = _edge_rows(rows, np.arange(len(rows))[kept], layout)
        ends = as_chunk(rows.columns(*layout.ends, rows=kept))
    directed = None
    if layout.direction is not None:
        types = rows.column(layout.direction, kept)
        directed = (types.data[types.starts] | 32 == ord("d")) & (types.starts < types.ends)
    note = None
    if rows.doubtful_line >= 0 and layout.dialect:
        text = rows.line_text(rows.doubtful_line)
        cells = text.split(layout.dialect.delimiter.strip(SPACE) or None)
        if len(cells) == len(layout.names) and (isinstance(ends, Fields) or is_numeric(cells[1])):
            note = f"skipped {quoted(text)} as a comment; quotes make it a name"
    times = _times(rows, kept, layout.times) if layout.times else None
    return Stretch(ends, _weights(rows, kept, layout), directed, times, note)


def _rows_of_allowed_width(rows: Rows, layout: Layout) -> Any:
    """All rows but the lines that an SQL shell ends a table with. Other odd rows are refused."""
    (fewest, most), needed = layout.widths, max(layout.ends) + 1
    if not len(rows) or max(fewest, needed) <= rows.widths.min() <= rows.widths.max() <= most:
        return slice(None)
    odd = rows.widths < max(fewest, needed)
    for column in range(most, min(rows.widths.max(), most + 9)):
        extra = rows.column(column)
        odd |= (extra.starts < extra.ends) & (extra.data[extra.starts] != tokens.OPEN)
    for row in np.flatnonzero(odd):
        text, width = rows.line_text(rows.lines[row]).strip(), rows.widths[row]
        if row >= len(rows) - 2 and RULE.fullmatch(text):
            continue
        if width >= needed:
            raise rows.problem(
                row,
                f"has {width} fields where {most} are expected; quote names that hold the "
                "delimiter, name the endpoints with --columns, or use --format adjlist",
            )
        hint = ""
        if text.isdecimal():
            hint = "; --format adjlist allows that, and --header skips a first row"
        elif width == 1:
            hint = "; begin a title with #, or name what separates the columns with --delimiter"
        raise rows.problem(row, f"lacks an endpoint{hint}")
    return ~odd


def _edge_rows(rows: Rows, kept: Any, layout: Layout) -> Any:
    """All but copies of the header, which joined files have. An empty endpoint is refused."""
    header = layout.header
    copies = kept[rows.widths[kept] == len(header)] if header and not is_numeric(header[0]) else []
    for column, name in enumerate(header):
        copies = copies[rows.column(column, copies).equal_to(name)] if len(copies) else copies
    kept = np.setdiff1d(kept, copies) if len(copies) else kept
    kept = slice(None) if len(kept) == len(rows) else kept
    ends = rows.columns(*layout.ends, rows=kept)
    if (empty := ends.starts == ends.ends).any():
        row = np.arange(len(rows))[kept][empty.argmax() // 2]
        raise rows.problem(row, "lacks an endpoint; if it is a title or a total, begin it with #")
    return kept


def _weights(rows: Rows, kept: Any, layout: Layout) -> Any:
    if layout.weights is None or (at := layout.weights.at) is None:
        return None
    if layout.attributes is None or at < len(layout.names):
        return rows.weights(rows.column(at, kept), layout.decimal)
    values, key = rows.column(layout.attributes, kept), f"'{layout.weights.names[at]}': "
    tokens.find_values(*values, np.frombuffer(bytearray(key.encode()), np.uint8))
    return rows.weights(values, ".")


def _times(rows: Rows, kept: Any, span: tuple[int, ...]) -> Any:
    import pyarrow as pa

    if (short := rows.widths[kept] <= span[0]).any():
        raise rows.problem(np.arange(len(rows))[kept][short.argmax()], "lacks a time")
    starts, ends = rows.column(span[0], kept).starts, rows.column(span[-1], kept).ends
    # Every other string of this array is a time, and the rest is what lies between them.
    bounds = np.append(np.column_stack([starts, ends]), np.int32(ends[-1:].sum()))
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(rows.fields.data)]
    spans = pa.Array.from_buffers(pa.string(), 2 * len(starts), buffers)
    return spans.take(np.arange(0, len(spans), 2)).cast(pa.large_string())
