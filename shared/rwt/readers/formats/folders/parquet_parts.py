"""The Parquet parts of a folder, with as much of `ParquetFile` as the reader of one file uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rwt.readers.formats.folders.parts import Part, in_part
from rwt.readers.problems import Unreadable, damaged, listed


class ParquetParts:
    def __init__(self, file_system: Any, parts: list[Part]) -> None:
        self._file_system, self._parts = file_system, parts
        n_rows, schema = 0, None
        for part in parts:
            with opened_part(file_system, part) as file:
                if not n_rows:  # an empty part's columns may have no types
                    schema, keys = file.schema_arrow, part.keys
                n_rows += file.metadata.num_rows
        for key in keys:
            if key not in schema.names:  # type: ignore[union-attr]
                schema = schema.append(pa.field(key, pa.string()))  # type: ignore[union-attr]
        self.schema_arrow: Any = schema
        self.metadata = SimpleNamespace(num_rows=n_rows)

    def iter_batches(
        self, size: int, row_groups: None = None, columns: Any = None, use_threads: bool = True
    ) -> Iterator[pa.RecordBatch]:
        """Small parts are joined, so that the first batch shows enough of the table."""
        names, held, n_held = columns or self.schema_arrow.names, [], 0
        for part in self._parts:
            with opened_part(self._file_system, part) as file:
                for table in part_tables(file, part, size, names, use_threads=use_threads):
                    held.append(table)
                    n_held += len(table)
                    if n_held >= size:
                        yield from _joined(held)
                        held, n_held = [], 0
        yield from _joined(held) if held else ()


@contextmanager
def opened_part(file_system: Any, part: Part) -> Iterator[pq.ParquetFile]:
    with in_part(part), file_system.open(part.path, "rb") as file, damaged("Parquet file"):
        yield pq.ParquetFile(file, page_checksum_verification=True)


def part_tables(
    file: pq.ParquetFile, part: Part, size: int, names: list[str], **how: Any
) -> Iterator[pa.Table]:
    """Some columns, stored or from the part's folders. `how` is for `iter_batches`."""
    stored = [name for name in names if name in file.schema_arrow.names]
    if file.metadata.num_rows and (lacking := set(names) - {*stored, *part.keys}):
        raise Unreadable(f"it lacks the first part's column {listed(sorted(lacking))}")
    for batch in file.iter_batches(size, columns=stored, **how):
        arrays = [
            batch[name] if name in stored else pa.repeat(part.keys[name], len(batch))
            for name in names
        ]
        yield pa.table(arrays, names)


def _joined(tables: list[pa.Table]) -> list[pa.RecordBatch]:
    try:
        joined = pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise Unreadable(f"its parts have columns of different types ({error})") from error
    return list(joined.combine_chunks().to_batches())
