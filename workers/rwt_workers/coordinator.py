"""The coordinator: from the tallies and signatures that units left, to the job's result."""

from typing import Any

import msgspec
import numpy as np

from rwt.comparison import compare_signatures
from rwt.service.blobs import BlobServer
from rwt.service.messages import COMPARE, SIGNATURE
from rwt.service.records import Manifest, Pack, Split
from rwt.signatures import Signature
from rwt.walk.plan import tally_shape
from rwt.walk.rates import signature_from_tallies


def job_result(server: BlobServer, job: str, task: str, manifest_blob: str) -> dict[str, Any]:
    """The JSON that the job's own task returns."""
    (data,) = server.read(job, [manifest_blob])
    manifest = msgspec.json.decode(data, type=Manifest)
    records = dict(manifest.stored)
    for part in manifest.parts:
        if isinstance(part, Pack):
            (data,) = server.read(job, [part.signatures_blob])
            records.update(zip(part.positions, msgspec.msgpack.decode(data), strict=True))
        else:
            records[part.position] = _aggregate(server, job, part).to_dict()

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


def _aggregate(server: BlobServer, job: str, split: Split) -> Signature:
    tallies = np.zeros((split.plan.steps, *tally_shape(split.plan)), np.int64)
    for step, total in enumerate(tallies):
        blobs = [split.tally_blob(step, shard) for shard in range(split.shards)]
        for data in server.read(job, blobs):
            narrow = np.frombuffer(data, f"u{len(data) // total.size}")
            total += narrow.astype(np.int64).reshape(total.shape)
    return signature_from_tallies(split.plan, tallies)
