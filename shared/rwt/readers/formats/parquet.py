"""Parquet files and folders of them. Past the first rows, only the needed columns are read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from rwt.native.memory import require_memory
from rwt.native.threads import reading_threads
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.formats.folders import OpenFolder, Part, in_part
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
    require_size(0, frame.n_rows)
    if (layout := frame.layout(source.options)).matrix:
        return frame.matrix_edges(layout, source.options)
    found = _from_each_file(source, lambda file, keys: stretches(file, layout, keys))
    return gather(found, layout, source.notes)


def layout_of(source: OpenFile) -> Layout:
    return _frame(source).layout(source.options)


def stretches(
    file: pq.ParquetFile, layout: Layout, keys: Keys, start: int = 0, stop: int | None = None
) -> Iterator[Stretch]:
    """The rows of one file or part, in the row groups from `start` up to `stop`."""

    def batches(wanted: Sequence[int], size: int) -> frames.Batches:
        return _batches(file, keys, [layout.header[at] for at in wanted], size, slice(start, stop))

    row = sum(file.metadata.row_group(group).num_rows for group in range(start))
    return frames.stretches(batches, layout, row)


@contextmanager
def opened_part(file_system: "AbstractFileSystem", part: Part) -> Iterator[pq.ParquetFile]:
    with in_part(part), file_system.open(part.path, "rb") as file, damaged("Parquet file"):
        yield pq.ParquetFile(file, page_checksum_verification=True)


def _from_each_file(
    source: OpenFile, work: Callable[[pq.ParquetFile, Keys], Iterable[Item]]
) -> Iterator[Item]:
    if isinstance(source, OpenFolder):
        for part in source.parts:
            with opened_part(source.file_system, part) as file:
                yield from work(file, part.keys)
    else:
        with damaged("Parquet file"):
            yield from work(pq.ParquetFile(source.seekable(), page_checksum_verification=True), {})


def _frame(source: OpenFile) -> frames.Frame:
    found = list(_from_each_file(source, lambda file, keys: [(file.metadata, keys)]))
    # An empty part may lack the columns.
    facts, keys = next((each for each in found if each[0].num_rows), found[0])
    schema = facts.schema.to_arrow_schema()
    labels = [schema.field(at).name for at in frames.index_first(schema, source.options)]
    if len(set(labels)) < len(labels):
        raise Unreadable(f"two of its columns have the same name ({listed(labels)})")
    labels += [key for key in keys if key not in labels]

    def batches(wanted: Sequence[int], size: int) -> frames.Batches:
        chosen = [labels[at] for at in wanted]
        return _from_each_file(source, lambda file, keys: _batches(file, keys, chosen, size))

    return frames.Frame(labels, sum(facts.num_rows for facts, _ in found), batches)


def _batches(
    file: pq.ParquetFile, keys: Keys, labels: list[str], size: int, groups: slice = slice(None)
) -> frames.Batches:
    """Some columns, which are stored or come from the part's `key=value` folders."""
    chosen = range(file.num_row_groups)[groups]
    facts = list(map(file.metadata.row_group, chosen))
    if not (n_rows := sum(group.num_rows for group in facts)):
        return
    largest = max(group.total_byte_size for group in facts)
    require_memory(largest, f"it declares a row group of {largest:,} bytes")
    stored = set(labels).intersection(file.schema_arrow.names)
    if lacking := set(labels) - stored - set(keys):
        raise Unreadable(f"it lacks the first part's column {listed(sorted(lacking))}")
    threads = size == frames.BATCH_ROWS and reading_threads() > 1
    for batch in file.iter_batches(size, chosen, list(stored), use_threads=threads):
        n_rows -= len(batch)
        yield [batch[k] if k in stored else pa.repeat(keys[k], len(batch)) for k in labels]
    if n_rows:
        raise Unreadable("the Parquet file is damaged (it lacks rows that it declares)")
