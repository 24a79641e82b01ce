"""Edge tables with a column of times."""

from typing import Any

import pyarrow as pa

from rwt.options import ReadOptions, parse
from rwt.readers import formats
from rwt.readers.building.edges import Edges
from rwt.readers.opening import file_name, noting, opened
from rwt.readers.problems import Unreadable
from rwt.readers.tables import frames


def read_timed_edges(
    table: Any, time_column: str | int | None = None, **options: Any
) -> tuple[Edges, Any, str]:
    """The edges, a row each; each row's time; and that column's name.

    `table` is a path, an open file or a data frame. The times are an Arrow array: a text file's
    as they are written, and others' of their own type. Repeats and loops are kept.
    """
    given, time = parse(ReadOptions, options), True if time_column is None else time_column
    if (name := file_name(table)) is not None:
        with opened(table, name, given) as source:
            source.time, kind = time, formats.detect(source)
            edges = formats.read(source, kind)
            if not (isinstance(edges, Edges) and edges.time_name):
                raise Unreadable(f"times need an edge table, and its format is {kind}")
    else:
        with noting(f"the {type(table).__name__}") as notes:
            if not hasattr(type(table), "columns"):
                raise Unreadable("times need a path or a data frame")
            edges = frames.data_frame_edges(table, given, notes, time)
    times, edges.times = pa.concat_arrays(edges.times or [pa.array([], pa.string())]), ()
    return edges, times, edges.time_name
