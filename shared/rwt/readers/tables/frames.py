"""Tables in columns: pandas, polars, Arrow and Parquet. All pass through Arrow."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rwt.options import ReadOptions, id_text, is_missing
from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import Chunk, as_chunk, lacks_an_end, narrowed, whole_values
from rwt.readers.building.matrices import dense_edges
from rwt.readers.building.weights import as_weights
from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.tables import columns
from rwt.readers.tables.gathering import Stretch, gather
from rwt.readers.tables.head import Head, head_rows
from rwt.readers.tables.layout import Layout, decide
from rwt.readers.tables.matrix_form import MatrixForm
from rwt.readers.text import tokens
from rwt.readers.text.rows import Fields
from rwt.readers.text.values import read_number

BATCH_ROWS = 2**16
_TEXT = pa.string(), pa.large_string()


class Table(NamedTuple):
    head: Head
    batches: Callable[[list[int]], Iterable[list[Any]]]
    """Given their positions, yields some columns as Arrow arrays, a stretch of rows at a time."""
    numbers: Callable[[int, int], Any] | None = None
    """Gives some columns as one array of floats, if the container is quick at that."""


def data_frame_edges(
    frame: Any, options: ReadOptions, notes: list[str], time: str | int | bool = False
) -> Edges:
    return read_table(_table(frame, counts_index(options, time)), options, notes, time)


def read_table(
    table: Table, options: ReadOptions, notes: list[str], time: str | int | bool
) -> Edges:

    layout = decide(table.head, options, time)
    if layout.matrix:
        return _matrix_edges(table, layout.matrix, options.format)

    def stretches() -> Iterator[Stretch]:
        first_row = 0
        for arrays in table.batches(layout.needed):
            yield read_stretch(dict(zip(layout.needed, arrays, strict=True)), layout, first_row)
            first_row += len(arrays[0])

    return gather(stretches(), layout, notes)


def read_stretch(arrays: dict[int, Any], layout: Layout, first_row: int = 0) -> Stretch:
    """Any rows of the table. `arrays` has the columns of `layout.needed`, by position."""
    arrays = {at: _decoded(array) for at, array in arrays.items()}
    weights = directed = None
    if layout.weights and layout.weights.at is not None:
        values = arrays[layout.weights.at].to_numpy(zero_copy_only=False)
        values = values.astype(str) if values.dtype.kind in "mM" else values  # times are no weights
        weights = as_weights(values, first=first_row)
    if layout.direction is not None:
        types = pc.utf8_lower(arrays[layout.direction].fill_null(""))
        directed = pc.equal(types, "directed").to_numpy(zero_copy_only=False)
    ends = _chunk(arrays[layout.ends[0]], arrays[layout.ends[1]], first_row)
    return Stretch(ends, weights, directed, arrays[layout.times[0]] if layout.times else None)


def arrow_table(
    top: Any, n_rows: int | None, batches: Callable[[list[str]], Any], with_index: bool
) -> Table:
    """`top` has the first rows, and `batches` takes the columns' labels."""
    labels = top.schema.names
    saved = (top.schema.pandas_metadata or {}).get("index_columns", ())
    index = [label for label in saved if label in labels and with_index]
    order = sorted(range(len(labels)), key=lambda at: labels[at] not in index)
    own = [label for label in labels if label not in index]

    def by_position(wanted: list[int]) -> Any:
        if any(labels.count(labels[order[at]]) > 1 for at in wanted):
            raise Unreadable(f"two of its columns have the same name ({listed(labels)})")
        return batches([labels[order[at]] for at in wanted])

    # Python's own times can't hold nanoseconds.
    plain = (a.cast(pa.string()) if pa.types.is_temporal(a.type) else a for a in top.columns)
    cells = [array.to_pylist() for array in plain]
    levels = [None if label.startswith("__index_level_") else label for label in index]
    rows = zip(*(cells[at] for at in order), strict=True)
    return Table(Head.of(rows, n_rows, _index_names(levels, own) + own), by_position)


def counts_index(options: ReadOptions, time: str | int | bool = False) -> bool:
    """Whether a pandas index comes before the columns. Users' positions leave it out."""
    return int not in map(type, (*(options.columns or ()), options.weights, time))


