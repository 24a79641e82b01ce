"""The coordinator: from the shards' tallies to a signature, and from signatures to the result."""

from functools import partial
from itertools import product

import msgspec
import numpy as np

from rwt.service.messages import BATCH, CALLS, SIGNATURE
from rwt.service.records import Json, Manifest, Split, Terms
from rwt.service.results import PackedBatch
from rwt.service.stages import Done, Work, split_part
from rwt.service.store import Store
from rwt.service.upload import store_manifest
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
    found = Manifest(records={split.positions[0]: record})
    work = Work([], manifest=store_manifest(store, job, split.blob, found))
    return Done(work, partial(_discard, store, job, split, is_done=True))


def _discard(store: Store, job: str, split: Split, is_done: bool) -> None:
    """Free a walk's last notices, and its edges and tallies once its signature is committed."""
    for shard in range(split.shards):
        store.server_for(shard).discard(job, served_notices(split, split.plan.steps - 1, shard))
        edges = [split.edges_blob(shard), *split.borders(shard)] * is_done
        store.server_for(split.origin(shard)).discard(job, edges)
    for plan in filter(None, (split.earlier, split.plan) * is_done):
        units = product(range(plan.steps), range(split.shards))
        store.main.discard(job, [split.tally_blob(plan, step, shard) for step, shard in units])


def finish(store: Store, job: str, task: str, manifests: bytes) -> tuple[Json, Json]:
    """The JSON that the job's own task returns, and the fields that the job's status gains."""
    blobs = store.main.read(job, manifests.decode().split())
    if task in CALLS:
        return msgspec.json.decode(next(blobs)), {}
    whole = Manifest()
    for each in (msgspec.msgpack.decode(data, type=Manifest) for data in blobs):
        whole.terms = whole.terms or each.terms
        whole.from_client |= each.from_client
        for field in ("names", "records", "stored", "errors"):
            getattr(whole, field).update(getattr(each, field))
    terms = whole.terms or Terms()  # every load of a batch may have failed
    if task == BATCH:
        names = sorted(whole.names.items())
        graphs = [(name, whole.records.get(at), whole.errors.get(at)) for at, name in names]
        batch = PackedBatch(terms.walk, graphs)
        result = msgspec.to_builtins(batch) if whole.from_client else batch.unpacked().to_dict()
        return result, batch.outcome()
    found = {at: Signature.from_dict(stored) for at, stored in whole.stored.items()}
    found |= {at: Signature(terms.walk, record) for at, record in whole.records.items()}
    if task == SIGNATURE:
        result, line = found[0].to_dict(), "{nodes:,} nodes, {edges:,} edges, method {method}"
    else:
        result = compare_signatures(found[0], found[1], terms.verdict).to_dict()
        line = ("similar" if result["similar"] else "not similar") + ", score {score:.4f}: {reason}"
    return result, {"outcome": line.format_map(result)}


def _tallies(store: Store, job: str, split: Split, plan: Plan) -> Tally:
    tallies = np.zeros((plan.steps, *METHODS[plan.options.method].tally_shape(plan)), np.int64)
    for step, total in enumerate(tallies):
        blobs = [split.tally_blob(plan, step, shard) for shard in range(split.shards)]
        for data in store.main.read(job, blobs):
            narrow = np.frombuffer(data, f"u{len(data) // total.size}")
            total += narrow.astype(np.int64).reshape(total.shape)
    return tallies
