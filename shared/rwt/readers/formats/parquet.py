"""Parquet tables. Past the first rows, only the columns that are needed are read."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rwt.native.memory import require_memory
from rwt.native.threads import reading_threads
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.problems import Unreadable, damaged
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import frames
from rwt.readers.tables.head import head_rows


def open_table(source: OpenFile, whole: bool = True) -> pq.ParquetFile:
    """If it is to be read `whole`, that must fit in memory."""
    if source.table:
        return source.table
    with damaged("Parquet file"):
        file = pq.ParquetFile(source.seekable(), page_checksum_verification=True)
        require_size(0, file.metadata.num_rows * whole)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        size = max((group.total_byte_size for group in groups), default=0)
        require_memory(size, f"it declares a row group of {size:,} bytes")
    return file


def as_table(
    file: Any, batches: Callable[[list[str]], Any], with_index: bool, first: Any = None
) -> frames.Table:
    """`first` is the file's first batch, if that has been read already."""
    schema, count = file.schema_arrow, head_rows(len(file.schema_arrow))
    first = first or next(file.iter_batches(count, use_threads=False), None)
    top = first[:count] if first else pa.RecordBatch.from_pylist([], schema)
    return frames.arrow_table(top, file.metadata.num_rows, batches, with_index)


def read(source: OpenFile) -> Edges:
    file, time = open_table(source), source.time
    decode = partial(file.iter_batches, frames.BATCH_ROWS, use_threads=reading_threads() > 1)

    def batches(labels: list[str]) -> Iterator[list[Any]]:
        n_rows = 0
        for batch in chain([first], rest) if first else decode(columns=labels):
            n_rows += len(batch)
            yield [batch[label] for label in labels]
        if n_rows != file.metadata.num_rows:
            raise Unreadable("the Parquet file is damaged (it lacks rows that it declares)")

    with damaged("Parquet file"):
        # Of two columns both are needed, so the head can come from the first batch.
        rest = decode() if len(file.schema_arrow) == 2 else iter(())
        first = next(rest, None)
        table = as_table(file, batches, frames.counts_index(source.options, time), first)
        return frames.read_table(table, source.options, source.notes, time)
