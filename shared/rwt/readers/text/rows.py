"""Text as rows of fields, a block at a time and on all cores."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints32, Mask
from rwt.native.threads import work_ahead
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import LINE_END
from rwt.readers.text import tokens
from rwt.readers.text.values import Fields, is_numeric

Result = TypeVar("Result")
Index = int | np.intp

SPACE = " "
MAX_LINE_BYTES = 2**26
MAX_QUOTED_BYTES = 2**22
NO_NUMBER = np.finfo(np.float64).min
_STAND_IN = b"\x1f"  # for a delimiter of several bytes


class Dialect(NamedTuple):
    delimiter: str = SPACE
    """`SPACE` stands for any run of spaces and tabs."""
    comments: str = "#%"
    loose_comments: str = ""
    """Marks that begin a comment only before a blank, because names begin with them too."""
    keep_blank: bool = False


@dataclass
class Rows:
    """One block of text. Its problems carry line numbers that count from the block's start."""

    block: bytes
    dialect: Dialect
    fields: Fields
    firsts: Ints32
    """Each row's first field."""
    lines: Ints32
    n_lines: int
    unread: bytes
    """A last row whose quote is still open."""
    doubtful_line: int
    """A comment that could be a row, or -1."""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def widths(self) -> Ints32:
        return np.diff(self.firsts)

    def positions(self) -> tuple[Ints32, Ints32]:
        """The row and the column of every field."""
        rows = np.repeat(np.arange(len(self), dtype=np.int32), self.widths)
        return rows, np.arange(len(rows), dtype=np.int32) - self.firsts[rows]

    def take(self, kept: Mask) -> "Rows":
        if kept.all():
            return self
        fields = self.fields.take(kept.repeat(self.widths))
        firsts = np.append(0, self.widths[kept]).cumsum(dtype=np.int32)
        return replace(self, fields=fields, firsts=firsts, lines=self.lines[kept])

    def without(self, header: list[str]) -> "Rows":
        """Joined files repeat their header. A copy of one that has only numbers may be an edge."""
        is_copy = np.full(len(self), not all(map(is_numeric, header)))
        for column, name in enumerate(header):
            is_copy &= is_copy.any() and self.column(column).equal_to(name)
        return self.take(~is_copy)

    def with_cells(self, cells: Collection[str], width: int) -> "Rows":
        """With these cells at the end of every row, once empty ones have filled it to `width`."""
        if not cells:
            return self
        (data, *bounds), (more, *added) = self.fields, Fields.of(["", *cells])
        counts = np.maximum(width - self.widths, 0) + len(cells)
        totals = np.append(0, counts).cumsum(dtype=np.int32)
        from_end = totals[1:].repeat(counts) - np.arange(totals[-1]) - 1
        places, chosen = self.firsts[1:].repeat(counts), np.maximum(len(cells) - from_end, 0)
        starts, ends = (
            np.insert(old, places, new[chosen] + len(data))
            for old, new in zip(bounds, added, strict=True)
        )
        firsts = self.firsts + totals
        return replace(self, fields=Fields(np.append(data, more), starts, ends), firsts=firsts)

    def column(self, *columns: int) -> Fields:
        """These columns' fields, row after row, with an empty one where a row is too short."""
        starts, ends = np.empty((2, len(self) * len(columns)), np.int32)
        tokens.pick_fields(*self.fields[1:], self.firsts, np.array(columns), starts, ends)
        return Fields(self.fields.data, starts, ends)

    def columns(self, *columns: int) -> Fields:
        """The same, but a short row is refused."""
        if (short := self.widths <= max(columns)).any():
            raise self.problem(short.argmax(), "has too few fields")
        is_all = 2 * len(self) == len(self.fields.starts) and columns == (0, 1)
        return self.fields if is_all else self.column(*columns)

    def node_numbers(self, fields: Fields, n_nodes: int | Array) -> Ints32:
        """Numbers from 1 to `n_nodes` in the text, as numbers from 0."""
        values: Array | None = fields.integers()
        if values is None:
            values = np.array([whole_number(text) or 0 for text in fields.texts()], np.float64)
        wrong = (values < 1) | (values > n_nodes)
        if wrong.any():
            place = wrong.argmax()
            limit = np.broadcast_to(n_nodes, wrong.shape)[place]
            raise self.field_problem(fields, place, f"a node number from 1 to {limit:,}")
        return np.asarray(values - 1, np.int32)

    def entries(self, fields: Fields, decimal: str = "") -> Floats:
        """A matrix's values, with 0 for those that are missing or infinite, which are no edge."""
        values = fields.numbers(decimal, NO_NUMBER)
        if (wrong := values == NO_NUMBER).any():
            comma = "," in fields.take([int(wrong.argmax())]).texts()[0]
            wanted = "a number" + comma * " whose comma clearly marks thousands or a fraction"
            raise self.field_problem(fields, wrong.argmax(), wanted)
        values[~np.isfinite(values)] = 0
        return values

    def weights(self, fields: Fields, decimal: str = "") -> Floats:
        """Edges' weights, with NaN for those that are missing."""
        values = fields.numbers(decimal, np.inf)
        if (wrong := np.isinf(values)).any():
            wanted = "a weight: a finite number, with no doubt about its decimal mark"
            raise self.field_problem(fields, wrong.argmax(), f"{wanted}; --no-weights ignores them")
        return values

    def texts(self, n_rows: int) -> list[list[str]]:
        """The cells of the first rows."""
        firsts = self.firsts[: n_rows + 1].tolist()
        cells = self.fields.take(slice(firsts[-1])).texts()
        return [cells[start:end] for start, end in pairwise(firsts)]

    def lines_above(self, row: int) -> list[str]:
        count = int(self.lines[row]) if row < len(self) else self.n_lines
        return [line.decode() for line in LINE_END.split(self.block, count + 1)[:count]]

    def problem(self, row: Index, predicate: str) -> Unreadable:
        text = self.block.splitlines()[self.lines[row]].decode()
        return Unreadable(f"the row {quoted(text)} {predicate}", int(self.lines[row]))

    def field_problem(self, fields: Fields, place: Index, wanted: str) -> Unreadable:
        row_starts = self.fields.starts[np.minimum(self.firsts[:-1], len(self.fields.starts) - 1)]
        row = np.flatnonzero((row_starts <= fields.starts[place]) & (self.widths > 0))[-1]
        text = fields.take([int(place)]).texts()[0]
        return Unreadable(f"{quoted(text)} is not {wanted}", int(self.lines[row]))


