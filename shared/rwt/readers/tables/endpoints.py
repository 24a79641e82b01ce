"""Which two columns are the endpoints. Without names for them, they must look like one
population of ids, or else be the only columns that could hold ids."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations
from operator import lt

from rwt.readers.problems import Unreadable
from rwt.readers.tables import columns
from rwt.readers.tables.contents import (
    CLOCK,
    DATES,
    ENOUGH,
    TEXT,
    WHOLE,
    Column,
    likeness,
    look_alike,
    loops,
    overlap,
)
from rwt.readers.tables.head import Head

MAX_COLUMNS = 24
_ANY_PAIR = "--columns, if it has them, by name or by position from 0"


def find_endpoints(
    head: Head, table: list[Column], spare: Collection[int], two_sets: bool
) -> tuple[int, int]:
    """The `spare` columns have another use. `head` is for the refusal, and its count of rows."""
    pairs = columns.named_pairs([column.name for column in table])
    named = [(table[a], table[b]) for a, b in pairs]
    named = [pair for pair in named if len(table) == 2 or pair[0].kind not in (DATES, CLOCK)]
    if named:
        if len(named) > 1 and {column.at for column in named[0]} != {0, 1}:
            raise _refusal(head, "its header names several pairs of endpoints", named)
        return named[0][0].at, named[0][1].at
    free = [column for column in table[:MAX_COLUMNS] if column.at not in spare]
    if len(free) < 2:
        raise Unreadable("edges need two columns besides that of times or weights")
    if len(free) > 2:
        headed = any(column.name for column in table)
        useful = [
            column
            for column in free
            if column.kind not in ("nothing", "arrows") and not (headed and _labels_rows(column))
        ]
        free = useful if len(useful) > 1 else free
    first, second, *others = free
    if second.at > first.at + 1 and first.kind != second.kind and not table[first.at + 1].values:
        raise _refusal(head, f"column {table[first.at + 1].label} is empty", [])
    for column in first, second:
        if columns.names_a_measure(column.name):
            raise _refusal(head, f"{column.name!r} names no endpoint", _likely_pairs(free))
    if others and not two_sets and (doubt := _doubt(head, first, second, others)):
        raise _refusal(head, doubt, _likely_pairs(free))
    return first.at, second.at


def _labels_rows(column: Column) -> bool:
    """As a data frame's index does, or a column named for edges."""
    name, distinct = " ".join(columns.words(column.name)), len(column.values) == len(column.cells)
    return bool(re.fullmatch(r"|unnamed( \d+)+" + distinct * "|(edge|row)( id)?", name))


def _doubt(head: Head, a: Column, b: Column, others: list[Column]) -> str | None:
    """Why the first two columns may not be the endpoints."""
    for column, partner in (a, b), (b, a):
        if column.kind == DATES or column.kind not in (WHOLE, TEXT, "nothing", partner.kind):
            return f"column {column.label} holds {column.kind}"
    if len(b.cells) >= ENOUGH and b.ids == {0, 1}:
        return f"column {b.label} holds only 0 and 1"
    # One source lists each of its targets once, unlike one layer of a network.
    star = len(a.values) == 1 and len(b.values) == head.n_rows and not a.name
    if star or _lists_each_pair_once(a, b):
        return None
    numbering = a.counts_rows and not b.counts_rows
    own = 0 if numbering else likeness(a, b)
    # The head of a sorted table has only the lowest of its first column's ids.
    partial = a.is_sorted and head.n_rows != len(head.rows) and not numbering
    # A column of few values is rather of kinds of edge than of nodes.
    few = 4 * len(b.values) <= len(b.cells) and max(own, overlap(a, b)) < 0.6
    alike = (own > 0.1 or (partial and _within(a, b))) and not few
    for x, y in _pairs([a, b, *others]):
        # A weight may cover the same numbers as some ids do, but it has fewer values.
        varied = (4 if x is b or not alike else 2) * len(y.values) >= len(b.values)
        varied |= not alike and len(y.values) > 2 * ENOUGH and overlap(x, y) > 0.2
        rival = y is not b and varied and (x in (a, b) or not alike)
        if rival and likeness(x, y) > 1.5 * own and look_alike(x, y):
            return "other columns than the first two look like the endpoints"
    if alike:
        return None

    def could_be_an_end(column: Column) -> bool:
        count = len(column.values)
        # Small numbers with few values are ratings or counts.
        if column.kind not in (TEXT, a.kind, b.kind) or (column.kind == WHOLE and count < ENOUGH):
            return False
        covers = partial and count > 2 * ENOUGH and _within(a, column)
        return column.could_be_ids and (covers or 2 * count >= len(b.values))

    rivals = any(column.could_be_ids for column in others)
    constant = len(a.cells) >= ENOUGH and min(len(a.values), len(b.values)) == 1
    if any(map(could_be_an_end, others)) or (constant and a.name and rivals):
        return "its first two columns don't look like one set of ids"
    return None


