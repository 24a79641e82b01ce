"""Which two columns are the endpoints: those that the header names, or else the first two.

In a wider table the first two are refused if they can't be ids, if another pair overlaps far more,
or if they hardly overlap and look like no edges. Only a pair that overlaps well is given as a hint.
"""

import re
import shlex
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from rwt.readers.problems import Unreadable
from rwt.readers.tables import columns
from rwt.readers.tables.contents import ARROWS, CLOCK, DATES, EMPTY, ENOUGH, TEXT, WHOLE, Column
from rwt.readers.text.values import MISSING

JUDGED_COLUMNS = 24
ONE_SET = 0.2
"""Two columns that overlap this much may hold one set of ids."""
DISCOUNT = 5.0
"""What an overlap is divided by, for each sign that the columns are unrelated."""
Pair = tuple[Column, Column]


def find_endpoints(
    table: list[Column], spare: Collection[int | None], two_sets: bool
) -> tuple[int, int]:
    """The `spare` columns have another use."""
    named = [(table[a], table[b]) for a, b in columns.named_pairs([c.name for c in table])]
    named = [pair for pair in named if len(table) == 2 or pair[0].kind not in (DATES, CLOCK)]
    if named[1:] and {column.at for column in named[0]} != {0, 1}:
        # Some of the pairs may only describe the ends, and then tell fewer nodes apart.
        named = [(a, b) for a, b in named if a.kind == b.kind] or named
        most = max(len(a.values | b.values) for a, b in named)
        best = [(a, b) for a, b in named if len((a.values | b.values) - MISSING) == most]
        raise _refusal(table[0], "its header names several pairs of endpoints", best)
    first, second = named[0] if named else _first_two(table, spare, two_sets)
    _require_single_ids(first, second)
    return first.at, second.at


def _first_two(table: list[Column], spare: Collection[int | None], two_sets: bool) -> Pair:
    free = [column for column in table[:JUDGED_COLUMNS] if column.at not in spare]
    if len(free) < 2:
        raise Unreadable("edges need two columns besides that of times or weights")
    useful = [c for c in free if free[2:] and c.kind not in (EMPTY, ARROWS) and not c.is_index]
    a, b, *others = free = useful if len(useful) > 1 else free
    if b.at > a.at + 1 and a.kind != b.kind and not table[a.at + 1].values:
        raise _refusal(a, f"column {table[a.at + 1].label} is empty", [])
    if doubt := _doubt(a, b, [] if two_sets else others):
        best = _best_pair(free)
        raise _refusal(a, doubt, [best] if best and are_one_set(*best) else [])
    return a, b


def _doubt(a: Column, b: Column, others: list[Column]) -> str | None:
    """Why the first two columns may not be the endpoints."""
    for column, partner in (a, b), (b, a):
        if columns.names_a_measure(column.name):
            return f"{column.name!r} names no endpoint"
        if others and (column.kind == DATES or column.kind not in (WHOLE, TEXT, partner.kind)):
            return f"column {column.label} holds {column.kind}"
    if others and len(b.cells) >= ENOUGH and b.values == {"0", "1"} and a.counts_rows:
        return f"column {b.label} holds only 0 and 1"
    others = list(filter(_could_be_ids, others))
    if not others or (own := _likeness(a, b)) > 0.5:
        return None
    best = _best_pair([a, b, *others])
    if best and _likeness(*best) >= max(ONE_SET, 2 * own):
        return "other columns than the first two look like the endpoints"
    rivals = (c for c in others if c.kind in (TEXT, a.kind, b.kind))
    if own >= ONE_SET or all(2 * len(c.distinct) < len(b.distinct) for c in rivals):
        return None
    # The ends of edges may overlap little. But unlike a layer, a relation or a row's number, they
    # then share some names, or are numbers that repeat no pair.
    numbers = a.kind == b.kind == WHOLE
    like_edges = not (a.counts_rows or _repeat(a, b)) if numbers else _overlap(a, b) > 0.01
    return None if like_edges else "its first two columns don't look like one set of ids"


def _could_be_ids(column: Column) -> bool:
    """Numbers with few values are ratings, counts or flags."""
    if not all(column.cells) or columns.names_a_measure(column.name):
        return False
    fewest = {WHOLE: ENOUGH, TEXT: min(2, len(column.cells))}.get(column.kind)
    return fewest is not None and len(column.distinct) >= fewest


def _best_pair(table: list[Column]) -> Pair | None:
    pairs = combinations(filter(_could_be_ids, table), 2)
    return max(pairs, key=lambda pair: _likeness(*pair), default=None)


