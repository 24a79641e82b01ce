"""From a piece to a letter for each shard, which has the rows that touch the shard's nodes.

A letter is a frame of `rwt.frames`: the rows' ends and weights and, if the ends are places among
text ids, those ids' lengths and bytes. Its extra values are the shard's number and its arcs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import BinaryIO

import msgspec
import numpy as np
from fsspec import AbstractFileSystem

from rwt.arrays import Floats
from rwt.frames import encode_frame
from rwt.readers.building.graphs import fill_missing
from rwt.readers.building.ids import Chunk
from rwt.readers.formats import parquet
from rwt.readers.formats import table as text_table
from rwt.readers.formats.folders import Part, in_part
from rwt.readers.pieces import keys
from rwt.readers.pieces.table import Piece, RetryHints, SurveyedTable
from rwt.readers.problems import Unreadable
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import BLOCK_BYTES, line_blocks
from rwt.readers.tables.gathering import Stretch

FETCH_BYTES = 2**18, 2**23  # the least and the most in one request to an object store
Letter = list[memoryview]


class Report(msgspec.Struct):
    """What came of reading a piece."""

    begin: int = 0
    end: int = 0
    """The bytes of text that were read."""
    lines: int = 0
    """Of the last part. A problem's line counts from the piece's start too."""
    sizes: list[int] = []
    """Of each shard's letter, in bytes."""
    arcs: list[int] = []
    """How many arcs each shard gets."""
    id_range: tuple[int, int] | None = None
    """If the ids are integers."""
    unweighted_rows: int = 0
    note: str | None = None
    odd_ids: list[str] = []
    hints: RetryHints | None = None
    """If the piece proved the survey wrong."""
    problem: tuple[str, str | None, int | None] | None = None
    """The cause, the part and the line."""


class NotUtf8Error(Exception):
    """The encoding of such a file, or its compression, shows only from its start."""


@dataclass
class PieceReader:
    """A range of text is taken to begin outside any quotes. It ends outside them, however late."""

    files: AbstractFileSystem
    table: SurveyedTable
    piece: Piece
    report: Report

    def stretches(self, most_blocks: int | None = None) -> Iterator[Stretch]:
        for part in self.table.parts[slice(*self.piece.parts)]:
            if self.table.is_parquet:
                with parquet.opened_part(self.files, part) as file:
                    groups = self.piece.start, self.piece.stop
                    yield from parquet.stretches(file, self.table.layout, part.keys, *groups)
            else:
                yield from self._text(part, most_blocks)

    def _text(self, part: Part, most_blocks: int | None) -> Iterator[Stretch]:
        layout, piece, self.report.lines = self.table.layout, self.piece, 0
        fetch = min(max(piece.size, FETCH_BYTES[0]), FETCH_BYTES[1])
        with in_part(part), self.files.open(part.path, "rb", block_size=fetch) as file:
            blocks = self._range(file, piece.stop) if piece.stop else self._whole(file, part)
            beyond = iter(partial(self._block, file), b"") if piece.stop else ()
            some = islice(blocks, most_blocks)
            for stretch in text_table.stretches(some, layout, part.keys, not piece.start, beyond):
                self.report.lines += stretch.n_lines
                yield stretch

    def _whole(self, file: BinaryIO, part: Part) -> Iterator[bytes]:
        for block in open_source(file, part.name, self.table.options).blocks():
            self.report.end += len(block)
            yield block

    def _range(self, file: BinaryIO, stop: int) -> Iterator[bytes]:
        if self.piece.start:
            file.seek(self.piece.start - 1)
            file.readline()
        self.report.begin = self.report.end = file.tell()
        while file.tell() < stop and (block := self._block(file, stop - file.tell())):
            yield block

    def _block(self, file: BinaryIO, size: int = 0) -> bytes:
        """Whole lines. Past the range's end, they grow with the distance from it."""
        block = file.read(min(size, BLOCK_BYTES) or (file.tell() - (self.piece.stop or 0)) // 8)
        block += b"" if block.endswith(b"\n") else file.readline()
        self.report.end = file.tell()
        try:
            return b"".join(line_blocks(iter([block])))
        except (UnicodeDecodeError, Unreadable):
            raise NotUtf8Error from None


def read_piece(
    files: AbstractFileSystem, table: SurveyedTable, piece: Piece
) -> tuple[Report, list[Letter]]:
    """Trouble is reported and not raised, since the piece may have begun inside a quoted field."""
    report, letters = Report(), []
    weights: list[Floats] = []

    def chunks() -> Iterator[Chunk]:
        for stretch in PieceReader(files, table, piece, report).stretches():
            weights.extend([] if stretch.weights is None else [stretch.weights])
            report.note = report.note or stretch.note
            yield stretch.ends

    try:
        ends = keys.as_keys(chunks(), table.hints.kind)
    except Unreadable as problem:
        report.problem = problem.cause, problem.part, problem.line
    except keys.WrongKindError as error:
        report.hints = RetryHints(error.fitting, table.hints.whole)
    except NotUtf8Error:
        report.hints = RetryHints(table.hints.kind, whole=True)
    else:
        report.unweighted_rows = fill_missing(weights)
        letters = _letters(table, ends, np.concatenate([np.empty(0), *weights]), report)
    return report, letters


def _letters(
    table: SurveyedTable, ends: keys.Ends, weights: Floats, report: Report
) -> list[Letter]:
    values, texts = ends
    if texts is None:
        owners = keys.owners(values, table.splitters)
        report.id_range = (int(values.min()), int(values.max())) if len(values) else None
    else:
        owners = keys.owners(texts, table.splitters)[values]
        report.odd_ids = keys.odd_ids(texts, table.layout.names[:2])
    # A row goes to the shard of its first end, and to that of its second if that is another.
    crossing = np.flatnonzero(owners[0::2] != owners[1::2])
    shards = np.append(owners[0::2], owners[1::2][crossing])
    order = shards.argsort(kind="stable")
    rows = np.append(np.arange(len(values) // 2), crossing).take(order)
    cuts = shards.searchsorted(np.arange(1, table.shards, dtype=shards.dtype), sorter=order)
    report.arcs, letters = np.bincount(owners, minlength=table.shards).tolist(), []
    for shard, own in enumerate(np.split(rows, cuts)):
        pairs = values.reshape(-1, 2).take(own, axis=0).ravel()
        arrays = [pairs, weights.take(own) if len(weights) else weights]
        if texts is not None:  # only the ids that these rows use
            arrays += keys.text_arrays(texts.filter(keys.close_gaps(pairs, len(texts))))
        letters.append(encode_frame(arrays, (shard, report.arcs[shard])))
        report.sizes.append(sum(map(len, letters[-1])))
    return letters
