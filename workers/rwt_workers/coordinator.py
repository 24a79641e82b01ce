"""The coordinator: from the shards' tallies to a signature, and from signatures to the result."""

from functools import partial
from itertools import product

import msgspec
import numpy as np

from rwt.service.messages import BATCH, CALLS, SIGNATURE
from rwt.service.packs import pack_signatures, unpack_signatures
from rwt.service.records import Json, Manifest, Split
from rwt.service.results import PackedBatch, batch_to_dict
from rwt.service.stages import Done, Work, split_part
from rwt.service.store import Store
from rwt.signatures import Signature, compare_signatures
from rwt.walk.methods import METHODS
from rwt.walk.plan import Plan, Tally
from rwt_workers.shards import served_notices


def aggregate(store: Store, job: str, split: Split) -> Done:
    """Store a sharded graph's signature, or else add the further runs that it needs."""
    plans = list(filter(None, (split.earlier, split.plan)))
    method = METHODS[split.plan.options.method]
    record = method.summarise(plans[0], [_tallies(store, job, split, plan) for plan in plans])
    if not split.earlier and (more := method.further(split.plan, record)):
        further = split_part(msgspec.structs.replace(split, plan=more, earlier=split.plan))
        return Done(Work([further]), partial(_discard, store, job, split, is_done=False))
    store.main.write(job, [(split.signatures_blob, [pack_signatures([record])])])
    return Done(None, partial(_discard, store, job, split, is_done=True))


def _discard(store: Store, job: str, split: Split, is_done: bool) -> None:
    """Free a walk's last notices, and its edges and tallies once its signature is committed."""
    for shard in range(split.shards):
        store.server_for(shard).discard(job, served_notices(split, split.plan.steps - 1, shard))
        edges = [split.edges_blob(shard), *split.borders(shard)] * is_done
        store.server_for(split.origin(shard)).discard(job, edges)
    for plan in filter(None, (split.earlier, split.plan) * is_done):
        units = product(range(plan.steps), range(split.shards))
        store.main.discard(job, [split.tally_blob(plan, step, shard) for step, shard in units])


def job_result(store: Store, job: str, task: str, manifest_blobs: list[str]) -> Json:
    """The JSON that the job's own task returns."""
    blobs = store.main.read(job, manifest_blobs)
    if task in CALLS:
        return dict(msgspec.json.decode(next(blobs)))
    manifest = _joined([msgspec.json.decode(data, type=Manifest) for data in blobs])
    terms = manifest.terms
    packed = list(
        map(bytes, store.main.read(job, [part.signatures_blob for part in manifest.parts]))
    )
    positions = [position for part in manifest.parts for position in part.positions]
    if terms.task == BATCH:
        batch = PackedBatch(terms.walk, manifest.names, manifest.errors, positions, packed)
        if terms.from_client:
            return dict(msgspec.to_builtins(batch, str_keys=True))
        return batch_to_dict(batch.entries())

    found = {at: Signature.from_dict(record) for at, record in manifest.stored.items()}
    found.update(zip(positions, unpack_signatures(packed, terms.walk), strict=True))
    if terms.task == SIGNATURE:
        return found[0].to_dict()
    return compare_signatures(found[0], found[1], terms.verdict).to_dict()


def _joined(manifests: list[Manifest]) -> Manifest:
    """The first manifest has the terms. A graph that was loaded twice is named twice."""
    whole, names = Manifest(terms=manifests[0].terms), dict[int, str]()
    for each in manifests:
        names.update(enumerate(each.names, each.first))
        whole.parts += each.parts
        whole.stored |= each.stored
        whole.errors |= each.errors
        whole.abandoned += each.abandoned
    whole.parts = [part for part in whole.parts if part.blob not in whole.abandoned]
    whole.names = [names[position] for position in range(len(names))]
    return whole


def _tallies(store: Store, job: str, split: Split, plan: Plan) -> Tally:
    tallies = np.zeros((plan.steps, *METHODS[plan.options.method].tally_shape(plan)), np.int64)
    for step, total in enumerate(tallies):
        blobs = [split.tally_blob(plan, step, shard) for shard in range(split.shards)]
        for data in store.main.read(job, blobs):
            narrow = np.frombuffer(data, f"u{len(data) // total.size}")
            total += narrow.astype(np.int64).reshape(total.shape)
    return tallies
