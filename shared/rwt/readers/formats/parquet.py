"""Parquet tables. Past the first rows, only the columns that are needed are read."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rwt.native.memory import require_memory
from rwt.native.threads import reading_threads
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.problems import Unreadable, damaged
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import frames
from rwt.readers.tables.gathering import with_times
from rwt.readers.tables.head import head_rows
from rwt.readers.tables.layout import Layout


def open_table(source: OpenFile) -> pq.ParquetFile:
    if source.table:
        return source.table
    with damaged("Parquet file"):
        file = pq.ParquetFile(source.seekable(), page_checksum_verification=True)
        require_size(0, file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        size = max((group.total_byte_size for group in groups), default=0)
        require_memory(size, f"it declares a row group of {size:,} bytes")
    return file


def read(source: OpenFile) -> Edges:
    return _read(source)[0]


def read_timed(source: OpenFile, time_column: str | int | None) -> tuple[Edges, Any, str]:
    time = True if time_column is None else time_column
    return with_times(*_read(source, time))


def as_table(file: Any, batches: Callable[[list[str]], Any], with_index: bool) -> frames.Table:
    tops = file.iter_batches(head_rows(len(file.schema_arrow)), use_threads=False)
    top = next(tops, pa.RecordBatch.from_pylist([], file.schema_arrow))
    return frames.arrow_table(top, file.metadata.num_rows, batches, with_index)


def _read(source: OpenFile, time: str | int | bool = False) -> tuple[Edges, Any, Layout]:
    file = open_table(source)

    def batches(labels: list[str]) -> Iterator[list[Any]]:
        n_rows, threads = 0, reading_threads() > 1
        for batch in file.iter_batches(frames.BATCH_ROWS, columns=labels, use_threads=threads):
            n_rows += len(batch)
            yield [batch[label] for label in labels]
        if n_rows != file.metadata.num_rows:
            raise Unreadable("the Parquet file is damaged (it lacks rows that it declares)")

    with damaged("Parquet file"):
        table = as_table(file, batches, frames.counts_index(source.options, time))
        return frames.read_table(table, source.options, source.notes, time)
