"""Parquet edge tables. Past the first rows, only the columns that are needed are read."""

from collections.abc import Collection

import pyarrow.parquet as pq

from rwt.native.memory import require_memory
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.problems import Unreadable, damaged
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.frames import BATCH_ROWS, arrow_rows, frame_edges
from rwt.readers.tables.sample import SAMPLE_ROWS


def open_table(source: OpenFile) -> pq.ParquetFile:
    with damaged("Parquet file"):
        file = pq.ParquetFile(source.seekable(), page_checksum_verification=True)
        require_size(0, file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        size = max((group.total_byte_size for group in groups), default=0)
        require_memory(size, f"it declares a row group of {size:,} bytes")
    return file


def read(source: OpenFile) -> Edges:
    return read_table(source, open_table(source))


def read_table(source: OpenFile, file: pq.ParquetFile, spare: Collection[int] = ()) -> Edges:
    with damaged("Parquet file"):
        edges = frame_edges(
            file.schema_arrow.names,
            lambda names: (
                [batch[name] for name in names]
                for batch in file.iter_batches(BATCH_ROWS, columns=names)
            ),
            lambda: next(map(arrow_rows, file.iter_batches(SAMPLE_ROWS)), ()),
            source.options,
            source.notes,
            spare,
        )
    if edges.n_listed != file.metadata.num_rows:
        raise Unreadable("the Parquet file is damaged (it lacks rows that it declares)")
    return edges
