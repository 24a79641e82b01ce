"""Parquet files and folders of them. Past the first rows, only the needed columns are read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from rwt.native.memory import require_memory
from rwt.native.threads import reading_threads
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.formats.folders.joining import OpenFolder
from rwt.readers.formats.folders.parts import Part, in_part
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import frames
from rwt.readers.tables.gathering import Stretch, gather
from rwt.readers.tables.layout import Layout

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

Item = TypeVar("Item")
Keys = Mapping[str, str]


def read(source: OpenFile) -> Edges:
    frame = _frame(source)
    require_size(0, frame.n_rows or 0)
    layout = frame.layout(source.options)
    if layout.matrix:
        return frame.matrix_edges(layout, source.options)
    found = _from_each_file(source, lambda file, keys: stretches(file, layout, keys))
    return gather(found, layout, source.notes)


def layout_of(source: OpenFile) -> Layout:
    return _frame(source).layout(source.options)


def stretches(
    file: pq.ParquetFile, layout: Layout, keys: Keys, start: int = 0, stop: int | None = None
) -> Iterator[Stretch]:
    """The rows of one file or part, in the row groups from `start` up to `stop`."""
    row = sum(file.metadata.row_group(group).num_rows for group in range(start))
    labels = [layout.labels[at] for at in layout.needed]
    yield from frames.stretches(_batches(file, keys, labels, slice(start, stop)), layout, row)


@contextmanager
def opened_part(file_system: "AbstractFileSystem", part: Part) -> Iterator[pq.ParquetFile]:
    with in_part(part), file_system.open(part.path, "rb") as file, _opened(file) as parquet:
        yield parquet


@contextmanager
def _opened(file: BinaryIO) -> Iterator[pq.ParquetFile]:
    with damaged("Parquet file"):
        yield pq.ParquetFile(file, page_checksum_verification=True)


def _from_each_file(
    source: OpenFile, work: Callable[[pq.ParquetFile, Keys], Iterator[Item]]
) -> Iterator[Item]:
    if isinstance(source, OpenFolder):
        for part in source.parts:
            with opened_part(source.file_system, part) as file:
                yield from work(file, part.keys)
    else:
        with _opened(source.seekable()) as file:
            yield from work(file, {})


def _frame(source: OpenFile) -> frames.Frame:
    def schema_of(file: pq.ParquetFile, keys: Keys) -> Iterator[tuple[pa.Schema, list[str], int]]:
        schema = file.schema_arrow
        yield schema, [key for key in keys if key not in schema.names], file.metadata.num_rows

    def batches(labels: Sequence[str], size: int) -> Iterator[list[pa.Array]]:
        return _from_each_file(source, lambda file, keys: _batches(file, keys, labels, size=size))

    # An empty part may lack the columns.
    found = list(_from_each_file(source, schema_of))
    schema, keys, _ = next((each for each in found if each[2]), found[0])
    return frames.arrow_frame(schema, keys, sum(each[2] for each in found), batches, source.options)


def _batches(
    file: pq.ParquetFile,
    keys: Keys,
    labels: Sequence[str],
    groups: slice = slice(None),
    size: int = frames.BATCH_ROWS,
) -> Iterator[list[pa.Array]]:
    """Some columns, which are stored or come from the part's `key=value` folders."""
    chosen = range(file.num_row_groups)[groups]
    facts = list(map(file.metadata.row_group, chosen))
    if not (n_rows := sum(group.num_rows for group in facts)):
        return
    largest = max(group.total_byte_size for group in facts)
    require_memory(largest, f"it declares a row group of {largest:,} bytes")
    stored = set(file.schema_arrow.names)
    if lacking := set(labels) - stored - set(keys):
        raise Unreadable(f"it lacks the first part's column {listed(sorted(lacking))}")
    wanted = [label for label in labels if label in stored]
    threads = size == frames.BATCH_ROWS and reading_threads() > 1
    for batch in file.iter_batches(size, chosen, wanted, use_threads=threads):
        n_rows -= len(batch)
        yield [
            frames.labelled(batch, k) if k in stored else pa.repeat(keys[k], len(batch))
            for k in labels
        ]
    if n_rows:
        raise Unreadable("the Parquet file is damaged (it lacks rows that it declares)")
