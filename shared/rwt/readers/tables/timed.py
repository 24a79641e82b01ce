"""Edge tables with a column of times."""

import os
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rwt.options import ReadOptions, parse
from rwt.readers import formats
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges
from rwt.readers.formats.statements import konect_kind
from rwt.readers.formats.table import read_table
from rwt.readers.loading import name_of, opened, warn
from rwt.readers.problems import Unreadable, damaged, reading
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns
from rwt.readers.tables.layout import CLOCK, Layout, find_layout, is_numeric
from rwt.readers.tables.rows import SPACE, Rows
from rwt.readers.tables.sample import take_sample


def read_timed_edges(
    table: Any, time_column: str | int | None = None, **options: Any
) -> tuple[NDArray[np.int32], Any, str]:
    """Each row's endpoints, numbered from 0 by sorted id; its time; and that column's name.

    `table` is a path, an open file or a data frame. The times are an Arrow array: a text file's
    as they are written, and others' of their own type. Repeats and loops are kept.
    """
    given = parse(ReadOptions, options)
    is_path = isinstance(table, str | os.PathLike)
    if not (is_path or hasattr(table, "readline")):
        edges, times, name = _from_frame(table, time_column, given)
    else:
        with opened(table, name_of(table) if is_path else "the file", given) as source:
            kind = formats.detect(source)
            if kind not in ("edges", "parquet"):
                raise Unreadable(f"times need an edge table, and its format is {kind}")
            read = _from_text if kind == "edges" else _from_parquet
            edges, times, name = read(source, time_column)
    ends = np.concatenate([np.empty(0, np.int32), *edges.chunks])
    if edges.gaps:
        ends -= edges.low
        used = np.zeros(edges.span, np.int32)
        used[ends] = 1
        csr.renumber(ends, used.cumsum(dtype=np.int32) - 1)
    return ends.reshape(-1, 2), times, name


def _from_text(source: OpenFile, wanted: str | int | None) -> tuple[Edges, Any, str]:
    sample = take_sample(source)

    def time_fields(header: list[str] | None, row: list[str]) -> range:
        first = columns.known_time_column(wanted, header)
        if first is None:
            return range(0)
        clocks = takewhile(CLOCK.fullmatch, row[first + 1 :])
        return range(first, first + 1 + len(list(clocks)) * (sample.dialect.delimiter == SPACE))

    layout = find_layout(source, sample, time_fields)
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

    edges, parts = read_table(source, layout, times)
    name = layout.name(column) or f"column {column}"
    return edges, pa.concat_arrays(parts), name


def _named_column(
    wanted: str | int | None, names: list[str] | None, width: int, ends: tuple[int, int]
) -> int:
    """As given, or as the header names it, or else the only other column."""
    if wanted is not None:
        column = columns.require_column(wanted, names, width, "--time-column")
        if column in ends:
            raise Unreadable("the column of times is an endpoint too; name those with --columns")
        return column
    others = {at: name for at, name in enumerate(names or ()) if name and at not in ends}
    named = columns.time_column(list(others.values()))
    if named is None and (len(others) != 1 or columns.has_weights(list(others.values()))):
        raise Unreadable("no column is named for a time; choose one with --time-column")
    return list(others)[named or 0]


def _time_column(layout: Layout, wanted: str | int | None) -> int:
    first = layout.rows[0] if layout.rows else []
    unnamed = wanted is None and not layout.header and layout.columns == (0, 1)
    if unnamed and all(map(is_numeric, first[2:4])):
        spaced = layout.dialect.delimiter == SPACE
        n_fields = len(first[2:3]) + sum(not (spaced and CLOCK.fullmatch(c)) for c in first[3:])
        if n_fields == 2:  # KONECT: a weight, then the time
            return 3
        if n_fields == 1 and not konect_kind(layout):  # SNAP
            return 2
    return _named_column(wanted, layout.header, layout.width, layout.columns)


def _choose(names: list[str], wanted: str | int | None, options: ReadOptions) -> int:
    """The column of times."""
    known = columns.known_time_column(wanted, names)
    spare = () if known is None else (known,)
    ends = columns.endpoint_columns(names, len(names), options.columns, [], spare)
    return _named_column(wanted, names, len(names), ends)


def _from_parquet(source: OpenFile, wanted: str | int | None) -> tuple[Edges, Any, str]:
    from rwt.readers.formats import parquet

    file = parquet.open_table(source)
    names = file.schema_arrow.names
    column = _choose(names, wanted, source.options)
    name = names[column]
    edges = parquet.read_table(source, file, [column])
    with damaged("Parquet file"):
        return edges, file.read([name])[0].combine_chunks(), name


def _from_frame(
    frame: Any, wanted: str | int | None, options: ReadOptions
) -> tuple[Edges, Any, str]:
    from rwt.readers.tables import frames

    name = f"the {type(frame).__name__}"
    notes: list[str] = []
    with reading(name):
        if not hasattr(type(frame), "columns"):
            raise Unreadable("times need a path or a data frame")
        frame, labels = frames.collected(frame)
        column = _choose(list(map(str, labels)), wanted, options)
        label = labels[column]
        edges = frames.data_frame_edges(frame, options, notes, [column])
    warn(name, notes)
    times = frames.arrow_column(frame[label])
    return (
        edges,
        times.combine_chunks() if isinstance(times, pa.ChunkedArray) else times,
        str(label),
    )
