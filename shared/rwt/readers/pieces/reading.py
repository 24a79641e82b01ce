"""The rows of one piece."""

from collections.abc import Generator, Iterator
from functools import partial
from typing import BinaryIO

from fsspec import AbstractFileSystem

from rwt.readers.formats import parquet
from rwt.readers.formats import table as text_table
from rwt.readers.formats.folders.parts import Part, in_part
from rwt.readers.pieces.table import Piece, SurveyedTable
from rwt.readers.problems import Unreadable
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import BLOCK_BYTES, line_blocks
from rwt.readers.tables.gathering import Stretch

PARQUET_ROW_BYTES = 16  # what a row counts as, beside text
FETCH_BYTES = 2**18, 2**23  # the least and the most in one request to an object store


class NotUtf8Error(Exception):
    """The encoding of such a file, or its compression, shows only from its start."""


class PieceReader:
    """A range of text is taken to begin outside any quotes. It ends outside them, however late."""

    def __init__(self, file_system: AbstractFileSystem, table: SurveyedTable, piece: Piece) -> None:
        self._file_system, self._table, self._piece = file_system, table, piece
        self.begin = self.end = 0
        """The bytes that were read, of a range of text."""
        self.lines = 0
        """Of the last part. A problem's line counts from the piece's start too."""
        self.size = 0

    def stretches(self) -> Generator[Stretch, None, None]:
        for at in range(*self._piece.parts):
            part, self.lines = self._table.parts[at], 0
            yield from self._parquet(part) if self._table.is_parquet else self._text(part)

    def _parquet(self, part: Part) -> Iterator[Stretch]:
        layout, piece = self._table.layout, self._piece
        with parquet.opened_part(self._file_system, part) as file:
            for stretch in parquet.stretches(file, layout, part.keys, piece.start, piece.stop):
                ends = stretch.ends.starts if isinstance(stretch.ends, tuple) else stretch.ends
                self.size += PARQUET_ROW_BYTES * len(ends) // 2
                yield stretch

    def _text(self, part: Part) -> Iterator[Stretch]:
        layout, piece = self._table.layout, self._piece
        fetch = min(max(piece.size, FETCH_BYTES[0]), FETCH_BYTES[1])
        with in_part(part), self._file_system.open(part.path, "rb", block_size=fetch) as file:
            blocks = (
                self._whole(file, part) if piece.stop is None else self._range(file, piece.stop)
            )
            beyond = () if piece.stop is None else iter(partial(self._block, file), b"")
            for stretch in text_table.stretches(blocks, layout, part.keys, not piece.start, beyond):
                self.lines += stretch.n_lines
                yield stretch

    def _whole(self, file: BinaryIO, part: Part) -> Iterator[bytes]:
        with open_source(file, part.name, self._table.options) as source:
            for block in source.blocks():
                self.size += len(block)
                yield block

    def _range(self, file: BinaryIO, stop: int) -> Iterator[bytes]:
        if self._piece.start:
            file.seek(self._piece.start - 1)
            file.readline()
        self.begin = self.end = file.tell()
        while self.end < stop and (block := self._block(file, min(stop - self.end, BLOCK_BYTES))):
            yield block

    def _block(self, file: BinaryIO, size: int | None = None) -> bytes:
        """Whole lines. Past the range's end, they grow with the distance from it."""
        block = file.read((self.end - (self._piece.stop or 0)) // 8 if size is None else size)
        block += b"" if block.endswith(b"\n") else file.readline()
        self.end, self.size = self.end + len(block), self.size + len(block)
        try:
            return b"".join(line_blocks(iter([block])))
        except (UnicodeDecodeError, Unreadable):
            raise NotUtf8Error from None
