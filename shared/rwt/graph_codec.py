"""The one form of a graph as bytes: in `.rwtg` files, in Redis and in fingerprints.

A graph is one frame of `rwt.frames`. Its arrays are `offsets`, `neighbours`, `weights`,
`in_weights`, `directions`, the labels' codes, the labels' names and the ids, with nil for what the
graph lacks. `in_weights` is also nil if it is `weights`. Names and text ids are the bytes of a JSON
list, and integer ids are int64.
"""

import hashlib
import json
from collections.abc import Iterator
from functools import partial

import numpy as np

from rwt.arrays import Array, Buffer, Bytes
from rwt.frames import decode_frames, encode_frame
from rwt.graph import Graph, Ids, Labels, read_only


def encode_graph(graph: Graph, *, ids: bool = False) -> list[memoryview]:
    """Parts to be written one after another. No array is copied."""
    stored_ids = codes = names = None
    if ids and graph.ids.dtype == object:
        stored_ids = _json(graph.ids.tolist())
    elif ids and not np.array_equal(graph.ids, np.arange(graph.n_nodes)):
        stored_ids = graph.ids
    if graph.labels:
        codes, names = graph.labels.codes, _json(graph.labels.names)
    in_weights = None if graph.in_weights is graph.weights else graph.in_weights
    layers = graph.weights, in_weights, graph.directions, codes, names
    return encode_frame([graph.offsets, graph.neighbours, *layers, stored_ids])


def decode_graphs(buffer: Buffer | Array) -> Iterator[Graph]:
    """Views of the graphs that lie end to end in `buffer`.

    Too few bytes raise `ValueError`. Nothing else is checked, and the kernels trust a graph.
    """
    for frame in decode_frames(buffer):
        offsets, neighbours, weights, in_weights, directions, codes, names, ids = frame.arrays
        if in_weights is None and directions is not None:
            in_weights = weights
        labels = None if codes is None else Labels(codes, json.loads(names.tobytes()))
        make_ids = None if ids is None else partial(decode_ids, ids)
        yield Graph(offsets, neighbours, weights, directions, labels, in_weights, make_ids)


def decode_graph(buffer: Buffer | Array) -> Graph:
    (graph,) = decode_graphs(buffer)
    return graph


def decode_ids(stored: Array) -> Ids:
    return np.array(json.loads(stored.tobytes()), object) if stored.itemsize == 1 else stored


def _json(texts: list[str]) -> Bytes:
    return np.frombuffer(json.dumps(texts, separators=(",", ":")).encode(), np.uint8)


def node_range(graph: Graph, start: int, stop: int) -> Graph:
    """The lists of some nodes, which can be encoded alone. Neighbours keep their numbers."""
    arcs = slice(graph.offsets[start], graph.offsets[stop])
    weights = None if graph.weights is None else graph.weights[arcs]
    in_weights = None if graph.in_weights is None else graph.in_weights[arcs]
    return Graph(
        read_only(graph.offsets[start : stop + 1] - arcs.start),
        graph.neighbours[arcs],
        weights,
        None if graph.directions is None else graph.directions[arcs],
        graph.labels and Labels(graph.labels.codes[start:stop], graph.labels.names),
        weights if graph.in_weights is graph.weights else in_weights,
    )


def graph_digest(graph: Graph) -> bytes:
    """A hash of all that the graph's signature depends on."""
    if graph.weights is None and graph.directions is None and graph.labels is None:
        # Stored collections have this digest, and a changed one would have their graphs walked.
        parts = [graph.degrees.data, graph.connected().neighbours.data]
    else:
        parts = encode_graph(graph)
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()
