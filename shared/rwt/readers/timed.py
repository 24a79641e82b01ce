"""Edge tables with a column of times."""

import pyarrow as pa
from msgspec.structs import asdict

from rwt.options import ReadOptions, parse
from rwt.readers import formats
from rwt.readers.building.edges import Edges
from rwt.readers.building.weights import unused_numbers
from rwt.readers.opening import file_name, noting, opened
from rwt.readers.problems import Unreadable
from rwt.readers.tables.frames import data_frame_edges
from rwt.readers.tables.times import TimedOptions


def read_timed_edges(
    table: object, time_column: str | int | None = None, **options: object
) -> tuple[Edges, pa.Array, str]:
    """The edges, a row each; each row's time; and that column's name.

    `table` is a path, an open file or a data frame. A text file's times are as they are written,
    and other tables' keep their own type. Repeats and loops are kept.
    """
    given = TimedOptions(**asdict(parse(ReadOptions, options)), time_column=time_column)
    if (name := file_name(table)) is not None:
        with opened(table, name, given) as source:
            edges = formats.read(source, kind := formats.detect(source))
            if not (isinstance(edges, Edges) and edges.time_name):
                raise Unreadable(f"times need an edge table, and its format is {kind}")
            source.notes += unused_numbers(edges.weight_field, given)
    else:
        with noting(f"the {type(table).__name__}") as notes:
            if not hasattr(type(table), "columns"):
                raise Unreadable("times need a path or a data frame")
            edges = data_frame_edges(table, given, notes)
            notes += unused_numbers(edges.weight_field, given)
    times, edges.times = pa.concat_arrays(edges.times or [pa.array([], pa.string())]), ()
    return edges, times, edges.time_name
