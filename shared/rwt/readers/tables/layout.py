"""Where an edge table's rows begin, and which of their fields are the endpoints."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns
from rwt.readers.tables.endpoints import ENOUGH, begins_with_row_numbers
from rwt.readers.tables.rows import SPACE, Dialect, split
from rwt.readers.tables.sample import MAX_TITLE_ROWS, WHOLE, Sample, delimiter_name
from rwt.readers.tables.spelling import MISSING

CLOCK = re.compile(r"\d\d?:\d\d.*|[AaPp][Mm]|[-+]\d\d:?\d\d|UTC|GMT|Z")
_ARROWS = ("->", "-->", "--", "-", "<->", "=>", "\N{RIGHTWARDS ARROW}")
_RULE = re.compile(r":?[-=]{3,}[-=+:]*")  # under a header, as Markdown and SQL shells draw it
_TYPE = re.compile(
    r"(?i)<(chr|dbl|fct|int)>|str|string|text|varchar|integer|long|double|(int|float)(32|64)?"
)
_NUMERIC = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ TZ]*([eE][-+]?\d+)?")


SpareColumns = Callable[[list[str] | None, list[str]], range]
"""Given the header and the first row, the columns that have another use than as endpoints."""


@dataclass
class Layout:
    dialect: Dialect
    first_line: int
    """Of the rows, from 0."""
    header: list[str] | None
    """A name for each field, which is empty where the header has none."""
    columns: tuple[int, int]
    width: int
    rows: list[list[str]]
    """The first of the rows."""
    comments: list[str]
    """The lines above the rows."""
    guessed_header: bool
    """Whether the header was known only by being unlike the first rows."""

    def name(self, column: int) -> str:
        return self.header[column] if self.header and column < len(self.header) else ""


def is_numeric(cell: str) -> bool:
    """A number, a date or a time."""
    return bool(_NUMERIC.fullmatch(cell))


def find_layout(
    source: OpenFile, sample: Sample, spare_columns: SpareColumns | None = None
) -> Layout:
    rows, options = sample.rows, source.options
    at = None if options.header is False else _header_row(source, sample)
    titles = _titles_without_header(sample) if at is None else at
    above = source.head.splitlines()[: sample.lines[titles] if rows else None]
    comments = [line.decode() for line in above if line.strip()]
    body = rows[titles if at is None else at + 1 :]
    header = None if at is None else rows[at]
    if header is None and options.header is not False and comments:
        header = _commented_header(comments[-1], source, sample)
    if header is None and options.header and rows:
        at = titles = titles or _first_of_words(sample)
        header, body = rows[at], rows[at + 1 :]
    if at is not None and body and _underlines_a_header(body):
        first_line, body = sample.lines[at + 1] + 1, body[1:]
    elif at is None:
        first_line = len(above)
    else:
        first_line = sample.lines[at] + 1 + sum(cell.count("\n") for cell in rows[at])
    if header and body:
        header = _aligned(header, body, sample, source.head.splitlines()[first_line - 1])
    width = max(sample.width if body else 0, len(header or ()), 2)
    names = header if header and len(header) > 1 else None
    spare = spare_columns(names, body[0]) if spare_columns and body else range(0)
    widest = max([width, *map(len, body)])
    ends = columns.endpoint_columns(names, widest, options.columns, source.notes, spare)
    if not options.columns and body:
        if not names and ends == (0, 1):
            ends = _unnamed_endpoints(body, width)
        _refuse_split_names(sample, names, body[0])
    sure = at is None or columns.surely_header(rows[at]) or _names_a_measure(rows[at])
    guessed = not (sure or options.header or options.columns)
    layout = Layout(sample.dialect, first_line, names, ends, width, body, comments, guessed)
    source.notes += _doubts(source, layout, rows[:titles])
    return layout


def _underlines_a_header(body: list[list[str]]) -> bool:
    """Whether the first row is a rule, or gives the columns' types or units."""
    first = list(filter(None, body[0]))
    if first[:2] == ["-", "-"]:
        return True
    # The two ends have one type, and in a graph of types the names would come again.
    types = all(map(_TYPE.fullmatch, first)) and len(set(first)) < len(first) and len(body) > 1
    return all(map(_RULE.fullmatch, first)) or (types and all(map(set(first).isdisjoint, body[1:])))


