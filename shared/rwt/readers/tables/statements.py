"""What a table says about itself: in SNAP's and KONECT's comments, or in a first row of counts."""

import re

import msgspec

from rwt.readers.tables.head import ENOUGH, Head
from rwt.readers.text.values import is_numeric

_KONECT = re.compile(r"(?m)\s*%\s*(sym|asym|bip)\b *(\w*) *$(?:\s*%\s*(\d{1,18})\s+\d+\s+\d)?")
_SNAP_COUNTS = re.compile(r"(?im)^#\s*nodes:\s*(\d{1,18})\W+edges:\s*(\d{1,18})\b")
_SNAP_DIRECTED = re.compile(r"(?im)^#\s*directed\b(?!\W*(false|no|0)\b)")
_COUNT = re.compile("[1-9][0-9]{0,9}")


class Statements(msgspec.Struct):
    nodes: int | None = None
    edges: int | None = None
    in_first_row: bool = False
    """Whether the counts stand where the first edge would."""
    directed: bool = False
    konect: str | None = None
    weighted: bool = False
    """Whether the third column holds weights."""
    note: str | None = None
    """What was guessed about the first row."""


def read_statements(comments: str, head: Head, first_row: int | None) -> Statements:
    """`first_row` is the one that may hold counts."""
    if konect := _KONECT.match(comments):
        weighted = konect[2] not in ("unweighted", "dynamic") and head.width > 2
        edges = int(konect[3]) if konect[3] else None
        return Statements(None, edges, False, konect[1] == "asym", konect[1], weighted)
    stated = Statements(directed=bool(_SNAP_DIRECTED.search(comments)))
    if snap := _SNAP_COUNTS.search(comments):
        stated.nodes, stated.edges = int(snap[1]), int(snap[2])
    elif first_row is not None and len(head.rows) > first_row + 2:
        _read_counts(head, first_row, stated)
    if stated.in_first_row:
        stated.note = "took its first row for counts; --no-header reads it as an edge"
    return stated


def _read_counts(head: Head, at: int, stated: Statements) -> None:
    """From a first row such as `nodes edges`, if the rows bear it out and it is unlike an edge."""
    first, *rows = head.rows[at:]
    if len(first) > 3 or not all(map(_COUNT.fullmatch, first)) or len(set(first[:-1])) > 1:
        return
    nodes, edges, n_rows = int(first[0]), int(first[-1]), head.n_rows and head.n_rows - at - 1
    ids = [cell for row in rows for cell in row[:2]]
    within = all(cell.isdecimal() and len(cell) < 11 and int(cell) <= nodes for cell in ids)
    named = not any(map(is_numeric, ids))
    # As an edge, it would lead to a node unlike all others, or be a loop.
    unlike = named or (within and edges > nodes + 1)
    if len(first) == head.width == 3:  # a loop with a weight like the others
        unlike &= not any(len(row[-1]) >= len(first[2]) for row in rows if row[-1].isdecimal())
    counted = n_rows == edges and (named or within)
    if len(first) == 1:
        stated.in_first_row = head.width > 1 and (within or n_rows in (None, edges))
    elif (unlike and n_rows in (edges, None)) or (counted and len(first) == 3):
        stated.nodes, stated.edges, stated.in_first_row = nodes, edges, True
    elif named or (len(rows) >= ENOUGH and (counted or (unlike and first[0] in ids))):
        raise head.refusal(
            "its first row may count the nodes and the edges, or be an edge",
            f"Use --no-header if it is an edge, or --header to skip it ({n_rows:,} rows follow)",
        )
    elif counted:
        stated.note = "took its first row for an edge; if it gives the counts, use --header"
