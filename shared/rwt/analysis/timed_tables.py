"""Edge lists with times that are already in memory: data frames and arrays."""

from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rwt.options import ReadOptions
from rwt.readers import columns
from rwt.readers.objects import object_edges
from rwt.readers.problems import Unreadable, reading


def read_timed_table(
    table: Any, time_column: str | int | None, read: ReadOptions
) -> tuple[NDArray[np.int32], Any, str]:
    """What `read_timed_edges` gives for a file. An array's times are in its last column."""
    with reading("the table"):
        table = table.collect() if hasattr(table, "collect") else table
        is_array = isinstance(table, np.ndarray)
        labels = (
            range(table.shape[1]) if is_array else getattr(table, "column_names", table.columns)
        )
        names = [str(label) for label in labels]
        if time_column is not None:
            at = columns.require_column(time_column, names, len(names), "time_column")
        elif (named := columns.time_column(names)) is not None or is_array:
            at = len(names) - 1 if named is None else named
        else:
            raise Unreadable("no column is named for a time; choose one with time_column")
        if len(names) < 3:
            raise Unreadable("it needs two columns of endpoints and one of times")
        others = [column for column in range(len(names)) if column != at]
        if read.columns is None:
            a, b = columns.endpoint_columns([names[c] for c in others], len(others), None, [])
            read = msgspec.structs.replace(read, columns=(others[a], others[b]))
        edges = object_edges(table, read, [])[0]
        times = _as_arrow(table[:, at] if is_array else table[labels[at]])
    return np.concatenate([np.empty(0, np.int32), *edges.chunks]).reshape(-1, 2), times, names[at]


def _as_arrow(column: Any) -> Any:
    if isinstance(column, pa.ChunkedArray):
        return column
    try:
        return column.to_arrow() if hasattr(column, "to_arrow") else pa.array(column)
    except (pa.ArrowException, TypeError):
        raise Unreadable("its times are of several types") from None
