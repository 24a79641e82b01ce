"""The layout of a text table: its header, what it says about itself, and how its rows may vary."""

import re

from rwt.readers.problems import listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import about_nodes
from rwt.readers.tables.dialect import first_rows
from rwt.readers.tables.endpoints import are_one_set
from rwt.readers.tables.head import ATTRIBUTES, CLOCK, SAMPLE_ROWS, TEXT, WHOLE, Column, Head
from rwt.readers.tables.header import find_header, is_like_an_id
from rwt.readers.tables.layout import Layout, Statements, decide
from rwt.readers.text.values import decimal_mark, is_numeric

_KONECT = re.compile(r"(?m)\s*%\s*(sym|asym|bip)\b *(\w*) *$(?:\s*%\s*(\d{1,18})\s+\d+\s+\d)?")
_SNAP_COUNTS = re.compile(r"(?im)^#\s*nodes:\s*(\d{1,18})\W+edges:\s*(\d{1,18})\b")
_SNAP_DIRECTED = re.compile(r"(?im)^#\s*directed\b(?!\W*(false|no|0)\b)")
_COUNTS = re.compile(r"([1-9][0-9]{0,9})(( \1)? [1-9][0-9]{0,9})?")


def text_layout(source: OpenFile) -> Layout:
    text, options = first_rows(source), source.options
    rows = text.texts(Head.size(len(text.fields.starts) // max(len(text), 1)))
    head = Head(rows, len(text) if source.ends_with_head else None, [], text.dialect.delimiter)
    header, start, guessed = find_header(head, text, options)
    stated = _in_comments("\n".join(text.lines_above(start)), head.width)
    unsure = options.header is None and not header and len(rows) > start + 2
    if unsure and not (stated.konect or stated.nodes) and _COUNTS.fullmatch(" ".join(rows[start])):
        _read_counts(head, start, stated)
        start += stated.in_first_row
    # The comments below a header belong to the data, where they may be doubted.
    above = text.lines_above(start)
    while start and above and re.match(r"\s*([#%]|$)", above[-1]):
        above.pop()

    # Joined files repeat their header.
    data = [row for row in rows[start:] if row != header or is_numeric(row[0])]
    body = Head(data, head.n_rows and head.n_rows - len(rows) + len(data), [], head.delimiter)
    body.width, body.sample = head.width, lambda at: text.column(at).take(slice(start, SAMPLE_ROWS))
    body.names = _aligned(header, body, quoted=any(line[:1] == '"' for line in above[-1:]))
    layout = decide(body, options, stated)
    layout.header, layout.dialect, layout.preamble = header, text.dialect, source.top(len(above))
    layout.decimal = _decimal(body, layout)
    if not (layout.matrix or options.columns):
        layout.widths = _widths(body, len(layout.names))
        layout.guessed_header = guessed and layout.ends == (0, 1)
    if layout.guessed_header and not about_nodes(header[:2]):
        stated.note = f"took {listed(header)} as a header; --no-header reads it as an edge"
    if unsure and not any(map(is_numeric, first := rows[start])):
        layout.first_row_in_doubt = not is_like_an_id(first[:2], [r for r in data if r != first])
    return layout


def _in_comments(comments: str, width: int) -> Statements:
    if konect := _KONECT.match(comments):
        weighted = konect[2] not in ("unweighted", "dynamic") and width > 2
        edges = int(konect[3]) if konect[3] else None
        return Statements(None, edges, konect[1] == "asym", konect[1], weighted)
    snap, directed = _SNAP_COUNTS.search(comments), bool(_SNAP_DIRECTED.search(comments))
    return Statements(int(snap[1]) if snap else None, int(snap[2]) if snap else None, directed)


def _read_counts(head: Head, at: int, stated: Statements) -> None:
    """From a first row such as `nodes edges`, if the rows bear it out and it is unlike an edge."""
    first, *rows = head.rows[at:]
    nodes, edges, n_rows = int(first[0]), int(first[-1]), head.n_rows and head.n_rows - at - 1
    ids = [cell for row in rows for cell in row[:2]]
    within = all(cell.isdecimal() and len(cell) < 11 and int(cell) <= nodes for cell in ids)
    named = not any(map(is_numeric, ids))
    # As an edge, it would lead to a node unlike all others, or be a loop.
    unlike = named or (within and edges > nodes + 1)
    if len(first) == head.width == 3:  # a loop with a weight like the others
        unlike &= not any(len(row[-1]) >= len(first[2]) for row in rows if row[-1].isdecimal())
    counted = n_rows == edges and (named or within)
    if len(first) == 1:
        stated.in_first_row = head.width > 1 and (within or n_rows in (None, edges))
    elif (unlike and n_rows in (edges, None)) or (counted and len(first) == 3):
        stated.nodes, stated.edges, stated.in_first_row = nodes, edges, True
    elif named or (len(rows) > 5 and (counted or (unlike and first[0] in ids))):
        raise head.refusal(
            "its first row may count the nodes and the edges, or be an edge",
            f"Use --no-header if it is an edge, or --header to skip it ({n_rows:,} rows follow)",
        )
    if stated.in_first_row:
        stated.note = "took its first row for counts; --no-header reads it as an edge"
    elif counted:
        stated.note = "took its first row for an edge; if it gives the counts, use --header"


def _aligned(header: list[str], body: Head, quoted: bool) -> list[str]:
    """The header, with room for the fields that have no name."""
    names = list(header)
    for at in range(1, body.width) if names and body.spaced else ():
        if len(names) < body.width and Column(body, at).kind == CLOCK:
            names.insert(at, "")  # the time of day, after its date
    if len(names) == body.width - 1 > 1:  # R gives the column of row names no name
        first, second, third = (Column(body, at) for at in range(3))
        numbered = first.counts_rows and are_one_set(second, third)
        labelled = first.kind == TEXT and not is_numeric(names[0]) and body.width > 3
        labelled &= second.kind != TEXT or not first.values.isdisjoint(names)
        if len(first.values) == len(body.rows) and (quoted or numbered or labelled):
            names.insert(0, "")
    return names


def _widths(body: Head, most: int) -> tuple[int, int]:
    """Where rows differ in length, a name may hold the delimiter, or they are adjacency lists."""
    named = max((at + 1 for at, name in enumerate(body.names) if name), default=0)
    unnamed = [Column(body, at).kind for at in range(named or 2, min(most, 32))]
    if named:
        has_split_names = body.spaced and TEXT in unnamed[: body.width - named]
        return 2, named if has_split_names else max(named, body.width)
    if body.spaced and unnamed[1:][-1:] == [ATTRIBUTES]:  # networkx doesn't quote its names
        return 2, 2
    if most == 3 and unnamed[0] not in (TEXT, WHOLE):
        return 2, 3  # a weight or a time, which no list of nodes has
    remarks = not body.spaced and unnamed[:1] != [WHOLE]
    return 2 if remarks else body.width, max(body.width, 2)


def _decimal(body: Head, layout: Layout) -> str:
    """A semicolon stands between columns where a comma stands before fractions."""
    cells = [] if layout.weight_column is None else Column(body, layout.weight_column).cells
    if layout.matrix:
        cells = [cell for row in body.rows[:8] for cell in row[layout.matrix.first :][:99]]
    return decimal_mark(cells) or ("," if body.delimiter == ";" and "," in "".join(cells) else "")
