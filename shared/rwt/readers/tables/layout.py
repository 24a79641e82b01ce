"""How a table is to be read, decided once from its first rows, whatever it came in."""

import re
from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from rwt.arrays import Array
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, WeightField
from rwt.readers.building.weights import weight_field
from rwt.readers.problems import Unreadable, listed
from rwt.readers.tables import columns, endpoints, times
from rwt.readers.tables.contents import (
    ATTRIBUTES,
    CLOCK,
    ENOUGH,
    FRACTIONS,
    SECONDS,
    TEXT,
    WHOLE,
    Column,
)
from rwt.readers.tables.head import SAMPLE_ROWS, Head, head_rows
from rwt.readers.tables.header import Top, find_header, may_be_header
from rwt.readers.tables.matrix_form import MatrixForm, matrix_form
from rwt.readers.tables.statements import Statements, read_statements
from rwt.readers.text.rows import Dialect
from rwt.readers.text.values import decimal_mark, is_numeric

_ANY_WIDTH = 0, 2**31
_DIRECTIONS = "directed", "undirected"


class Layout(msgspec.Struct, frozen=True, kw_only=True):
    """Enough to read any stretch of a table's rows without having seen the others."""

    names: tuple[str, ...]
    """One for each column. A column without a name has an empty one."""
    header: tuple[str, ...] = ()
    """As it is written. A copy of the header among the rows is no edge."""
    labels: tuple[str, ...] = ()
    """The names under which Arrow or Parquet stores the columns."""
    dialect: Dialect | None = None
    """None unless the table is text."""
    first_line: int = 0
    """Of the data, from 0."""
    preamble: bytes = b""
    """The lines above the data, which are skipped in any part that begins with them."""
    decimal: str = ""
    matrix: MatrixForm | None = None
    """If the table is a matrix, the fields below don't apply."""
    ends: tuple[int, int] = (0, 1)
    widths: tuple[int, int] = _ANY_WIDTH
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


def decide(head: Head, options: ReadOptions) -> Layout:
    """Finds the header, then whether the table is a matrix, and then what each column is for.

    >>> decide(Head([["2", "a", "b"]], names=["weight", "to", "from"]), ReadOptions()).ends
    (2, 1)
    """
    top = find_header(head, options) if head.names is None else Top(head.names * any(head.names), 0)
    stated, timed = read_statements(head, top, options), times.wants_times(options)
    body = head.body(top.start + stated.in_first_row, top.header)
    names = _names(body, top)
    if len(names) < 2:
        raise Unreadable(f"edges need two columns, and it has {listed(names) or 'none'}")
    layout = Layout(
        names=tuple(names),
        header=tuple(top.header),
        dialect=head.dialect,
        first_line=head.line_below(body.n_above),
    )
    if not timed and not stated.konect and (form := matrix_form(body, names, options)):
        cells = [cell for row in body.rows[:8] for cell in row[form.first : form.first + 99]]
        return replace(layout, matrix=form, decimal=_decimal(body, cells))

    table = [Column(body, at, name) for at, name in enumerate(names)]
    two_sets, two_kinds = options.format == "bipartite" or stated.konect == "bip", ""
    time = times.clear_time_column(table, options) if timed else None
    span = () if time is None else times.with_clock(table, time, body.spaced)
    if options.columns:
        a, b = (columns.require_column(wanted, names, "--columns") for wanted in options.columns)
        if a == b:
            raise Unreadable("--columns names the same column twice")
    elif stated.konect or not body.rows:
        a, b = 0, 1
    else:
        a, b = endpoints.find_endpoints(table, [*span, _asked_weights(names, options)], two_sets)
        two_kinds = "" if two_sets else endpoints.two_kinds(table[a], table[b])
    if time in (a, b):
        raise Unreadable("the column of times is an endpoint too; name those with --columns")
    rest = [column for column in table if column.at not in (a, b)]
    if timed and time is None:
        time = times.remaining_time_column(rest, bool(stated.konect))
        span = times.with_clock(table, time, body.spaced)

    attributes = next((c.at for c in rest[-1:] if c.kind == ATTRIBUTES), None)
    weights = _weights(table, {a, b, *span}, attributes, stated, options)
    weighing = [] if weights.at is None or weights.at >= len(table) else table[weights.at].cells
    directions = (c.at for c in rest if c.cells and c.cells[0].lower() in _DIRECTIONS)
    checks_widths = head.dialect and not options.columns
    return replace(
        layout,
        ends=(a, b),
        widths=_widths(body, table, attributes) if checks_widths else _ANY_WIDTH,
        weights=weights,
        decimal=_decimal(body, weighing),
        attributes=attributes,
        direction=next(directions, None),
        times=span,
        two_sets=two_sets,
        two_kinds=two_kinds,
        stated=stated,
        guessed_header=top.guessed and (a, b) == (0, 1) and not is_numeric(names[0]),
        first_row_in_doubt=options.header is None and not top.header and may_be_header(body),
    )