def _likeness(a: Column, b: Column) -> float:
    """From 0 to 1. For numbers their ranges count too, as a large graph's sample shares few ids."""
    share = _overlap(a, b)
    if a.kind == b.kind != TEXT and len(a.distinct) and len(b.distinct):
        (lowest, low), (high, highest) = (sorted([a.distinct[k], b.distinct[k]]) for k in (0, -1))
        share = (share + max(high - low + 1, 0) / (highest - lowest + 1)) / 2
    # Unrelated columns agree now and then, and few graphs have loops. Nor do ids only rise.
    return share / DISCOUNT ** int(_has_loops(a, b) + (a.counts_rows != b.counts_rows))


def are_one_set(a: Column, b: Column) -> bool:
    """Whether they plainly are the ends of edges, so that a hint may name them."""
    return min(_overlap(a, b), _likeness(a, b)) >= ONE_SET and not _has_loops(a, b)


def _overlap(a: Column, b: Column) -> float:
    """The share of their values that both have: Jaccard's index."""
    shared = len(np.intersect1d(a.distinct, b.distinct, assume_unique=True))
    return shared / max(len(a.distinct) + len(b.distinct) - shared, 1)


def _has_loops(a: Column, b: Column) -> bool:
    return bool(np.count_nonzero(a.keys == b.keys) > 1)


def _repeat(a: Column, b: Column) -> bool:
    """Whether over one row in a hundred repeats another in these columns."""
    return len(np.unique(a.keys + 1j * b.keys)) < 0.99 * len(a.keys)


def _refusal(column: Column, doubt: str, pairs: Sequence[Pair]) -> Unreadable:
    options = " or ".join(map(_option, pairs)) or "--columns, if it has them"
    advice, body = [f"Name the endpoints with {options}"], column.body
    if body.spaced and not any(cell[:1].isdecimal() for row in body.rows[:3] for cell in row):
        advice.append("If its names have spaces, put them in quotes")
    return body.refusal(doubt, *advice)


def _option(pair: Pair) -> str:
    return f"--columns {shlex.quote(f'{pair[0].label},{pair[1].label}')}"


def two_kinds(a: Column, b: Column) -> str:
    """A refusal's cause, if the header may name two kinds of thing, each numbered from 1."""
    ours, theirs = ({word for word in columns.words(c.name) if word.isalpha()} for c in (a, b))
    one_kind = ours == theirs or ("id" in ours & theirs and (ours & theirs) - columns.IDS)
    if one_kind or ours <= columns.IDS or theirs <= columns.IDS:
        return ""
    if columns.named_pairs([a.name, b.name]) or not a.kind == b.kind == WHOLE:
        return ""
    loops = sum(map(str.__eq__, a.cells, b.cells))
    things = (ours | theirs) & (columns.KINDS | {"id"})
    roles = (ours | theirs) & columns.ROLES  # such as `manager`, where the top one may be a loop
    apart = a.body.n_rows == len(a.cells) and set(a.keys).isdisjoint(b.keys)
    if apart or not (loops > 1 if roles else things or loops):
        return ""
    return a.body.refusal(
        f"{a.name!r} and {b.name!r} may be two kinds of thing with the same numbers",
        "Use --format bipartite to keep them apart, or, if a number is the same node in both, "
        + _option((a, b)),
    ).cause


def _require_single_ids(a: Column, b: Column) -> None:
    """Refuse cells that list many nodes, and rows that a program has wrapped: `Edge(1,2)`."""
    if not re.search(r"[,;| (\[]", "".join(a.cells + b.cells)):
        return
    wrapped = re.compile(r"\w*[(\[]" + r"[^)\]]*$" * bool(b.values))
    if a.cells and all(map(wrapped.match, a.cells[:ENOUGH])):
        raise a.body.refusal("its rows are wrapped in brackets", "Save it as CSV")
    for column, partner in (b, a), (a, b):
        marked = [cell for cell in column.cells[:99] if re.search(r"[,;|\s\[]", cell)]
        lists = [re.findall(r"[^,;|\[\]'\"\s][^,;|\[\]'\"]*", cell) for cell in marked]
        members = {member for found in lists for member in found if len(found) > 1}
        members = members or {word for cell in marked for word in cell.split() if word.isdecimal()}
        bracketed = all(cell[:1] == "[" for cell in column.cells) and partner.cells[0][:1] != "["
        shared = 2 * len(members & partner.values) > len(members) > 2
        if 4 * len(marked) >= len(column.cells[:99]) > 0 and (bracketed or shared):
            raise a.body.refusal(
                f"column {column.label} lists several nodes in a cell",
                "Give each edge a row of its own, as pandas's `explode` does",
            )
