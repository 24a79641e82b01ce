"""The rows of one piece."""

from collections.abc import Generator, Iterator
from typing import Any, BinaryIO

from rwt.readers.formats import table as text_table
from rwt.readers.formats.folders.parquet_parts import opened_part, part_tables
from rwt.readers.formats.folders.parts import Part, in_part
from rwt.readers.pieces.table import Piece, Table
from rwt.readers.problems import Unreadable
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import BLOCK_BYTES, LINE_END, line_blocks
from rwt.readers.tables import frames
from rwt.readers.tables.gathering import Stretch
from rwt.readers.text.rows import MAX_QUOTED_BYTES, split

PARQUET_ROW_BYTES = 16  # what a row counts as, beside text
FETCH_BYTES = 2**18, 2**23  # the least and the most in one request to an object store


class NotUtf8Error(Exception):
    """The encoding of such a file, or its compression, shows only from its start."""


class PieceReader:
    """A range of text is taken to begin outside any quotes. It ends outside them, however late."""

    def __init__(self, file_system: Any, table: Table, piece: Piece) -> None:
        self._file_system, self._table, self._piece = file_system, table, piece
        self.begin = self.end = 0
        """The bytes that were read, of a range of text."""
        self.lines = 0
        """Of the last part. A problem's line counts from the piece's start too."""
        self.size = 0
        self._skip, self._unread = 0, b""

    def stretches(self) -> Generator[Stretch, None, None]:
        table = self._table
        for at in range(*self._piece.parts):
            part, self.lines = table.parts[at], 0
            if table.columns:
                yield from self._parquet(part)
                continue
            self._skip = 0 if self._piece.start else sum(table.skips[at : at + 1])
            fetch = min(max(self._piece.size, FETCH_BYTES[0]), FETCH_BYTES[1])
            with in_part(part), self._file_system.open(part.path, "rb", block_size=fetch) as file:
                blocks = self._whole(file, part) if self._piece.stop is None else self._range(file)
                yield from self._text(table.joint.blocks(blocks, part.keys, not self._piece.start))

    def _parquet(self, part: Part) -> Iterator[Stretch]:
        layout, piece = self._table.layout, self._piece
        with opened_part(self._file_system, part) as file:
            sizes = group_rows(file)
            groups = range(len(sizes))[piece.start : piece.stop]
            row, names = sum(sizes[: piece.start]), self._table.columns
            how = {"row_groups": groups, "use_threads": False}
            for rows in part_tables(file, part, frames.BATCH_ROWS, names, **how) if groups else ():
                self.size += PARQUET_ROW_BYTES * len(rows)
                arrays = dict(zip(layout.needed, rows.columns, strict=True))
                yield frames.read_stretch(arrays, layout, row)
                row += len(rows)
            if row != sum(sizes[: piece.stop]):
                raise Unreadable("the Parquet file is damaged (it lacks rows that it declares)")

    def _whole(self, file: BinaryIO, part: Part) -> Iterator[bytes]:
        with open_source(file, part.name, self._table.options) as source:
            yield from source.blocks() if source.start else ()

    def _range(self, file: BinaryIO) -> Iterator[bytes]:
        start, stop = self._piece.start, self._piece.stop or 0
        if start:
            file.seek(start - 1)
            file.readline()
        self.begin = self.end = file.tell()
        while self.end < stop or self._unread or self._skip:
            size = min(stop - self.end, BLOCK_BYTES) if self.end < stop else len(self._unread) // 8
            block = file.read(size)
            block += b"" if block.endswith(b"\n") else file.readline()
            if not block:
                return
            self.end += len(block)
            try:
                (block,) = line_blocks(iter([block]))
            except (UnicodeDecodeError, Unreadable):
                raise NotUtf8Error from None
            yield block

    def _text(self, blocks: Iterator[bytes]) -> Iterator[Stretch]:
        layout = self._table.layout
        assert layout.dialect
        for block in blocks:
            self.size += len(block)
            while self._skip and (line_end := LINE_END.search(block)):
                block, self._skip, self.lines = (
                    block[line_end.end() :],
                    self._skip - 1,
                    self.lines + 1,
                )
            try:
                rows = split(self._unread + block, layout.dialect)
                stretch = text_table.read_stretch(rows, layout)
            except Unreadable as problem:
                problem.line = None if problem.line is None else self.lines + 1 + problem.line
                raise
            self.lines, self._unread = self.lines + rows.n_lines, rows.unread
            yield stretch
            if len(self._unread) > MAX_QUOTED_BYTES:
                break
        if self._unread:
            raise Unreadable("a quote opens and never closes", self.lines + 1)


def group_rows(file: Any) -> list[int]:
    """The rows in each row group of a Parquet file."""
    return [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
