"""A table's first rows, from which its layout is decided, and the dialect of a text table."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rwt.arrays import Array
from rwt.errors import OptionError
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import names_endpoints
from rwt.readers.text.rows import SPACE, Dialect, Fields, split
from rwt.readers.text.values import is_numeric

Sample = Callable[[int], Fields | Array | Sequence[object]]
"""Gives the first cells of the column at a position, up to `SAMPLE_ROWS` of them."""

SAMPLE_ROWS = 50_000
MAX_COLUMNS = 100_000
_DIALECT_COLUMNS = 1_000
MAX_TITLE_ROWS = 20
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", "\1": "^A", SPACE: "space"}
# What Markdown and SQL shells draw around a table, and the count of rows that ends a result.
RULE = re.compile(r"[-=+:|\s]*[-=]{3}[-=+:|\s]*|\(?\d+ rows?\b.*")

_EXCEL_HINT = re.compile(rb'"?sep=(.)"?[,;\t ]*(?=[\r\n])')
_FIRST_LINES = re.compile(rb"(?:(?>(?:\s*[#%][^\r\n]*)*)\s*+[^\r\n]*[\r\n]){0,60}")
# What is left where a row was split at the wrong mark: half a bracket, or two ids in one cell.
_TORN = re.compile(r"""[,;|]$|" "|\) \(|\] \[| \{['}]|^-?\d+(\s+-?\d+\b|;\d|,\d+,)""")


@dataclass
class Head:
    rows: list[list[str]]
    n_rows: int | None = None
    """In the whole table, if that is known."""
    names: list[str] | None = None
    """Of the columns, where the container keeps them apart from the rows. [] if it has none."""
    dialect: Dialect | None = None
    lines: list[int] = field(default_factory=list)
    """The line of each of the first rows of a text, from 0."""
    text: list[str] = field(default_factory=list)
    """The lines down to those rows."""
    sample: Sample | None = None
    n_above: int = 0
    """How many of the sample's rows are no data."""

    @classmethod
    def of(
        cls, rows: Sequence[Iterable[object]], n_rows: int, names: list[str], sample: Sample
    ) -> "Head":
        """From the first rows of any objects."""
        first = rows[: head_rows(len(names))]
        cells = [["" if cell is None else f"{cell}" for cell in row] for row in first]
        return cls(cells, n_rows, names, sample=sample)

    def body(self, start: int, header: list[str]) -> "Head":
        """The data alone, which begin at row `start`. Joined files repeat their header."""
        rows = [row for row in self.rows[start:] if row != header or is_numeric(row[0])]
        n_rows = self.n_rows and self.n_rows - len(self.rows) + len(rows)
        body = replace(self, rows=rows, n_rows=n_rows, names=header, n_above=start)
        body.width = self.width
        return body

    @cached_property
    def later(self) -> list[list[str]]:
        """Some rows that are below any titles."""
        rows = self.rows[: MAX_TITLE_ROWS + 40]
        while len(rows) > 1 and RULE.fullmatch(" ".join(rows[-1])):
            rows.pop()
        return rows[min(len(rows) // 2, MAX_TITLE_ROWS) :]

    @cached_property
    def width(self) -> int:
        """The commonest among those rows."""
        later, first = list(map(len, self.later)), list(map(len, self.rows[:MAX_TITLE_ROWS]))
        return max(set(later), key=lambda n: (later.count(n), n > 1, first.count(n)), default=0)

    @property
    def spaced(self) -> bool:
        return self.dialect is not None and self.dialect.delimiter == SPACE

    def line_below(self, n_rows: int) -> int:
        """The line after the first rows."""
        if not (n_rows and self.lines):
            return self.lines[0] if self.lines else 0
        return self.lines[n_rows - 1] + len(re.split(r"\r\n?|\n", "".join(self.rows[n_rows - 1])))

    def refusal(self, doubt: str, *readings: str) -> Unreadable:
        """Shows the first rows, and how to ask for each likely reading."""
        rows = ([self.names] if self.names else []) + self.rows[:3]
        shown = ", ".join(quoted(" | ".join(row), 120) for row in rows[:3])
        return Unreadable(". ".join([doubt, f"Its first rows are {shown}", *readings]))


def head_rows(width: int) -> int:
    """How many rows a head takes."""
    return 200 if 2 < width < 32 else 100 if width <= 2 else MAX_TITLE_ROWS + 12


def text_head(source: OpenFile) -> Head:
    hint = _EXCEL_HINT.match(source.head)
    text = source.head[hint.end() :] if hint else source.head
    given = given_delimiter(source) or (hint[1].decode() if hint else None)
    top = _FIRST_LINES.match(text)[0]  # type: ignore[index]
    has_later_marks = max(text.rfind(b"#"), text.rfind(b"%")) > len(top)
    loose = _marks_in_names((text if has_later_marks else top).decode())
    marks = [given] if given else [mark for mark in DELIMITERS if mark.encode() in top] or [SPACE]
    dialects = [Dialect(mark, loose_comments=loose) for mark in marks]
    dialect = dialects[0] if len(marks) == 1 else _best_dialect(top, dialects)
    rows = split(text, dialect)
    if rows.widths.max(initial=0) > MAX_COLUMNS:
        line = int(rows.lines[rows.widths.argmax()]) + 1
        raise Unreadable(f"a table may have at most {MAX_COLUMNS:,} columns", line)
    lines = rows.lines[: MAX_TITLE_ROWS + 3].tolist()
    above = re.split(rb"\r\n?|\n", text, maxsplit=lines[-1] + 1)[:-1] if lines else []
    return Head(
        rows.texts(head_rows(len(rows.fields.starts) // max(len(rows), 1))),
        n_rows=len(rows) if source.ends_with_head else None,
        dialect=dialect,
        lines=[*lines, rows.n_lines],
        text=[line.decode() for line in above],
        sample=lambda at: rows.column(at, slice(SAMPLE_ROWS)),
    )


def given_delimiter(source: OpenFile) -> str | None:
    given = source.options.delimiter
    if given is None:
        return None
    if not given or set(given) & set('"\r\n'):
        raise OptionError(f"Bad delimiter {given!r}: expected a character, or `tab` or `space`.")
    spelled = {name.lower(): mark for mark, name in DELIMITERS.items()}
    return (spelled | {r"\t": "\t", r"\s+": SPACE}).get(given.lower(), given)


def _best_dialect(text: bytes, dialects: list[Dialect]) -> Dialect:
    """The first that splits most rows cleanly, but rather one under which a header has sense."""
    heads = {
        dialect: Head(split(text, dialect).texts(100, _DIALECT_COLUMNS)) for dialect in dialects
    }
    spaces = heads.get(dialects[0]._replace(delimiter=SPACE))

    def merit(dialect: Dialect) -> tuple[bool, ...]:
        head, by_mark = heads[dialect], dialect.delimiter != SPACE
        cut = [row for row in head.later if len(row) > 1]
        torn = sum(any(map(_TORN.search, row[:2])) for row in head.later)
        # Tabs that are mixed with spaces only align the columns.
        aligned = dialect.delimiter == "\t" and spaces and _is_even(spaces) and not _is_even(head)
        splits = 2 * len(cut) > len(head.later) and not aligned
        named = splits and any(map(names_endpoints, head.rows[: min(len(head.rows) - 1, 5)]))
        return splits, named and by_mark, 2 * torn < len(cut), named, by_mark, _is_even(head)

    return max(dialects, key=merit)


def _is_even(head: Head) -> bool:
    return len(set(map(len, head.rows))) == 1


def _marks_in_names(text: str) -> str:
    """`#` and `%` don't begin comments where they begin names: hashtags, URL-encoded titles."""
    marks = ""
    for mark in filter(text.__contains__, "#%"):
        data = [line for line in text.splitlines() if not re.match(r"\s*([#%]([\s#%]|$)|$)", line)]
        second = re.compile(rf"([^,;\t]+[,;\t]\s*|\S+\s+)\"?{mark}[^\W\d]|(%[0-9A-F]{{2}}){{2}}")
        first = re.compile(rf"{mark}\w\S*\s*[,;\t ]\s*\S")
        numbers = sum(bool(re.match(r"\s*\d+\W+\d+\b", line)) for line in data)
        if 2 * numbers < len(data) and (
            any(map(second.match, data)) or (data[1:] and all(map(first.match, data[1:])))
        ):
            marks += mark
    return marks
