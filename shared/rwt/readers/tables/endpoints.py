"""Which two columns are the endpoints: those that the header names, or else the first two.

In a wider table the first two are refused if they can't be ids, if another pair overlaps far more,
or if they hardly overlap and look like no edges. Only a pair that overlaps well is given as a hint.
"""

import re
import shlex
from collections.abc import Collection
from itertools import combinations

import numpy as np

from rwt.readers.problems import Unreadable
from rwt.readers.tables import columns
from rwt.readers.tables.head import CLOCK, DATES, EMPTY, ENOUGH, TEXT, WHOLE, Column

JUDGED_COLUMNS = 24
ONE_SET = 0.2
"""Two columns that overlap this much may hold one set of ids."""
Pair = tuple[Column, Column]
# One of the ids in a cell that lists several. Names may hold spaces, and numbers don't.
_MEMBER = re.compile(r"\b\d+\b|[^,;|\[\]'\"\s][^,;|\[\]'\"]*")
_ADVICE = "Name the endpoints with --columns"


def find_endpoints(table: list[Column], spare: Collection[int | None], two_sets: bool) -> Pair:
    """The `spare` columns have another use."""
    named = [(table[a], table[b]) for a, b in columns.named_pairs([c.name for c in table])]
    named = [pair for pair in named if len(table) == 2 or pair[0].kind not in (DATES, CLOCK)]
    if named[1:] and {column.at for column in named[0]} != {0, 1}:
        raise table[0].head.refusal("its header names several pairs of endpoints", _ADVICE)
    a, b = named[0] if named else _first_two(table, spare, two_sets)
    _require_single_ids(a, b)
    _require_single_ids(b, a)
    return a, b


def _first_two(table: list[Column], spare: Collection[int | None], two_sets: bool) -> Pair:
    free = [column for column in table[:JUDGED_COLUMNS] if column.at not in spare]
    if len(free) < 2:
        raise Unreadable("edges need two columns besides that of times or weights")
    useful = [c for c in free if free[2:] and c.kind != EMPTY and not c.is_index]
    a, b, *others = free = useful if len(useful) > 1 else free
    if b.at > a.at + 1 and a.kind != b.kind and not table[a.at + 1].values:
        raise a.head.refusal(f"column {table[a.at + 1].label} is empty", _ADVICE)
    if doubt := _doubt(a, b, [] if two_sets else others):
        best = _best_pair(free)
        advice = _advice(*best) if best and are_one_set(*best) else f"{_ADVICE}, if it has them"
        spaces = a.head.spaced and all(column.kind == TEXT for column in free)
        raise a.head.refusal(doubt, advice + spaces * ". If its names have spaces, quote them")
    return a, b


def _doubt(a: Column, b: Column, others: list[Column]) -> str | None:
    """Why the first two columns may not be the endpoints."""
    for column, partner in (a, b), (b, a):
        if columns.names_a_measure(column.name):
            return f"{column.name!r} names no endpoint"
        if others and (column.kind == DATES or column.kind not in (WHOLE, TEXT, partner.kind)):
            return f"column {column.label} holds {column.kind}"
    rivals = list(filter(_could_be_ids, others))
    own = _likeness(a, b) if rivals else 1.0
    best = _best_pair([a, b, *rivals]) if own <= 0.5 else None
    if best and _likeness(*best) >= max(ONE_SET, 2 * own):
        return "other columns than the first two look like the endpoints"
    names_a_node = columns.NODES.intersection(columns.words(b.name))
    if b.kind in (c.kind for c in others) and a.counts_rows and not names_a_node:
        # A path or a tree lists each node once too, but on one side of its parent.
        one_side = max(np.count_nonzero(b.keys < a.keys), np.count_nonzero(b.keys > a.keys))
        if one_side < len(a.keys) - 1 or len(b.values) == 2:
            return f"column {a.label} may only number the rows"
    rivals = [c for c in rivals if c.kind in (TEXT, a.kind, b.kind)]
    few = min(len(a.distinct), len(b.distinct) / 2)
    if own >= ONE_SET or all(len(rival.distinct) < few for rival in rivals):
        return None
    # The ends of edges may overlap little. But unlike a layer, a relation or a row's number, they
    # then share some names, or are numbers that repeat no pair.
    like_edges = _overlap(a, b) > 0.01
    if a.kind == b.kind == WHOLE:
        like_edges = not a.counts_rows and len(np.unique(a.keys + 1j * b.keys)) > 0.99 * len(a.keys)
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
    if a.kind == b.kind != TEXT:
        (lowest, high), (low, highest) = np.sort([a.distinct[[0, -1]], b.distinct[[0, -1]]], axis=0)
        share = (share + max(high - low + 1, 0) / (highest - lowest + 1)) / 2
    # Each sign that the columns are unrelated leaves a fifth of the overlap.
    return float(share / 5 ** int(_agree_by_chance(a, b) + (a.counts_rows != b.counts_rows)))


