"""The stages that read a table in pieces. `rwt.readers.pieces` does the work; this moves the bytes.

They are two parts of the job: read and review, and then build and plan. A walk follows.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise

import msgspec
import numpy as np
from msgspec.structs import replace

from rwt.graph_codec import encode_graph
from rwt.readers.pieces.letters import Report, read_piece
from rwt.readers.pieces.shards import Counts, build_shard
from rwt.readers.pieces.surveying import check_graph, check_rows, review
from rwt.readers.pieces.table import RetryHints, SurveyedTable
from rwt.readers.problems import reading
from rwt.readers.report import log_note
from rwt.service import records, room, stages
from rwt.service.messages import MAX_SHARDS
from rwt.service.records import BULK_QUEUE, RESULTS_QUEUE, Load, Split, Terms
from rwt.service.stages import BLOB_BYTES, Done, Size, Stage, Work, spread
from rwt.service.store import Store
from rwt.service.upload import MAX_SHARD_WORK, MIN_SHARD_WORK, slot_count
from rwt.walk.census import Census, added, census_of
from rwt.walk.methods import METHODS
from rwt_workers.uris import cause_of, locate

SHARD_ARCS = 2**24  # building takes about 30 bytes for each
MANY_SHARDS = 256  # beyond this, shards grow instead: each writes to all the others
COUNTS_BYTES = 2**14


class TableRecord(msgspec.Struct, frozen=True, kw_only=True):
    blob: str
    uri: str
    terms: Terms
    load: Load
    """Reads this graph anew, if the survey proves wrong."""
    servers: int
    table: SurveyedTable
    unread: list[int]
    """The pieces that the next stage reads."""

    @property
    def progress(self) -> dict[str, str | int]:
        return {"pieces": len(self.unread), "pieces_done": 0}

    def arcs_blob(self, piece: int, shard: int) -> str:
        """A late run of an earlier attempt must not write under the names of a later one."""
        return f"{self.blob}.arcs.{piece}.{self.table.pieces[piece].start}.{shard}"

    def report_blob(self, piece: int) -> str:
        own = self.table.pieces[piece]
        return f"{self.blob}.report.{piece}.{own.start}.{own.room}"

    def counts_blob(self, shard: int) -> str:
        return f"{self.blob}.counts.{shard}"


def shards_to_build(arcs: int, slots: int) -> int:
    """One for each worker process that it can keep busy, or a multiple if they are large.

    >>> [shards_to_build(arcs, 2) for arcs in (10**6, 10**7, 10**8, 10**10, 10**11)]
    [1, 2, 6, 256, 400]
    """
    busy = max(min(slots, arcs // MIN_SHARD_WORK), 1)
    count = max(min(math.ceil(arcs / SHARD_ARCS), MANY_SHARDS), math.ceil(arcs / MAX_SHARD_WORK), 1)
    return min(busy * math.ceil(count / busy), MAX_SHARDS)


def read(store: Store, job: str, record: TableRecord, piece: int) -> Done:
    """Send a piece's rows to the shards, or only their size if they outgrow the piece's room."""
    at = record.unread[piece]
    table, own = record.table, record.table.pieces[at]
    store.require_data_servers(record.servers)
    try:
        place = locate(record.uri, store.settings.allowed_roots, table.parts[slice(*own.parts)])
        report, letters = read_piece(place.file_system, table, own)
    except MemoryError:
        raise
    except Exception as error:  # each file system has errors of its own
        report, letters = Report(begin=own.start, problem=(cause_of(error), None, None)), []
    if sum(report.sizes) <= own.room:
        store.post(job, ((s, record.arcs_blob(at, s), letter) for s, letter in enumerate(letters)))
    store.main.write(job, [(record.report_blob(at), [msgspec.msgpack.encode(report)])])
    return Done()


def check(store: Store, job: str, record: TableRecord) -> Done:
    """Review the pieces, and go on to whatever that calls for."""
    table = record.table
    names = [record.report_blob(at) for at in range(len(table.pieces))]
    reports = [msgspec.msgpack.decode(data, type=Report) for data in store.main.read(job, names)]
    # A change to the files comes first, since it may be the cause of any other problem.
    locate(record.uri, store.settings.allowed_roots).require_unchanged(table.parts)
    with reading(table.name):
        outcome = review(table, reports)
        for note in [] if outcome else check_rows(table, reports):
            log_note(table.name, note)
    if isinstance(outcome, RetryHints):
        return _start_anew(store, job, record, (outcome.kind, outcome.whole))
    if not outcome:
        return Done(_build_part(store, record, reports), partial(store.main.discard, job, names))

    def free() -> None:
        for shard in range(table.shards):
            store.server_for(shard).discard(job, [record.arcs_blob(at, shard) for at in moved])

    moved = [at for at, piece in outcome.items() if piece.start != table.pieces[at].start]
    pieces = [outcome.get(at, piece) for at, piece in enumerate(table.pieces)]
    kept = [report for at, report in enumerate(reports) if at not in outcome]
    later = replace(record, table=replace(table, pieces=pieces), unread=sorted(outcome))
    return Done(Work([read_part(later, kept)], later.progress), free)


def build(store: Store, job: str, record: TableRecord, shard: int) -> Done:
    """Merge a shard's arcs into the draft of its lists, which the walk's hosts finish."""
    store.require_data_servers(record.servers)
    own, blob = store.server_for(shard), record.blob
    names = [record.arcs_blob(at, shard) for at in range(len(record.table.pieces))]
    with reading(record.table.name):
        draft, borders, counts = build_shard(record.table, own.read(job, names))
    buffers = encode_graph(draft)
    own.write(job, [(records.edges_blob(blob, shard), buffers)])
    store.post(job, ((s, records.border_blob(blob, shard, s), [b]) for s, b in enumerate(borders)))
    sizes = sum(map(len, buffers)), list(map(len, borders))
    found = counts, census_of(draft, record.terms.walk, counts.isolated), sizes
    store.main.write(job, [(record.counts_blob(shard), [msgspec.msgpack.encode(found)])])
    return Done(None, partial(own.discard, job, names))


def plan(store: Store, job: str, record: TableRecord) -> Done:
    """Add up the shards' counts, and plan the walk of those that have an edge."""
    table, options = record.table, record.terms.walk
    names = [record.counts_blob(shard) for shard in range(table.shards)]
    decode = msgspec.msgpack.Decoder(tuple[Counts, Census, tuple[int, list[int]]]).decode
    counts, censuses, sizes = zip(*map(decode, store.main.read(job, names)), strict=True)
    census = added(censuses)
    if not census.n_edges:  # no shard has anything to walk, so one worker reads the table
        return _start_anew(store, job, record, None)
    with reading(table.name):
        for note in check_graph(table, counts, census.n_edges):
            log_note(table.name, note)
    origins = [shard for shard, each in enumerate(counts) if each.connected]
    bounds = list(accumulate((counts[shard].connected for shard in origins), initial=0))
    walk = METHODS[options.method].plan_for(census, options)
    split = Split(record.blob, [record.load.first], walk, bounds, record.servers, None, origins)
    held = np.array([own for own, _ in sizes]) + np.sum([borders for _, borders in sizes], axis=0)
    part = stages.split_part(split, spread(held.tolist(), record.servers))
    work = Work([part], {"shards": split.shards, "shards_done": 0})
    return Done(work, partial(store.main.discard, job, [*names, record.load.blob]))


