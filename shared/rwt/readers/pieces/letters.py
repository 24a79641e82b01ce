"""From a piece to a letter for each shard, which has the rows that touch the shard's nodes.

A letter is a frame of `rwt.frames`: the rows' ends and weights and, if the ends are places among
text ids, those ids' lengths and bytes. Its extra values are the shard's number and its arcs.
"""

from collections.abc import Iterator

import msgspec
import numpy as np
from fsspec import AbstractFileSystem

from rwt.arrays import Floats
from rwt.frames import encode_frame
from rwt.readers.building.ids import Chunk
from rwt.readers.building.layers import fill_missing
from rwt.readers.pieces import keys
from rwt.readers.pieces.reading import NotUtf8Error, PieceReader
from rwt.readers.pieces.table import Piece, RetryHints, SurveyedTable
from rwt.readers.problems import Unreadable

Letter = list[memoryview]


class Report(msgspec.Struct):
    """What came of reading a piece."""

    begin: int = 0
    end: int = 0
    lines: int = 0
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


def read_piece(
    files: AbstractFileSystem, table: SurveyedTable, piece: Piece
) -> tuple[Report, list[Letter]]:
    """Trouble is reported and not raised, since the piece may have begun inside a quoted field."""
    reader, report, letters = PieceReader(files, table, piece), Report(), []
    weights: list[Floats] = []

    def chunks() -> Iterator[Chunk]:
        for stretch in reader.stretches():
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
    report.begin, report.end, report.lines = reader.begin, reader.end, reader.lines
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
