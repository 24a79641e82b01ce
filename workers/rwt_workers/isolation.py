"""What follows when a part of a batch fails: only the graph that is to blame may get an error.

A part of several graphs runs again as a part for each. The failure of one graph is recorded.
"""

from functools import partial

from rwt.graph_codec import decode_graphs, encode_graph
from rwt.options import WalkOptions, parse
from rwt.service.messages import BATCH, shown
from rwt.service.records import Load, Manifest, Pack, Split, Terms
from rwt.service.stages import Done, Work, pack_part
from rwt.service.store import Store
from rwt.service.upload import store_manifest
from rwt_workers.pieces import TableRecord
from rwt_workers.units import read_request, share_out

Record = Load | Pack | Split | TableRecord


def isolate(store: Store, job: str, record: Record, error: str) -> Done:
    """`record` is that of the part that failed."""
    manifest, parts = Manifest(terms=Terms(task=BATCH, walk=WalkOptions())), []
    if isinstance(record, Load):
        request = read_request(store, job, record)
        if len(request.graphs) > 1:
            free = partial(store.main.discard, job, [record.blob])
            return Done(share_out(store, job, record, request, 1), free)
        # The manifest may be the job's first, whose terms count.
        manifest.terms = Terms(task=BATCH, walk=parse(WalkOptions, request.options))
        manifest.first, manifest.names = record.first, [shown(n) for n, _ in request.graphs]
        manifest.errors[record.first] = error
    elif isinstance(record, TableRecord):
        manifest.errors[record.load.first] = error
    elif isinstance(record, Pack) and len(record.positions) > 1:
        (data,) = store.main.read(job, [record.blob])
        blobs = []
        for position, graph in zip(record.positions, decode_graphs(data), strict=True):
            pack = Pack(f"{record.blob}-{position}", [position], record.options)
            buffers = encode_graph(graph)
            manifest.parts.append(pack)
            parts.append(pack_part(pack, [sum(map(len, buffers))], alone=False))
            blobs.append((pack.blob, buffers))
        store.main.write(job, blobs)
    else:
        manifest.errors[record.positions[0]] = error
    manifest.abandoned.append(record.blob)
    stored = store_manifest(store, job, f"{record.blob}-isolated", manifest)
    return Done(Work(parts, manifest=stored), partial(_discard, store, job, record))


def _discard(store: Store, job: str, record: Record) -> None:
    store.main.discard(job, [record.blob])
    for server in store.servers if isinstance(record, Split | TableRecord) else []:
        server.discard_prefix(job, f"{record.blob}.")
