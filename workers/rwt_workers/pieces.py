"""The stages that read a table in pieces. `rwt.readers.pieces` does the work; this moves the bytes.

They are two parts of the job: read and review, and then build and plan. A walk follows.
"""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate

import msgspec
import numpy as np
from msgspec.structs import replace

from rwt.graph import read_only
from rwt.graph_codec import decode_graph, encode_graph
from rwt.local import LocalBackend
from rwt.readers.pieces.letters import Report, read_piece
from rwt.readers.pieces.reviewing import check_graph, check_rows, problem_in, review
from rwt.readers.pieces.shards import Counts, build_shard
from rwt.readers.pieces.table import RetryHints
from rwt.readers.problems import reading
from rwt.readers.report import log_note
from rwt.service.packs import pack_signatures
from rwt.service.records import Manifest, Pack, Split, border_blob, edges_blob
from rwt.service.stages import Done, Work, load_part, split_part, spread
from rwt.service.store import Store
from rwt.service.upload import store_manifest
from rwt.walk.census import Census, added, census_of
from rwt.walk.methods import METHODS
from rwt_workers.readings import TableRecord, build_part, read_part
from rwt_workers.uris import cause_of, locate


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
    if report.problem and not own.start:
        with _unchanged(store, record):  # it needs no review, so it can fail at once
            raise problem_in(report)
    if sum(report.sizes) <= own.room:
        store.post(job, ((s, record.arcs_blob(at, s), letter) for s, letter in enumerate(letters)))
    store.main.write(job, [(record.report_blob(at), [msgspec.msgpack.encode(report)])])
    return Done()


def check(store: Store, job: str, record: TableRecord) -> Done:
    """Review the pieces, and go on to whatever that calls for."""
    table = record.table
    names = [record.report_blob(at) for at in range(len(table.pieces))]
    reports = [msgspec.msgpack.decode(data, type=Report) for data in store.main.read(job, names)]
    with _unchanged(store, record):
        outcome = review(table, reports)
        for note in [] if outcome else check_rows(table, reports):
            log_note(table.name, note)
    if isinstance(outcome, RetryHints):
        again = load_part(replace(record.load, hints=(outcome.kind, outcome.whole)))
        return Done(Work([replace(again, holds=[])]), partial(_clear, store, job, record))
    if not outcome:
        names.append(record.load.blob)
        return Done(build_part(store, record, reports), partial(store.main.discard, job, names))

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
    own.write(job, [(edges_blob(blob, shard), buffers)])
    store.post(job, ((s, border_blob(blob, shard, s), [data]) for s, data in enumerate(borders)))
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
    with reading(table.name):
        for note in check_graph(table, counts, census.n_edges):
            log_note(table.name, note)
    manifest, positions = Manifest(terms=record.terms), [record.load.first]
    if not census.n_edges:
        (data,) = store.server_for(0).read(job, [edges_blob(record.blob, 0)])
        offsets = read_only(np.zeros(census.n_nodes + 1, np.int64))
        graph = dataclasses.replace(decode_graph(data), offsets=offsets)  # any draft has the layers
        found = LocalBackend(1).signature(graph, options)
        pack = Pack(f"{record.load.blob}.pack", positions, options)
        store.main.write(job, [(pack.signatures_blob, [pack_signatures([found.record])])])
        stored = store_manifest(store, job, record.load.blob, replace(manifest, parts=[pack]))
        return Done(Work([], manifest=stored), partial(_clear, store, job, record))
    origins = [shard for shard, each in enumerate(counts) if each.connected]
    bounds = list(accumulate((counts[shard].connected for shard in origins), initial=0))
    walk = METHODS[options.method].plan_for(census, options)
    split = Split(record.blob, positions, walk, bounds, record.servers, None, origins)
    held = np.array([own for own, _ in sizes]) + np.sum([borders for _, borders in sizes], axis=0)
    work = Work(
        [split_part(split, spread(held.tolist(), record.servers))],
        {"shards": split.shards, "shards_done": 0},
        manifest=store_manifest(store, job, record.load.blob, replace(manifest, parts=[split])),
    )
    return Done(work, partial(store.main.discard, job, names))


@contextmanager
def _unchanged(store: Store, record: TableRecord) -> Iterator[None]:
    """A change to the files comes first, since it may be the cause of any other problem."""
    locate(record.uri, store.settings.allowed_roots).require_unchanged(record.table.parts)
    with reading(record.table.name):
        yield


def _clear(store: Store, job: str, record: TableRecord) -> None:
    for server in store.servers:
        server.discard_prefix(job, f"{record.blob}.")
