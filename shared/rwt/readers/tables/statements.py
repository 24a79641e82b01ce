"""What a table says about itself: in SNAP's and KONECT's comments, or in a first row of counts."""

import re

import msgspec

from rwt.options import ReadOptions
from rwt.readers.tables.head import Head
from rwt.readers.tables.header import Top
from rwt.readers.text.values import is_numeric

_KONECT = re.compile(r"(?m)\s*%\s*(sym|asym|bip)\b *(\w*) *$(?:\s*%\s*(\d{1,18})\s+\d+\s+\d)?")
_SNAP_COUNTS = re.compile(r"(?im)^#\s*nodes:\s*(\d{1,18})\W+edges:\s*(\d{1,18})\b")
_SNAP_DIRECTED = re.compile(r"(?im)^#\s*directed\b(?!\W*(false|no|0)\b)")
_COUNT = re.compile("[1-9][0-9]{0,9}")


class Statements(msgspec.Struct, frozen=True):
    nodes: int | None = None
    edges: int | None = None
    in_first_row: bool = False
    """Whether the counts stand where the first edge would."""
    directed: bool = False
    konect: str | None = None
    weights: int | None = None
    """The format's own column for them."""
    may_count: bool = False
    """Whether the first edge of a tiny table would pass for counts too."""


def read_statements(head: Head, top: Top, options: ReadOptions) -> Statements:
    if not head.lines:
        return Statements()
    comments = "\n".join(head.text[: head.lines[top.start]])
    if konect := _KONECT.match(comments):
        weights = 2 if konect[2] not in ("unweighted", "dynamic") and head.width > 2 else None
        edges = int(konect[3]) if konect[3] else None
        return Statements(None, edges, False, konect[1] == "asym", konect[1], weights)
    directed = bool(_SNAP_DIRECTED.search(comments))
    if snap := _SNAP_COUNTS.search(comments):
        return Statements(int(snap[1]), int(snap[2]), directed=directed)
    counts = Statements() if top.header or options.header is not None else _counts(head, top.start)
    return msgspec.structs.replace(counts, directed=directed)


def _counts(head: Head, at: int) -> Statements:
    """From a first row such as `nodes edges`, if the rows bear it out and it is unlike an edge."""
    first = head.rows[at] if len(head.rows) > at + 2 else [""]
    if len(first) > 3 or not all(map(_COUNT.fullmatch, first)) or len(set(first[:-1])) > 1:
        return Statements()
    nodes, edges, rows = int(first[0]), int(first[-1]), head.rows[at + 1 :]
    n_rows = None if head.n_rows is None else head.n_rows - at - 1
    ids = (cell for row in rows for cell in row[:2])
    within = all(cell.isdecimal() and len(cell) < 11 and int(cell) <= nodes for cell in ids)
    named = not within and not any(is_numeric(cell) for row in rows for cell in row[:2])
    if len(first) == 1:
        return Statements(in_first_row=head.width > 1 and (within or n_rows in (None, edges)))
    # As an edge, it would lead to a node unlike all others, or be a loop.
    unlike = named or (within and edges > nodes + 1)
    if len(first) == head.width == 3:  # a loop with a weight like the others
        unlike &= not any(len(row[-1]) >= len(first[2]) for row in rows if row[-1].isdecimal())
    counted = n_rows == edges and (named or within)
    if (unlike and n_rows in (edges, None)) or (counted and len(first) == 3):
        return Statements(nodes, edges, in_first_row=True)
    if named or (len(rows) > 5 and (counted or (unlike and any(first[0] in row for row in rows)))):
        raise head.refusal(
            "its first row may count the nodes and the edges, or be an edge",
            f"Use --no-header if it is an edge, or --header to skip it ({n_rows:,} rows follow)",
        )
    return Statements(may_count=counted)
