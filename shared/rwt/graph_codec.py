"""The one form of a graph as bytes: in `.rwtg` files, in Redis and in fingerprints.

All is little-endian. A header of six 8-byte fields holds the numbers of nodes and of arcs, bits
that say which arrays there are, the common weight (float64), and the sizes of two JSON lists of
text: the labels' names and the ids. Then come, where the graph has them, `offsets` (int64),
`weights` (float64), integer ids (int64), `neighbours` (int32), the labels' codes (int32),
`directions` (uint8), the two lists, and zeros up to a multiple of 8 bytes.
"""

import hashlib
import json
import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from rwt.graph import Graph, Ids, Labels, read_only

_HEADER = struct.Struct("<QQQdQQ")
_WEIGHTS, _DIRECTIONS, _LABELS, _INTEGER_IDS = 1, 2, 4, 8


def encode_graph(graph: Graph, *, ids: bool = False) -> list[memoryview]:
    """Parts to be written one after another. No array is copied."""
    numbers = names = texts = codes = None
    if ids and graph.ids.dtype == object:
        texts = json.dumps(graph.ids.tolist(), separators=(",", ":")).encode()
    elif ids and not np.array_equal(graph.ids, np.arange(graph.n_nodes)):
        numbers = graph.ids
    if graph.labels:
        codes, names = graph.labels.codes, json.dumps(graph.labels.names).encode()
    optional = graph.weights, graph.directions, codes, numbers
    present = sum(1 << bit for bit, array in enumerate(optional) if array is not None)
    sizes = graph.n_nodes, len(graph.neighbours), present, graph.common_weight
    header = _HEADER.pack(*sizes, len(names or b""), len(texts or b""))
    arrays: Any = graph.offsets, graph.weights, numbers, graph.neighbours, codes, graph.directions
    parts = [
        memoryview(p).cast("B") for p in (header, *arrays, names, texts) if p is not None and len(p)
    ]
    return [*parts, memoryview(bytes(-sum(map(len, parts)) % 8))]


def decode_graphs(buffer: Any) -> Iterator[Graph]:
    """Views of the graphs that lie end to end in `buffer`.

    Too few bytes raise `ValueError`. Nothing else is checked, and the kernels trust a graph.
    """
    data, at = memoryview(buffer).toreadonly().cast("B"), 0

    def take(dtype: str, count: int, wanted: int = 1) -> Any:
        nonlocal at
        if not wanted:
            return None
        array = np.frombuffer(data, dtype, min(count, len(data) + 1), at)
        at += array.nbytes
        return array

    while at < len(data):
        header = _HEADER.unpack(take("u1", _HEADER.size))
        n_nodes, n_arcs, present, common_weight, name_bytes, id_bytes = header
        offsets, weights = take("i8", n_nodes + 1), take("f8", n_arcs, present & _WEIGHTS)
        numbers, neighbours = take("i8", n_nodes, present & _INTEGER_IDS), take("i4", n_arcs)
        codes = take("i4", n_nodes, present & _LABELS)
        directions = take("u1", n_arcs, present & _DIRECTIONS)
        names, texts = take("u1", name_bytes, present & _LABELS), take("u1", id_bytes, id_bytes)
        take("u1", -at % 8, -at % 8)
        labels = None if codes is None else Labels(codes, json.loads(names.tobytes()))
        stored = numbers if texts is None else texts
        make_ids = None if stored is None else partial(_stored_ids, stored)
        yield Graph(offsets, neighbours, weights, directions, labels, common_weight, make_ids)


def decode_graph(buffer: Any) -> Graph:
    (graph,) = decode_graphs(buffer)
    return graph


def _stored_ids(stored: Any) -> Ids:
    return np.array(json.loads(stored.tobytes()), object) if stored.itemsize == 1 else stored


def node_range(graph: Graph, start: int, stop: int) -> Graph:
    """The lists of some nodes, which can be encoded alone. Neighbours keep their numbers."""
    arcs = slice(graph.offsets[start], graph.offsets[stop])
    return Graph(
        read_only(graph.offsets[start : stop + 1] - arcs.start),
        graph.neighbours[arcs],
        None if graph.weights is None else graph.weights[arcs],
        None if graph.directions is None else graph.directions[arcs],
        graph.labels and Labels(graph.labels.codes[start:stop], graph.labels.names),
        graph.common_weight,
    )


def graph_digest(graph: Graph) -> bytes:
    """Of all that a signature depends on."""
    parts: Any
    if graph.weights is None and graph.directions is None and graph.labels is None:
        parts = graph.degrees, graph.connected().neighbours  # as stored collections have it
    else:
        parts = encode_graph(graph)
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()
