"""Deciding a table's layout, cutting it into pieces, and sampling its ids."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from itertools import accumulate, islice, pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from rwt.native.threads import in_threads
from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.building.edges import Edges, Nodes
from rwt.readers.building.layers import choose_layers
from rwt.readers.formats import parquet
from rwt.readers.formats import table as text_table
from rwt.readers.formats.folders.parts import Folder, Part, in_part
from rwt.readers.opening import opened
from rwt.readers.pieces import keys
from rwt.readers.pieces.reading import PARQUET_ROW_BYTES, NotUtf8Error, PieceReader, group_rows
from rwt.readers.pieces.table import IdKind, Lessons, Piece, Table
from rwt.readers.problems import Unreadable, reading
from rwt.readers.streams.archives import PACKED_SUFFIX, open_source
from rwt.readers.streams.open_file import OpenFile

MAX_PIECES = 1_024
SAMPLES = 16, 256  # the fewest and the most places at which ids are sampled
SAMPLE_BYTES, SAMPLE_KEYS = 2**15, 2_000
LETTER_BYTES = 64  # its head
ROOM = 1.15

Places = Sequence[int]
"""For each place at which a part can be cut, about how many bytes of text lie before it."""


def survey(
    folder: Folder,
    parts: list[Part],
    name: str,
    options: ReadOptions,
    piece_bytes: int,
    shards_for: Callable[[int], int],
    lessons: Lessons = Lessons(),  # noqa: B008 - it is frozen
) -> Table | None:
    """None if one process had better read it. `shards_for` takes about how many arcs there are."""
    files = folder.file_system
    if options.labels not in (None, False):
        return None
    with (
        nullcontext(folder) if parts[0].name else files.open(parts[0].path, "rb") as file,
        opened(file, name, options) as source,
    ):
        table = _laid_out(source, name, parts, lessons)
    if not table:
        return None
    with reading(name):
        places = _places(files, table, bool(source.compression) or b"\0" in source.start)
        total = sum(each[-1] for each in places)
        pieces = _cut(places, max(piece_bytes, total // MAX_PIECES))
        if len(pieces) < 2:
            return None
        wanted = 4 * shards_for(2 * total // PARQUET_ROW_BYTES)
        sampled = _cut(places, total // min(max(wanted, SAMPLES[0]), SAMPLES[1]) + 1)
        table, sample, arcs, letter_bytes = _sample(files, table, sampled)
    splitters = keys.splitters_of(sample, shards_for(round(arcs * total))) if len(sample) else []
    heads = LETTER_BYTES * (len(splitters) + 1)
    pieces = [replace(p, room=math.ceil(ROOM * letter_bytes * p.size) + heads) for p in pieces]
    return replace(table, pieces=pieces, splitters=splitters)


def _laid_out(source: OpenFile, name: str, parts: list[Part], lessons: Lessons) -> Table | None:
    options, kind = source.options, formats.detect(source)
    if not parts[0].name and (source.compression or kind not in ("edges", "parquet")):
        return None
    if kind not in ("edges", "parquet"):
        return None
    if not (layout := (parquet if kind == "parquet" else text_table).layout_of(source)):
        return None
    # What such a table's rows mean depends on all the others.
    if layout.matrix or layout.two_sets or layout.direction is not None:
        return None
    if layout.stated.in_first_row or layout.two_kinds:
        return None
    edge = Edges([np.arange(2, dtype=np.int32)], Nodes(2))
    layout.declare(edge)
    edge.weights = [np.ones(1)] if layout.has_weights else None
    choice = choose_layers(edge, options, source.notes)
    return Table(
        name=name, options=options, parts=parts, layout=layout, choice=choice, lessons=lessons,
    )  # fmt: skip


def _places(files: Any, table: Table, is_packed: bool) -> list[Places]:
    def between_groups(part: Part) -> Places:
        with parquet.opened_part(files, part) as file:
            return [PARQUET_ROW_BYTES * rows for rows in accumulate(group_rows(file), initial=0)]

    if table.is_parquet:
        return in_threads(between_groups, table.parts)
    if not (
        is_packed or table.lessons.whole or any(PACKED_SUFFIX.search(p.name) for p in table.parts)
    ):
        return [range(part.size + 1) for part in table.parts]
    largest = max(table.parts, key=lambda part: part.size)
    with (
        in_part(largest),
        files.open(largest.path, "rb") as file,
        open_source(file, largest.name, table.options) as source,
    ):
        growth = (len(source.start) + sum(map(len, islice(source.rest, 8)))) / file.tell()
    return [[0, round(growth * part.size)] for part in table.parts]


def _cut(places: list[Places], size: int) -> list[Piece]:
    """Into pieces of about this size. Small parts share one."""
    pieces: list[Piece] = []
    for at, marks in enumerate(places):
        total, last = marks[-1], pieces[-1] if pieces else None
        count = round(total / size)
        inner = {bisect_left(marks, total * k // count) for k in range(1, count)}
        if inner := inner - {0, len(marks) - 1}:
            for start, stop in pairwise([0, *sorted(inner), len(marks) - 1]):
                pieces.append(Piece((at, at + 1), start, stop, marks[stop] - marks[start]))
        elif last and last.stop is None and last.size + total / 2 <= size:
            pieces[-1] = Piece((last.parts[0], at + 1), size=last.size + total)
        else:
            pieces.append(Piece((at, at + 1), size=total))
    return pieces


def _sample(files: Any, table: Table, pieces: list[Piece]) -> tuple[Table, Any, float, float]:
    """The table with the kind of its ids, some keys, and arcs and letters' bytes for each byte."""

    def first_rows(piece: Piece) -> tuple[Any, int] | None:
        if piece.stop and not table.is_parquet:
            stop = min(piece.stop, piece.start + SAMPLE_BYTES)
            piece = replace(piece, stop=stop, size=SAMPLE_BYTES)
        reader = PieceReader(files, table, piece)
        # A problem may come of starting inside a quoted field. A true one is met again later.
        with suppress(Unreadable, NotUtf8Error), closing(reader.stretches()) as stretches:
            for stretch in stretches:
                return stretch.ends, reader.size
        return None

    found = [
        (p, *rows) for p, rows in zip(pieces, in_threads(first_rows, pieces), strict=True) if rows
    ]
    kind = table.lessons.kind
    for _, ends, _ in (each for each in found if table.is_parquet or not each[0].start):
        try:
            keys.as_keys(ends, kind)
        except keys.WrongKindError as error:
            kind = error.fitting
    parts = [keys.as_keys(np.empty(0, np.int32), kind)]
    arcs = letter_bytes = covered = 0.0
    for piece, ends, size in found:
        with suppress(keys.WrongKindError, Unreadable):
            some, share = keys.as_keys(ends, kind), piece.size / max(size, 1)
            count = (
                SAMPLE_KEYS * piece.size // max(each.size for each in pieces) if len(some) else 0
            )
            parts.append(some.take(np.random.default_rng(0).integers(len(some) or 1, size=count)))
            arcs, covered = arcs + len(some) * share, covered + piece.size
            letter_bytes += 2 * sum(map(len, keys.to_bytes(some)[1:])) * share
    letter_bytes += 8 * arcs * table.layout.has_weights
    table = replace(table, lessons=Lessons(IdKind(kind), table.lessons.whole))
    return table, keys.joined(parts), arcs / max(covered, 1), letter_bytes / max(covered, 1)
