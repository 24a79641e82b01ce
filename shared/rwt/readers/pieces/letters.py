"""From a piece to a letter for each shard, and from a shard's letters to its arcs."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rwt.readers.building.layers import fill_missing
from rwt.readers.pieces import kernels, keys
from rwt.readers.pieces.keys import Keys
from rwt.readers.pieces.reading import NotUtf8Error, PieceReader
from rwt.readers.pieces.table import IdKind, Lessons, Piece, Table
from rwt.readers.problems import Unreadable
from rwt.readers.tables.gathering import require_true_header
from rwt.readers.text.rows import Fields

Letter = list[memoryview]
"""The length of a head in four bytes, the head, and the buffers whose sizes it lists."""


class Report(msgspec.Struct):
    """What came of reading a piece."""

    begin: int = 0
    end: int = 0
    lines: int = 0
    sizes: list[int] = []
    """Of each shard's letter."""
    arcs: list[int] = []
    id_range: tuple[int, int] | None = None
    """If the ids are integers."""
    lessons: Lessons | None = None
    """If it proved the survey wrong."""
    problem: tuple[str, str | None, int | None] | None = None
    """The cause, the part and the line."""


class Arcs(NamedTuple):
    sources: Keys
    """After those of the arcs come the nodes that have a loop."""
    targets: Keys
    reversed: Any
    """For each arc, or empty if the table has no layers."""
    weights: Any


def read_piece(file_system: Any, table: Table, piece: Piece) -> tuple[Report, list[Letter]]:
    """Trouble is reported and not raised, since the piece may have begun inside a quoted field."""
    reader, report = PieceReader(file_system, table, piece), Report()
    chunks, weights, letters = [], [], []
    try:
        for stretch in reader.stretches():
            require_true_header(table.layout, partial(_has_any, stretch.ends))
            chunks.append(keys.as_keys(stretch.ends, table.lessons.kind))
            weights += [] if stretch.weights is None else [stretch.weights]
    except Unreadable as problem:
        report.problem = problem.cause, problem.part, problem.line
    except keys.WrongKindError as error:
        report.lessons = Lessons(error.fitting, table.lessons.whole)
    except NotUtf8Error:
        report.lessons = Lessons(table.lessons.kind, whole=True)
    else:
        fill_missing(weights)
        ends = keys.joined(chunks or [keys.as_keys(np.empty(0, np.int32), table.lessons.kind)])
        chunks.clear()
        letters = _letters(table, ends, np.concatenate([np.empty(0), *weights]), report)
    report.begin, report.end, report.lines = reader.begin, reader.end, reader.lines
    return report, letters


def arcs_in(letters: Iterable[memoryview], table: Table) -> Arcs:
    sources, loops, targets, weights = [], [], [], []
    counts: list[int] = []
    for letter in letters:
        (listed, reverses), (*own, its_weights), other = _opened(letter)
        its_sources = keys.from_bytes(*own)
        sources.append(its_sources[: listed + reverses])
        loops.append(its_sources[listed + reverses :])
        targets.append(keys.from_bytes(*other))
        weights.append(np.frombuffer(its_weights))
        counts += listed, reverses
    turns = np.resize(np.array([0, 1], np.uint8), len(counts))
    reversed_ = turns.repeat(counts) if table.choice.rule is not None else turns[:0]
    given = np.ones(sum(counts)) if table.choice.counted else np.concatenate(weights)
    return Arcs(keys.joined(sources + loops), keys.joined(targets), reversed_, given)


def _has_any(ends: Any, names: Iterable[str]) -> bool:
    return isinstance(ends, Fields) and any(len(ends.equal_to(name)) for name in names)


def _letters(table: Table, ends: Keys, given: Any, report: Report) -> list[Letter]:
    is_text = table.lessons.kind >= IdKind.LONG
    values = np.arange(len(ends)) if is_text else ends
    if len(ends) and not is_text:
        report.id_range = int(ends.min()), int(ends.max())
    bounds = np.zeros(kernels.GROUPS * table.shards + 2, np.int64)
    sources, targets = np.empty((2, len(values)), values.dtype)
    weights = np.empty(2 * len(given))
    owners, loops = keys.owners(ends, table.splitters), keys.loops_among(ends)
    kernels.group_arcs(values, owners, loops, bounds, sources, targets, (given, weights))
    if is_text:
        sources, targets = ends.take(sources), ends.take(targets)
    letters, places = [], bounds.tolist()
    for group in range(0, kernels.GROUPS * table.shards, kernels.GROUPS):
        start, reverses, loops_start, stop = places[group : group + kernels.GROUPS + 1]
        own = [*keys.to_bytes(sources[start:stop]), weights[start:loops_start].view(np.uint8).data]
        other = keys.to_bytes(targets[start:loops_start])
        letters.append(_sealed((reverses - start, loops_start - reverses), own, other))
        report.arcs.append(stop - start)
        report.sizes.append(sum(map(len, letters[-1])))
    return letters


def _sealed(counts: tuple[int, int], *columns: list[Any]) -> Letter:
    """Each column is a type's name and buffers. Those are not copied."""
    shapes = [(dtype, list(map(len, buffers))) for dtype, *buffers in columns]
    head = msgspec.msgpack.encode([counts, shapes])
    buffers = (buffer for column in columns for buffer in column[1:])
    return [memoryview(each) for each in (len(head).to_bytes(4, "little"), head, *buffers)]


def _opened(letter: memoryview) -> list[Any]:
    at = 4 + int.from_bytes(letter[:4], "little")
    counts, shapes = msgspec.msgpack.decode(letter[4:at])
    columns = [counts]
    for dtype, sizes in shapes:
        columns.append([dtype, *[letter[at : (at := at + size)] for size in sizes]])
    return columns
