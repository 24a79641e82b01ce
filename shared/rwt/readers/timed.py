"""Edge tables with a column of times."""

import os
from typing import Any

from rwt.options import ReadOptions, parse
from rwt.readers import formats
from rwt.readers.building.edges import Edges
from rwt.readers.opening import name_of, opened, warn
from rwt.readers.problems import Unreadable, reading
from rwt.readers.tables import frames


def read_timed_edges(
    table: Any, time_column: str | int | None = None, **options: Any
) -> tuple[Edges, Any, str]:
    """The edges, a row each; each row's time; and that column's name.

    `table` is a path, an open file or a data frame. The times are an Arrow array: a text file's
    as they are written, and others' of their own type. Repeats and loops are kept.
    """
    given = parse(ReadOptions, options)
    is_path = isinstance(table, str | os.PathLike)
    if not (is_path or hasattr(table, "readline")):
        edges, times, name = _from_frame(table, time_column, given)
    else:
        with opened(table, name_of(table) if is_path else "the file", given) as source:
            edges, times, name = formats.read_timed(source, time_column)
    return edges, times, name


def _from_frame(
    frame: Any, wanted: str | int | None, options: ReadOptions
) -> tuple[Edges, Any, str]:
    name = f"the {type(frame).__name__}"
    notes: list[str] = []
    with reading(name):
        if not hasattr(type(frame), "columns"):
            raise Unreadable("times need a path or a data frame")
        found = frames.read_timed(frame, options, notes, wanted)
    warn(name, notes)
    return found
