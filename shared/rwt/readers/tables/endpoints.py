"""Which two columns are the endpoints. Without names for them, they must look like one
population of ids, or else be the only columns that could hold ids."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations, pairwise

from rwt.readers.problems import Unreadable
from rwt.readers.tables import columns
from rwt.readers.tables.head import Head
from rwt.readers.tables.values import MISSING

ENOUGH = 6
"""Fewer rows or shared ids than this make a pattern by chance."""
MAX_COLUMNS = 24
WHOLE, TEXT, DATES, CLOCK, SECONDS = "whole numbers", "text", "dates", "times of day", "times"
# The first that fits a whole column is its kind.
_KINDS = {
    kind: re.compile(f"(?:(?:{pattern})\n)++")
    for kind, pattern in {
        SECONDS: r"(?:[89]\d{8}|1\d{9})(?:\d{3}){0,3}(?:\.\d+)?",  # since 1970
        WHOLE: r"[-+]?\d+(?:\.0*)?|\d\.\d+e\+\d\d",
        DATES: r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?)(?:[ T].*)?",
        CLOCK: r"\d\d?:\d\d[\d:.+\-Z]*(?: ?[AaPp][Mm])?|[AaPp][Mm]|[-+]\d\d:?\d\d|UTC|GMT",
        "fractions": r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+|%)?",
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
    def ids(self) -> set[str] | set[float]:
        return set(self.numbers) or self.values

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
        return (
            plain
            and len(self.values) >= min(2, len(self.cells))
            and not columns.names_a_measure(self.name)
        )

    @property
    def label(self) -> str:
        plain = self.name and not self.name.isdecimal() and "," not in self.name
        return self.name if plain else str(self.at)


def find_endpoints(
    head: Head, table: list[Column], spare: Collection[int], two_sets: bool
) -> tuple[int, int]:
    """The `spare` columns have another use. `head` is for the refusal, and its count of rows."""
    pairs = columns.named_pairs([column.name for column in table])
    named = [(table[a], table[b]) for a, b in pairs if table[a].kind not in (DATES, CLOCK)]
    if named:
        if len(named) > 1 and {column.at for column in named[0]} != {0, 1}:
            raise _refusal(head, "its header names several pairs of endpoints", named)
        return named[0][0].at, named[0][1].at
    free = [column for column in table[:MAX_COLUMNS] if column.at not in spare]
    if len(free) < 2:
        raise Unreadable("edges need two columns")
    if len(free) > 2:
        headed = any(column.name for column in table)
        useful = [
            column
            for column in free
            if column.kind not in ("nothing", "arrows")
            and not (headed and columns.names_row_numbers(column.name))
        ]
        free = useful if len(useful) > 1 else free
    first, second, *others = free
    for column in first, second:
        if columns.names_a_measure(column.name):
            raise _refusal(head, f"{column.name!r} names no endpoint", _likely_pairs(free))
    if others and not two_sets:
        _require_evidence(head, first, second, others)
    return first.at, second.at


def _require_evidence(head: Head, a: Column, b: Column, others: list[Column]) -> None:
    every = [a, b, *others]
    for column, partner in (a, b), (b, a):
        odd = column.kind not in (WHOLE, TEXT, "nothing") and column.kind != partner.kind
        if odd or column.kind == DATES:
            raise _refusal(head, f"column {column.label} holds {column.kind}", _likely_pairs(every))
    star = len(a.values) == 1 and len(b.values) == head.n_rows and not a.name
    if star or _lists_each_pair_once(a, b):
        return
    # The head of a sorted table has only the lowest of its first column's ids.
    partial = a.is_sorted and (head.n_rows is None or head.n_rows > len(head.rows))
    own = 0 if a.counts_rows and not b.counts_rows else _likeness(a, b)
    alike = own > 0.1 or (partial and _within(a, b) and not a.counts_rows)
    if 10 * len(b.values) <= len(b.cells) and own < 0.6:
        alike = False  # so few values are rather kinds of edge
    rivals = []
    for x, y in _pairs(every):
        least = len((b if partial else x if x in (a, b) else min(a, b, key=_variety)).values)
        varied = all(2 * len(new.values) >= least for new in (x, y) if new in others)
        if varied and (x in (a, b) or not alike) and _likeness(x, y) > 1.5 * own:
            rivals += [(x, y)] if _is_telling(x, y) and y in others else []
    if rivals:
        rivals.sort(key=lambda pair: -_likeness(*pair))
        raise _refusal(head, "other columns than the first two look like the endpoints", rivals[:1])
    if alike:
        return
    # One source lists each of its targets once, unlike one layer of a network.
    layer = len(a.values) == 1 and (a.name or 2 * len(b.values) <= len(b.cells))
    constant = len(a.cells) >= ENOUGH and (layer or len(b.values) == 1 < len(a.values))
    spare = [
        column
        for column in others
        if column.could_be_ids
        and column.kind in (TEXT, a.kind, b.kind)
        and 2 * len(column.values) >= max(len(b.values), 2 * ENOUGH * (column.kind == WHOLE))
    ]
    if spare or (constant and (a.name or layer)):
        doubt = "its first two columns don't look like one set of ids"
        raise _refusal(head, doubt, _likely_pairs([a, b, *spare]))


def look_alike(a: Column, b: Column) -> bool:
    return a.kind == b.kind and (a.kind == TEXT or (_is_telling(a, b) and not b.counts_rows))


def _variety(column: Column) -> int:
    return len(column.values)


def _likeness(a: Column, b: Column) -> float:
    """From 0 to 1: the share of their ids that both have and, for numbers, of their range."""
    likeness = len(a.ids & b.ids) / max(len(a.ids | b.ids), 1)
    if a.numbers and b.numbers:
        lows, highs = sorted([min(a.ids), min(b.ids)]), sorted([max(a.ids), max(b.ids)])
        shared = max(float(highs[0]) - float(lows[1]), 0)
        likeness = (likeness + shared / (float(highs[1]) - float(lows[0]) or 1)) / 2
    # Few graphs have many loops, but two unrelated columns of numbers agree now and then.
    return likeness * (0.5 if _loops(a, b) > 1 else 1)


def _loops(a: Column, b: Column) -> int:
    return sum(map(str.__eq__, a.cells, b.cells))


def _within(a: Column, b: Column) -> bool:
    if not (a.numbers and b.numbers):
        return False
    low, high = min(b.numbers), max(b.numbers)
    return low - (high - low) / 10 <= max(a.numbers) <= high


def _is_telling(a: Column, b: Column) -> bool:
    """Whether their likeness is more than any two columns of small numbers have."""
    many = min(len(a.ids), len(b.ids)) > 4 * ENOUGH and _likeness(a, b) > 0.25
    return a.kind == TEXT or len(a.ids & b.ids) >= ENOUGH or many


def _lists_each_pair_once(a: Column, b: Column) -> bool:
    """Whether they share ids, and have none of the repeats and loops that chance would give."""
    n_rows = len(a.cells)
    if a.ids.isdisjoint(b.ids) or len(set(zip(a.cells, b.cells, strict=True))) < n_rows:
        return False
    twins = [sum(k * (k - 1) for k in Counter(column.cells).values()) for column in (a, b)]
    return twins[0] * twins[1] > 2 * ENOUGH * n_rows**2 and not _loops(a, b)


def _pairs(table: list[Column]) -> list[tuple[Column, Column]]:
    ids = [column for column in table if column.could_be_ids]
    return [(a, b) for a, b in combinations(ids, 2) if 2 * _loops(a, b) < len(a.cells)]


def _likely_pairs(table: list[Column]) -> list[tuple[Column, Column]]:
    """Those that are most like one population, or all that could be two."""
    pairs = _pairs(table)
    pairs = [pair for pair in pairs if not pair[0].counts_rows] or pairs
    scores = [_likeness(*pair) * _is_telling(*pair) for pair in pairs]
    best = max(scores, default=0)
    likely = [pair for pair, score in zip(pairs, scores, strict=True) if 1.5 * score >= best]
    return likely if len(likely) <= 3 else []


def _refusal(head: Head, doubt: str, pairs: Sequence[tuple[Column, Column]]) -> Unreadable:
    options = [f"--columns {shlex.quote(f'{a.label},{b.label}')}" for a, b in pairs[:4]]
    advice = [f"Name the endpoints with {' or '.join(options) or '--columns, if it has them'}"]
    if head.spaced and not any(cell[:1].isdecimal() for row in head.rows[:3] for cell in row):
        advice.append("If its names have spaces, put them in quotes")
    return head.refusal(doubt, *advice)


def require_one_set(head: Head, a: Column, b: Column) -> None:
    """Two kinds of thing are often each numbered from 1, and then user 1 is not movie 1."""
    names = [set(columns.words(column.name)) for column in (a, b)]
    kinds = [{word for word in name - columns.IDS if word.isalpha()} for name in names]
    if not all(kinds) or kinds[0] == kinds[1] or (names[0] | names[1]) & columns.ROLES:
        return
    if not (a.kind == b.kind == WHOLE) or columns.named_pairs([a.name, b.name]):
        return
    things = any(name & columns.KINDS or "id" in name for name in names) or _loops(a, b)
    apart = max(a.numbers) < min(b.numbers) or max(b.numbers) < min(a.numbers)
    if things and not a.name.isdecimal() and not (apart and head.n_rows == len(head.rows)):
        raise head.refusal(
            f"{a.name!r} and {b.name!r} may be two kinds of thing with the same numbers",
            "Use --format bipartite to keep them apart, or, if a number is the same node in both, "
            f"--columns {shlex.quote(f'{a.label},{b.label}')}",
        )


def require_single_ids(head: Head, a: Column, b: Column) -> None:
    """Refuse cells that list many nodes, and rows that a program has wrapped: `Edge(1,2)`."""
    if a.cells and all(re.match(r"\w*[(\[][^)\]]*$", cell) for cell in a.cells[:ENOUGH]):
        raise head.refusal("its rows are wrapped in brackets", "Save it as CSV")
    for column, partner in (b, a), (a, b):
        marked = [cell for cell in column.cells[:99] if re.search(r"[,;|\s\[]", cell)]
        lists = [re.findall(r"[^,;|\[\]'\"\s][^,;|\[\]'\"]*", cell) for cell in marked]
        members = {member for found in lists for member in found if len(found) > 1}
        members = members or {word for cell in marked for word in cell.split() if word.isdecimal()}
        bracketed = all(cell[:1] == "[" for cell in column.cells) and partner.cells[0][:1] != "["
        shared = 2 * len(members & partner.values) > len(members) > 2
        if 4 * len(marked) >= len(column.cells[:99]) > 0 and (bracketed or shared):
            raise head.refusal(
                f"column {column.label} lists several nodes in a cell",
                "Give each edge a row of its own, as pandas's `explode` does",
            )
