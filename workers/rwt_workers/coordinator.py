"""The coordinator: from the shards' tallies to a signature, and from signatures to the result."""

from functools import partial
from itertools import product

import msgspec
import numpy as np

from rwt.service.messages import BATCH, CALLS, SIGNATURE
from rwt.service.records import Json, Manifest, Pack, Split, Terms
from rwt.service.results import PackedBatch, batch_to_dict, pack_signatures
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


def job_result(store: Store, job: str, task: str, manifest_blobs: list[str]) -> tuple[Json, Json]:
    """The JSON that the job's own task returns, and the fields that the job's status gains."""
    blobs = store.main.read(job, manifest_blobs)
    if task in CALLS:
        return msgspec.json.decode(next(blobs)), {}
    manifest = _joined([msgspec.json.decode(data, type=Manifest) for data in blobs])
    terms, records = manifest.terms or Terms(), dict[int, bytes]()
    packs = store.main.read(job, [part.signatures_blob for part in manifest.parts])
    for part, pack in zip(manifest.parts, packs, strict=True):
        records.update(zip(part.positions, msgspec.msgpack.decode(pack), strict=True))
    if task == BATCH:
        graphs = [
            (n, records.get(at), manifest.errors.get(at)) for at, n in enumerate(manifest.names)
        ]
        batch = PackedBatch(terms.walk, graphs)
        result = (
            msgspec.to_builtins(batch) if manifest.from_client else batch_to_dict(batch.entries())
        )
        return result, batch.outcome()
    found = {at: Signature.from_dict(stored) for at, stored in manifest.stored.items()}
    found |= {at: Signature(terms.walk, record) for at, record in records.items()}
    if task == SIGNATURE:
        result, line = found[0].to_dict(), "{nodes:,} nodes, {edges:,} edges, method {method}"
    else:
        result = compare_signatures(found[0], found[1], terms.verdict).to_dict()
        line = ("similar" if result["similar"] else "not similar") + ", score {score:.4f}: {reason}"
    return result, {"outcome": line.format_map(result)}


def _joined(manifests: list[Manifest]) -> Manifest:
    """What a later manifest says of a graph counts: it was loaded again, or its part failed."""
    whole = Manifest(from_client=manifests[0].from_client)
    names, parts = dict[int, str](), dict[int, Pack | Split]()
    for each in manifests:
        whole.terms = whole.terms or each.terms
        names.update(enumerate(each.names, each.first))
        parts |= {part.positions[0]: part for part in each.parts}
        whole.stored |= each.stored
        whole.errors |= each.errors
    whole.parts = [part for first, part in parts.items() if first not in whole.errors]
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
