"""The work of each kind of unit. A unit may run twice, and then writes the same bytes."""

from collections.abc import Iterator
from typing import Any

import msgspec

from rwt.api import options_to_meet
from rwt.errors import RwtError
from rwt.local import LocalBackend
from rwt.service.messages import BATCH, COMPARE, Request, parse_source
from rwt.service.packs import pack_signatures, unpack_graphs
from rwt.service.records import Load, Pack, Terms
from rwt.service.stages import Work
from rwt.service.store import Store
from rwt.service.upload import REQUEST_BLOB, Upload
from rwt.signatures import Signature
from rwt_workers.sources import load_source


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
    signatures = LocalBackend(threads=1).signatures(unpack_graphs(data), pack.options)
    store.main.write(
        job, [(pack.signatures_blob, [pack_signatures(each.record for each in signatures)])]
    )


def _stored_signatures(request: Request) -> Iterator[tuple[str, Signature]]:
    for name, value in request.graphs if request.task == COMPARE else []:
        if record := parse_source(name, value).signature:
            yield name, Signature.from_dict(msgspec.to_builtins(record), f"`{name}`")