def _unnamed_endpoints(body: list[list[str]], width: int) -> tuple[int, int]:
    if all(len(row) > 2 and row[1] in _ARROWS for row in body):
        return 0, 2
    filled = [column for column in range(width) if any(any(row[column:][:1]) for row in body)]
    # A table may start further right in its sheet.
    return (filled[0], filled[1]) if len(filled) >= 2 and filled[0] > 0 else (0, 1)


def _refuse_split_names(sample: Sample, header: list[str] | None, row: list[str]) -> None:
    """Words where the header, or networkx's closing `{}`, leaves room for none."""
    extra = row[len(header) :] if header else row[2:-1] if row[-1].startswith("{") else []
    words = [cell for cell in extra if not is_numeric(cell) and not cell.startswith("{")]
    if sample.dialect.delimiter == SPACE and words and not all(is_numeric(c) for c in row[:2]):
        raise Unreadable(
            f"the row {quoted(SPACE.join(row))} has more words than columns; quote names that "
            "hold spaces, or name the endpoints with --columns"
        )


def _header_row(source: OpenFile, sample: Sample) -> int | None:
    rows = sample.rows
    wanted = [name for name in source.options.columns or () if isinstance(name, str)]
    for at, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if wanted and all(columns.find_column(name, row) is not None for name in wanted):
            return at
        if sample.dialect.delimiter == SPACE and len(row) > sample.width + 1:
            continue
        if not columns.surely_header(row):
            continue
        ends = columns.named_pairs(row)[0]
        below = {cell for other in rows[at + 1 :] if other != row for cell in other if cell}
        above = [other[end] for other in rows[:at] if len(other) == len(row) for end in ends]
        if below.intersection(above) or (above and all(map(WHOLE.fullmatch, above))):
            break  # the edges have begun
        if not all(row[end] in below for end in ends):
            return at
        source.notes.append(
            f"read {listed(row[end] for end in ends)} as nodes, since other rows name them; "
            "--header makes the first row a header"
        )
    at = max(_words_above_numbers(sample) - 1, _first_of_words(sample))
    return at if at < len(rows) and _unlike_the_rest(rows[at], rows[at + 1 :]) else None


def _first_of_words(sample: Sample) -> int:
    """Where a promised header is: the first row that could be one, or else the very first."""
    at = next((at for at, row in enumerate(sample.rows) if _could_be_header(row, sample)), 0)
    return 0 if at and is_numeric(sample.rows[at][0]) else at


def _could_be_header(row: list[str], sample: Sample) -> bool:
    sentence = sample.dialect.delimiter == SPACE and len(row) > sample.width
    return sum(map(bool, row)) > 1 and not sentence


def _words_above_numbers(sample: Sample) -> int:
    """How many rows of words there are above a table of numbers."""
    rows = sample.rows
    count = next((at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if is_numeric(row[0])), 0)
    numbers = {cell for row in rows[count:] for cell in row[:2] if cell}
    like_edges = (len(row) == sample.width > 1 and row[1] in numbers for row in rows[:count])
    return count if count and all(map(is_numeric, numbers)) and not any(like_edges) else 0


def _titles_without_header(sample: Sample) -> int:
    count = _words_above_numbers(sample)
    return 0 if any(len(row) == sample.width for row in sample.rows[:count] if all(row)) else count


def _unlike_the_rest(row: list[str], rest: list[list[str]]) -> bool:
    """Whether a row that names no endpoints in so many words is a header all the same."""
    rest = [other for other in rest if other != row]
    if len(row) < 2 or not rest:
        return False
    if not row[0] and len(row) > 2 and all(row[1:]) and all(other[0] for other in rest):
        return True  # above a data frame's index
    if all(re.fullmatch(f"(_c|col_?|column_?)?{at}", cell) for at, cell in enumerate(row)):
        # A data frame's own names, unless they are like the values below them.
        fractions = len(row) > 2 and all("." in "".join(other[2:3]) for other in rest)
        return (fractions and len(rest) >= ENOUGH) or not could_be_kin(
            row[:2], [other[:2] for other in rest]
        )
    if any(is_numeric(cell) or cell in MISSING for cell in row):
        return False
    if _names_a_measure(row):
        return all(row[2:] != other[2:] for other in rest)
    if {cell for other in rest for cell in other[:2] if cell}.intersection(row):
        return False
    for column, cell in enumerate(row):
        values = [other[column] for other in rest if any(other[column:][:1])]
        if cell and values and all(is_numeric(value) or value in MISSING for value in values):
            return True
    pairs = columns.named_pairs(row)
    names = [row[column] for column in pairs[0]] if pairs else row[:2]
    return bool(pairs or columns.generic(names)) and not could_be_kin(names, rest)