def _table(frame: Any, with_index: bool) -> Table:
    frame = frame.collect() if hasattr(type(frame), "collect") else frame
    if hasattr(frame, "iloc"):
        return _pandas_table(frame.to_frame() if frame.ndim == 1 else frame, with_index)
    polars = hasattr(type(frame), "to_arrow")

    def batches(labels: list[str]) -> Iterator[list[Any]]:
        return _sliced([frame[label].to_arrow() if polars else frame[label] for label in labels])

    top = frame[: head_rows(len(frame.columns))]
    top = top.to_arrow() if polars else top
    return arrow_table(top, len(frame), batches, with_index)


def _pandas_table(frame: Any, with_index: bool) -> Table:
    names, index = list(map(id_text, frame.columns)), frame.index
    numbered = index.names == [None] and index.dtype.kind in "iu"
    square = len(index) == len(names) > 2 and set(index) == set(frame.columns)
    levels = []
    if with_index and (not numbered or (square and list(index) != list(range(len(index))))):
        levels = list(map(index.get_level_values, range(index.nlevels)))
        names = _index_names(index.names, names) + names
    count, skip = head_rows(len(names)), len(levels)
    top = np.column_stack(
        [*(level[:count].to_numpy(object) for level in levels), frame.iloc[:count].to_numpy(object)]
    )

    def column(at: int) -> Any:
        return frame[frame.columns[at]] if frame.columns.is_unique else frame.iloc[:, at]

    def batches(wanted: list[int]) -> Iterator[list[Any]]:
        chosen = (levels[at] if at < skip else column(at - skip) for at in wanted)
        return _sliced(list(map(_from_pandas, chosen)))

    def numbers(first: int, end: int) -> Any:
        if first < skip:
            raise Unreadable("a matrix can have only one level of row names")
        return frame.iloc[:, first - skip : end - skip].to_numpy(float, na_value=np.nan)

    return Table(Head.of(top.tolist(), len(frame), names), batches, numbers)


def _index_names(levels: list[Any], names: list[str]) -> list[str]:
    """Unnamed levels only label the rows, unless there are several and they may be the ends."""
    may_be_ends = len(levels) > 1 and not columns.named_pairs(names)
    return [
        f"level_{at}" * may_be_ends if level is None else id_text(level)
        for at, level in enumerate(levels)
    ]


def _from_pandas(column: Any) -> Any:
    if column.dtype.kind != "O" or column.dtype.name in ("str", "string"):
        return pa.array(column)
    return pa.array([None if is_missing(end) else id_text(end) for end in column], pa.string())


def _sliced(arrays: list[Any]) -> Iterator[list[Any]]:
    for start in range(0, len(arrays[0]), BATCH_ROWS):
        yield [array.slice(start, BATCH_ROWS) for array in arrays]


def _matrix_edges(table: Table, form: MatrixForm, given_format: str | None) -> Edges:
    first, end, named = form
    values = None
    if table.numbers:
        with suppress(TypeError, ValueError):
            values = table.numbers(first, end)
    if values is None:
        batches = table.batches(list(range(first, end)))
        values = np.hstack([[_entries(_decoded(array)) for array in part] for part in batches]).T
    parts = table.batches([first - 1]) if named else []
    labels = [id_text(label) for (part,) in parts for label in part.to_pylist()]
    return dense_edges(values, given_format, [labels, (table.head.names or [])[first:end]])


def _entries(array: Any) -> Any:
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        return array.to_numpy(zero_copy_only=False).astype(float)
    cells = ["" if cell is None else str(cell) for cell in array.to_pylist()]
    if wrong := [cell for cell in set(cells) if read_number(cell) is None]:
        raise Unreadable(
            f"the matrix has entries that aren't numbers, such as {quoted(min(wrong))}"
        )
    return Fields.of(cells).numbers()


def _decoded(array: Any) -> Any:
    """In one piece, and with text as plain strings."""
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if pa.types.is_dictionary(array.type):
        return _decoded(array.dictionary).take(array.indices)
    return array.cast(pa.large_string()) if array.type == pa.string_view() else array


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
        raise lacks_an_end(first_row + int((starts == ends).argmax()) // 2)
    return as_chunk(Fields(data, starts, ends))


def _plain(column: Any, first_row: int) -> Any:
    """Integers as a NumPy array, and anything else as an Arrow array that can be cast to text."""
    if column.null_count:
        raise lacks_an_end(first_row + pc.index(column.is_null(), True).as_py())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = whole_values(column.to_numpy(), first_row)
        if values is not None:
            return values
    if column.type in _TEXT:
        return column
    return pa.array(map(id_text, column.to_pylist()), pa.string())
