"""Digests by which a collection knows a graph again. They are stored, and must never change."""

import hashlib
import json
import os
import struct
from pathlib import Path

import msgspec
import numpy as np
from xxhash import xxh3_128

from rwt.graph import IN, OUT, Graph, is_constant
from rwt.graph_codec import graph_digest
from rwt.options import WalkOptions, label_file
from rwt.signatures import Signature
from rwt.sources.paths import STDIN

_DIGEST_BYTES = 16
_NEGLIGIBLE = 2.0**-100  # the share of the largest weight that stood for a weight of 0
_ROUNDING = 1e-6  # a matrix this near its transpose counted as symmetric


def file_fingerprint(item: object, read_options: str) -> bytes | None:
    """A hash of a plain file's bytes, which is far quicker than reading its graph. Else None."""
    if isinstance(item, Graph) or not isinstance(item, str | os.PathLike) or item == STDIN:
        return None
    if not os.path.isfile(item):  # noqa: PTH113 - pathlib is slow for tiny files
        return None
    try:
        with open(item, "rb", buffering=0) as file:  # noqa: PTH123
            digest = hashlib.file_digest(file, "sha256")
        if labels := label_file(msgspec.json.decode(read_options).get("labels")):
            digest.update(Path(labels[0]).read_bytes())
    except (OSError, ValueError):
        return None  # the reader will say what is wrong
    digest.update(read_options.encode())
    return digest.digest()[:_DIGEST_BYTES]


def content_fingerprint(content: Graph | Signature, options: WalkOptions) -> bytes:
    """A hash of what the method sees."""
    if isinstance(content, Signature):
        form = content.to_dict() | {"format_version": 1}
        form = dict.fromkeys([*list(form)[:6], "thresholds"]) | form  # in that version's order
        form.pop("ignored", None)
        return hashlib.sha256(msgspec.json.encode(form)).digest()[:_DIGEST_BYTES]
    if options.flow_version > 1:
        return _quick_digest(content)
    if options.flow_version and (digest := _layered_digest(content)):
        return digest[:_DIGEST_BYTES]
    return graph_digest(Graph(content.offsets, content.neighbours))[:_DIGEST_BYTES]


def _layered_digest(graph: Graph) -> bytes | None:
    """For version 1 of method flow: a hash of the graph as `.rwtg` format 2 lays it out.

    That layout has no layer for equal weights or for mutual arcs. None if no layer is left.
    """
    weights, directions, common_weight = graph.weights, graph.directions, 1.0
    if not graph.n_edges:
        weights = directions = None
    if weights is not None:
        arcs = weights if directions is None else weights[directions & OUT > 0]
        if np.ptp(arcs) and graph.in_weights is not None:
            summed = weights + graph.in_weights
            is_symmetric = abs(weights - graph.in_weights).max() <= _ROUNDING * abs(summed).max()
            arcs = weights = summed / 2 if is_symmetric else summed
        weights = np.where(weights == 0, _NEGLIGIBLE * abs(weights).max(), weights)
        if not np.ptp(arcs):
            weights, common_weight = None, arcs[0] or 1.0
    if directions is not None and (directions == OUT | IN).all():
        directions = None
    codes = graph.labels.codes if graph.labels else None
    present = sum(1 << bit for bit, a in enumerate((weights, directions, codes)) if a is not None)
    if not present:
        return None
    names = json.dumps(graph.labels.names).encode() if graph.labels else b""
    sizes = graph.n_nodes, len(graph.neighbours)
    head = struct.pack("<QQQdQQ", *sizes, present, common_weight, len(names), 0)
    arrays = graph.offsets, weights, graph.neighbours, codes, directions
    data = b"".join([head, *(array.tobytes() for array in arrays if array is not None), names])
    return hashlib.sha256(data + bytes(-len(data) % 8)).digest()


def _quick_digest(graph: Graph) -> bytes:
    digest = xxh3_128(graph.offsets)  # type: ignore[arg-type]
    codes = graph.labels.codes if graph.labels else None
    for place, array in enumerate((graph.neighbours, graph.weights, graph.directions, codes)):
        if array is not None:
            digest.update(bytes([place]))
            digest.update(array[:1].copy() if is_constant(array) else array)  # type: ignore[arg-type]
    if graph.labels:
        digest.update(repr(graph.labels.names).encode())
    return digest.digest()
