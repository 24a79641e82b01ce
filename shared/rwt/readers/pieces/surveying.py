"""The steps that see the whole table: the survey before its pieces are read, and checks after."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from itertools import accumulate, islice, pairwise

import numpy as np
from fsspec import AbstractFileSystem
from msgspec.structs import replace

from rwt.graph import MAX_NODES
from rwt.native.threads import in_threads
from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.building.edges import Edges, Nodes, Remarks
from rwt.readers.building.graphs import choose_layers, weight_notes
from rwt.readers.building.ids import Chunk
from rwt.readers.formats import parquet
from rwt.readers.formats import table as text_table
from rwt.readers.formats.folders import Folder, Part, in_part
from rwt.readers.opening import opened
from rwt.readers.pieces import keys
from rwt.readers.pieces.letters import NotUtf8Error, PieceReader, Report
from rwt.readers.pieces.shards import Counts
from rwt.readers.pieces.table import Piece, RetryHints, Splitters, SurveyedTable
from rwt.readers.problems import Empty, Unreadable, reading
from rwt.readers.streams.archives import PACKED_SUFFIX, open_source
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.gathering import doubts, require_true_header, stripped

MAX_PIECES = 1_024
PARQUET_ROW_BYTES = 16  # what a row counts as, beside text
SAMPLES = 16, 256  # the fewest and the most places at which ids are sampled
SAMPLE_BYTES, SAMPLE_KEYS = 2**15, 2_000
LETTER_BYTES = 128  # its head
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
    hints: RetryHints = RetryHints(),  # noqa: B008 - it is frozen
) -> SurveyedTable | None:
    """None if one process had better read it. `shards_for` takes about how many arcs there are."""
    files = folder.file_system
    if options.labels not in (None, False):
        return None
    with (
        nullcontext(folder) if parts[0].name else files.open(parts[0].path, "rb") as file,
        opened(file, name, options) as source,
    ):
        table = _laid_out(source, name, parts, hints)
    if not table:
        return None
    with reading(name):
        # Ranges begin after a line feed, which a file in UTF-16 or with old Mac line ends lacks.
        whole = bool(source.compression) or b"\0" in source.start or b"\n" not in source.start
        places = _places(files, table, whole or hints.whole)
        total = sum(each[-1] for each in places)
        pieces = _cut(places, max(piece_bytes, total // MAX_PIECES))
        if len(pieces) < 2:
            return None
        wanted = 4 * shards_for(2 * total // PARQUET_ROW_BYTES)
        sampled = _cut(places, total // min(max(wanted, SAMPLES[0]), SAMPLES[1]) + 1)
        table, sample, arcs, letter_bytes = _sample(files, table, sampled)
    shards = shards_for(round(arcs * total))
    # There are fewer shards than that if one id outweighs a shard.
    splitters = sorted({sample[at * len(sample) // shards] for at in range(1, shards) if sample})
    heads = LETTER_BYTES * (len(splitters) + 1)
    pieces = [replace(p, room=math.ceil(ROOM * letter_bytes * p.size) + heads) for p in pieces]
    return replace(table, pieces=pieces, splitters=splitters)


def _laid_out(
    source: OpenFile, name: str, parts: list[Part], hints: RetryHints
) -> SurveyedTable | None:
    options, kind = source.options, formats.detect(source)
    if kind not in ("edges", "parquet") or (source.compression and not parts[0].name):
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
    return SurveyedTable(name, options, parts, layout, choice, hints)


def _places(files: AbstractFileSystem, table: SurveyedTable, whole: bool) -> list[Places]:
    def between_groups(part: Part) -> Places:
        with parquet.opened_part(files, part) as file:
            rows = (file.metadata.row_group(at).num_rows for at in range(file.num_row_groups))
            return [PARQUET_ROW_BYTES * before for before in accumulate(rows, initial=0)]

    if table.is_parquet:
        return in_threads(between_groups, table.parts)
    if not (whole or any(PACKED_SUFFIX.search(part.name) for part in table.parts)):
        return [range(part.size + 1) for part in table.parts]
    largest = max(table.parts, key=lambda part: part.size)
    with in_part(largest), files.open(largest.path, "rb") as file:
        source = open_source(file, largest.name, table.options)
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


def _sample(
    files: AbstractFileSystem, table: SurveyedTable, pieces: list[Piece]
) -> tuple[SurveyedTable, Splitters, float, float]:
    """The table with its kind of ids, sorted keys, and the arcs and letter bytes for each byte."""

    def first_rows(piece: Piece) -> tuple[Piece, Chunk, int] | None:
        start, report = piece, Report()
        if piece.stop and not table.is_parquet:
            start = Piece(piece.parts, piece.start, min(piece.stop, piece.start + SAMPLE_BYTES))
        # A problem may come of starting inside a quoted field. A true one is met again later.
        with suppress(Unreadable, NotUtf8Error):
            for stretch in PieceReader(files, table, start, report).stretches(most_blocks=1):
                return piece, stretch.ends, report.end - report.begin
        return None

    found, kind = list(filter(None, in_threads(first_rows, pieces))), table.hints.kind
    for _, ends, _ in (each for each in found if table.is_parquet or not each[0].start):
        try:
            keys.as_keys([ends], kind)
        except keys.WrongKindError as error:
            kind = error.fitting
    sample: Splitters = []
    arcs = letter_bytes = covered = 0.0
    for piece, ends, size in found:
        with suppress(keys.WrongKindError):
            values, texts = keys.as_keys([ends], kind)
            count = SAMPLE_KEYS * piece.size // max(each.size or 1 for each in pieces)
            drawn = np.random.default_rng(0).choice(values, count if len(values) else 0)
            sample += (drawn if texts is None else texts.take(drawn)).tolist()
            size_read = PARQUET_ROW_BYTES * len(values) // 2 if table.is_parquet else size
            share = piece.size / max(size_read, 1)
            arcs, covered = arcs + len(values) * share, covered + piece.size
            # A row goes to two shards, and a text id goes with it.
            text = 0 if texts is None else keys.text_arrays(texts)[0][values].sum() + len(values)
            letter_bytes += 2 * (values.nbytes + int(text)) * share
    letter_bytes += 8 * arcs * table.layout.has_weights
    table = replace(table, hints=RetryHints(kind, table.hints.whole))
    return table, sorted(sample), arcs / max(covered, 1), letter_bytes / max(covered, 1)


def review(table: SurveyedTable, reports: Sequence[Report]) -> RetryHints | dict[int, Piece]:
    """Hints with which to start anew, or else the pieces to read again, if any.

    Raises the first problem in the table's order.
    """
    again: dict[int, Piece] = {}
    lines, is_sound = 0, True
    for at, (piece, report) in enumerate(zip(table.pieces, reports, strict=True)):
        before = reports[at - 1]
        if not piece.start:
            lines, is_sound = 0, True
        elif before.sizes and before.end != report.begin:  # it began inside a quoted field
            again[at], is_sound = replace(piece, start=before.end), False
            continue
        if is_sound and report.hints:
            return report.hints
        if is_sound and report.problem and not again:
            cause, part, line = report.problem
            problem = Unreadable(cause, None if line is None else lines + line)
            problem.part = part
            raise problem
        is_sound &= bool(report.sizes)
        lines += report.lines
    for at, (piece, report) in enumerate(zip(table.pieces, reports, strict=True)):
        if at not in again and sum(report.sizes) > piece.room:
            again[at] = replace(piece, room=sum(report.sizes))
    return again


def check_rows(table: SurveyedTable, reports: Sequence[Report]) -> list[str]:
    """Once all pieces are read: raise what one process would raise, or give its notes."""
    odd_ids = list(dict.fromkeys(name for report in reports for name in report.odd_ids))
    require_true_header(table.layout, lambda names: not set(names).isdisjoint(odd_ids))
    if not any(any(report.arcs) for report in reports):
        raise Empty("it has a header but no edges" if table.layout.header else "it has no edges")
    notes = [report.note for report in reports if report.note][:1]
    unweighted = sum(report.unweighted_rows for report in reports)
    notes += filter(None, [table.layout.stated.note, *doubts(stripped(odd_ids))])
    return notes + weight_notes(table.choice, table.options, unweighted, 0)


def check_graph(table: SurveyedTable, counts: Sequence[Counts], n_edges: int) -> list[str]:
    """The same, once all shards are built."""
    connected, isolated, arcs, loops, uneven = map(sum, zip(*counts, strict=True))
    if (n_nodes := connected + isolated) > MAX_NODES:
        raise Unreadable(f"it has more than {MAX_NODES:,} nodes")
    stated = Remarks(table.layout.stated.nodes, table.layout.stated.edges)
    notes = weight_notes(table.choice, table.options, 0, uneven)
    return notes + stated.count_notes(n_nodes, n_edges, arcs // 2, loops)
