"""The work of each kind of unit. A unit may run twice, and then writes the same bytes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from rwt.api import options_to_meet
from rwt.errors import RwtError, ServiceError
from rwt.local import LocalBackend
from rwt.service.blobs import BlobServer, Buffers
from rwt.service.messages import BATCH, COMPARE, Request, parse_source
from rwt.service.packs import pack_signatures, unpack_graphs
from rwt.service.records import Load, Pack, Split, Terms
from rwt.service.stages import Work
from rwt.service.store import Store
from rwt.service.upload import REQUEST_BLOB, Upload
from rwt.signatures import Signature
from rwt.walk.exchange import step_shard
from rwt_workers.cache import ShardCache
from rwt_workers.sources import load_source

OUTBOX_BYTES = 1 << 20  # smaller messages wait to share a round trip


def load(store: Store, job: str, record: Load) -> Work:
    """Read a request's graphs and upload them. Returns the job's work."""
    (data,) = store.main.read(job, [REQUEST_BLOB])
    request = msgspec.json.decode(data, type=Request)
    stored = dict(_stored_signatures(request))
    options = options_to_meet(list(stored.values()), request.walk)
    terms = Terms(task=request.task, walk=options, verdict=request.verdict, shards=request.shards)
    upload = Upload(store, job, terms, record)
    access = store.settings.allowed_roots, store.settings.patience_seconds
    with upload:
        for name, value in request.graphs:
            try:
                item: Any = stored.get(name) or load_source(
                    name, parse_source(name, value), *access
                )
            except RwtError as error:
                if request.task != BATCH:
                    raise
                item = error
            upload.add(name, item)
        return upload.finish()


def walk_pack(store: Store, job: str, pack: Pack) -> None:
    """Walk small graphs whole, and store their signatures."""
    (data,) = store.main.read(job, [pack.blob])
    signatures = list(LocalBackend(threads=1).signatures(unpack_graphs(data), pack.options))
    store.main.write(job, [(pack.signatures_blob, [pack_signatures(signatures, pack.options)])])


def walk_shard(
    store: Store, cache: ShardCache, job: str, split: Split, step: int, shard: int
) -> list[str]:
    """Take one shard through one step. Returns the blobs that it has used up."""
    if split.servers != len(store.data_servers):
        raise ServiceError(
            f"The job was spread over {split.servers} data servers but a worker has "
            f"{len(store.data_servers)}: give clients and workers the same RWT_DATA_URLS."
        )
    server, edges = store.server_for(shard), split.edges_blob(shard)
    inbox = [split.arrivals_blob(step, sender, shard) for sender in range(split.shards) if step]
    result = step_shard(
        split.plan, split.bounds, cache.shard(server, job, edges), step, server.read(job, inbox)
    )
    outbox: dict[BlobServer, list[tuple[str, Buffers]]] = defaultdict(list)
    counts = result.tally.view(np.uint64)  # stored in as few bytes as hold them
    narrow = counts.astype(np.min_scalar_type(counts.max()))
    outbox[store.main].append((split.tally_blob(split.plan, step, shard), [narrow.tobytes()]))
    held = 0
    for receiver, message in enumerate(result.messages):
        blob = split.arrivals_blob(step + 1, shard, receiver)
        outbox[store.server_for(receiver)].append((blob, message))
        held += sum(map(len, message))
        if held > OUTBOX_BYTES:
            _post(job, outbox)
            held = 0
    _post(job, outbox)
    return inbox


def _post(job: str, outbox: dict[BlobServer, list[tuple[str, Buffers]]]) -> None:
    while outbox:
        server, blobs = outbox.popitem()
        server.write(job, blobs)


def _stored_signatures(request: Request) -> Iterator[tuple[str, Signature]]:
    for name, value in request.graphs if request.task == COMPARE else []:
        if record := parse_source(name, value).signature:
            yield name, Signature.from_dict(msgspec.to_builtins(record), f"`{name}`")
