"""How a table is to be read, decided once from its first rows, whatever it came in."""

import re
from collections.abc import Sequence
from itertools import takewhile

import msgspec

from rwt.arrays import Array
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, WeightField
from rwt.readers.building.weights import weight_field
from rwt.readers.problems import Unreadable, listed
from rwt.readers.tables import columns, endpoints
from rwt.readers.tables.head import ATTRIBUTES, CLOCK, EMPTY, NUMBERS, TIMES, Column, Head
from rwt.readers.tables.matrix_form import MatrixForm, matrix_form
from rwt.readers.text.rows import Dialect


class TimedOptions(ReadOptions, frozen=True):
    """Asks a table for each row's time as well."""

    time_column: str | int | None = None
    """A name or a position. None leaves the column to be found."""


class Statements(msgspec.Struct):
    """What stands above a text's data: a header, SNAP's or KONECT's comments, or counts."""

    start: int = 0
    """The first row of data."""
    header: list[str] = []
    guessed: bool = False
    """Whether the header could also be an edge."""
    note: str | None = None
    """What was guessed about the first row."""
    nodes: int | None = None
    edges: int | None = None
    in_first_row: bool = False
    """Whether those counts stand where the first edge would."""
    directed: bool = False
    konect: str | None = None
    weighted: bool = False
    """Whether the third column holds weights."""


class Layout(msgspec.Struct):
    """Enough to read any stretch of a table's rows without having seen the others."""

    names: list[str]
    """One for each column. A column without a name has an empty one."""
    header: list[str]
    """As the text or the container has it. A copy of the header among the rows is no edge."""
    stated: Statements
    matrix: MatrixForm | None = None
    ends: tuple[int, int] = (0, 1)
    weights: WeightField | None = None
    weight_column: int | None = None
    """The keys of networkx's dictionaries, in the last column, count as further columns."""
    direction: int | None = None
    """The column that says `Directed` or `Undirected` for each row, as Gephi's Type does."""
    times: tuple[int, ...] = ()
    two_sets: bool = False
    two_kinds: str = ""
    """Why the table is refused, unless all its rows show that each number is one node."""

    dialect: Dialect | None = None
    """None unless the table is text, as are the fields below."""
    preamble: bytes = b""
    """The lines above the data, which are skipped in any part that begins with them."""
    decimal: str = ""
    widths: tuple[int, int] = (0, 2**31)
    """The fewest and the most fields that a row may have."""
    first_key: int = 0
    """The first of the columns that a part's `key=value` folders add."""

    @property
    def has_weights(self) -> bool:
        return self.weight_column is not None

    def declare(self, edges: Edges) -> None:
        """Tell the builder what the table says of its weights and direction."""
        edges.weight_field, edges.directed = self.weights, self.stated.directed
        edges.unordered = self.stated.konect == "sym"


def decide(head: Head, options: ReadOptions, stated: Statements | None = None) -> Layout:
    """Whether the rows below any header are a matrix, and else what each column is for.

    >>> decide(Head([["2", "a", "b"]], names=["weight", "to", "from"]), ReadOptions()).ends
    (2, 1)
    """
    table, stated = head.columns, stated or Statements()
    names = [column.name for column in table]
    if len(names) < 2:
        raise Unreadable(f"edges need two columns, and it has {listed(names) or 'none'}")
    layout, timed = Layout(names, head.names, stated), isinstance(options, TimedOptions)
    layout.matrix = None if timed or stated.konect else matrix_form(head, options)
    if layout.matrix:
        return layout

    layout.two_sets = options.format == "bipartite" or stated.konect == "bip"
    if isinstance(options, TimedOptions):
        layout.times = _with_clock(table, _clear_time(table, options.time_column))
    if options.columns:
        a, b = (columns.require_column(wanted, names, "--columns") for wanted in options.columns)
        layout.ends = a, b
    elif head.rows and not stated.konect:
        spare = *layout.times, columns.find_column(options.weights, names) if names[2:] else None
        first, second = endpoints.find_endpoints(table, spare, layout.two_sets)
        layout.ends = first.at, second.at
        layout.two_kinds = "" if layout.two_sets else endpoints.two_kinds(first, second)
    if timed and not layout.times:
        layout.times = _with_clock(table, _remaining_time(table, layout))
    taken = {*layout.ends, *layout.times}
    if len(taken) < 2 + len(layout.times):
        raise Unreadable("an endpoint's column has another use too; name the two with --columns")
    rest = [column for column in table if column.at not in taken and column.cells]
    directions = (c.at for c in rest if c.cells[0].lower() in ("directed", "undirected"))
    layout.direction = next(directions, None)
    numbers = (c for c in rest if c.kind in NUMBERS and c.cells[:3] != ["0", "1", "2"])
    numeric = [c.at for c in numbers if not (c.counts_rows or (c.at == 0 and c.is_index))]
    if rest and table[-1].kind == ATTRIBUTES:
        taken, text = {*taken, len(table) - 1}, "".join(table[-1].values)
        for key in sorted(set(re.findall(r"'(\w+)': ", text))):
            numeric += [len(names)] * bool(re.search(rf"'{key}': (np\.|-?\d)", text))
            names = [*names, key]
    layout.weights = weight_field(options, names, taken, 2 if stated.weighted else None, numeric)
    layout.weight_column = layout.weights.at
    return layout


def _clear_time(table: list[Column], given: str | int | None) -> int | None:
    """The column that is given, or is named for a time, or alone holds dates."""
    names = [column.name for column in table]
    if given is not None:
        return columns.require_column(given, names, "--time-column")
    ends = next(iter(columns.named_pairs(names)), ())
    named = columns.time_column(["" if at in ends else name for at, name in enumerate(names)])
    dated = [c.at for c in table if c.at not in ends and c.kind in TIMES]
    return dated[0] if named is None and len(dated) == 1 else named


def _remaining_time(table: list[Column], layout: Layout) -> int:
    """The only column beside the endpoints, or the one after a weight as in KONECT."""
    rest = [c for c in table if c.at not in layout.ends and c.kind not in (EMPTY, CLOCK)]
    rest = [column for column in rest if column.at or not column.is_index]
    after_weight = [(column.at, column.name) for column in rest] == [(2, ""), (3, "")]
    rest = [column for column in rest if column.name] or rest
    alone = len(rest) == 1 and not (layout.stated.konect or columns.names_a_measure(rest[0].name))
    if not (after_weight or alone):
        raise Unreadable("no column is named for a time; choose one with --time-column")
    return rest[-1].at


def _with_clock(table: list[Column], at: int | None) -> tuple[int, ...]:
    """Where spaces split the rows, a time takes several columns: date, time of day, and zone."""
    clocks = takewhile(lambda c: c.head.spaced and c.kind == CLOCK, table[(at or 0) + 1 :])
    return () if at is None else (at, *(column.at for column in clocks))


def endpoints_of(
    rows: Sequence[Sequence[object]] | Array, names: Sequence[str], options: ReadOptions
) -> tuple[int, int]:
    """For a list or an array whose rows are known to be edges. An unnamed column has ""."""
    if len(names) == 2 and not any(names) and not options.columns:
        return 0, 1
    if options.format != "bipartite":
        options = msgspec.structs.replace(options, format="edges")
    return sure_ends(decide(Head.of(rows, names), options))


def sure_ends(layout: Layout) -> tuple[int, int]:
    """For a reader whose rows don't pass through `gathering`."""
    if layout.two_kinds:
        raise Unreadable(layout.two_kinds)
    return layout.ends
