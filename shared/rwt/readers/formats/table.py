"""Tables as text: a row for each edge, as SNAP, KONECT, spreadsheets and networkx write them."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from rwt.arrays import Floats, Ints
from rwt.native.threads import thread_map
from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import as_chunk
from rwt.readers.building.matrices import entry_edges
from rwt.readers.formats import TABLE_FORMATS
from rwt.readers.formats.folders import OpenFolder, Part
from rwt.readers.problems import Empty, Unreadable, listed, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import names_endpoints
from rwt.readers.tables.gathering import Stretch, details, gather
from rwt.readers.tables.head import RULE
from rwt.readers.tables.layout import Layout
from rwt.readers.tables.text_layout import text_layout
from rwt.readers.text import tokens
from rwt.readers.text.rows import SPACE, Rows, map_rows, split
from rwt.readers.text.values import Fields, is_numeric

if TYPE_CHECKING:
    import pyarrow as pa

SMALL_PART_BYTES = 2**22
_BATCH_ROWS = 2**14


def layout_of(source: OpenFile) -> Layout:
    if not isinstance(source, OpenFolder):
        return text_layout(source, {})
    first = source.parts[0]
    for part in source.parts:
        if list(part.keys) != list(first.keys):
            raise Unreadable(f"the folders of {first.name} and {part.name} name other columns")
    return text_layout(source, first.keys)


def is_matrix(source: OpenFile) -> bool:
    with suppress(Unreadable):
        return bool(layout_of(source).matrix)
    return False


def read(source: OpenFile) -> Edges:
    if (layout := layout_of(source)).matrix:
        return _matrix_edges(source, layout)
    if isinstance(source, OpenFolder):
        found = _stretches_of_parts(source, layout)
    else:
        found = stretches(source.blocks(), layout)
    edges = gather(found, layout, source.notes)
    if not edges.n_listed:
        raise Empty("it has a header but no edges" if layout.header else "it has no edges")
    return edges


def _matrix_edges(source: OpenFile, layout: Layout) -> Edges:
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
    blocks, beyond, start, preamble = iter(blocks), iter(beyond), b"", layout.preamble * from_top
    while len(start) < len(preamble) and (block := next(chain(blocks, beyond), None)):
        start += block
    skipped = len(preamble.splitlines()) * start.startswith(preamble)
    for row in split(start, layout.dialect).texts(1) if layout.header and not skipped else ():
        if row != layout.header and names_endpoints([*row, *keys]):
            raise Unreadable(f"its header, {listed(row)}, isn't that of the first part")
    own = chain([start.removeprefix(preamble)] * bool(start), blocks)
    work = partial(_stretch, layout=layout, keys=keys)
    for stretch in map_rows(own, layout.dialect, work, skipped + 1, beyond):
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


def _stretch(rows: Rows, layout: Layout, keys: Mapping[str, str]) -> Stretch:
    """Of several bad rows, the first is the one that is reported, wherever blocks are cut."""
    try:
        keyed = rows.with_cells(keys.values(), layout.first_key)
        return _read_rows(_without_rules(keyed, layout), layout)
    except Unreadable as problem:
        if problem.line:
            _stretch(rows.take(rows.lines < problem.line), layout, keys)
        raise


def _read_rows(rows: Rows, layout: Layout) -> Stretch:
    ends, directed, note = as_chunk(rows.columns(*layout.ends)), None, None
    if isinstance(ends, Fields):
        rows = rows.without(layout.header)
        fields = rows.columns(*layout.ends)
        if (empty := fields.starts == fields.ends).any():
            cause = "lacks an endpoint; if it is a total, begin it with #"
            raise rows.problem(empty.argmax() // 2, cause)
        ends = as_chunk(fields)
    if layout.direction is not None:
        types = rows.column(layout.direction)
        directed = (types.data[types.starts] | 32 == ord("d")) & (types.starts < types.ends)
    if rows.doubtful_line >= 0:
        text = rows.block.splitlines()[rows.doubtful_line].decode()
        cells = text.split(rows.dialect.delimiter.strip(SPACE) or None)
        if len(cells) == len(layout.names) and (isinstance(ends, Fields) or is_numeric(cells[1])):
            note = f"skipped {quoted(text)} as a comment; quotes make it a name"
    times = _times(rows, layout.times) if layout.times else None
    return Stretch(ends, _weights(rows, layout), directed, times, note, rows.n_lines)


def _without_rules(rows: Rows, layout: Layout) -> Rows:
    """The lines that an SQL shell ends a table with go. Other rows of odd widths are refused."""
    (fewest, most), needed = layout.widths, max(layout.ends) + 1
    odd = rows.widths < max(fewest, needed)
    for column in range(most, min(rows.widths.max(initial=0), most + 9)):
        extra = rows.column(column)
        odd |= (extra.starts < extra.ends) & (extra.data[extra.starts] != tokens.OPEN)
    for row in np.flatnonzero(odd):
        first, width = rows.fields.take(rows.firsts[[row]]).texts()[0], rows.widths[row]
        if RULE.fullmatch(first):
            continue
        if width < needed:
            hint = "; begin a title with #, or name what separates the columns with --delimiter"
            raise rows.problem(row, "lacks an endpoint" + hint * (not first.isdecimal()))
        hint = "quote names that hold the delimiter, or name the endpoints with --columns"
        if not layout.header:
            hint += "; if each row is a node and its neighbours, use --format adjlist"
        raise rows.problem(row, f"has {width} fields where {most} are expected; {hint}")
    return rows.take(~odd)


def _weights(rows: Rows, layout: Layout) -> Floats | None:
    if layout.weights is None or (at := layout.weights.at) is None:
        return None
    if at < len(layout.names):
        return rows.weights(rows.column(at), layout.decimal)
    values, key = rows.column(len(layout.names) - 1), f"'{layout.weights.names[at]}': "
    tokens.find_values(*values, np.frombuffer(bytearray(key.encode()), np.uint8))
    return rows.weights(values, ".")


def _times(rows: Rows, span: tuple[int, ...]) -> "pa.Array":
    if (short := rows.widths <= span[0]).any():
        raise rows.problem(short.argmax(), "lacks a time")
    times = rows.column(span[0])._replace(ends=rows.column(span[-1]).ends)
    return times.strings().drop_null().cast("large_string")


def as_text(source: OpenFile, rows: Iterable[Iterable[object]]) -> OpenFile:
    """Rows of values as a text table, in which a message's line is the row's number."""

    def pieces(rest: Iterator[Iterable[object]]) -> Iterator[bytes]:
        while batch := [map(cell_text, row) for row in islice(rest, _BATCH_ROWS)]:
            text = io.StringIO()
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(batch)
            yield text.getvalue().encode()

    kept = source.options.format in (*TABLE_FORMATS, "bipartite")
    options = replace(
        source.options, delimiter="\t", format=source.options.format if kept else None
    )
    return OpenFile("table", pieces(iter(rows)), options, notes=source.notes, encoding="utf-8")


def cell_text(value: object) -> str:
    if type(value) is float and value.is_integer():
        # A sheet keeps 15 digits, and shows so with an exponent.
        return str(int(value)) if abs(value) < 1e15 else f"{value:.15E}"
    return "" if value is None else " ".join(str(value).splitlines())
