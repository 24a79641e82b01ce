"""Loading a request's graphs, walking small ones, and isolating bad ones. A unit may run twice."""

import math
from functools import partial

import msgspec
from msgspec.structs import asdict, replace

from rwt.errors import RwtError
from rwt.graph_codec import decode_graphs, encode_graph
from rwt.local import LocalBackend
from rwt.readers.pieces.surveying import survey
from rwt.readers.pieces.table import IdKind, RetryHints, SurveyedTable
from rwt.service.messages import BATCH, COMPARE, Request, parse_source, parse_terms, shown
from rwt.service.records import REQUEST_BLOB, Load, Manifest, Pack, Split
from rwt.service.stages import Done, Work, load_part, pack_part
from rwt.service.store import Store
from rwt.service.upload import SMALL_LOAD_BYTES, Upload, job_width, slot_count, store_manifest
from rwt_workers.pieces import TableRecord, read_part, shards_to_build
from rwt_workers.sources import load_source

LOADS_A_SLOT = 4
LOAD_GRAPHS = 500


def load(store: Store, job: str, record: Load) -> Done:
    """Read a request's graphs and upload them, or share them out to be read."""
    request = read_request(store, job, record)
    uris = sum(isinstance(value, dict) and bool(value.get("uri")) for _, value in request.graphs)
    if record.blob == REQUEST_BLOB and uris > 1:
        size = min(math.ceil(len(request.graphs) / (LOADS_A_SLOT * slot_count(store))), LOAD_GRAPHS)
        return _share_out(store, job, record, request, size)
    work = _uploaded(store, job, record, request)
    # With no manifest there was no room, and the request will be read again.
    return Done(work, partial(store.main.discard, job, [record.blob]) if work.manifest else None)


def read_request(store: Store, job: str, record: Load) -> Request:
    (data,) = store.main.read(job, [record.blob])
    return msgspec.json.decode(data, type=Request)


def walk_pack(store: Store, job: str, pack: Pack) -> Done:
    """Walk small graphs whole, and store their signatures."""
    (data,) = store.main.read(job, [pack.blob])
    signatures = LocalBackend(threads=1).signatures(decode_graphs(data), pack.options)
    records = {at: each.record for at, each in zip(pack.positions, signatures, strict=True)}
    manifest = store_manifest(store, job, pack.blob, Manifest(records=records))
    return Done(Work([], manifest=manifest), partial(store.main.discard, job, [pack.blob]))


def isolate(store: Store, job: str, record: Load | Pack | Split | TableRecord, error: str) -> Done:
    """Run the graphs of a batch's failed part one by one, or record the error of a lone one."""
    manifest, parts = Manifest(), []
    if isinstance(record, Load):
        request = read_request(store, job, record)
        if len(request.graphs) > 1:
            return _share_out(store, job, record, request, 1)
        manifest.names[record.first] = shown(request.graphs[0][0])
        manifest.errors[record.first] = error
    elif isinstance(record, TableRecord):
        manifest.errors[record.load.first] = error
    elif len(record.positions) == 1:
        manifest.errors[record.positions[0]] = error
    elif isinstance(record, Pack):
        (data,) = store.main.read(job, [record.blob])
        for position, graph in zip(record.positions, decode_graphs(data), strict=True):
            pack = Pack(f"{record.blob}-{position}", [position], record.options)
            buffers = encode_graph(graph)
            store.main.write(job, [(pack.blob, buffers)])
            parts.append(pack_part(pack, [sum(map(len, buffers))], alone=False))

    def free() -> None:
        store.main.discard(job, [record.blob])
        for server in store.servers if isinstance(record, Split | TableRecord) else []:
            server.discard_prefix(job, f"{record.blob}.")

    stored = store_manifest(store, job, f"{record.blob}-isolated", manifest)
    return Done(Work(parts, manifest=stored), free)


def _share_out(store: Store, job: str, record: Load, request: Request, size: int) -> Done:
    """In place of one load, a load for each `size` of its graphs."""
    graphs, parts, blobs = request.graphs, [], []
    for first in range(0, len(graphs), size):
        data = msgspec.json.encode(replace(request, graphs=graphs[first : first + size]))
        own = Load(False, [SMALL_LOAD_BYTES], f"{record.blob}.{first}", record.first + first)
        parts.append(load_part(own, [len(data)], counted=True))
        blobs.append((own.blob, [data]))
    store.main.write(job, blobs)
    work = Work(parts, {"width": job_width(slot_count(store))})
    return Done(work, partial(store.main.discard, job, [record.blob]))


def _uploaded(store: Store, job: str, record: Load, request: Request) -> Work:
    sides = request.graphs if request.task == COMPARE else []
    stored = {name: parse_source(name, value).stored(name) for name, value in sides}
    terms = parse_terms(request.task, request.options, list(filter(None, stored.values())))
    with Upload(store, job, terms, record) as upload:
        cut = record.hints and partial(
            survey,
            piece_bytes=round(store.settings.piece_mb * 2**20),
            shards_for=lambda arcs: terms.shards or shards_to_build(arcs, upload.slots),
            hints=RetryHints(IdKind(record.hints[0]), record.hints[1]),
        )
        for name, value in request.graphs:
            try:
                source = parse_source(name, value)
                item = stored.get(name) or load_source(name, source, store.settings, cut)
            except RwtError as error:
                if request.task != BATCH:
                    raise
                upload.add(name, error)
                continue
            if not isinstance(item, SurveyedTable):
                upload.add(name, item)
                continue
            position, blob = upload.leave_place(name)
            again = Load(False, [SMALL_LOAD_BYTES], f"{blob}-request", position)
            alone = Request(request.task, [(name, value)], request.options | asdict(terms.walk))
            store.main.write(job, [(again.blob, [msgspec.json.encode(alone)])])
            reading = TableRecord(
                blob=blob, uri=value["uri"], terms=terms, load=again, table=item,
                servers=len(store.data_servers), unread=list(range(len(item.pieces))),
            )  # fmt: skip
            upload.add_part(read_part(reading), reading.progress)
        return upload.finish()
