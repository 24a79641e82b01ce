"""Edge tables: a row for each edge, as SNAP, KONECT, spreadsheets and networkx write them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import Chunk, Ids, as_chunk, separate_sides
from rwt.readers.formats import adjlist, matrix
from rwt.readers.formats.statements import describe, konect_kind, possible_size_row, settle_size_row
from rwt.readers.problems import Empty, Unreadable, listed, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns, tokens
from rwt.readers.tables.endpoints import ENOUGH, require_ids
from rwt.readers.tables.layout import Layout, find_layout, is_numeric
from rwt.readers.tables.rows import SPACE, Fields, Rows, map_rows
from rwt.readers.tables.sample import take_sample
from rwt.readers.tables.spelling import respell

_PRINTED_BY_R = re.compile(rb"([^\r\n]*+[\r\n]++){0,3} *\[1,\] ")

Visit = Callable[[Rows, Any], Any]
"""Takes more from a block than the endpoints. Gets the block, and which of its rows are edges."""


@dataclass
class _Part:
    chunk: Chunk
    notes: dict[str, str]
    visited: Any


def read(source: OpenFile) -> Edges:
    sample = take_sample(source)
    if source.options.format in (None, "bipartite"):
        if _PRINTED_BY_R.match(source.head):
            raise Unreadable("it is a matrix as R prints it; save it with write.csv")
        if len(sample.rows) > 1 and all(re.match(r"\S+:( |$)", row[0]) for row in sample.rows):
            return adjlist.read(source)
        if matrix.looks_like_one(source, sample):
            try:
                return matrix.read(source)
            except Unreadable as problem:
                problem.cause += "; if it is no matrix, name its endpoints with --columns"
                raise
    return read_table(source, find_layout(source, sample))[0]


def read_table(
    source: OpenFile, layout: Layout, visit: Visit | None = None
) -> tuple[Edges, list[Any]]:
    """The edges, and what `visit` made of each block."""
    if not (source.options.columns or source.bipartite or konect_kind(layout)):
        require_ids(layout.rows, layout.columns, layout.header)
        if len(layout.rows) == 2 and layout.width > 2 * ENOUGH and not layout.header:
            raise Unreadable(
                f"it has 2 rows of {layout.width:,} fields; transpose it so that each row is an "
                "edge, or name the endpoints with --columns"
            )
    ids, visited = Ids(), []
    notes: dict[str, str] = {}
    sizes = None if visit else possible_size_row(source, layout)
    for part in _parts(source, layout, visit, skip=bool(sizes)):
        ids.add(part.chunk)
        notes = part.notes | notes
        visited.append(part.visited)
    source.notes += notes.values()
    if not ids.size and not sizes:
        raise Empty("it has a header but no edges" if layout.header else "it has no edges")
    if not visit:
        _settle_header(source, layout, ids)
    edges = settle_size_row(source, layout, ids, sizes) if sizes else None
    edges = edges or ids.edges(lambda names: respell(names, source.notes))
    if konect_kind(layout) == "bip" or source.bipartite:
        separate_sides(edges)
    describe(edges, source, layout)
    return edges, visited


def _settle_header(source: OpenFile, layout: Layout, ids: Ids) -> None:
    """A header that was a guess, such as `BRCA1 BRCA2`, is an edge if its names come again."""
    if not (layout.header and layout.guessed_header and layout.columns == (0, 1)):
        return
    names = layout.header[:2]
    numbers_below = any(map(is_numeric, layout.rows[0]))
    if ids.has_any(names):
        ids.add(Fields.of(names))
        layout.header = None
    elif len(layout.header) == 2 and not numbers_below and not columns.about_nodes(names):
        source.notes.append(f"took {listed(names)} as a header; --no-header reads it as an edge")


def _parts(source: OpenFile, layout: Layout, visit: Visit | None, skip: bool) -> Iterator[_Part]:
    def work(rows: Rows) -> _Part:
        notes: dict[str, str] = {}
        kept: Any = slice(None)
        _require_endpoints(rows, layout)
        fields = rows.columns(*layout.columns)
        chunk = as_chunk(fields)
        if chunk is fields:
            kept = _edge_rows(rows, layout)
            fields = rows.columns(*layout.columns, rows=kept)
            chunk = as_chunk(fields)
        if source.options.columns is None and _has_optional_third(rows, layout):
            notes["third"] = (
                "only some rows have a third number, which was ignored; --format adjlist reads it "
                "as a neighbour"
            )
        if rows.doubtful_line >= 0:
            text = rows.line_text(rows.doubtful_line)
            cells = text.split(layout.dialect.delimiter.strip(SPACE) or None)
            if len(cells) == layout.width and (chunk is fields or is_numeric(cells[1])):
                notes["comment"] = f"skipped {quoted(text)} as a comment; quotes make it a name"
        return _Part(chunk, notes, visit(rows, kept) if visit else None)

    start = layout.first_line + skip
    return map_rows(source.blocks(start), layout.dialect, work, start + 1)


def _require_endpoints(rows: Rows, layout: Layout) -> None:
    if len(rows) and rows.widths.min() <= max(layout.columns):
        row = (rows.widths <= max(layout.columns)).argmax()
        text = rows.line_text(rows.lines[row]).strip()
        hint = ""
        if layout.rows[:1] == rows.texts(1) and row == 0 and not text.isdecimal():
            hint = "; begin a title with #, or name what separates the columns with --delimiter"
        elif re.search(r"[\s,;|:]", text) and rows.widths[row] == 1:
            hint = "; if it has two, name what separates them with --delimiter"
        elif text.isdecimal() and not layout.header:
            hint = "; --format adjlist allows that, and --header skips a first row"
        raise rows.problem(row, f"lacks an endpoint{hint}")


def _edge_rows(rows: Rows, layout: Layout) -> Any:
    """All but copies of the header, which joined files have. An empty endpoint is refused."""
    ends = [rows.columns(column) for column in layout.columns]
    empty = (ends[0].starts == ends[0].ends) | (ends[1].starts == ends[1].ends)
    if empty.any():
        raise rows.problem(empty.argmax(), "lacks an endpoint")
    header = layout.header or []
    if len(header) > 2 or layout.guessed_header or columns.surely_header(header):
        copies = np.flatnonzero(rows.widths == len(header))
        for column, name in enumerate(header):
            copies = copies[rows.columns(column, rows=copies).equal_to(name)]
        if len(copies):
            return np.delete(np.arange(len(rows)), copies)
    return slice(None)


def _has_optional_third(rows: Rows, layout: Layout) -> bool:
    """Refuses other uneven rows: a name has a bare delimiter, or this is an adjacency list."""
    spaced = layout.dialect.delimiter == SPACE
    named = bool(layout.header) and not spaced
    odd = np.flatnonzero(rows.widths > layout.width if named else rows.widths != layout.width)
    if not len(odd):
        return False
    widths = rows.widths[odd]
    if layout.header and spaced and widths.max() < layout.width and max(layout.columns) < 2:
        seconds = rows.columns(1, rows=odd).numbers(otherwise=np.inf)
        if (seconds != np.inf).all() or len(layout.header) == layout.width:
            return False
    # The first field that one of the two widths lacks.
    longer = widths > layout.width
    extra = rows.fields.take(rows.firsts[odd[longer]] + layout.width)
    harmless = np.full(len(odd), not spaced and layout.width > 2 and not _all_whole(layout))
    harmless[longer] = (extra.starts == extra.ends) | (extra.data[extra.starts] == tokens.OPEN)
    third = np.maximum(widths, layout.width) == 3
    third[longer] &= (extra.numbers(otherwise=np.inf) != np.inf) & (not named)
    third[~longer] &= all(is_numeric(row[2]) or row[2][:1] in "{" for row in layout.rows if row[2:])
    if not (harmless | third).all():
        row = odd[(harmless | third).argmin()]
        raise rows.problem(
            row,
            f"has {rows.widths[row]} fields where others have {layout.width}; quote names that "
            "hold the delimiter, name the endpoints with --columns, or use --format adjlist",
        )
    return bool((third & ~harmless).any()) and not layout.header and _all_whole(layout)


def _all_whole(layout: Layout) -> bool:
    return all(cell.isdecimal() for row in layout.rows for cell in row)
