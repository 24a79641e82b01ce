"""The coordinator: from the shards' tallies to a signature, and from signatures to the result."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import msgspec
import numpy as np

from rwt.comparison import compare_signatures
from rwt.service.messages import COMPARE, SIGNATURE
from rwt.service.records import Manifest, Part, Split
from rwt.service.store import Store
from rwt.service.upload import require_room
from rwt.signatures import Signature
from rwt.walk.plan import Plan, Tally, tally_shape
from rwt.walk.rates import plan_more_runs, signature_from_tallies


def aggregate(store: Store, job: str, split: Split) -> Split | None:
    """Store a sharded graph's signature, or else return the further runs that it needs."""
    first = split.earlier or split.plan
    tallies = _tallies(store, job, split, first)
    if split.earlier:
        tallies = np.concatenate([tallies, _tallies(store, job, split, split.plan)], axis=1)
    elif more := plan_more_runs(first, tallies):
        further = msgspec.structs.replace(split, plan=more, earlier=first)
        require_room(store, further)
        return further
    store_signatures(store, job, split, [signature_from_tallies(first, tallies)])
    return None


def discard_split(store: Store, job: str, split: Split) -> None:
    """Free a graph's edges and tallies, once its signature is committed."""
    for shard in range(split.shards):
        store.server_for(shard).discard(job, [split.edges_blob(shard)])
    for plan in filter(None, (split.earlier, split.plan)):
        units = product(range(plan.steps), range(split.shards))
        store.main.discard(job, [split.tally_blob(plan, step, shard) for step, shard in units])


def store_signatures(store: Store, job: str, part: Part, signatures: Iterable[Signature]) -> None:
    records = msgspec.msgpack.encode([signature.to_dict() for signature in signatures])
    store.main.write(job, [(part.signatures_blob, [records])])


def job_result(store: Store, job: str, task: str, manifest_blob: str) -> dict[str, Any]:
    """The JSON that the job's own task returns."""
    (data,) = store.main.read(job, [manifest_blob])
    manifest = msgspec.json.decode(data, type=Manifest)
    records = dict(manifest.stored)
    blobs = store.main.read(job, [part.signatures_blob for part in manifest.parts])
    for part, data in zip(manifest.parts, blobs, strict=True):
        records.update(zip(part.positions, msgspec.msgpack.decode(data), strict=True))

    if task == SIGNATURE:
        return records[0]
    if task == COMPARE:
        a, b = (Signature.from_dict(records[position]) for position in (0, 1))
        return compare_signatures(a, b, manifest.verdict).to_dict()
    return {
        "graphs": [
            {"name": name, "signature": records.get(at), "error": manifest.errors.get(at)}
            for at, name in enumerate(manifest.names)
        ]
    }


def _tallies(store: Store, job: str, split: Split, plan: Plan) -> Tally:
    tallies = np.zeros((plan.steps, *tally_shape(plan)), np.int64)
    for step, total in enumerate(tallies):
        blobs = [split.tally_blob(plan, step, shard) for shard in range(split.shards)]
        for data in store.main.read(job, blobs):
            narrow = np.frombuffer(data, f"u{len(data) // total.size}")
            total += narrow.astype(np.int64).reshape(total.shape)
    return tallies
