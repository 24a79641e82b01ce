"""Edge tables in columns: pandas, polars, Arrow and Parquet. All pass through Arrow."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import Chunk, Ids, as_chunk, id_text, narrowed, separate_sides
from rwt.readers.objects.arrays import is_missing, whole_values
from rwt.readers.problems import Unreadable, listed
from rwt.readers.tables import columns, tokens
from rwt.readers.tables.adjacency import NARROW, dense_edges
from rwt.readers.tables.endpoints import require_ids
from rwt.readers.tables.rows import Fields
from rwt.readers.tables.sample import SAMPLE_ROWS
from rwt.readers.tables.spelling import respell

BATCH_ROWS = 2**16

Batches = Callable[[list[Any]], Iterable[list[Any]]]
"""Given two columns' labels, yields their rows as pairs of Arrow arrays."""


def collected(frame: Any) -> tuple[Any, list[Any]]:
    """The frame, computed if it is lazy, and its columns' labels."""
    frame = frame.collect() if hasattr(type(frame), "collect") else frame
    return frame, list(
        frame.column_names if hasattr(type(frame), "column_names") else frame.columns
    )


def data_frame_edges(
    frame: Any, options: ReadOptions, notes: list[str], spare: Collection[int] = ()
) -> Edges:
    frame, labels = collected(frame)
    if hasattr(frame, "iloc") and not spare and _is_matrix(frame, options):
        names = [[id_text(label) for label in axis] for axis in frame.axes]
        try:
            values = frame.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise Unreadable("the matrix has entries that aren't numbers") from error
        return dense_edges(values, options.format, names)

    def batches(chosen: list[Any]) -> Iterator[list[Any]]:
        pair = [arrow_column(frame[label]) for label in chosen]
        for at in range(0, len(pair[0]), BATCH_ROWS):
            yield [column.slice(at, BATCH_ROWS) for column in pair]

    def first_rows() -> Iterable[Iterable[Any]]:
        if hasattr(frame, "iloc"):
            return list(frame.head(SAMPLE_ROWS).to_numpy(object))
        head = frame[:SAMPLE_ROWS]
        return arrow_rows(head.to_arrow() if hasattr(type(head), "to_arrow") else head)

    return frame_edges(labels, batches, first_rows, options, notes, spare)


def arrow_rows(table: Any) -> Iterable[Iterable[Any]]:
    """With times as text, since Python's own can't hold nanoseconds."""
    plain = (a.cast(pa.string()) if pa.types.is_temporal(a.type) else a for a in table.columns)
    return zip(*(array.to_pylist() for array in plain), strict=True)


def _is_matrix(frame: Any, options: ReadOptions) -> bool:
    if options.columns or options.format in ("edges", "matrix"):
        return options.format == "matrix"
    if len(frame) != len(frame.columns) or set(frame.index) != set(frame.columns):
        return False
    numbered = list(frame.columns) == list(range(len(frame)))
    return (
        not numbered
        or len(frame) > NARROW
        or (len(frame) > 2 and not any(frame.to_numpy().diagonal()))
    )


def arrow_column(column: Any) -> Any:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if hasattr(type(column), "to_arrow"):
        return column.to_arrow()
    if column.dtype.kind != "O" or column.dtype.name in ("str", "string"):
        return pa.array(column)
    return pa.array([None if is_missing(end) else id_text(end) for end in column], pa.string())


def frame_edges(
    labels: list[Any],
    batches: Batches,
    first_rows: Callable[[], Iterable[Iterable[Any]]],
    options: ReadOptions,
    notes: list[str],
    spare: Collection[int] = (),
) -> Edges:
    """The `spare` columns have another use than as endpoints."""
    names = list(map(str, labels))
    if len(names) < 2:
        raise Unreadable(f"edges need two columns, and it has {listed(names) or 'none'}")
    pair = columns.endpoint_columns(names, len(names), options.columns, notes, spare)
    if any(names.count(names[column]) > 1 for column in pair):
        raise Unreadable(f"two of its columns have the same name ({listed(names)})")
    if len(names) > 2 and not options.columns and options.format != "bipartite":
        require_ids(first_rows(), pair, names)
    ids = Ids()
    for first, second in batches([labels[column] for column in pair]):
        ids.add(_chunk(first, second, ids.size // 2))
    edges = ids.edges(lambda distinct: respell(list(map(id_text, distinct)), notes))
    edges.weighted = columns.has_weights(names)
    edges.details |= {"columns": tuple(names[column] for column in pair), "header": True}
    return separate_sides(edges) if options.format == "bipartite" else edges


def _chunk(first: Any, second: Any, first_row: int) -> Chunk:
    pair = [_plain(column, first_row) for column in (first, second)]
    if all(isinstance(column, np.ndarray) for column in pair):
        return narrowed(interleave(pair[0], pair[1], np.int64))
    texts = pa.concat_arrays([pa.array(column).cast(pa.string()) for column in pair])
    texts.validate(full=True)
    bounds = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    data = np.zeros(bounds[-1] + tokens.PADDING, np.uint8)
    data[: bounds[-1]] = np.frombuffer(texts.buffers()[2], np.uint8, bounds[-1])
    starts, ends = (interleave(*np.split(edge, 2)) for edge in (bounds[:-1], bounds[1:]))
    if (starts == ends).any():
        raise _lacking(first_row + int((starts == ends).argmax()) // 2)
    return as_chunk(Fields(data, starts, ends))


def _plain(column: Any, first_row: int) -> Any:
    """Integers as a NumPy array, and anything else as an Arrow array that can be cast to text."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_dictionary(column.type):
        column = column.cast(
            pa.dictionary(column.type.index_type, _viewless(column.type.value_type))
        )
        column = column.dictionary_decode()
    if column.null_count:
        raise _lacking(first_row + pc.index(column.is_null(), True).as_py())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = whole_values(column.to_numpy(), first_row)
        if values is not None:
            return values
    if _viewless(column.type) in (pa.string(), pa.large_string()):
        return column
    return pa.array(map(id_text, column.to_pylist()), pa.string())


def _viewless(kind: Any) -> Any:
    return pa.string() if kind == pa.string_view() else kind


def _lacking(row: int) -> Unreadable:
    return Unreadable(f"row {row:,} (from 0) lacks an endpoint")
