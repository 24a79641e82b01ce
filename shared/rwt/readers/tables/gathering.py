"""A table's edges, put together from its stretches of rows, which are read one by one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rwt.readers.building.edges import Edges, Weights, require_size
from rwt.readers.building.ids import Chunk, Ids, separate_sides
from rwt.readers.problems import Unreadable, listed
from rwt.readers.tables.columns import about_nodes
from rwt.readers.tables.head import DELIMITERS
from rwt.readers.tables.layout import Layout
from rwt.readers.tables.spelling import respell

BEYOND_CHANCE = 5
"""What chance brings about so many times is absent from fewer than one table in a hundred."""


class Stretch(NamedTuple):
    """What some rows hold. Each array has one value for each edge, and `ends` two."""

    ends: Chunk
    weights: Weights | None = None
    directed: Any = None
    """Where the table says it for each row."""
    times: Any = None
    note: str | None = None
    n_lines: int = 0
    """How many lines of text the rows take, with any comments."""


def gather(stretches: Iterable[Stretch], layout: Layout, notes: list[str]) -> Edges:
    ids, others, stated = Ids(), [], layout.stated
    for stretch in stretches:
        ids.add(stretch.ends)
        others.append((stretch.weights, stretch.directed, stretch.times, stretch.note))
    weights, directed, times, remarks = zip(*others, strict=True) if others else [()] * 4
    notes += list(filter(None, remarks))[:1]
    require_true_header(layout, ids.has_any)
    if layout.guessed_header and not about_nodes(layout.header[:2]):
        notes.append(f"took {listed(layout.header)} as a header; --no-header reads it as an edge")
    low, high = ids.narrow_range() or (-1, -1)
    declared = (stated.in_first_row and stated.nodes) or 0
    require_size(declared)

    def tidy(names: list[str]) -> list[str]:
        return respell(names, notes) + [f"~{k + 1}" for k in range(declared - len(names))]

    edges = ids.edges(tidy)
    if layout.two_kinds and not _numbers_are_nodes(edges):
        raise Unreadable(layout.two_kinds)
    edges.remarks.stated_nodes, edges.remarks.stated_edges = stated.nodes, stated.edges
    if stated.in_first_row:
        notes.append("took its first row for counts; --no-header reads it as an edge")
    if stated.may_count:
        notes.append("took its first row for an edge; if it gives the counts, use --header")
    if declared and edges.nodes.gaps and high - declared < min(low, 1) >= 0:
        edges.nodes.low, edges.nodes.span, edges.nodes.gaps = min(low, 1), declared, False
    layout.declare(edges)
    if weights and weights[0] is not None:
        edges.weights = list(weights)
    if layout.two_sets:
        separate_sides(edges)
    if layout.direction is not None and any(map(np.any, directed)):
        edges.directed = True
        if not layout.times and not all(map(np.all, directed)):
            edges.both_ways(~np.concatenate(directed))
    edges.remarks.first_row_in_doubt = layout.first_row_in_doubt
    edges.remarks.details |= details(layout)
    edges.remarks.details["columns"] = tuple(layout.names[at] or at for at in layout.ends)
    for at in layout.times[:1]:
        edges.times, edges.time_name = times, layout.names[at] or f"column {at}"
    return edges


def _numbers_are_nodes(edges: Edges) -> bool:
    """Whether the ends share no number, or have a pattern that two numberings wouldn't have."""
    keys = np.sort(
        (np.concatenate(edges.chunks).reshape(-1, 2) - edges.nodes.low) @ [edges.nodes.span, 1]
    )
    keys = keys[np.diff(keys, prepend=-1) > 0]
    a, b = np.divmod(keys, edges.nodes.span)
    as_first, as_second = (np.bincount(end, minlength=edges.nodes.span) for end in (a, b))
    loops, chance_loops = np.count_nonzero(a == b), as_first[b].mean()
    if not chance_loops or chance_loops >= BEYOND_CHANCE + 3 * loops:
        return True
    # The rows that could as well stand the other way round.
    low, high = max(a.min(), b.min()), min(a.max(), b.max())
    shared = (np.minimum(a, b) >= low) & (np.maximum(a, b) <= high)
    one_way = shared.sum() > 2 * BEYOND_CHANCE and (a < b)[shared].mean() in (0, 1)
    returned = np.isin(b * edges.nodes.span + a, keys).sum()
    chance_returned = (as_first[b] * as_second[a]).mean()
    return not loops and bool(one_way or returned >= 2 * BEYOND_CHANCE + 3 * chance_returned)


def require_true_header(layout: Layout, has_any_id: Callable[[Sequence[str]], bool]) -> None:
    if layout.guessed_header and has_any_id(layout.names[:2]):
        raise Unreadable(
            f"its first row, {listed(layout.header)}, looks like a header, but later rows have "
            "those names too; say which it is with --header or --no-header"
        )


def details(layout: Layout) -> dict[str, Any]:
    """Fields of the `Reading`."""
    mark = layout.dialect and layout.dialect.delimiter
    header = bool(layout.header or layout.stated.in_first_row)
    return {"header": header, "delimiter": mark and DELIMITERS.get(mark, mark)}