def _start_anew(
    store: Store, job: str, record: TableRecord, hints: tuple[int, bool] | None
) -> Done:
    def free() -> None:
        for server in store.servers:
            server.discard_prefix(job, f"{record.blob}.")

    return Done(Work([stages.load_part(replace(record.load, hints=hints), holds=[])]), free)


def read_part(record: TableRecord, kept: Sequence[Report] = ()) -> stages.StagedPart:
    """`kept` are the reports of the pieces that are read already."""
    table, units = record.table, len(record.unread)
    letters = sum(table.pieces[at].room for at in record.unread) // table.shards
    reports = units * (BLOB_BYTES + 16 * table.shards)
    need = spread([letters + BLOB_BYTES * units] * table.shards, record.servers, reports)
    read = Stage(
        task="read", queue=BULK_QUEUE, phase="read", need=need, units=units,
        names=("round", "piece"),
    )  # fmt: skip
    review = Stage(task="review", queue=RESULTS_QUEUE, phase="read", need=need, counted=False)
    return stages.StagedPart(stages.encoded(record), [read, review], _letters(record, kept))


def _build_part(store: Store, record: TableRecord, reports: Sequence[Report]) -> Work:
    """A shard's lists take the place of its letters, so it needs only the difference."""
    table, shards, holds = record.table, record.table.shards, _letters(record, reports)
    arcs = np.sum([report.arcs for report in reports], axis=0)
    nodes = arcs
    if ranges := [report.id_range for report in reports if report.id_range]:
        ends = [min(ranges)[0], *map(int, table.splitters), max(high for _, high in ranges) + 1]
        spans = [float(high - low) for low, high in pairwise(ends)]
        nodes = np.clip(spans, 0, arcs).astype(np.int64)
    weight_arrays = 0 if table.choice.weights is None else 1 + table.choice.directed
    for_arc = 4 + table.choice.directed + 8 * weight_arrays
    borders = np.minimum(4 * arcs, shards * nodes // 8) + BLOB_BYTES * shards
    lists = for_arc * arcs + 8 * nodes + borders
    sizes = np.sum([report.sizes for report in reports], axis=0)
    growth = spread(np.maximum(lists - sizes, 0).tolist(), record.servers, COUNTS_BYTES * shards)
    at_once = [int(lists.max())] * min(slot_count(store), shards)
    need = room.added(growth, spread(at_once, record.servers))
    build = Stage(
        task="build", queue=BULK_QUEUE, phase="build", need=need, units=shards,
        names=("round", "shard"),
    )  # fmt: skip
    plan = Stage(task="plan", queue=RESULTS_QUEUE, phase="build", need=need, counted=False)
    part = stages.StagedPart(stages.encoded(record), [build, plan], holds)
    return Work([part], {"shards": shards, "shards_done": 0})


def _letters(record: TableRecord, reports: Sequence[Report]) -> Size:
    sizes = np.zeros(record.table.shards, np.int64)
    for report in filter(lambda report: report.sizes, reports):
        sizes += np.add(report.sizes, BLOB_BYTES)
    return spread(sizes.tolist(), record.servers)
