"""Loading a request's graphs, and walking small ones. A unit may run twice."""

import math
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec.structs import asdict, replace

from rwt.api import options_to_meet
from rwt.errors import RwtError
from rwt.graph import Graph
from rwt.graph_codec import decode_graphs
from rwt.local import LocalBackend
from rwt.readers.pieces.table import IdKind, RetryHints, SurveyedTable
from rwt.service.messages import BATCH, COMPARE, Request, parse_source
from rwt.service.packs import pack_signatures
from rwt.service.records import REQUEST_BLOB, Load, Pack, Terms
from rwt.service.stages import Done, Work, load_part
from rwt.service.store import Store
from rwt.service.upload import SMALL_LOAD_BYTES, Upload, job_width, slot_count
from rwt.signatures import Signature
from rwt_workers.pieces import TableRecord, read_part, shards_to_build
from rwt_workers.sources import Cutting, load_source

LOADS_A_SLOT = 4
LOAD_GRAPHS = 500


def load(store: Store, job: str, record: Load) -> Done:
    """Read a request's graphs and upload them, or share them out to be read."""
    request = read_request(store, job, record)
    free = partial(store.main.discard, job, [record.blob])
    uris = sum(isinstance(value, dict) and bool(value.get("uri")) for _, value in request.graphs)
    if record.blob == REQUEST_BLOB and uris > 1:
        size = min(math.ceil(len(request.graphs) / (LOADS_A_SLOT * slot_count(store))), LOAD_GRAPHS)
        return Done(share_out(store, job, record, request, size), free)
    work = _uploaded(store, job, record, request)
    return Done(work, free) if work.manifest else Done(work)  # or else it will be read again


def read_request(store: Store, job: str, record: Load) -> Request:
    (data,) = store.main.read(job, [record.blob])
    return msgspec.json.decode(data, type=Request)


def walk_pack(store: Store, job: str, pack: Pack) -> Done:
    """Walk small graphs whole, and store their signatures."""
    (data,) = store.main.read(job, [pack.blob])
    signatures = LocalBackend(threads=1).signatures(decode_graphs(data), pack.options)
    store.main.write(
        job, [(pack.signatures_blob, [pack_signatures(each.record for each in signatures)])]
    )
    return Done(None, partial(store.main.discard, job, [pack.blob]))


def share_out(store: Store, job: str, record: Load, request: Request, size: int) -> Work:
    """In place of one load, a load for each `size` of its graphs."""
    graphs, parts, blobs = request.graphs, [], []
    for first in range(0, len(graphs), size):
        data = msgspec.json.encode(replace(request, graphs=graphs[first : first + size]))
        own = Load(False, [SMALL_LOAD_BYTES], f"{record.blob}.{first}", record.first + first)
        parts.append(load_part(own, [len(data)], counted=True))
        blobs.append((own.blob, [data]))
    store.main.write(job, blobs)
    return Work(parts, {"width": job_width(slot_count(store))})


def _uploaded(store: Store, job: str, record: Load, request: Request) -> Work:
    stored = dict(_stored_signatures(request))
    options = options_to_meet(list(stored.values()), request.options)
    terms = Terms(task=request.task, walk=options, verdict=request.verdict, shards=request.shards)
    upload, settings = Upload(store, job, terms, record), store.settings
    cutting = record.hints and Cutting(
        round(settings.piece_mb * 2**20),
        lambda arcs: request.shards or shards_to_build(arcs, upload.slots),
        RetryHints(IdKind(record.hints[0]), record.hints[1]),
    )
    access = settings.allowed_roots, settings.patience_seconds
    with upload:
        for name, value in request.graphs:
            item: Graph | SurveyedTable | Signature | RwtError
            try:
                item = stored.get(name) or load_source(
                    name, parse_source(name, value), *access, cutting
                )
            except RwtError as error:
                if request.task != BATCH:
                    raise
                item = error
            if not isinstance(item, SurveyedTable):
                upload.add(name, item)
                continue
            position, blob = upload.leave_place(name)
            again = Load(False, [SMALL_LOAD_BYTES], f"{blob}-request", position)
            alone = replace(request, graphs=[(name, value)], options=asdict(options))
            store.main.write(job, [(again.blob, [msgspec.json.encode(alone)])])
            reading = TableRecord(
                blob=blob, uri=value["uri"], terms=terms, load=again, table=item,
                servers=len(store.data_servers), unread=list(range(len(item.pieces))),
            )  # fmt: skip
            upload.add_part(read_part(reading), reading.progress)
        return upload.finish()


def _stored_signatures(request: Request) -> Iterator[tuple[str, Signature]]:
    for name, value in request.graphs if request.task == COMPARE else []:
        if record := parse_source(name, value).signature:
            yield name, Signature.from_dict(msgspec.to_builtins(record), f"`{name}`")
