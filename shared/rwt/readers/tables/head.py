"""A table's first rows, from which its layout is decided, and what each of their columns holds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from rwt.arrays import Array
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.text.rows import SPACE
from rwt.readers.text.values import MISSING, Fields

SAMPLE_ROWS = 50_000
MAX_TITLE_ROWS = 20
ENOUGH = 6
"""Fewer rows or shared ids than this make a pattern by chance."""
# What Markdown and SQL shells draw around a table, and the count of rows that ends a result.
RULE = re.compile(r"[-=+:|\s]*[-=]{3}[-=+:|\s]*|\(?\d+ rows?\b.*")
WHOLE, FRACTIONS, TEXT, EMPTY = "whole numbers", "fractions", "text", "nothing"
DATES, CLOCK, SECONDS, ATTRIBUTES = "dates", "times of day", "times", "attributes"
NUMBERS, TIMES = (WHOLE, FRACTIONS, SECONDS), (DATES, SECONDS)
# The first pattern that fits a whole column is its kind.
_KINDS = {
    EMPTY: r"|<?[-=]+>?|\N{RIGHTWARDS ARROW}",  # or only an arrow between the ends
    SECONDS: r"(?:[89]\d{8}|1\d{9})(?:\d{3}){0,3}(?:\.\d+)?",  # since 1970
    WHOLE: r"[-+]?\d+(?:\.0*)?|\d\.\d+e\+\d\d",
    DATES: r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?)(?:[ T].*)?",
    CLOCK: r"\d\d?:\d\d[\d:.+\-Z]*(?: ?[AaPp][Mm])?|[AaPp][Mm]|[-+]\d\d:?\d\d|UTC|GMT",
    FRACTIONS: r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+|%)?",
    ATTRIBUTES: r"\{.*\}",
}
_FITS = {kind: re.compile(f"(?>(?:(?:{cell})\n)+)").fullmatch for kind, cell in _KINDS.items()}


@dataclass
class Head:
    rows: list[list[str]]
    n_rows: int | None = None
    """In the whole table, if that is known."""
    names: list[str] = field(default_factory=list)
    """The header, once it is apart from the rows. A column without a name has an empty one."""
    delimiter: str = ""
    """Empty unless the table is text."""
    sample: Callable[[int], Fields | Array | Sequence[object]] | None = None
    """Gives the first cells of the column at a position, up to `SAMPLE_ROWS` of them."""

    @staticmethod
    def size(width: int) -> int:
        """How many rows a head takes."""
        return 200 if 2 < width < 32 else 100 if width <= 2 else MAX_TITLE_ROWS + 12

    @classmethod
    def of(cls, rows: Sequence[Sequence[object]] | Array, names: Sequence[str]) -> "Head":
        def sample(at: int) -> Array | list[object]:
            if isinstance(rows, np.ndarray) and rows.ndim == 2:
                return rows[:SAMPLE_ROWS, at]
            return [row[at] if at < len(row) else "" for row in rows[:SAMPLE_ROWS]]

        first = rows[: cls.size(len(names))]
        first = first.tolist() if isinstance(first, np.ndarray) else first
        cells = [["" if cell is None else f"{cell}" for cell in row] for row in first]
        return cls(cells, len(rows), list(names), sample=sample)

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

    @cached_property
    def columns(self) -> list["Column"]:
        """Text has at least two, so that a row with one field is refused with its line."""
        names = self.names + [""] * (2 * bool(self.delimiter) - len(self.names))
        columns = enumerate(zip_longest(names, *self.rows, fillvalue=""))
        return [Column(self, at, name, cells) for at, (name, *cells) in columns]

    @property
    def spaced(self) -> bool:
        return self.delimiter == SPACE

    def refusal(self, doubt: str, advice: str) -> Unreadable:
        rows = [self.names, *self.rows] if any(self.names) else self.rows
        shown = ", ".join(quoted(" | ".join(row), 120) for row in rows[:3])
        return Unreadable(f"{doubt}. Its first rows are {shown}. {advice}")


class Column:
    def __init__(self, head: Head, at: int, name: str, cells: list[str]) -> None:
        self.head, self.at, self.name, self.cells = head, at, name, cells
        self.label = name if name and not name.isdecimal() and "," not in name else str(at)
        """As `--columns` takes it."""

    @cached_property
    def values(self) -> set[str]:
        return set(self.cells) - {""}

    @property
    def is_distinct(self) -> bool:
        return len(self.values) == len(self.cells)

    @cached_property
    def kind(self) -> str:
        text = "\n".join(self.values - MISSING or self.values) + "\n"
        return next((kind for kind, fits in _FITS.items() if fits(text)), TEXT)

    @cached_property
    def keys(self) -> Array:
        """A number for each cell of the larger sample: its value, or else its text's hash."""
        sample, is_number = self.head.sample, self.kind in (WHOLE, SECONDS)
        cells = sample(self.at) if sample and self.head.n_rows != len(self.cells) else self.cells
        if isinstance(cells, Fields):
            return cells.numbers() if is_number else np.array(list(map(hash, cells.texts())), float)
        if is_number and isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            return cells.astype(float)
        texts = list(map(str, cells))
        return Fields.of(texts).numbers() if is_number else np.array(list(map(hash, texts)), float)

    @cached_property
    def distinct(self) -> Array:
        """The sample's keys, once each and in order. A missing number counts as 0."""
        return np.unique(np.nan_to_num(self.keys))

    @cached_property
    def counts_rows(self) -> bool:
        """Whether its numbers only rise. The first rows rule most columns out."""
        may_rise = self.kind == WHOLE and self.is_distinct and len(self.cells) >= ENOUGH
        return may_rise and bool((np.diff(self.keys) > 0).all())

    @property
    def is_index(self) -> bool:
        """Whether it only labels the rows, as a data frame's index or a column of edge ids does."""
        pattern = (
            r"(?i)[\W_]*(|unnamed[\W\d_]+" + self.is_distinct * r"|(edge|row)[\W_]*(id)?" + ")"
        )
        return any(self.head.names) and bool(re.fullmatch(pattern, self.name))
