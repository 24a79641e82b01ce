"""The layout of a text table: its dialect, its header, and then what any table has."""

import re

from rwt.readers.problems import listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns
from rwt.readers.tables.dialect import first_rows
from rwt.readers.tables.endpoints import are_one_set
from rwt.readers.tables.head import ATTRIBUTES, CLOCK, SAMPLE_ROWS, TEXT, WHOLE, Column, Head
from rwt.readers.tables.header import find_header, is_like_an_id
from rwt.readers.tables.layout import Layout, decide
from rwt.readers.tables.statements import read_statements
from rwt.readers.text.values import decimal_mark, is_numeric


def text_layout(source: OpenFile) -> Layout:
    text, options = first_rows(source), source.options
    rows = text.texts(Head.size(len(text.fields.starts) // max(len(text), 1)))
    head = Head(
        rows, len(text) if source.ends_with_head else None, [], None, text.dialect.delimiter
    )
    header, start, guessed = find_header(head, text, options)
    unsure = options.header is None and not header
    stated = read_statements("\n".join(text.lines_above(start)), head, start if unsure else None)
    start += stated.in_first_row

    # Joined files repeat their header.
    data = [row for row in rows[start:] if row != header or is_numeric(row[0])]
    body = Head(data, head.n_rows and head.n_rows - len(rows) + len(data), delimiter=head.delimiter)
    body.width = head.width
    body.sample = lambda at: text.column(at).take(slice(start, SAMPLE_ROWS))
    # The comments below a header belong to the data, where they may be doubted.
    above = text.lines_above(start)
    while start and above and re.match(r"\s*([#%]|$)", above[-1]):
        above.pop()
    body.names = _aligned(header, body, any(line[:1] == '"' for line in above[-1:]))
    layout = decide(body, options, stated)
    layout.header, layout.dialect = header, text.dialect
    layout.preamble = source.top(len(above))

    if layout.matrix:
        numbers = [cell for row in data[:8] for cell in row[layout.matrix.first :][:99]]
    else:
        at = layout.weights and layout.weights.at
        numbers = [] if at is None else Column(body, at).cells
        layout.widths = layout.widths if options.columns else _widths(body, len(layout.names))
        layout.guessed_header = guessed and layout.ends == (0, 1) and not is_numeric(header[0])
        if layout.guessed_header and not _about_nodes(header[:2]):
            stated.note = f"took {listed(header)} as a header; --no-header reads it as an edge"
        if unsure and data[2:] and not any(map(is_numeric, data[0])):
            others = [row for row in data if row != data[0]]
            layout.first_row_in_doubt = not is_like_an_id(data[0][:2], others)
    # A semicolon stands between columns where a comma stands before fractions.
    layout.decimal = decimal_mark(numbers) or "," * (
        head.delimiter == ";" and "," in "".join(numbers)
    )
    return layout


def _about_nodes(names: list[str]) -> bool:
    """Whether each has a word for a node, or no word at all, as `u` and `_c0` have none."""
    split = map(columns.words, names)
    return all(columns.NODES & {*name} or all(len(word) < 2 for word in name) for name in split)


def _aligned(header: list[str], body: Head, quoted: bool) -> list[str]:
    """The header, with room for the fields that have no name."""
    names = list(header)
    for at in range(1, body.width) if names and body.spaced else ():
        if len(names) < body.width and Column(body, at).kind == CLOCK:
            names.insert(at, "")  # the time of day, after its date
    if len(names) == body.width - 1 > 1:
        # R gives the column of row names no name.
        first, second, third = (Column(body, at) for at in range(3))
        numbered = first.counts_rows and are_one_set(second, third)
        labelled = first.kind == TEXT and not is_numeric(names[0]) and body.width > 3
        labelled &= second.kind != TEXT or not first.values.isdisjoint(names)
        if len(first.values) == len(body.rows) and (quoted or numbered or labelled):
            names.insert(0, "")
    return names


def _widths(body: Head, most: int) -> tuple[int, int]:
    """Where rows differ in length, a name may hold the delimiter, or they are adjacency lists."""
    named = len(body.names)
    unnamed = [Column(body, at).kind for at in range(named or 2, min(most, 32))]
    if body.names:
        return 2, named if body.spaced and TEXT in unnamed[: body.width - named] else max(
            named, body.width
        )
    if body.spaced and unnamed[1:][-1:] == [ATTRIBUTES]:  # networkx doesn't quote its names
        return 2, 2
    if most == 3 and unnamed[0] not in (TEXT, WHOLE):
        return 2, 3  # a weight or a time, which no list of nodes has
    remarks = not body.spaced and unnamed[:1] != [WHOLE]
    return 2 if remarks else body.width, max(body.width, 2)
