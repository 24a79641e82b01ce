"""What an edge table says about itself: in comments, in its header, or in a first row of counts."""

import re

import numpy as np

from rwt.readers.building.edges import Edges, require_size
from rwt.readers.building.ids import Ids, narrowed
from rwt.readers.problems import listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns
from rwt.readers.tables.layout import Layout, could_be_kin, is_numeric
from rwt.readers.tables.sample import delimiter_name
from rwt.readers.tables.spelling import respell

_STATED = re.compile(r"(?i)#\s*nodes:\s*(\d{1,18})\W+edges:\s*(\d{1,18})\b")
_COUNT = re.compile("[1-9][0-9]{0,9}")
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b(\s+\w+)?\s*$")
_KONECT_SIZES = re.compile(r"%\s*(\d{1,18})\s+\d+\s+\d+\s*$")


def konect_kind(layout: Layout) -> str | None:
    match = _KONECT.match(layout.comments[0]) if layout.comments else None
    return match[1] if match else None


def describe(edges: Edges, source: OpenFile, layout: Layout) -> None:
    """Add what the `Reading` tells about the table."""
    header, first = layout.header, layout.rows[0] if layout.rows else []
    extra = [cell for column, cell in enumerate(first) if column not in layout.columns]
    edges.directed = (
        konect_kind(layout) == "asym"
        or any(re.match(r"#\s*Directed", comment) for comment in layout.comments)
        or "directed" in map(str.lower, extra)
    )
    edges.weighted = any("'weight'" in cell for cell in extra) or (
        columns.has_weights(header) if header else any(map(is_numeric, extra[:1]))
    )
    edges.details |= {
        "delimiter": delimiter_name(layout.dialect.delimiter),
        "header": header is not None or edges.details.get("header", False),
        "columns": tuple(layout.name(column) or column for column in layout.columns),
    }
    edges.stated_nodes, edges.stated_edges = _stated_counts(layout)
    edges.first_row_in_doubt = (
        not header
        and source.options.header is None
        and len(layout.rows) > 2
        and not any(map(is_numeric, first))
        and not could_be_kin(first[:2], layout.rows[1:])
    )


def possible_size_row(source: OpenFile, layout: Layout) -> list[int] | None:
    """A first row that may be `nodes edges` or `nodes nodes edges`."""
    options, rows = source.options, layout.rows
    if layout.header or options.header is not None or options.columns or len(rows) < 3:
        return None
    if layout.columns != (0, 1) or not all(map(_COUNT.fullmatch, rows[0])):
        return None
    sizes = list(map(int, rows[0]))
    ids = [cell for row in rows[1:] for cell in row[:2]]
    if len(sizes) not in (2, 3) or sizes[0] != sizes[-2]:
        return None
    within = all(cell.isdecimal() and len(cell) < 11 and int(cell) <= sizes[0] for cell in ids)
    return sizes if within or _has_named_nodes(layout) else None


def settle_size_row(source: OpenFile, layout: Layout, ids: Ids, sizes: list[int]) -> Edges | None:
    """The edges if the row gives their counts. Otherwise the row joins `ids` as an edge."""
    n_nodes, n_edges = sizes[0], sizes[-1]
    low, high = ids.narrow_range() or (-1, -1)
    row = f"its first row, {listed(sizes)},"
    named = _has_named_nodes(layout) and not ids.has_any(layout.rows[0])
    if (named or (low >= 0 and high <= n_nodes)) and ids.size == 2 * n_edges:
        # As an edge, it would be a loop, or would lead to a node unlike all others.
        if named or len(sizes) == 3 or n_edges > n_nodes + 1:
            source.notes.append(f"took {row} as counts; --no-header reads it as an edge")
            require_size(n_nodes)
            edges = ids.edges(lambda names: respell(names, source.notes))
            if named:
                edges.span = max(edges.span, n_nodes)
            elif high - low < n_nodes and edges.gaps:
                edges.low, edges.span, edges.gaps = min(low, 1), n_nodes, False
            edges.details["header"] = True
            return edges
        source.notes.append(f"took {row} as an edge; if it gives the counts, use --header")
    elif named or (low >= 0 and high <= n_nodes < n_edges - 1 and high >= n_nodes - 1):
        source.notes.append(
            f"took {row} as an edge, since {ids.size // 2:,} rows follow; if it gives the counts, "
            "the file is incomplete, and --header skips the row"
        )
    ids.add(narrowed(np.array(sizes[:2])))
    return None


def _has_named_nodes(layout: Layout) -> bool:
    """Whether no id below the first row is a number."""
    return not any(is_numeric(cell) for row in layout.rows[1:] for cell in row[:2])


def _stated_counts(layout: Layout) -> tuple[int | None, int | None]:
    for comment in layout.comments:
        if match := _STATED.match(comment):
            return int(match[1]), int(match[2])
        if konect_kind(layout) and (match := _KONECT_SIZES.match(comment)):
            return None, int(match[1])
    return None, None
