"""rwt's own form, `.rwtg`: a graph's arrays as they are in memory.

All is little-endian. A file begins with the magic bytes, the version (uint32) and a checksum of
all that follows (uint32). In version 2 that is the low half of an XXH3, and the rest is as
`rwt.graph_codec` writes it. In version 1 it is a CRC-32. Then come the numbers of nodes, of
connected nodes and of arcs (uint64 each), 8 zeros, `offsets` (int64), all nodes' degrees (int32)
and `neighbours` (int32), where only connected nodes have a list and a number.
"""

import io
import struct
import zlib
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from xxhash import xxh3_64

from rwt.files import BINARY_GRAPH, StrPath, atomic_write
from rwt.graph import IN, MAX_NODES, OUT, Graph, read_only
from rwt.graph_codec import decode_graph, encode_graph
from rwt.native.jit import kernel
from rwt.native.memory import require_memory
from rwt.native.threads import in_threads
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

MAGIC = b"\x89RWTG\r\n\x1a"
VERSION = 2
_START = struct.Struct("<8sII")
_SIZES_1 = struct.Struct("<QQQ8x")
_TASK_ARCS = 2**20
u64 = np.uint64


def save_graph(graph: Graph, path: StrPath) -> None:
    """Write the binary form, which keeps ids and layers, and which loads with no parsing."""
    parts = encode_graph(graph, ids=True)
    with atomic_write(path, BINARY_GRAPH) as file:
        file.writelines([_START.pack(MAGIC, VERSION, _checksum(parts)), *parts])


def read(source: OpenFile) -> Graph:
    data = _contents(source)
    if len(data) < _START.size or data[: len(MAGIC)] != MAGIC:
        raise Unreadable("it is not a whole .rwtg file")
    _, version, checksum = _START.unpack_from(data)
    if version not in (1, VERSION):
        raise Unreadable(
            f"it has version {version} of the .rwtg format, and rwt reads up to {VERSION}"
        )
    body = data[_START.size :]
    if checksum != (zlib.crc32(body) if version == 1 else _checksum([body])):
        raise Unreadable("it is damaged or cut short (its checksum is wrong)")
    try:
        return _version_1(body) if version == 1 else _sound(decode_graph(body))
    except (ValueError, struct.error) as error:
        raise Unreadable("it is damaged (its arrays are wrong)") from error


def _checksum(parts: Iterable[memoryview]) -> int:
    digest = xxh3_64()
    for part in parts:
        digest.update(part)
    return digest.intdigest() % 2**32


def _contents(source: OpenFile) -> memoryview:
    """A copy. A map would change, or crash Python, if someone wrote over the file."""
    file: Any = source.file
    if not hasattr(file, "readinto"):
        return memoryview(source.seekable().read() if file else source.contents())
    size = file.seek(0, io.SEEK_END)
    require_memory(size, f"it has {size:,} bytes")
    data, end = np.empty(size, np.uint8).data, file.seek(0)
    while count := file.readinto(data[end:]):
        end += count
    return data[:end].toreadonly()


def _version_1(body: memoryview) -> Graph:
    n_nodes, n_connected, n_arcs = _SIZES_1.unpack_from(body)
    if len(body) != _SIZES_1.size + 8 * (n_connected + 1) + 4 * (n_nodes + n_arcs):
        raise ValueError
    offsets = np.frombuffer(body, np.int64, n_connected + 1, _SIZES_1.size)
    rest = np.frombuffer(body, np.int32, -1, _SIZES_1.size + offsets.nbytes)
    degrees, graph = rest[:n_nodes], _sound(Graph(offsets, rest[n_nodes:]))
    if not np.array_equal(degrees[degrees != 0], graph.degrees):
        raise ValueError
    if n_connected == n_nodes:
        return graph
    neighbours = np.flatnonzero(degrees).astype(np.int32)[graph.neighbours]
    return Graph(read_only(np.append(0, degrees.cumsum(dtype=np.int64))), read_only(neighbours))


def _sound(graph: Graph) -> Graph:
    """The graph, if it has all that `Graph` promises, which the kernels trust."""
    offsets, weights, labels = graph.offsets, graph.weights, graph.labels
    if (
        graph.n_nodes > MAX_NODES
        or (offsets[0], offsets[-1]) != (0, len(graph.neighbours))
        or (offsets[1:] < offsets[:-1]).any()
        or (weights is not None and not (weights.all() and np.isfinite(weights).all()))
        or (labels and (labels.codes.view(np.uint32) >= len(labels.names)).any())
    ):
        raise ValueError
    bits = None if weights is None else weights.view(np.uint64)
    cuts = offsets.searchsorted(range(0, offsets[-1], _TASK_ARCS)).tolist()
    checks = in_threads(
        lambda nodes: _check_lists(offsets, graph.neighbours, bits, graph.directions, *nodes),
        pairwise([*cuts, graph.n_nodes]),
    )
    if any(wrong for wrong, _ in checks) or sum(balance for _, balance in checks) % 2**64:
        raise ValueError
    return graph


@kernel
def _check_lists(
    offsets: Any, neighbours: Any, weights: Any, directions: Any, start: int, stop: int
) -> tuple[bool, Any]:
    """Whether some list is wrong, and a sum of hashes in which the two arcs of an edge cancel."""
    balance, wrong = u64(0), False
    for node in range(start, stop):
        previous = -1
        for arc in range(u64(offsets[node]), u64(offsets[node + 1])):
            other = neighbours[arc]
            wrong |= (other <= previous) | (other == node)
            edge = u64(min(node, other)) << u64(32) | u64(max(node, other))
            if weights is not None:
                edge = edge * u64(0xD6E8FEB86659FD93) + weights[arc]
            if directions is not None:
                way = directions[arc]
                wrong |= (way == 0) | (way > OUT | IN)
                edge = edge * u64(5) + u64(way if node < other or way == OUT | IN else 3 - way)
            edge *= u64(0x9E3779B97F4A7C15)
            edge ^= edge >> u64(29)
            balance += edge if node < other else u64(0) - edge
            previous = other
        wrong |= previous >= len(offsets) - 1
    return wrong, balance
