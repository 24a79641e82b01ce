"""Tables that are stored by column: pandas, polars, Arrow and Parquet. All pass through Arrow."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rwt.arrays import Array, Floats
from rwt.options import ReadOptions, id_text, is_missing
from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import Chunk, as_chunk, lacks_an_end, narrowed, whole_values
from rwt.readers.building.matrices import dense_edges
from rwt.readers.building.weights import as_weights
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.tables.columns import named_pairs
from rwt.readers.tables.gathering import Stretch, gather
from rwt.readers.tables.head import SAMPLE_ROWS, Head
from rwt.readers.tables.layout import Layout, decide
from rwt.readers.text import tokens
from rwt.readers.text.values import Fields, read_number

if TYPE_CHECKING:
    import pandas as pd  # type: ignore[import-untyped]

BATCH_ROWS = 2**16
_LEVEL = "__index_level_"  # how Arrow labels a level of a pandas index that has no name
Batches = Iterator[list[pa.Array]]


class Frame(NamedTuple):
    labels: list[str]
    """Of the columns. Those of a pandas index come first."""
    n_rows: int
    batches: Callable[[Sequence[int], int], Batches]
    """Given the positions of some columns, yields their values for up to so many rows at a time."""

    def layout(self, options: ReadOptions) -> Layout:
        def sample(at: int) -> Array:
            return np.asarray(_joined(self.batches([at], SAMPLE_ROWS), SAMPLE_ROWS)[0])

        # Unnamed levels only label the rows, unless there are several and they may be the ends.
        names = ["" if label.startswith(_LEVEL) else label for label in self.labels]
        if f"{_LEVEL}1__" in self.labels and not named_pairs(names):
            names = [re.sub(rf"{_LEVEL}(\d+)__", r"level_\1", label) for label in self.labels]
        count = Head.size(len(names))
        top = map(_texts, _joined(self.batches(range(len(names)), count), count))
        rows = list(map(list, zip(*top, strict=True)))
        layout = decide(Head(rows, self.n_rows, names, sample=sample), options)
        layout.header = self.labels
        return layout

    def matrix_edges(self, layout: Layout, options: ReadOptions) -> Edges:
        assert layout.matrix
        first, end, named = layout.matrix
        arrays = _joined(self.batches(range(first - named, end), BATCH_ROWS), self.n_rows)
        row_names = list(map(id_text, arrays[0].to_pylist())) if named else []
        values = np.array(list(map(_entries, arrays[named:]))).T
        return dense_edges(values, options.format, [row_names, layout.names[first:end]])


def data_frame_edges(table: "pd.DataFrame", options: ReadOptions, notes: list[str]) -> Edges:
    """From a table of pandas, polars or Arrow."""
    table = table.collect() if hasattr(type(table), "collect") else table
    if is_pandas := hasattr(table, "iloc"):
        labels, columns = _pandas_columns(table.to_frame() if table.ndim == 1 else table, options)
    else:
        table = pa.table(table)
        order = index_first(table.schema, options)
        labels, columns = [table.field(at).name for at in order], [table[at] for at in order]

    def batches(wanted: Sequence[int], size: int) -> Batches:
        for start in range(0, len(table), size):
            batch = [columns[at][start : start + size] for at in wanted]
            yield list(map(_from_pandas, batch)) if is_pandas else batch

    frame = Frame(labels, len(table), batches)
    if (layout := frame.layout(options)).matrix:
        return frame.matrix_edges(layout, options)
    return gather(stretches(batches, layout), layout, notes)


def index_first(schema: pa.Schema, options: ReadOptions) -> list[int]:
    """The order of the columns, of which pandas stores its index last."""
    saved = (schema.pandas_metadata or {}).get("index_columns", ()) if _uses_index(options) else ()
    return sorted(range(len(schema)), key=lambda at: schema.field(at).name not in saved)


def _uses_index(options: ReadOptions) -> bool:
    """Whether a pandas index comes before the columns. Positions that users give leave it out."""
    given = *(options.columns or ()), options.weights, getattr(options, "time_column", None)
    return int not in map(type, given)


def _pandas_columns(table: "pd.DataFrame", options: ReadOptions) -> tuple[list[str], list[Array]]:
    columns = [(id_text(name), values) for name, values in table.items()]
    index = table.index.to_flat_index() if table.columns.nlevels > 1 else table.index
    numbered = index.names == [None] and index.dtype.kind in "iu"
    square = len(index) == len(columns) > 2 and set(index) == set(table.columns)
    if _uses_index(options) and (not numbered or (square and list(index) != [*range(len(index))])):
        for at, name in enumerate(index.names):
            label = f"{_LEVEL}{at}__" if name is None else id_text(name)
            columns.insert(at, (label, index.get_level_values(at)))
    return [label for label, _ in columns], [values.array for _, values in columns]


def _from_pandas(values: "pd.api.extensions.ExtensionArray") -> pa.Array:
    if values.dtype.kind != "O" or values.dtype.name in ("str", "string"):
        with suppress(pa.ArrowNotImplementedError):  # such as for complex numbers
            return pa.array(values.to_dense() if hasattr(values, "to_dense") else values)
    return pa.array([None if is_missing(end) else id_text(end) for end in values], pa.string())


def stretches(
    batches: Callable[[Sequence[int], int], Batches], layout: Layout, row: int = 0
) -> Iterator[Stretch]:
    """The batches begin at this `row`. Only the columns that the layout needs are asked for."""
    others = layout.weight_column, layout.direction
    needed = [*{*layout.ends, *layout.times, *(at for at in others if at is not None)}]
    for batch in batches(needed, BATCH_ROWS):
        yield _stretch(dict(zip(needed, map(_decoded, batch), strict=True)), layout, row)
        row += len(batch[0])


def _stretch(arrays: dict[int, pa.Array], layout: Layout, row: int) -> Stretch:
    (first, second), weights, directed = (arrays[at] for at in layout.ends), None, None
    try:
        ends = _ends(first, second, row)
        if layout.weight_column is not None:
            values = arrays[layout.weight_column].to_numpy(False)
            is_time = values.dtype.kind in "mM"  # which would pass for a number
            weights = as_weights(values.astype(str) if is_time else values, first=row)
    except Unreadable:  # the first bad row is the one to report, wherever batches are cut
        if half := len(first) // 2:
            _stretch({at: array[:half] for at, array in arrays.items()}, layout, row)
            _stretch({at: array[half:] for at, array in arrays.items()}, layout, row + half)
        raise
    if layout.direction is not None:
        types = pc.utf8_lower(arrays[layout.direction].fill_null(""))
        directed = pc.equal(types, "directed").to_numpy(False)
    return Stretch(ends, weights, directed, arrays[layout.times[0]] if layout.times else None)


def _joined(batches: Batches, n_rows: int) -> list[pa.Array]:
    """The first rows of each column. Parts may store a column in different types."""
    first: list[list[pa.Array]] = []
    while sum(len(batch[0]) for batch in first) < n_rows and (batch := next(batches, None)):
        first.append(list(map(_decoded, batch)))
    columns = [
        parts if len({part.type for part in parts}) == 1 else [pa.array(_texts(p)) for p in parts]
        for parts in zip(*first, strict=True)
    ]
    return [pa.concat_arrays(parts)[:n_rows] for parts in columns]


def _texts(array: pa.Array) -> list[str]:
    # Python's own times can't hold nanoseconds.
    values = (array.cast(pa.string()) if pa.types.is_temporal(array.type) else array).to_pylist()
    return ["" if value is None else str(value) for value in values]


def _entries(array: pa.Array) -> Floats:
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        return np.asarray(array.to_numpy(False), float)
    if wrong := [cell for cell in _texts(array.unique()) if read_number(cell) is None]:
        raise Unreadable(f"the matrix's entry {quoted(wrong[0])} is not a number")
    return Fields.of(_texts(array)).numbers()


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
    data = np.pad(np.frombuffer(texts.buffers()[2], np.uint8, bounds[-1]), (0, tokens.PADDING))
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
