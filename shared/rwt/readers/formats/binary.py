"""rwt's own form, `.rwtg`: a graph's arrays as they are in memory.

All is little-endian. A file begins with the magic bytes, the version (uint32) and a checksum of
all that follows (uint32), which is the low half of an XXH3. In version 3 the rest is as
`rwt.graph_codec` writes it. `_version_1` and `_version_2` describe the older versions.
"""

import io
import json
import struct
import zlib
from collections.abc import Iterable
from functools import partial

import numpy as np
from xxhash import xxh3_64

from rwt.arrays import Array, Ints, Ints32, Mask
from rwt.files import BINARY_GRAPH, StrPath, atomic_write
from rwt.graph import IN, MAX_NODES, OUT, Graph, Labels, is_constant, read_only
from rwt.graph_codec import decode_graph, decode_ids, encode_graph
from rwt.native.jit import inlined, kernel
from rwt.native.memory import require_memory
from rwt.readers.building.interning import MIX
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

MAGIC = b"\x89RWTG\r\n\x1a"
VERSION = 3
_START = struct.Struct("<8sII")
_SIZES_1 = struct.Struct("<QQQ8x")
_SIZES_2 = struct.Struct("<QQQdQQ")
u64 = np.uint64


def save_graph(graph: Graph, path: StrPath) -> None:
    """Write the binary form, which keeps ids and layers, and which loads with no parsing."""
    with atomic_write(path, BINARY_GRAPH) as file:
        file.writelines(graph_file_parts(graph))


def graph_file_parts(graph: Graph) -> list[memoryview]:
    """The bytes of a whole `.rwtg` file, to be written one after another."""
    parts = encode_graph(graph, ids=True)
    return [memoryview(_START.pack(MAGIC, VERSION, _checksum(parts))), *parts]


def read(source: OpenFile) -> Graph:
    data = _contents(source)
    if len(data) < _START.size or data[: len(MAGIC)] != MAGIC:
        raise Unreadable("it is not a whole .rwtg file")
    _, version, checksum = _START.unpack_from(data)
    if not 1 <= version <= VERSION:
        raise Unreadable(f"it is a .rwtg file of version {version}, and rwt reads up to {VERSION}")
    body = data[_START.size :]
    if checksum != (zlib.crc32(body) if version == 1 else _checksum([body])):
        raise Unreadable("it is damaged or cut short (its checksum is wrong)")
    try:
        graph = _sound((_version_1, _version_2, decode_graph)[version - 1](body))
    except (ValueError, AttributeError, struct.error) as error:
        raise Unreadable("it is damaged (its arrays are wrong)") from error
    if version == 2 and graph.in_weights is not None and np.any(graph.directions == OUT | IN):
        source.notes.append(
            "its version has one weight for each pair of mutual arcs, which now share it; convert "
            "its source again to give each arc its own"
        )
    return graph


def _checksum(parts: Iterable[memoryview]) -> int:
    digest = xxh3_64()
    for part in parts:
        digest.update(part)
    return digest.intdigest() % 2**32


def _contents(source: OpenFile) -> memoryview:
    """A copy. A map would change, or crash Python, if someone wrote over the file."""
    if not hasattr(file := source.seekable(), "readinto"):
        return memoryview(file.read())
    size = file.seek(0, io.SEEK_END)
    require_memory(size, f"it has {size:,} bytes")
    data, end = np.empty(size, np.uint8).data, file.seek(0)  # it fills twice as fast as `bytes`
    while count := file.readinto(data[end:]):
        end += count
    return data[:end].toreadonly()


def _version_1(body: memoryview) -> Graph:
    """The checksum is a CRC-32. After it come the numbers of nodes, of connected nodes and of arcs
    (uint64 each), 8 zeros, `offsets` (int64), all nodes' degrees (int32) and `neighbours` (int32).
    Only connected nodes have a list and a number.
    """
    n_nodes, n_connected, n_arcs = _SIZES_1.unpack_from(body)
    _require(len(body) == _SIZES_1.size + 8 * (n_connected + 1) + 4 * (n_nodes + n_arcs))
    offsets = np.frombuffer(body, np.int64, n_connected + 1, _SIZES_1.size)
    rest = np.frombuffer(body, np.int32, -1, _SIZES_1.size + offsets.nbytes)
    degrees, graph = rest[:n_nodes], _sound(Graph(offsets, rest[n_nodes:]))
    _require(np.array_equal(degrees[degrees != 0], graph.degrees))
    neighbours = np.flatnonzero(degrees).astype(np.int32)[graph.neighbours]
    return Graph(read_only(np.append(0, degrees.cumsum(dtype=np.int64))), read_only(neighbours))


