"""How a table is to be read, decided once from its head, whatever it came in.

It is a matrix, or its header names the endpoints, or its first two columns are shown to be
them (`endpoints`). Otherwise it is refused.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, WeightField
from rwt.readers.building.weights import weight_field
from rwt.readers.problems import Unreadable, listed
from rwt.readers.tables import columns, endpoints
from rwt.readers.tables.contents import (
    CLOCK,
    DATES,
    FRACTIONS,
    SECONDS,
    TEXT,
    WHOLE,
    Column,
    look_alike,
)
from rwt.readers.tables.head import Head, head_rows
from rwt.readers.tables.header import Top, find_header, is_like_an_id
from rwt.readers.tables.matrix_form import MatrixForm, matrix_form
from rwt.readers.tables.statements import Statements, read_statements
from rwt.readers.text.rows import Dialect
from rwt.readers.text.values import decimal_mark, is_numeric

ANY = 0, 2**31
_DIRECTIONS = "directed", "undirected"


class Layout(msgspec.Struct, frozen=True, kw_only=True):
    """Enough to read any stretch of a table's rows without having seen the others."""

    names: tuple[str, ...]
    """One for each column, which is empty if the column has none."""
    header: tuple[str, ...] = ()
    """As it is written. A copy of it among the rows is no edge."""
    dialect: Dialect | None = None
    first_line: int = 0
    """Of the data, from 0."""
    decimal: str = ""
    matrix: MatrixForm | None = None
    """If it is one, the fields below don't apply."""
    ends: tuple[int, int] = (0, 1)
    widths: tuple[int, int] = ANY
    """The fewest and the most fields that a row may have."""
    weights: WeightField | None = None
    attributes: int | None = None
    """The column of networkx's dictionaries, whose keys `weights` counts as further columns."""
    direction: int | None = None
    """The column that says `Directed` or `Undirected` for each row, as Gephi's Type does."""
    times: tuple[int, ...] = ()
    """The column of times, or the date's and the clock's where a space stands between them."""
    two_sets: bool = False
    two_kinds: str = ""
    """Why the table is refused, unless all its rows show that each number is one node."""
    stated: Statements = Statements()
    guessed_header: bool = False
    first_row_in_doubt: bool = False

    @property
    def has_weights(self) -> bool:
        return self.weights is not None and self.weights.at is not None

    def declare(self, edges: Edges) -> None:
        """Tell the builder what the table says of its weights and direction."""
        edges.weight_field, edges.directed = self.weights, self.stated.directed
        edges.unordered = self.stated.konect == "sym"

    @property
    def needed(self) -> list[int]:
        """The columns to read."""
        others = self.weights.at if self.weights else None, self.direction
        return [*{*self.ends, *self.times, *(at for at in others if at is not None)}]


def decide(head: Head, options: ReadOptions, time: str | int | bool = False) -> Layout:
    """`time` asks for a column of times as well: a name, a position, or True to find it.

    >>> decide(Head.of([(2, "a", "b")], 1, ["weight", "to", "from"]), ReadOptions()).ends
    (2, 1)
    """
    top = find_header(head, options) if head.names is None else Top(head.names * any(head.names), 0)
    stated = read_statements(head, top, options)
    start = top.start + stated.in_first_row
    rows = [row for row in head.rows[start:] if row != top.header or is_numeric(row[0])]
    # From here on, the head holds the data alone.
    n_rows = head.n_rows and head.n_rows - len(head.rows) + len(rows)
    body = replace(head, rows=rows, n_rows=n_rows, names=top.header)
    body.width = head.width
    names = _names(body, top.header, top.quoted)
    if len(names) < 2:
        raise Unreadable(f"edges need two columns, and it has {listed(names) or 'none'}")
    layout = Layout(
        names=tuple(names),
        header=tuple(top.header),
        dialect=head.dialect,
        first_line=head.line_below(start),
    )
    if time is False and not stated.konect and (form := matrix_form(body, names, options)):
        cells = (cell for row in rows[:8] for cell in row[form.first : form.first + 99])
        return msgspec.structs.replace(layout, matrix=form, decimal=_decimal(body, list(cells)))

    table = [Column(at, name, rows) for at, name in enumerate(names)]
    two_sets = options.format == "bipartite" or stated.konect == "bip"
    known, two_kinds = _known_time(table, time), ""
    if options.columns:
        a, b = (columns.require_column(wanted, names, "--columns") for wanted in options.columns)
        if a == b:
            raise Unreadable("--columns names the same column twice")
    elif stated.konect or not rows:
        a, b = 0, 1
    else:
        spare = [*_time_span(body, table, known), *_asked_weights(names, options)]
        a, b = endpoints.find_endpoints(body, table, spare, two_sets)
        endpoints.require_single_ids(body, table[a], table[b])
        two_kinds = "" if two_sets else endpoints.two_kinds(body, table[a], table[b])
    rest = [column for column in table if column.at not in (a, b)]
    times = () if time is False else _time_span(body, table, _time(rest, known, stated))
    attributes = next((c.at for c in rest[-1:] if c.kind == "attributes"), None)
    keys = re.findall(r"'(\w+)': ", "".join(table[attributes].values)) if attributes else []
    # What is no number isn't offered as a weight, though it can be asked for.
    wordy = [c.at for c in rest if not c.name and c.kind not in (WHOLE, FRACTIONS)]
    taken = {a, b, *times, *(wordy if options.weights in (None, False) or attributes else ())}
    weights = weight_field(options, names + sorted(set(keys)), taken, stated.weights)
    weighing = [] if weights.at is None or weights.at >= len(table) else table[weights.at].cells
    directions = (c.at for c in rest if c.cells and c.cells[0].lower() in _DIRECTIONS)
    return msgspec.structs.replace(
        layout,
        ends=(a, b),
        widths=_widths(body, table, attributes) if head.dialect and not options.columns else ANY,
        weights=weights,
        decimal=_decimal(body, weighing),
        attributes=attributes,
        direction=next(directions, None),
        times=times,
        two_sets=two_sets,
        two_kinds=two_kinds,
        stated=stated,
        guessed_header=top.guessed and (a, b) == (0, 1) and not is_numeric(names[0]),
        first_row_in_doubt=options.header is None and not top.header and _is_stranger(body),
    )