def endpoints_of(
    rows: Sequence[Sequence[object]] | Array, names: Sequence[str], options: ReadOptions
) -> tuple[int, int]:
    """For a list or an array whose rows are known to be edges. An unnamed column has ""."""
    if len(names) == 2 and not any(names) and not options.columns:
        return 0, 1

    def sample(at: int) -> Array | list[object]:
        if isinstance(rows, np.ndarray) and rows.ndim == 2:
            return rows[:SAMPLE_ROWS, at]
        return [row[at] if at < len(row) else "" for row in rows[:SAMPLE_ROWS]]

    first = rows[: head_rows(len(names))]
    first = first.tolist() if isinstance(first, np.ndarray) else first
    options = options if options.format == "bipartite" else replace(options, format="edges")
    return sure_ends(decide(Head.of(first, len(rows), list(names), sample), options))


def sure_ends(layout: Layout) -> tuple[int, int]:
    """For a reader whose rows don't pass through `gathering`."""
    if layout.two_kinds:
        raise Unreadable(layout.two_kinds)
    return layout.ends


def _names(body: Head, top: Top) -> list[str]:
    """The header, with room for the fields that have no name."""
    names = list(top.header)
    for at in range(1, body.width) if names and body.spaced else ():
        if len(names) < body.width and Column(body, at).kind == CLOCK:
            names.insert(at, "")  # the time of day, after its date
    if names and len(names) == body.width - 1 > 1:
        # R gives the column of row names no name.
        first, second, third = (Column(body, at) for at in range(3))
        numbered = first.counts_rows and endpoints.are_one_set(second, third)
        labelled = first.kind == TEXT and not is_numeric(names[0]) and body.width > 3
        labelled &= second.kind != TEXT or not first.values.isdisjoint(names)
        if len(first.values) == len(body.rows) and (top.quoted or numbered or labelled):
            names.insert(0, "")
    width = max(map(len, body.rows), default=0)
    return names + [""] * (max(width, 2 if body.dialect else 0) - len(names))


def _weights(
    table: list[Column],
    taken: set[int],
    attributes: int | None,
    stated: Statements,
    options: ReadOptions,
) -> WeightField:
    names = [column.name for column in table]
    rest = [column for column in table if column.at not in taken]
    numeric = [c.at for c in rest if c.kind in (WHOLE, FRACTIONS, SECONDS) and not _numbers_rows(c)]
    if attributes is not None:
        text = "".join(table[attributes].values)
        for key in sorted(set(re.findall(r"'(\w+)': ", text))):
            numeric += [len(names)] * bool(re.search(rf"'{key}': (np\.|-?\d)", text))
            names.append(key)
        taken = {*taken, attributes}
    return weight_field(options, names, taken, stated.weights, numeric)


def _numbers_rows(column: Column) -> bool:
    first = int(column.cells[0] != "0" and len(column.cells) >= ENOUGH)
    counts = column.cells == [str(first + row) for row in range(len(column.cells))]
    return counts or (column.at == 0 and column.is_index)


def _asked_weights(names: list[str], options: ReadOptions) -> int | None:
    asked = options.weights
    if asked is None or isinstance(asked, bool) or len(names) <= 2:
        return None
    return columns.find_column(asked, names)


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