def whole_number(text: str) -> int | None:
    """A count or a node's number, which some programs write as `007` or `7.0e+00`."""
    try:
        value = float(text)
    except ValueError:
        return None
    return int(value) if value.is_integer() and value >= 0 else None


def split(block: bytes, dialect: Dialect) -> Rows:
    """Cut a block of whole lines into rows."""
    if len(block) > MAX_LINE_BYTES:
        raise Unreadable(f"a line is longer than {MAX_LINE_BYTES >> 20} MB")
    text = block
    if len(delimiter := dialect.delimiter.encode()) > 1:
        text, delimiter = block.replace(delimiter, _STAND_IN), _STAND_IN
    data = np.frombuffer(bytearray().join([text, bytes(tokens.PADDING)]), np.uint8)
    tables = _byte_tables(delimiter[0], dialect.comments, dialect.loose_comments)
    starts, ends, firsts, lines = (np.empty(len(text) + 1, np.int32) for _ in range(4))
    spaced = dialect.delimiter == SPACE
    rows, n_lines, size, doubtful = tokens.split_rows(
        data, *tables, spaced, dialect.keep_blank, starts, ends, firsts, lines
    )
    fields = Fields(data, starts[: firsts[rows]], ends[: firsts[rows]])
    return Rows(
        block, dialect, fields, firsts[: rows + 1], lines[:rows], n_lines, text[size:], doubtful
    )


def map_rows(
    blocks: Iterable[bytes],
    dialect: Dialect,
    work: Callable[[Rows], Result],
    line: int = 1,
    beyond: Iterable[bytes] = (),
) -> Iterator[Result]:
    """What `work` makes of each block's rows, in order. The first block starts at `line`.

    Blocks from `beyond` are read only while a quote is still open.
    """

    def split_and_work(block: bytes) -> tuple[Result, int, bytes]:
        rows = split(block, dialect)
        return work(rows), rows.n_lines, rows.unread

    def to_close_a_quote() -> Iterator[tuple[bytes, None]]:
        more = iter(beyond)
        while unread and (block := next(more, None)):
            yield block, None

    unread = b""
    for block, outcome in chain(work_ahead(split_and_work, blocks), to_close_a_quote()):
        try:
            # A block that began inside a quote was split under a wrong assumption.
            result, n_lines, unread = (
                outcome() if outcome and not unread else split_and_work(unread + block)
            )
        except Unreadable as problem:
            problem.line = None if problem.line is None else line + problem.line
            raise
        line += n_lines
        yield result
        if len(unread) > MAX_QUOTED_BYTES:
            break
    if unread:
        raise Unreadable("a quote opens and never closes", line)


@cache
def _byte_tables(delimiter: int, comments: str, loose_comments: str) -> tuple[Bytes, Bytes]:
    kinds, marks = np.zeros(256, np.uint8), np.zeros(256, np.uint8)
    kinds[list(b" \t")] = tokens.BLANK
    kinds[list(b"\r\n")] = tokens.LINE_END
    kinds[delimiter] = tokens.BLANK if delimiter == ord(SPACE) else tokens.DELIMITER
    marks[list(comments.encode())] = tokens.COMMENT
    marks[list(loose_comments.encode())] = tokens.COMMENT_BEFORE_BLANK
    marks[kinds != 0] = 0
    return kinds, marks
