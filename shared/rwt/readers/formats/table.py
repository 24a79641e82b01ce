"""Tables as text: a row for each edge, as SNAP, KONECT, spreadsheets and networkx write them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from rwt.arrays import Floats
from rwt.native.threads import thread_map
from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import as_chunk
from rwt.readers.formats import adjlist, text_matrix
from rwt.readers.formats.folders.joining import OpenFolder, with_cells
from rwt.readers.formats.folders.parts import Part
from rwt.readers.problems import Empty, Unreadable, listed, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import names_endpoints
from rwt.readers.tables.gathering import Stretch, gather
from rwt.readers.tables.head import RULE, text_head
from rwt.readers.tables.layout import Layout, decide
from rwt.readers.tables.times import wants_times
from rwt.readers.text import tokens
from rwt.readers.text.rows import SPACE, Fields, Rows, Selection, map_rows, split
from rwt.readers.text.values import is_numeric

if TYPE_CHECKING:
    import pyarrow as pa

SMALL_PART_BYTES = 2**22


def layout_of(source: OpenFile) -> Layout | None:
    """None if the rows are adjacency lists."""
    head = text_head(source)
    unsure = source.options.format in (None, "bipartite") and not wants_times(source.options)
    if unsure and len(head.rows) > 1 and all(re.match(r"\S+:( |$)", row[0]) for row in head.rows):
        return None
    layout = decide(head, source.options)
    first = source.first_part if isinstance(source, OpenFolder) else source
    return replace(layout, preamble=first.top(layout.first_line))


def read(source: OpenFile) -> Edges:
    if not (layout := layout_of(source)):
        return adjlist.read(source)
    if layout.matrix:
        return text_matrix.read_as(source, layout)
    if isinstance(source, OpenFolder):
        found = _stretches_of_parts(source, layout)
    else:
        found = stretches(source.blocks(), layout)
    edges = gather(found, layout, source.notes)
    if not edges.n_listed:
        raise Empty("it has a header but no edges" if layout.header else "it has no edges")
    return edges


def stretches(
    blocks: Iterable[bytes],
    layout: Layout,
    keys: Mapping[str, str] = {},
    from_top: bool = True,
    beyond: Iterable[bytes] = (),
) -> Iterator[Stretch]:
    """The rows of a file, of a part with these `keys`, or of a range of lines in either.

    A range takes blocks from `beyond` its end only to finish a quoted field or the preamble.
    """
    assert layout.dialect
    blocks, beyond, start, skipped = iter(blocks), iter(beyond), b"", 0
    while from_top and len(start) < len(layout.preamble):
        if not (block := next(blocks, None) or next(beyond, None)):
            break
        start += block
    if from_top and start.startswith(layout.preamble):
        start, skipped = start[len(layout.preamble) :], len(layout.preamble.splitlines())
    elif from_top and layout.header:
        _require_same_header(split(start, layout.dialect), layout, len(keys))
    keyed = partial(with_cells, cells=keys.values(), delimiter=layout.dialect.delimiter)
    own, work = (
        map(keyed, chain([start], blocks) if start or skipped else blocks),
        partial(_stretch, layout=layout),
    )
    for stretch in map_rows(own, layout.dialect, work, skipped + 1, map(keyed, beyond)):
        yield stretch._replace(n_lines=stretch.n_lines + skipped)
        skipped = 0


def _stretches_of_parts(folder: OpenFolder, layout: Layout) -> Iterator[Stretch]:
    def of_part(part: Part) -> Iterator[Stretch]:
        with folder.open_part(part) as source:
            yield from stretches(source.blocks(), layout, part.keys)

    # Threads share out the blocks of a large part, and small parts whole.
    if all(part.size < SMALL_PART_BYTES for part in folder.parts):
        return chain.from_iterable(thread_map(lambda part: list(of_part(part)), folder.parts))
    return chain.from_iterable(map(of_part, folder.parts))


def _require_same_header(rows: Rows, layout: Layout, n_keys: int) -> None:
    own, keys = layout.header[: -n_keys or None], layout.header[len(layout.header) - n_keys :]
    for row in rows.texts(1):
        if tuple(row) != own and names_endpoints([*row, *keys]):
            raise Unreadable(f"its header, {listed(row)}, isn't that of the first part")


def _stretch(rows: Rows, layout: Layout) -> Stretch:
    """Of several bad rows, the first is the one that is reported, wherever blocks are cut."""
    try:
        return _read_rows(rows, layout)
    except Unreadable as problem:
        if problem.line and layout.dialect:
            above = b"".join(rows.block.splitlines(keepends=True)[: problem.line])
            _stretch(split(above, layout.dialect), layout)
        raise


def _read_rows(rows: Rows, layout: Layout) -> Stretch:
    kept = _rows_of_allowed_width(rows, layout)
    ends = as_chunk(rows.columns(*layout.ends, rows=kept))
    if isinstance(ends, Fields):
        kept = _without_headers(rows, kept, layout.header)
        fields = rows.columns(*layout.ends, rows=kept)
        if (empty := fields.starts == fields.ends).any():
            row = rows.number(kept, empty.argmax() // 2)
            raise rows.problem(row, "lacks an endpoint; if it is a total, begin it with #")
        ends = as_chunk(fields)
    directed = note = None
    if layout.direction is not None:
        types = rows.column(layout.direction, kept)
        directed = (types.data[types.starts] | 32 == ord("d")) & (types.starts < types.ends)
    if rows.doubtful_line >= 0 and layout.dialect:
        text = rows.line_text(rows.doubtful_line)
        cells = text.split(layout.dialect.delimiter.strip(SPACE) or None)
        if len(cells) == len(layout.names) and (isinstance(ends, Fields) or is_numeric(cells[1])):
            note = f"skipped {quoted(text)} as a comment; quotes make it a name"
    times = _times(rows, kept, layout.times) if layout.times else None
    return Stretch(ends, _weights(rows, kept, layout), directed, times, note, rows.n_lines)


def _rows_of_allowed_width(rows: Rows, layout: Layout) -> Selection:
    """All rows but the lines that an SQL shell ends a table with. Other odd rows are refused."""
    (fewest, most), needed = layout.widths, max(layout.ends) + 1
    if not len(rows) or max(fewest, needed) <= rows.widths.min() <= rows.widths.max() <= most:
        return slice(None)
    odd = rows.widths < max(fewest, needed)
    for column in range(most, min(rows.widths.max(), most + 9)):
        extra = rows.column(column)
        odd |= (extra.starts < extra.ends) & (extra.data[extra.starts] != tokens.OPEN)
    for row in np.flatnonzero(odd).tolist():
        first, width = rows.column(0, [row]).texts()[0], rows.widths[row]
        if RULE.fullmatch(first):
            continue
        if width < needed:
            hint = "; begin a title with #, or name what separates the columns with --delimiter"
            raise rows.problem(row, "lacks an endpoint" + hint * (not first.isdecimal()))
        hint = "quote names that hold the delimiter, or name the endpoints with --columns"
        if not layout.header:
            hint += "; if each row is a node and its neighbours, use --format adjlist"
        raise rows.problem(row, f"has {width} fields where {most} are expected; {hint}")
    return np.flatnonzero(~odd)


def _without_headers(rows: Rows, kept: Selection, header: tuple[str, ...]) -> Selection:
    """Joined files repeat their header."""
    if not header or is_numeric(header[0]):
        return kept
    copies = np.flatnonzero(rows.widths == len(header))
    for column, name in enumerate(header):
        copies = copies[rows.column(column, copies).equal_to(name)] if len(copies) else copies
    return np.setdiff1d(np.arange(len(rows))[kept], copies) if len(copies) else kept


def _weights(rows: Rows, kept: Selection, layout: Layout) -> Floats | None:
    if layout.weights is None or (at := layout.weights.at) is None:
        return None
    if layout.attributes is None or at < len(layout.names):
        return rows.weights(rows.column(at, kept), layout.decimal)
    values, key = rows.column(layout.attributes, kept), f"'{layout.weights.names[at]}': "
    tokens.find_values(*values, np.frombuffer(bytearray(key.encode()), np.uint8))
    return rows.weights(values, ".")


def _times(rows: Rows, kept: Selection, span: tuple[int, ...]) -> "pa.Array":
    import pyarrow as pa

    if (short := rows.widths[kept] <= span[0]).any():
        raise rows.problem(rows.number(kept, short.argmax()), "lacks a time")
    starts, ends = rows.column(span[0], kept).starts, rows.column(span[-1], kept).ends
    # Every other string of this array is a time, and the rest is what lies between the times.
    bounds = np.append(np.column_stack([starts, ends]), np.int32(ends[-1:].sum()))
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(rows.fields.data)]
    spans = pa.Array.from_buffers(pa.string(), 2 * len(starts), buffers)
    return spans.take(np.arange(0, len(spans), 2)).cast(pa.large_string())
