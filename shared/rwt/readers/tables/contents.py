"""What a column holds, going by a table's head, and how alike two columns are."""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any

from rwt.readers.tables import columns
from rwt.readers.text.values import MISSING

ENOUGH = 6
"""Fewer rows or shared ids than this make a pattern by chance."""
WHOLE, TEXT, DATES, CLOCK, SECONDS = "whole numbers", "text", "dates", "times of day", "times"
FRACTIONS = "fractions"
# The first that fits a whole column is its kind.
_KINDS = {
    kind: re.compile(f"(?:(?:{pattern})\n)++")
    for kind, pattern in {
        SECONDS: r"(?:[89]\d{8}|1\d{9})(?:\d{3}){0,3}(?:\.\d+)?",  # since 1970
        WHOLE: r"[-+]?\d+(?:\.0*)?|\d\.\d+e\+\d\d",
        DATES: r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?)(?:[ T].*)?",
        CLOCK: r"\d\d?:\d\d[\d:.+\-Z]*(?: ?[AaPp][Mm])?|[AaPp][Mm]|[-+]\d\d:?\d\d|UTC|GMT",
        FRACTIONS: r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+|%)?",
        "arrows": r"<?[-=]+>?|\N{RIGHTWARDS ARROW}",
        "attributes": r"\{.*\}",
    }.items()
}


class Column:
    def __init__(self, at: int, name: str, rows: list[list[str]]) -> None:
        self.at, self.name, self._rows = at, name, rows

    @cached_property
    def cells(self) -> list[str]:
        return [row[self.at] if len(row) > self.at else "" for row in self._rows]

    @cached_property
    def values(self) -> set[str]:
        return set(self.cells) - {""}

    @cached_property
    def kind(self) -> str:
        text = "\n".join(self.values - MISSING or self.values) + "\n"
        kind = next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(text)), TEXT)
        return kind if self.values else "nothing"

    @cached_property
    def numbers(self) -> list[float]:
        cells = filter(None, self.cells if self.kind in (WHOLE, SECONDS) else [])
        return [float(cell) for cell in cells if cell not in MISSING]

    @cached_property
    def ids(self) -> set[Any]:
        return set(self.numbers) if self.numbers else set(self.values)

    @cached_property
    def span(self) -> tuple[float, float]:
        return min(self.numbers), max(self.numbers)

    @cached_property
    def is_sorted(self) -> bool:
        order: list[float] | list[str] = self.numbers or self.cells
        return order == sorted(order) or self.cells == sorted(self.cells)

    @property
    def counts_rows(self) -> bool:
        return len(self.numbers) >= ENOUGH and all(a < b for a, b in pairwise(self.numbers))

    @property
    def could_be_ids(self) -> bool:
        plain = self.kind in (WHOLE, TEXT) and all(self.cells)
        varied = len(self.values) >= min(2, len(self.cells))
        return plain and varied and not columns.names_a_measure(self.name)

    @property
    def label(self) -> str:
        plain = self.name and not self.name.isdecimal() and "," not in self.name
        return self.name if plain else str(self.at)


def overlap(a: Column, b: Column) -> float:
    """The share of their values that both have."""
    ours, theirs = (a.ids, b.ids) if a.kind == b.kind else (a.values, b.values)
    shared = len(ours & theirs)
    return shared / max(len(ours) + len(theirs) - shared, 1)


def loops(a: Column, b: Column) -> int:
    return sum(map(str.__eq__, a.cells, b.cells))


def likeness(a: Column, b: Column) -> float:
    """From 0 to 1. For numbers their range counts too, since a large graph's head shares few."""
    share, n_loops = overlap(a, b), loops(a, b)
    if a.numbers and b.numbers:
        (lowest, low), (high, highest) = map(sorted, zip(a.span, b.span, strict=True))
        share = (share + max(high - low, 0) / (highest - lowest or 1)) / 2
    # Few graphs have many loops, but two unrelated columns of numbers agree now and then.
    return share if n_loops < 2 else share / 2 if 2 * n_loops < len(a.cells) else 0


def look_alike(a: Column, b: Column) -> bool:
    """Whether they are more alike than any two columns of small numbers are."""
    if not (a.numbers and b.numbers):
        return overlap(a, b) > 0
    many = min(len(a.ids), len(b.ids)) > 4 * ENOUGH and likeness(a, b) > 0.25
    return many or len(a.ids & b.ids) >= ENOUGH
