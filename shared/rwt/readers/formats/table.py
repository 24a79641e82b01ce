"""Edge tables: a row for each edge, as SNAP, KONECT, spreadsheets and networkx write them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rwt.readers import columns, tokens
from rwt.readers.edges import Edges, require_size
from rwt.readers.formats import matrix
from rwt.readers.ids import Chunk, Ids, as_chunk, narrowed, separate_sides
from rwt.readers.layout import Layout, find_layout, is_numeric
from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.rows import SPACE, Rows, map_rows
from rwt.readers.sample import DELIMITER_NAMES, take_sample
from rwt.readers.source import Source
from rwt.readers.spelling import respell

_STATED = re.compile(r"(?i)#\s*nodes:\s*(\d{1,18})\W+edges:\s*(\d{1,18})\b")
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b(\s+\w+)?\s*$")
_KONECT_SIZES = re.compile(r"%\s*(\d{1,18})\s+\d+\s+\d+\s*$")

Visit = Callable[[Rows, Any], Any]
"""Takes more from a block than the endpoints. Gets the block, and which of its rows are edges."""


@dataclass
class _Part:
    chunk: Chunk
    notes: dict[str, str]
    visited: Any


def read(source: Source) -> Edges:
    sample = take_sample(source)
    if source.options.format in (None, "bipartite") and matrix.looks_like_one(source, sample):
        return matrix.read(source)
    return read_table(source, find_layout(source, sample))[0]


def konect_kind(layout: Layout) -> str | None:
    match = _KONECT.match(layout.comments[0]) if layout.comments else None
    return match[1] if match else None


def read_table(
    source: Source, layout: Layout, visit: Visit | None = None
) -> tuple[Edges, list[Any]]:
    """The edges, and what `visit` made of each block."""
    ids, visited = Ids(), []
    notes: dict[str, str] = {}
    sizes = None if visit else _possible_size_row(source, layout)
    for part in _parts(source, layout, visit, skip=bool(sizes)):
        ids.add(part.chunk)
        notes = part.notes | notes
        visited.append(part.visited)
    source.notes += notes.values()
    if not ids.size and not sizes:
        raise Unreadable("it has a header but no edges" if layout.header else "it has no edges")
    edges = _settle_size_row(source, ids, sizes) if sizes else None
    edges = edges or ids.edges(lambda names: respell(names, source.notes))

    kind = konect_kind(layout)
    if kind == "bip" or source.bipartite:
        separate_sides(edges)
    edges.directed = kind == "asym" or any(re.match(r"#\s*Directed", c) for c in layout.comments)
    header, first = layout.header, layout.rows[0] if layout.rows else []
    extra = [cell for column, cell in enumerate(first) if column not in layout.columns]
    edges.weighted = any("'weight'" in cell for cell in extra) or (
        columns.has_weights(header) if header else any(map(is_numeric, extra[:1]))
    )
    edges.details |= {
        "delimiter": DELIMITER_NAMES.get(layout.dialect.delimiter, layout.dialect.delimiter),
        "header": header is not None or edges.details.get("header", False),
        "columns": tuple(layout.name(column) or column for column in layout.columns),
    }
    edges.stated_nodes, edges.stated_edges = _stated_counts(layout)
    edges.first_row_in_doubt = bool(
        not header and source.options.header is None and not ids.all_integers and ids.size > 4
    ) and not any(re.search(r"\d", cell) for cell in first[:2])
    return edges, visited


def _parts(source: Source, layout: Layout, visit: Visit | None, skip: bool) -> Iterator[_Part]:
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
        if re.search(r"[\s,;|:]", text) and rows.widths[row] == 1:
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
    if layout.header and max(layout.columns) < len(layout.header):
        first, second = (layout.header[column] for column in layout.columns)
        copies = ends[0].equal_to(first)
        copies = copies[ends[1].take(copies).equal_to(second)]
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
        seconds = rows.columns(1, rows=odd).classes()
        if (seconds != tokens.TEXT).all() or len(layout.header) == layout.width:
            return False
    # The first field that one of the two widths lacks.
    longer = widths > layout.width
    extra = rows.fields.take(rows.firsts[odd[longer]] + layout.width)
    harmless = np.full(len(odd), not spaced and layout.width > 2 and not _all_whole(layout))
    harmless[longer] = (extra.starts == extra.ends) | (extra.data[extra.starts] == tokens.OPEN)
    third = np.maximum(widths, layout.width) == 3
    third[longer] &= (extra.classes() != tokens.TEXT) & (not named)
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


def _possible_size_row(source: Source, layout: Layout) -> list[int] | None:
    """A first row that may be `nodes edges` or `nodes nodes edges`."""
    options, rows = source.options, layout.rows
    if layout.header or options.header is not None or options.columns or len(rows) < 3:
        return None
    if not all(re.fullmatch("[1-9][0-9]{0,9}", cell) for cell in rows[0]) or layout.columns != (
        0,
        1,
    ):
        return None
    sizes = list(map(int, rows[0]))
    ids = [cell for row in rows[1:] for cell in row[:2]]
    if len(sizes) not in (2, 3) or sizes[0] != sizes[-2]:
        return None
    return sizes if all(c.isdecimal() and len(c) < 11 and int(c) <= sizes[0] for c in ids) else None


def _settle_size_row(source: Source, ids: Ids, sizes: list[int]) -> Edges | None:
    """The edges if the row gives their counts. Otherwise the row joins `ids` as an edge."""
    n_nodes, n_edges = sizes[0], sizes[-1]
    low, high = ids.integer_range() if ids.all_integers else (-1, -1)
    row = f"its first row, {listed(sizes)},"
    if low >= 0 and high <= n_nodes and ids.size == 2 * n_edges:
        # As an edge, it would be a loop, or would lead to a node far beyond all others.
        if len(sizes) == 3 or n_edges > n_nodes + 1:
            source.notes.append(f"took {row} as counts; --no-header reads it as an edge")
            require_size(n_nodes)
            edges = ids.edges()
            if high - low < n_nodes and edges.gaps:
                edges.low, edges.span, edges.gaps = min(low, 1), n_nodes, False
            edges.details["header"] = True
            return edges
        source.notes.append(f"took {row} as an edge; if it gives the counts, use --header")
    elif low >= 0 and high <= n_nodes < n_edges - 1 and high >= n_nodes - 1:
        source.notes.append(
            f"took {row} as an edge, since {ids.size // 2:,} rows follow; if it gives the counts, "
            "the file is incomplete, and --header skips the row"
        )
    ids.add(narrowed(np.array(sizes[:2])))
    return None


def _stated_counts(layout: Layout) -> tuple[int | None, int | None]:
    for comment in layout.comments:
        if match := _STATED.match(comment):
            return int(match[1]), int(match[2])
        if konect_kind(layout) and (match := _KONECT_SIZES.match(comment)):
            return None, int(match[1])
    return None, None