def are_one_set(a: Column, b: Column) -> bool:
    """Whether they plainly are the ends of edges, so that a hint may name them."""
    return min(_overlap(a, b), _likeness(a, b)) >= 0.25


def _overlap(a: Column, b: Column) -> float:
    """The share of their values that both have: Jaccard's index."""
    shared = len(np.intersect1d(a.distinct, b.distinct, assume_unique=True))
    return shared / max(len(a.distinct) + len(b.distinct) - shared, 1)


def _agree_by_chance(a: Column, b: Column) -> bool:
    """Whether they agree in some rows, but not so much more than by chance as loops would."""
    loops = np.count_nonzero(a.keys == b.keys)
    chance = len(a.keys) / min(len(a.distinct), len(b.distinct))
    return bool(loops > 1 and not 5 * chance < loops < len(a.keys) / 2)


def _advice(a: Column, b: Column) -> str:
    return f"{_ADVICE} {shlex.quote(f'{a.label},{b.label}')}"


def two_kinds(a: Column, b: Column) -> str:
    """A refusal's cause, if the header may name two kinds of thing, each numbered from 1."""
    ours, theirs = ({word for word in columns.words(c.name) if word.isalpha()} for c in (a, b))
    one_kind = ours == theirs or ("id" in ours & theirs and (ours & theirs) - columns.IDS)
    unnamed = ours <= columns.IDS or theirs <= columns.IDS
    if one_kind or unnamed or columns.named_pairs([a.name, b.name]) or {a.kind, b.kind} != {WHOLE}:
        return ""
    loops = sum(map(str.__eq__, a.cells, b.cells))
    things = (ours | theirs) & (columns.KINDS | {"id"})
    roles = (ours | theirs) & columns.ROLES  # such as `manager`, where the top one may be a loop
    apart = a.head.n_rows == len(a.cells) and set(a.keys).isdisjoint(b.keys)
    if apart or not (loops > 1 if roles else things or loops):
        return ""
    return (
        f"{a.name!r} and {b.name!r} may be two kinds of thing with the same numbers. Use --format "
        f"bipartite to keep them apart. Is a number the same node in both? {_advice(a, b)}"
    )


def _require_single_ids(column: Column, partner: Column) -> None:
    """Refuse cells that list many nodes, and rows that a program has wrapped: `Edge(1,2)`."""
    if not re.search(r"[,;| (\[]", "".join(column.values)):
        return
    wrapped = re.compile(r"\w*[(\[]" + r"[^)\]]*$" * bool(partner.values))
    if all(map(wrapped.match, column.cells[:ENOUGH])):
        raise column.head.refusal("its rows are wrapped in brackets", "Save it as CSV")
    lists = [_MEMBER.findall(cell, 0, 1_000) for cell in column.cells]
    members = [found for found in lists if len(found) > 1]
    ids = set().union(*members)
    shared = 4 * len(members) >= len(lists) and 2 * len(ids & partner.values) > len(ids) > 2
    if shared or (all(cell[:1] == "[" for cell in column.cells) and partner.cells[0][:1] != "["):
        advice = "Give each edge a row of its own, as pandas's `explode` does"
        raise column.head.refusal(f"column {column.label} lists several nodes in a cell", advice)
