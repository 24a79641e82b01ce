"""What a column holds, going by a table's first rows."""

import re
from functools import cached_property

import numpy as np

from rwt.arrays import Array
from rwt.readers.tables.columns import words
from rwt.readers.tables.head import Head
from rwt.readers.text.rows import Fields
from rwt.readers.text.values import MISSING

ENOUGH = 6
"""Fewer rows or shared ids than this make a pattern by chance."""
WHOLE, FRACTIONS, TEXT, EMPTY = "whole numbers", "fractions", "text", "nothing"
DATES, CLOCK, SECONDS = "dates", "times of day", "times"
ARROWS, ATTRIBUTES = "arrows", "attributes"
# The first pattern that fits a whole column is its kind.
_KINDS = {
    kind: re.compile(f"(?>(?:(?:{pattern})\n)+)")
    for kind, pattern in {
        SECONDS: r"(?:[89]\d{8}|1\d{9})(?:\d{3}){0,3}(?:\.\d+)?",  # since 1970
        WHOLE: r"[-+]?\d+(?:\.0*)?|\d\.\d+e\+\d\d",
        DATES: r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?)(?:[ T].*)?",
        CLOCK: r"\d\d?:\d\d[\d:.+\-Z]*(?: ?[AaPp][Mm])?|[AaPp][Mm]|[-+]\d\d:?\d\d|UTC|GMT",
        FRACTIONS: r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+|%)?",
        ARROWS: r"<?[-=]+>?|\N{RIGHTWARDS ARROW}",
        ATTRIBUTES: r"\{.*\}",
    }.items()
}


class Column:
    def __init__(self, body: Head, at: int, name: str = "") -> None:
        self.body, self.at, self.name = body, at, name

    @cached_property
    def cells(self) -> list[str]:
        return [row[self.at] if len(row) > self.at else "" for row in self.body.rows]

    @cached_property
    def values(self) -> set[str]:
        return set(self.cells) - {""}

    @cached_property
    def kind(self) -> str:
        text = "\n".join(self.values - MISSING or self.values) + "\n"
        kind = next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(text)), TEXT)
        return kind if self.values else EMPTY

    @cached_property
    def keys(self) -> Array:
        """A number for each cell of the larger sample: its value, or else its text's hash."""
        sample, is_number = self.body.sample, self.kind in (WHOLE, SECONDS)
        cells = sample(self.at) if sample and self.body.n_rows != len(self.cells) else self.cells
        if is_number and isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            return cells.astype(float)
        fields = cells if isinstance(cells, Fields) else Fields.of(list(map(str, cells)))
        keys = fields.numbers() if is_number else np.array(list(map(hash, fields.texts())), float)
        return keys[self.body.n_above :] if fields is cells else keys

    @cached_property
    def distinct(self) -> Array:
        """The sample's keys, once each and in order."""
        return np.unique(self.keys[~np.isnan(self.keys)])

    @cached_property
    def counts_rows(self) -> bool:
        """Whether its numbers only rise. The first rows rule most columns out."""
        distinct = self.kind == WHOLE and len(self.values) == len(self.cells) >= ENOUGH
        return distinct and bool((np.diff(self.keys) > 0).all())

    @property
    def is_index(self) -> bool:
        """Whether it only labels the rows, as a data frame's index or a column of edge ids does."""
        name, distinct = " ".join(words(self.name)), len(self.values) == len(self.cells)
        pattern = r"|unnamed( \d+)+" + distinct * "|(edge|row)( id)?"
        return bool(self.body.names and re.fullmatch(pattern, name))

    @property
    def label(self) -> str:
        """As `--columns` takes it."""
        plain = self.name and not self.name.isdecimal() and "," not in self.name
        return self.name if plain else str(self.at)
