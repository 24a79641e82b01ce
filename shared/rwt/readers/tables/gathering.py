"""A table's edges, put together from its stretches of rows, which are read one by one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats, Mask
from rwt.readers.building.edges import Edges, Nodes, Remarks, require_size
from rwt.readers.building.ids import Chunk, Numbering, separate_sides
from rwt.readers.problems import Unreadable, listed
from rwt.readers.tables.dialect import DELIMITERS
from rwt.readers.tables.layout import Layout
from rwt.readers.tables.spelling import respell

BEYOND_CHANCE = 5
"""What chance brings about so many times is absent from fewer than one table in a hundred."""


class Stretch(NamedTuple):
    """What some rows hold. Each array has one value for each edge, and `ends` two."""

    ends: Chunk
    weights: Floats | None = None
    directed: Mask | None = None
    """Where the table says it for each row."""
    times: object = None
    """An Arrow array."""
    note: str | None = None
    n_lines: int = 0
    """How many lines of text the rows take, with any comments."""


def gather(stretches: Iterable[Stretch], layout: Layout, notes: list[str]) -> Edges:
    ids, others, stated = Numbering(), [], layout.stated
    for stretch in stretches:
        ids.add(stretch.ends)
        others.append((stretch.weights, stretch.directed, stretch.times, stretch.note))
    weights, directed, times, row_notes = zip(*others, strict=True) if others else [()] * 4
    notes += filter(None, [next(filter(None, row_notes), None), stated.note])
    require_true_header(layout, ids.has_any)
    edges = _numbered(ids, (stated.in_first_row and stated.nodes) or 0, notes)
    if layout.two_kinds and not _numbers_are_nodes(edges):
        raise Unreadable(layout.two_kinds)
    layout.declare(edges)
    edges.weights = list(weights) if layout.has_weights and weights else None
    if layout.two_sets:
        separate_sides(edges)
    if layout.direction is not None and any(map(np.any, directed)):
        edges.directed = True
        if not layout.times and not all(map(np.all, directed)):
            edges.two_way = ~np.concatenate(directed)
    found = details(layout) | {"columns": tuple(layout.names[at] or at for at in layout.ends)}
    edges.remarks = Remarks(stated.nodes, stated.edges, details=found)
    for at in layout.times[:1]:
        edges.times, edges.time_name = times, layout.names[at] or f"column {at}"
    return edges


def _numbered(ids: Numbering, n_declared: int, notes: list[str]) -> Edges:
    """Declared nodes that no row names are isolated."""
    require_size(n_declared)
    low, high = (ids.narrow_range() if n_declared else None) or (-1, -1)
    edges = ids.edges(
        lambda names: respell(names, notes) + [f"~{k + 1}" for k in range(n_declared - len(names))]
    )
    first = min(low, 1)  # numbers may run from 0 or from 1
    if edges.nodes.gaps and first >= 0 and high < first + n_declared:
        edges.nodes = Nodes(n_declared, low=first)
    return edges


def _numbers_are_nodes(edges: Edges) -> bool:
    """Whether the ends share no number, or have a pattern that two numberings wouldn't have."""
    span, pairs = edges.nodes.span, np.concatenate(edges.chunks).reshape(-1, 2) - edges.nodes.low
    keys = np.sort(pairs @ [span, 1])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    a, b = np.divmod(keys, span)
    as_first, as_second = (np.bincount(end, minlength=span) for end in (a, b))
    loops, chance_loops = np.count_nonzero(a == b), as_first[b].mean()
    if not chance_loops or chance_loops >= BEYOND_CHANCE + 3 * loops:
        return True
    # The rows that could as well stand the other way round.
    low, high = max(a.min(), b.min()), min(a.max(), b.max())
    shared = (np.minimum(a, b) >= low) & (np.maximum(a, b) <= high)
    one_way = shared.sum() > 2 * BEYOND_CHANCE and (a < b)[shared].mean() in (0, 1)
    returned = np.isin(b * span + a, keys).sum()
    chance_returned = (as_first[b] * as_second[a]).mean()
    return not loops and bool(one_way or returned >= 2 * BEYOND_CHANCE + 3 * chance_returned)


def require_true_header(layout: Layout, has_any_id: Callable[[Sequence[str]], bool]) -> None:
    if layout.guessed_header and has_any_id(layout.names[:2]):
        raise Unreadable(
            f"its first row, {listed(layout.header)}, looks like a header, but later rows have "
            "those names too; say which it is with --header or --no-header"
        )


def details(layout: Layout) -> dict[str, object]:
    """Fields of the `Reading`."""
    mark = layout.dialect and layout.dialect.delimiter
    header = any(layout.header) or layout.stated.in_first_row
    return {"header": header, "delimiter": mark and DELIMITERS.get(mark, mark)}