def endpoints_of(rows: Any, names: Sequence[str], options: ReadOptions) -> tuple[int, int]:
    """For a list or an array whose rows are known to be edges. An unnamed column has ""."""
    if len(names) == 2 and not any(names) and not options.columns:
        return 0, 1
    if options.format != "bipartite":
        options = msgspec.structs.replace(options, format="edges")
    first = rows[: head_rows(len(names))]
    first = first if isinstance(first, list) else first.tolist()
    return sure_ends(decide(Head.of(first, len(rows), list(names)), options))


def sure_ends(layout: Layout) -> tuple[int, int]:
    """For a reader whose rows don't pass through `gathering`."""
    if layout.two_kinds:
        raise Unreadable(layout.two_kinds)
    return layout.ends


def _names(body: Head, header: list[str], quoted: bool) -> list[str]:
    """The header, with room for the fields that have no name."""
    names, rows = list(header), body.rows
    for at in range(1, body.width) if header and body.spaced else ():
        if len(names) < body.width and Column(at, "", rows[:9]).kind == CLOCK:
            names.insert(at, "")  # the time of day, after its date
    if header and len(names) == body.width - 1 > 1:
        # R gives the column of row names no name.
        first, second, third = (Column(at, "", rows) for at in range(3))
        numbered = first.counts_rows and look_alike(second, third) and not third.counts_rows
        labelled = first.kind == TEXT and not is_numeric(names[0]) and body.width > 3
        labelled &= second.kind != TEXT or not first.values.isdisjoint(header)
        if len(first.values) == len(rows) and (quoted or numbered or labelled):
            names.insert(0, "")
    width = max(map(len, rows), default=0)
    return names + [""] * (max(width, 2 if body.dialect else 0) - len(names))


def _widths(body: Head, table: list[Column], attributes: int | None) -> tuple[int, int]:
    """Where rows differ in length, a name may hold the delimiter, or they are adjacency lists."""
    if body.spaced and attributes and attributes > 2 and not body.names:
        return 2, 2
    if body.names:
        named = max(len(body.names), max(at for at, column in enumerate(table) if column.name) + 1)
        unnamed = all(column.kind != TEXT for column in table[named : body.width])
        return 2, max(named, body.width) if unnamed or not body.spaced else named
    third = table[2].kind if table[2:] else None
    if len(table) == 3 and third not in (TEXT, WHOLE):
        return 2, 3  # a weight or a time, which no list of nodes has
    remarks = not body.spaced and third != WHOLE
    return 2 if remarks else body.width, max(body.width, 2)


def _decimal(body: Head, cells: list[str]) -> str:
    """A semicolon stands between columns where a comma stands before fractions."""
    semicolons = body.dialect is not None and body.dialect.delimiter == ";"
    return decimal_mark(cells) or ("," if semicolons and "," in "".join(cells) else "")


def _asked_weights(names: list[str], options: ReadOptions) -> list[int]:
    asked = options.weights
    found = None if asked is None or isinstance(asked, bool) else columns.find_column(asked, names)
    return [found] if found is not None and len(names) > 2 else []


def _is_stranger(body: Head) -> bool:
    """Whether the first row's words are unlike all ids, as a header in any language would be."""
    rows = body.rows
    words = len(rows) > 2 and body.dialect and not any(map(is_numeric, rows[0]))
    return bool(words and not is_like_an_id(rows[0][:2], rows[1:]))


def _known_time(table: list[Column], wanted: str | int | bool) -> int | None:
    """As given, or as named, or the one column of dates. The endpoints are among the others."""
    names = [column.name for column in table]
    if not isinstance(wanted, bool):
        return columns.require_column(wanted, names, "--time-column")
    if not wanted:
        return None
    ends = {at for pair in columns.named_pairs(names)[:1] for at in pair}
    named = columns.time_column(["" if at in ends else name for at, name in enumerate(names)])
    dated = [c.at for c in table if c.at not in ends and c.kind in (DATES, SECONDS)]
    return named if named is not None or len(dated) != 1 else dated[0]


def _time(rest: list[Column], known: int | None, stated: Statements) -> int:
    """If not known, the only other column, or the one after a weight as in KONECT."""
    if known is not None:
        if known not in (column.at for column in rest):
            raise Unreadable("the column of times is an endpoint too; name those with --columns")
        return known
    named = any(column.name for column in rest)
    rest = [c for c in rest if c.kind not in ("nothing", CLOCK) and (c.name or not named)]
    if len(rest) == 2 and not named and [column.at for column in rest] == [2, 3]:
        return 3
    if len(rest) != 1 or stated.konect or columns.names_a_measure(rest[0].name):
        raise Unreadable("no column is named for a time; choose one with --time-column")
    return rest[0].at


def _time_span(body: Head, table: list[Column], first: int | None) -> tuple[int, ...]:
    span = [] if first is None else [first]
    while span and body.spaced and any(c.kind == CLOCK for c in table[span[-1] + 1 :][:1]):
        span.append(span[-1] + 1)
    return tuple(span)