def _version_2(body: memoryview) -> Graph:
    """Six 8-byte fields hold the numbers of nodes and of arcs, bits that say which arrays there
    are, the weight that all edges share (float64), and the sizes of two JSON lists: the labels'
    names and the text ids. The arrays and the lists follow, in the order in which they are taken.
    """
    n_nodes, n_arcs, present, common_weight, name_bytes, id_bytes = _SIZES_2.unpack_from(body)
    has_weights, has_directions, has_labels, has_numbers = (present >> bit & 1 for bit in range(4))
    at = _SIZES_2.size

    def take(dtype: str, count: int) -> Array:
        nonlocal at
        array = np.frombuffer(body, dtype, min(count, len(body) + 1), at)
        at += array.nbytes
        return array

    offsets, sums = take("i8", n_nodes + 1), take("f8", n_arcs * has_weights)
    numbers, neighbours = take("i8", n_nodes * has_numbers), take("i4", n_arcs)
    codes, directions = take("i4", n_nodes * has_labels), take("u1", n_arcs * has_directions)
    names, texts = take("u1", name_bytes), take("u1", id_bytes)
    _require(at + -at % 8 == len(body))
    weights = in_weights = None
    if has_weights or common_weight != 1:
        weights = sums if has_weights else np.broadcast_to(common_weight, n_arcs)
    if weights is not None and has_directions:
        # Only the sum of two mutual arcs was stored, so each gets half.
        each = np.where(directions == OUT | IN, sums / 2, sums) if has_weights else weights
        weights, in_weights = (read_only(np.where(directions & way, each, 0)) for way in (OUT, IN))
    labels = Labels(codes, json.loads(names.tobytes())) if has_labels else None
    ids = texts if id_bytes else numbers
    layers = weights, directions if has_directions else None, labels, in_weights
    return Graph(offsets, neighbours, *layers, partial(decode_ids, ids) if len(ids) else None)


def _sound(graph: Graph) -> Graph:
    """The graph, if it has all that `Graph` promises, which the kernels trust."""
    offsets, neighbours, labels = graph.offsets, graph.neighbours, graph.labels
    _require(all(array.ndim == 1 and not is_constant(array) for array in (offsets, neighbours)))
    _require(offsets.dtype == "i8" and neighbours.dtype == "i4" and 0 <= graph.n_nodes <= MAX_NODES)
    _require((offsets[0], offsets[-1]) == (0, len(neighbours)), offsets[:-1] <= offsets[1:])
    _require((graph.in_weights is None) == (graph.weights is None or graph.directions is None))
    if labels:
        codes = _entries(labels.codes, "i4", graph.n_nodes)
        _require(len(codes) == graph.n_nodes, codes >= 0, codes < len(labels.names))
    ways = np.full(1, OUT | IN, np.uint8)
    if graph.directions is not None:
        ways = _entries(graph.directions, "u1", len(neighbours))
    _require(ways > 0, ways <= OUT | IN, _is_mirrored(offsets, neighbours, ways & OUT, ways >> 1))
    if graph.weights is not None:
        out = _entries(graph.weights, "f8", len(neighbours))
        in_ = out if graph.in_weights is None else _entries(graph.in_weights, "f8", len(neighbours))
        _require(np.isfinite(out), (ways != IN) | (out == 0))
        _require(_is_mirrored(offsets, neighbours, out.view(u64), in_.view(u64)))
    return graph


def _require(*conditions: bool | Mask) -> None:
    if not all(map(np.all, conditions)):
        raise ValueError


def _entries(layer: Array, dtype: str, size: int) -> Array:
    """All of them, or only one if the layer is constant."""
    _require(layer.dtype == dtype and layer.shape == (size,))
    return layer[:1] if is_constant(layer) else layer


@kernel
def _is_mirrored(offsets: Ints, neighbours: Ints32, out: Array, in_: Array) -> bool:
    """Whether the lists ascend, have no loops, and hold each arc's reverse, whose `in_` is the
    arc's `out`. The hashes of an edge's two arcs then cancel. An array may have one entry for all.
    """
    balance, wrong = u64(0), False
    out_step, in_step = u64(len(out) > 1), u64(len(in_) > 1)
    for node in range(len(offsets) - 1):
        previous = -1
        for arc in range(u64(offsets[node]), u64(offsets[node + 1])):
            other, forth, back = neighbours[arc], out[arc * out_step], in_[arc * in_step]
            wrong |= (other <= previous) | (other == node) | (other >= len(offsets) - 1)
            balance += _hash(node, other, forth) - _hash(other, node, back)
            previous = other
    return not (wrong or balance)


@inlined
def _hash(source: int, target: int, value: int) -> u64:
    state = (u64(source) << u64(32) | u64(target)) * MIX
    state = (state ^ state >> u64(29) ^ u64(value)) * MIX
    return state ^ state >> u64(29)