def _within(a: Column, b: Column) -> bool:
    low, high = b.span if b.numbers else (1, 0)
    return bool(a.numbers) and low - (high - low) / 10 <= a.span[1] <= high


def _lists_each_pair_once(a: Column, b: Column) -> bool:
    """Whether they share ids, and are more orderly than chance: no repeats, and no loops."""
    n_rows = len(a.cells)
    if a.ids.isdisjoint(b.ids) or len(set(zip(a.cells, b.cells, strict=True))) < n_rows:
        return False
    lower_first = len(a.numbers) == len(b.numbers) > ENOUGH and all(map(lt, a.numbers, b.numbers))
    if lower_first and overlap(a, b) > 0.2:
        return not a.counts_rows
    twins = [sum(k * (k - 1) for k in Counter(column.cells).values()) for column in (a, b)]
    return twins[0] * twins[1] > 2 * ENOUGH * n_rows**2 and not loops(a, b)


def _pairs(table: list[Column]) -> list[tuple[Column, Column]]:
    ids = [column for column in table if column.could_be_ids]
    return [(a, b) for a, b in combinations(ids, 2) if 2 * loops(a, b) < len(a.cells)]


def _likely_pairs(table: list[Column]) -> list[tuple[Column, Column]]:
    """The one pair that plainly is one population, or else all that could be, if some pair is."""
    pairs = [(a, b) for a, b in _pairs(table) if a.kind == b.kind]
    pairs.sort(key=lambda pair: -likeness(*pair))
    alike = [pair for pair in pairs if look_alike(*pair)]
    if not alike:
        return []
    (a, b), second = pairs[0], max((likeness(*pair) for pair in pairs[1:]), default=0)
    plain = look_alike(a, b) and loops(a, b) < 2 and not (a.counts_rows or b.counts_rows)
    plain &= overlap(a, b) > 0.25 or not a.is_sorted
    if plain and likeness(a, b) > max(0.25, 1.5 * second):
        return [(a, b)]
    return pairs if len(pairs) <= 3 else alike


def _refusal(head: Head, doubt: str, pairs: Sequence[tuple[Column, Column]]) -> Unreadable:
    options = [f"--columns {shlex.quote(f'{a.label},{b.label}')}" for a, b in pairs[:6]]
    advice = [f"Name the endpoints with {' or '.join(options) or _ANY_PAIR}"]
    if head.spaced and not any(cell[:1].isdecimal() for row in head.rows[:3] for cell in row):
        advice.append("If its names have spaces, put them in quotes")
    return head.refusal(doubt, *advice)


def two_kinds(head: Head, a: Column, b: Column) -> str:
    """A refusal's cause, if the header may name two kinds of thing, each numbered from 1."""
    ours, theirs = ({word for word in columns.words(c.name) if word.isalpha()} for c in (a, b))
    one_kind = ours == theirs or ("id" in ours & theirs and (ours & theirs) - columns.IDS)
    if one_kind or ours <= columns.IDS or theirs <= columns.IDS:
        return ""
    if columns.named_pairs([a.name, b.name]) or not a.kind == b.kind == WHOLE:
        return ""
    things = (ours | theirs) & (columns.KINDS | {"id"})
    apart = head.n_rows == len(head.rows) and (a.span[1] < b.span[0] or b.span[1] < a.span[0])
    roles = (ours | theirs) & columns.ROLES  # such as `manager`, where the top one may be a loop
    if apart or not (loops(a, b) > 1 if roles else things or loops(a, b)):
        return ""
    return head.refusal(
        f"{a.name!r} and {b.name!r} may be two kinds of thing with the same numbers",
        "Use --format bipartite to keep them apart, or, if a number is the same node in both, "
        f"--columns {shlex.quote(f'{a.label},{b.label}')}",
    ).cause


def require_single_ids(head: Head, a: Column, b: Column) -> None:
    """Refuse cells that list many nodes, and rows that a program has wrapped: `Edge(1,2)`."""
    if not re.search(r"[,;| (\[]", "".join(a.cells + b.cells)):
        return
    wrapped = re.compile(r"\w*[(\[]" + r"[^)\]]*$" * bool(b.values))
    if a.cells and all(map(wrapped.match, a.cells[:ENOUGH])):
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
