"""Whether the columns taken as endpoints hold ids, going by a table's first rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from rwt.readers.problems import Unreadable
from rwt.readers.tables import columns

ENOUGH = 8
"""Fewer rows or ids than this make a pattern by chance."""
_MAX_COLUMNS = 12
_IDS = ("whole numbers", "text")
# The first that fits a whole column is its kind.
_KINDS = {
    "dates": re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?)([ T].*)?"),
    "times of day": re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?"),
    "whole numbers": re.compile(r"[-+]?\d+(\.0*(e\+00)?)?"),
    "fractions": re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?"),
    "text": re.compile(r".*", re.DOTALL),
}
_SINCE_1970 = re.compile(r"1\d{9}(\d{3})?")


class _Column(NamedTuple):
    at: int
    cells: Sequence[str]
    values: frozenset[str]
    kind: str


def begins_with_row_numbers(rows: Iterable[Iterable[object]]) -> bool:
    table = _columns(rows)
    return len(table) > 2 and _numbers_rows(*table[:3])


def require_ids(
    rows: Iterable[Iterable[object]], ends: tuple[int, int], names: Sequence[str] | None
) -> None:
    """Refuse endpoints that seem to be something else, when another pair of columns would do."""
    table = _columns(rows)
    if len(table) <= max(2, *ends):
        return
    taken = [table[end] for end in ends]
    named = bool(columns.named_pairs(names or ()))
    rivals = [
        (a, b)
        for a, b in combinations(table, 2)
        if a.kind == b.kind in _IDS and {a.at, b.at} != set(ends) and _can_be_ends(a, b)
    ]
    for rival in sorted(rivals, key=lambda pair: -_likeness(*pair)):
        for column, partner in (taken, taken[::-1]):
            if column in rival or (named and not column.kind == partner.kind == "dates"):
                continue
            if held := _held_instead(column, partner, rival):
                label, *pair = (_label(each.at, names) for each in (column, *rival))
                raise Unreadable(
                    f"column {label} seems to hold {held}; name the endpoints, as in "
                    f"--columns {','.join(pair)}"
                )


def _columns(rows: Iterable[Iterable[object]]) -> list[_Column]:
    transposed = islice(zip(*rows, strict=False), _MAX_COLUMNS)
    return [_column(at, list(map(str, cells))) for at, cells in enumerate(transposed)]


def _column(at: int, cells: Sequence[str]) -> _Column:
    values = frozenset(cells) - {""}
    kind = next(kind for kind, pattern in _KINDS.items() if all(map(pattern.fullmatch, values)))
    return _Column(at, cells, values, kind if values else "nothing")


def _label(at: int, names: Sequence[str] | None) -> str:
    return names[at] if names and at < len(names) and names[at].isidentifier() else str(at)


def _can_be_ends(a: _Column, b: _Column) -> bool:
    loops = sum(x == y for x, y in zip(a.cells, b.cells, strict=True))
    return all(a.cells) and all(b.cells) and 2 * loops < len(a.cells)


def _likeness(a: _Column, b: _Column) -> float:
    return len(a.values & b.values) / len(a.values | b.values)


def _held_instead(column: _Column, partner: _Column, rival: tuple[_Column, _Column]) -> str | None:
    """What a column holds, if the rival pair's claim is the better one."""
    if column.kind == "dates" or (column.kind not in _IDS and column.kind != partner.kind):
        return column.kind
    if partner not in rival:
        return None
    if (
        len(column.values) > 2
        and all(map(_SINCE_1970.fullmatch, column.values))
        and not any(value.isdecimal() and len(value) > 8 for value in partner.values)
    ):
        return "times"
    other = rival[rival[0] is partner]
    if column.at < partner.at and _numbers_rows(column, partner, other):
        return "row numbers"
    apart = 10 * len(column.values & partner.values) < min(len(column.values), len(partner.values))
    # Among numbers, a sorted list's first few sources needn't come again as targets.
    telling = "text" in (column.kind, partner.kind) or len(column.values) >= ENOUGH
    # But one source lists each of its targets once, unlike one layer of a network.
    layer = len(column.values) == 1 and 2 * len(partner.values) < len(partner.cells)
    if _share_ids(*rival) and ((apart and telling) or layer):
        return "something other than nodes"
    return None


def _share_ids(a: _Column, b: _Column) -> bool:
    return len(a.values & b.values) >= ENOUGH and _likeness(a, b) >= 0.25


def _numbers_rows(column: _Column, a: _Column, b: _Column) -> bool:
    """A tree may list each node once too, but then a weight follows, which is unlike an id."""
    if a.kind != b.kind or not _is_rising(column) or _is_rising(a):
        return False
    # A large graph's first rows share few ids.
    same_range = a.kind == "text" or max(map(len, a.cells)) == max(map(len, b.cells))
    return _share_ids(a, b) or (same_range and 2 * len(b.values) > len(b.cells))


def _is_rising(column: _Column) -> bool:
    cells = column.cells
    whole = len(cells) >= ENOUGH and all(cell.isdecimal() and len(cell) < 19 for cell in cells)
    return whole and all(int(a) < int(b) for a, b in pairwise(cells))
