"""Tables that are stored by column: pandas, polars, Arrow and Parquet. All pass through Arrow."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from rwt.arrays import Array, Floats
from rwt.options import ReadOptions, id_text, is_missing
from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import Chunk, as_chunk, lacks_an_end, narrowed, whole_values
from rwt.readers.building.matrices import dense_edges
from rwt.readers.building.weights import as_weights
from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.tables import columns
from rwt.readers.tables.gathering import Stretch, gather
from rwt.readers.tables.head import SAMPLE_ROWS, Head, head_rows
from rwt.readers.tables.layout import Layout, decide
from rwt.readers.tables.times import given_time_column
from rwt.readers.text import tokens
from rwt.readers.text.rows import Fields
from rwt.readers.text.values import read_number

if TYPE_CHECKING:
    import pandas as pd  # type: ignore[import-untyped]

BATCH_ROWS = 2**16
Batches = Iterator[list[pa.Array]]
Rows = TypeVar("Rows", bound=Sized)


class Frame(NamedTuple):
    names: list[str]
    n_rows: int
    top: Sequence[Sequence[object]]
    """The first rows."""
    batches: Callable[[Sequence[int]], Batches]
    """Given the positions of some columns, yields their values for a stretch of rows at a time."""
    labels: Sequence[str] = ()
    """The names under which Arrow stores the columns."""
    numbers: Callable[[int, int], Floats] | None = None
    """Gives a range of columns as one array, if the container is quick at that."""

    def layout(self, options: ReadOptions) -> Layout:
        def sample(at: int) -> Array:
            arrays = (_decoded(array).to_numpy(False) for (array,) in self.batches([at]))
            return np.concatenate(_first_rows(arrays, SAMPLE_ROWS))[:SAMPLE_ROWS]

        layout = decide(Head.of(self.top, self.n_rows, self.names, sample), options)
        if any(self.labels.count(self.labels[at]) > 1 for at in layout.needed if self.labels):
            raise Unreadable(f"two of its columns have the same name ({listed(self.labels)})")
        return replace(layout, labels=tuple(self.labels))

    def matrix_edges(self, layout: Layout, options: ReadOptions) -> Edges:
        assert layout.matrix
        first, end, named = layout.matrix
        values = None
        with suppress(TypeError, ValueError):
            values = self.numbers(first, end) if self.numbers else None
        if values is None:
            values = np.hstack([list(map(_entries, b)) for b in self.batches(range(first, end))]).T
        batches = self.batches([first - 1]) if named else ()
        row_names = [id_text(name) for (array,) in batches for name in array.to_pylist()]
        return dense_edges(values, options.format, [row_names, self.names[first:end]])


def data_frame_edges(table: "pd.DataFrame", options: ReadOptions, notes: list[str]) -> Edges:
    """From a table of pandas, polars or Arrow."""
    table = table.collect() if hasattr(type(table), "collect") else table
    frame = (_pandas_frame if hasattr(table, "iloc") else _arrow_or_polars_frame)(table, options)
    layout = frame.layout(options)
    if layout.matrix:
        return frame.matrix_edges(layout, options)
    return gather(stretches(frame.batches(layout.needed), layout), layout, notes)


def stretches(batches: Batches, layout: Layout, row: int = 0) -> Iterator[Stretch]:
    """The batches have the columns of `layout.needed`, from this `row` on."""
    for batch in batches:
        yield _stretch(list(map(_decoded, batch)), layout, row)
        row += len(batch[0])


def _stretch(batch: list[pa.Array], layout: Layout, row: int) -> Stretch:
    arrays, weights, directed = dict(zip(layout.needed, batch, strict=True)), None, None
    try:
        ends = _ends(arrays[layout.ends[0]], arrays[layout.ends[1]], row)
        if layout.weights and layout.weights.at is not None:
            values = arrays[layout.weights.at].to_numpy(False)
            is_time = values.dtype.kind in "mM"  # which would pass for a number
            weights = as_weights(values.astype(str) if is_time else values, first=row)
    except Unreadable:  # the first bad row is the one to report, wherever batches are cut
        if half := len(batch[0]) // 2:
            _stretch([array[:half] for array in batch], layout, row)
            _stretch([array[half:] for array in batch], layout, row + half)
        raise
    if layout.direction is not None:
        types = pc.utf8_lower(arrays[layout.direction].fill_null(""))
        directed = pc.equal(types, "directed").to_numpy(False)
    return Stretch(ends, weights, directed, arrays[layout.times[0]] if layout.times else None)


def arrow_frame(
    schema: pa.Schema,
    more_labels: list[str],
    n_rows: int,
    batches: Callable[[Sequence[str], int], Batches],
    options: ReadOptions,
) -> Frame:
    """`batches` takes the labels of some columns, and the most rows in a batch."""
    saved = (schema.pandas_metadata or {}).get("index_columns", ()) if _uses_index(options) else ()
    index = [label for label in schema.names if label in saved]
    own = [label for label in schema.names + more_labels if label not in index]
    labels, count = index + own, head_rows(len(own))

    def rows(batch: list[pa.Array]) -> list[tuple[object, ...]]:
        # Python's own times can't hold nanoseconds.
        plain = (a.cast(pa.string()) if pa.types.is_temporal(a.type) else a for a in batch)
        return list(zip(*(array.to_pylist() for array in plain), strict=True))

    top = [row for some in _first_rows(map(rows, batches(labels, count)), count) for row in some]
    levels = [None if label.startswith("__index_level_") else label for label in index]
    return Frame(
        _index_names(levels, own) + own, n_rows, top,
        lambda wanted: batches([labels[at] for at in wanted], BATCH_ROWS), labels,
    )  # fmt: skip


def labelled(rows: pa.RecordBatch, label: str) -> pa.Array:
    """The first of the columns that have this label."""
    return rows.column(rows.schema.get_all_field_indices(label)[0])


def _arrow_or_polars_frame(table: pa.Table, options: ReadOptions) -> Frame:
    is_polars = hasattr(type(table), "to_arrow")

    def batches(labels: Sequence[str], size: int) -> Batches:
        for start in range(0, len(table), size):
            rows = table.slice(start, size)
            yield [rows[k].to_arrow() if is_polars else labelled(rows, k) for k in labels]

    schema = table[:0].to_arrow().schema if is_polars else table.schema
    return arrow_frame(schema, [], len(table), batches, options)


def _pandas_frame(table: "pd.DataFrame", options: ReadOptions) -> Frame:
    table = table.to_frame() if table.ndim == 1 else table
    names, index = list(map(id_text, table.columns)), table.index
    numbered = index.names == [None] and index.dtype.kind in "iu"
    square = len(index) == len(names) > 2 and set(index) == set(table.columns)
    levels = []
    if _uses_index(options) and (not numbered or (square and list(index) != [*range(len(index))])):
        levels = list(map(index.get_level_values, range(index.nlevels)))
        names = _index_names(index.names, names) + names
    count, skip = head_rows(len(names)), len(levels)
    top = [
        *(level[:count].to_numpy(object) for level in levels),
        table.iloc[:count].to_numpy(object),
    ]

    def batches(wanted: Sequence[int]) -> Batches:
        chosen = [(levels[at] if at < skip else table.iloc[:, at - skip]).array for at in wanted]
        for start in range(0, len(table), BATCH_ROWS):
            yield [_from_pandas(values[start : start + BATCH_ROWS]) for values in chosen]

    def numbers(first: int, end: int) -> Floats:
        if first < skip:
            raise Unreadable("a matrix can have only one level of row names")
        return np.asarray(table.iloc[:, first - skip : end - skip].to_numpy(float, na_value=np.nan))

    return Frame(names, len(table), np.column_stack(top).tolist(), batches, numbers=numbers)


def _from_pandas(values: "pd.api.extensions.ExtensionArray") -> pa.Array:
    if values.dtype.kind != "O" or values.dtype.name in ("str", "string"):
        return pa.array(values)
    return pa.array([None if is_missing(end) else id_text(end) for end in values], pa.string())


def _uses_index(options: ReadOptions) -> bool:
    """Whether a pandas index comes before the columns. Positions that users give leave it out."""
    return int not in map(
        type, (*(options.columns or ()), options.weights, given_time_column(options))
    )


def _index_names(levels: Sequence[object], names: list[str]) -> list[str]:
    """Unnamed levels only label the rows, unless there are several and they may be the ends."""
    may_be_ends = len(levels) > 1 and not columns.named_pairs(names)
    return [
        f"level_{at}" * may_be_ends if level is None else id_text(level)
        for at, level in enumerate(levels)
    ]


def _first_rows(stretches: Iterable[Rows], count: int) -> list[Rows]:
    """As many stretches as hold `count` rows."""
    first = []
    for rows in stretches:
        first.append(rows)
        if (count := count - len(rows)) <= 0:
            break
    return first


def _entries(array: pa.Array) -> Floats:
    array = _decoded(array)
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        return np.asarray(array.to_numpy(False), float)
    cells = ["" if cell is None else str(cell) for cell in array.to_pylist()]
    if wrong := [cell for cell in set(cells) if read_number(cell) is None]:
        raise Unreadable(f"the matrix's entry {quoted(min(wrong))} is not a number")
    return Fields.of(cells).numbers()


def _decoded(array: pa.Array) -> pa.Array:
    """In one piece, and with text as plain strings."""
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if pa.types.is_dictionary(array.type):
        return _decoded(array.dictionary).take(array.indices)
    return array.cast(pa.large_string()) if array.type == pa.string_view() else array


def _ends(first: pa.Array, second: pa.Array, row: int) -> Chunk:
    pair = [_ids(column, row) for column in (first, second)]
    if all(isinstance(column, np.ndarray) for column in pair):
        return narrowed(interleave(pair[0], pair[1], np.int64))
    texts = pa.concat_arrays([pa.array(column).cast(pa.string()) for column in pair])
    texts.validate(full=True)
    bounds = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    data = np.zeros(bounds[-1] + tokens.PADDING, np.uint8)
    data[: bounds[-1]] = np.frombuffer(texts.buffers()[2], np.uint8, bounds[-1])
    starts, ends = (interleave(*np.split(edge, 2)) for edge in (bounds[:-1], bounds[1:]))
    if (starts == ends).any():
        raise lacks_an_end(row + int((starts == ends).argmax()) // 2)
    return as_chunk(Fields(data, starts, ends))


def _ids(column: pa.Array, row: int) -> pa.Array:
    """Integers as a NumPy array, and anything else as an Arrow array of text."""
    if column.null_count:
        raise lacks_an_end(row + pc.index(column.is_null(), True).as_py())
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    if is_number and (values := whole_values(column.to_numpy(), row)) is not None:
        return values
    if column.type in (pa.string(), pa.large_string()):
        return column
    return pa.array(map(id_text, column.to_pylist()), pa.string())
