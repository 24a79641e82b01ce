"""Edge tables with a column of times."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rwt.files import StrPath
from rwt.options import ReadOptions, parse
from rwt.readers import columns, csr, formats
from rwt.readers.edges import Edges
from rwt.readers.formats import table
from rwt.readers.layout import CLOCK, Layout, find_layout, is_numeric
from rwt.readers.loading import name_of, opened
from rwt.readers.problems import Unreadable, damaged
from rwt.readers.rows import SPACE, Rows
from rwt.readers.sample import take_sample
from rwt.readers.source import Source

_UNNAMED = "no column is named for a time; choose one with --time-column"


def read_timed_edges(
    path: StrPath, time_column: str | int | None = None, **options: Any
) -> tuple[NDArray[np.int32], Any, str]:
    """Each row's endpoints, numbered from 0 by sorted id; its time as Arrow text; and the name
    of the column of times. Repeats and loops are kept.
    """
    with opened(path, name_of(path), parse(ReadOptions, options)) as source:
        kind = formats.detect(source)
        if kind not in ("edges", "parquet"):
            raise Unreadable(f"times need an edge table, and its format is {kind}")
        edges, times, name = (_from_text if kind == "edges" else _from_parquet)(source, time_column)
    ends = np.concatenate([np.empty(0, np.int32), *edges.chunks])
    if edges.gaps:
        ends -= edges.low
        used = np.zeros(edges.span, np.int32)
        used[ends] = 1
        csr.renumber(ends, used.cumsum(dtype=np.int32) - 1)
    return ends.reshape(-1, 2), times, name


def _from_text(source: Source, wanted: str | int | None) -> tuple[Edges, Any, str]:
    layout = find_layout(source, take_sample(source))
    column = _time_column(layout, wanted)
    last = column
    if layout.dialect.delimiter == SPACE and layout.rows:
        while any(CLOCK.fullmatch(cell) for row in layout.rows for cell in row[last + 1 :][:1]):
            last += 1

    def times(rows: Rows, kept: Any) -> Any:
        if (rows.widths <= column).any():
            raise rows.problem((rows.widths <= column).argmax(), "lacks a time")
        data, starts, _ = rows.columns(column, rows=kept)
        ends = rows.fields.ends[(rows.firsts[:-1] + np.minimum(rows.widths - 1, last))[kept]]
        # Every other string of this array is a time, and the rest is what lies between them.
        bounds = np.append(np.column_stack([starts, ends]), np.int32(ends[-1:].sum()))
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
        spans = pa.Array.from_buffers(pa.string(), 2 * len(starts), buffers)
        return spans.take(np.arange(0, len(spans), 2)).cast(pa.large_string())

    edges, parts = table.read_table(source, layout, times)
    name = layout.name(column) or f"column {column}"
    return edges, pa.concat_arrays(parts), name


def _time_column(layout: Layout, wanted: str | int | None) -> int:
    if wanted is not None:
        column = columns.require_column(wanted, layout.header, layout.width, "--time-column")
        if column in layout.columns:
            raise Unreadable("the column of times is an endpoint too; name those with --columns")
        return column
    first = layout.rows[0] if layout.rows else []
    named = columns.time_column(layout.header or [])
    if named is not None and named not in layout.columns:
        return named
    if not layout.header and layout.columns == (0, 1) and all(map(is_numeric, first[2:4])):
        n_fields = sum(not CLOCK.fullmatch(cell) for cell in first[2:])
        if n_fields == 2:  # KONECT: a weight, then the time
            return 3
        if n_fields == 1 and not table.konect_kind(layout):
            return 2
    raise Unreadable(_UNNAMED)


def _from_parquet(source: Source, wanted: str | int | None) -> tuple[Edges, Any, str]:
    from rwt.readers.formats import parquet

    file = parquet.open_table(source)
    names = file.schema_arrow.names
    if wanted is None:
        column = columns.time_column(names)
    else:
        column = columns.require_column(wanted, names, len(names), "--time-column")
    if column is None:
        raise Unreadable(_UNNAMED)
    edges = parquet.read_table(source, file)
    with damaged("Parquet file"):
        times = file.read([names[column]])[0].cast(pa.large_string()).fill_null("")
    return edges, times.combine_chunks(), names[column]