def _names_a_measure(row: list[str]) -> bool:
    return any(columns.words(cell) in columns.MEASURE_NAMES for cell in row[2:])


def could_be_kin(names: list[str], rows: list[list[str]]) -> bool:
    """Whether other rows have ids of the same family as these."""
    return not {_shape(cell) for row in rows for cell in row if cell}.isdisjoint(map(_shape, names))


def _shape(name: str) -> str:
    """What ids of one family have in common: `node1` with `node7`, `a` with `k`."""
    return re.sub(r"\d+|(?<![^\W_])[^\W\d_](?![^\W\d_])|(?<=[a-z])[A-Z]$", "", name)


def _commented_header(comment: str, source: OpenFile, sample: Sample) -> list[str] | None:
    text = comment.lstrip("#% \t").encode() + b"\n"
    names = next(iter(split(text, sample.dialect._replace(comments="")).texts(1)), [])
    wanted = [name for name in source.options.columns or () if isinstance(name, str)]
    if wanted and all(columns.find_column(name, names) is not None for name in wanted):
        return names
    if len(names) != sample.width or not columns.named_pairs(names) or any(map(is_numeric, names)):
        return None
    # A sentence can have as many words as a row has fields.
    prose = {"edges", "links", "graph", "network", "the", "of"} & {name.lower() for name in names}
    return None if prose else names


def _aligned(header: list[str], body: list[list[str]], sample: Sample, line: bytes) -> list[str]:
    """Leave room for fields that have no name."""
    header = list(header)
    if sample.dialect.delimiter == SPACE:
        for column, cell in enumerate(body[0]):
            if column and len(header) < len(body[0]) and CLOCK.fullmatch(cell):
                header.insert(column, "")  # the time of day, after its date
    row_names = [row[0] for row in body]
    if len(header) == sample.width - 1 and len(set(row_names)) == len(body):
        # As R writes them: quoted, or counting from 1 beside names that do not.
        counting = row_names == [str(number + 1) for number in range(len(body))]
        numbered = begins_with_row_numbers(body)
        if (
            numbered
            or line.startswith(b'"')
            or (counting and not all(is_numeric(row[1]) for row in body if row[1:]))
        ):
            header.insert(0, "")
    return header


def _may_number_the_columns(rows: list[list[str]]) -> bool:
    """A list of edges that begins with 0,1 is in order, so it goes on near there."""
    counting = rows[0] == list(map(str, range(len(rows[0]))))
    return counting and len(rows) > 1 and {"0", "1", "2"}.isdisjoint(rows[1][:2])


def _doubts(source: OpenFile, layout: Layout, titles: list[list[str]]) -> list[str]:
    """Other ways to read the table."""
    notes = []
    rows, options, delimiter = layout.rows, source.options, layout.dialect.delimiter
    full = [row for row in titles if len(row) == layout.width and all(row)]
    if full:
        notes.append(f"skipped {listed(full[0])} as a title; --no-header reads it as an edge")
    if layout.header or not rows or layout.columns != (0, 1):
        return notes
    if options.header is None and delimiter != SPACE and _may_number_the_columns(rows):
        notes.append(f"took {listed(rows[0])} as an edge; if pandas wrote the file, use --header")
    for mark in ",;" if options.delimiter is None else "":
        if mark != delimiter and all(
            mark in "".join(row[:2]) and row[0][:1] != "(" for row in rows
        ):
            name = delimiter_name(delimiter)
            notes.append(f"split the rows at each {name}, not at {quoted(mark)}; see --delimiter")
    thirds = [row[2] for row in rows if len(row) > 2 and row[2] not in MISSING]
    if (
        options.columns is None
        and thirds
        and not any(is_numeric(c) or c[:1] in "{" for c in thirds)
    ):
        if 4 * len({row[1] for row in rows if row[1:]}) <= len(set(thirds)):
            notes.append("its second column looks like a relation; --columns 0,2 skips it")
        elif delimiter == SPACE:
            notes.append(
                "took the first two words of each row as its endpoints; names with spaces need "
                "quotes, and --columns picks other words"
            )
    return notes
