"""The record of a table that is read in pieces, and the memory that each of its stages needs."""

import math
from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np

from rwt.readers.pieces.letters import Report
from rwt.readers.pieces.table import SurveyedTable
from rwt.service.messages import MAX_SHARDS
from rwt.service.records import BULK_QUEUE, RESULTS_QUEUE, Load, Terms
from rwt.service.room import added
from rwt.service.stages import BLOB_BYTES, Size, Stage, StagedPart, Work, encoded, spread
from rwt.service.store import Store
from rwt.service.upload import MAX_SHARD_WORK, MIN_SHARD_WORK, slot_count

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


def read_part(record: TableRecord, kept: Sequence[Report] = ()) -> StagedPart:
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
    return StagedPart(encoded(record), [read, review], _letters(record, kept))


def build_part(store: Store, record: TableRecord, reports: Sequence[Report]) -> Work:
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
    need = added(growth, spread(at_once, record.servers))
    build = Stage(
        task="build", queue=BULK_QUEUE, phase="build", need=need, units=shards,
        names=("round", "shard"),
    )  # fmt: skip
    plan = Stage(task="plan", queue=RESULTS_QUEUE, phase="build", need=need, counted=False)
    part = StagedPart(encoded(record), [build, plan], holds)
    return Work([part], {"shards": shards, "shards_done": 0})


def _letters(record: TableRecord, reports: Sequence[Report]) -> Size:
    sizes = np.zeros(record.table.shards, np.int64)
    for report in filter(lambda report: report.sizes, reports):
        sizes += np.add(report.sizes, BLOB_BYTES)
    return spread(sizes.tolist(), record.servers)
