"""rwt's own form, `.rwtg`: a graph's three arrays as they are in memory.

All is little-endian. A header of 48 bytes holds the magic bytes, the version (uint32), a CRC-32
of all that follows it (uint32), the numbers of nodes, of connected nodes and of arcs (uint64
each) and 8 zeros. Then come `offsets` (int64), `degrees` (int32) and `neighbours` (int32).
"""

import io
import mmap
import struct
import zlib
from collections.abc import Callable
from operator import call
from typing import Any

import numpy as np

from rwt.files import BINARY_GRAPH, StrPath, atomic_write
from rwt.graph import MAX_NODES, Graph, read_only
from rwt.native.jit import inlined, kernel
from rwt.native.threads import in_threads
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

MAGIC = b"\x89RWTG\r\n\x1a"
VERSION = 1
_START = struct.Struct("<8sII")
_SIZES = struct.Struct("<QQQ8x")
_LARGE_BYTES = 2**22
u64 = np.uint64


def save_graph(graph: Graph, path: StrPath) -> None:
    """Write the binary form, which `load_graph` maps into memory instead of parsing."""
    connected = graph.connected()
    sizes = _SIZES.pack(graph.n_nodes, graph.n_connected, len(graph.neighbours))
    parts: list[Any] = [sizes, connected.offsets, graph.degrees, connected.neighbours]
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    with atomic_write(path, BINARY_GRAPH) as file:
        file.write(_START.pack(MAGIC, VERSION, checksum))
        for part in parts:
            file.write(part)


def read(source: OpenFile) -> Graph:
    data = _mapped(source)
    at = _START.size + _SIZES.size
    if len(data) < at or data[: len(MAGIC)] != MAGIC:
        raise Unreadable("it is not a whole .rwtg file")
    _, version, checksum = _START.unpack_from(data)
    if version != VERSION:
        raise Unreadable(f"it has version {version} of the .rwtg format, and rwt reads {VERSION}")
    n_nodes, n_connected, n_arcs = _SIZES.unpack_from(data, _START.size)
    if n_nodes > MAX_NODES or len(data) != at + 8 * (n_connected + 1) + 4 * (n_nodes + n_arcs):
        raise Unreadable("it is damaged or cut short (its length doesn't fit its header)")
    offsets = np.frombuffer(data, np.int64, n_connected + 1, at)
    degrees = np.frombuffer(data, np.int32, n_nodes, at + offsets.nbytes)
    neighbours = np.frombuffer(data, np.int32, n_arcs, at + offsets.nbytes + degrees.nbytes)
    checks: list[Callable[[], bool]] = [
        lambda: zlib.crc32(memoryview(data)[_START.size :]) == checksum,
        lambda: _is_graph(degrees, offsets, neighbours),
    ]
    passed = in_threads(call, checks) if len(data) > _LARGE_BYTES else list(map(call, checks))
    if not all(passed):
        raise Unreadable(
            f"it is damaged (its {'arrays are' if passed[0] else 'checksum is'} wrong)"
        )
    if n_connected < n_nodes:
        offsets = np.append(0, degrees.cumsum(dtype=np.int64))
        neighbours = np.flatnonzero(degrees).astype(np.int32)[neighbours]
    return Graph(read_only(offsets), read_only(neighbours))


def _mapped(source: OpenFile) -> mmap.mmap | bytes:
    """Small files are read: a map holds a file descriptor, and a collection has thousands."""
    file = source.file
    on_disk = isinstance(getattr(file, "raw", None), io.FileIO)
    if file and on_disk and file.seek(0, io.SEEK_END) > _LARGE_BYTES:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return source.seekable().read() if file else source.contents()


@inlined
def _edge_hash(low: Any, high: Any) -> Any:
    mixed = (u64(low) << u64(32) | u64(high)) * u64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> u64(29))


@kernel
def _is_graph(degrees: Any, offsets: Any, neighbours: Any) -> bool:
    """All that `Graph` promises. The two arcs of an edge cancel in a sum of hashes."""
    n_connected, node = len(offsets) - 1, 0
    for degree in degrees:
        if degree:
            if degree < 0 or node == n_connected or offsets[node + 1] - offsets[node] != degree:
                return False
            node += 1
    if node != n_connected or offsets[0] != 0 or offsets[node] != len(neighbours):
        return False
    balance, wrong = u64(0), False
    for node in range(n_connected):
        previous = -1
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbours[u64(arc)]
            wrong |= (other <= previous) | (other == node)
            mixed = _edge_hash(min(node, other), max(node, other))
            balance += mixed if node < other else u64(0) - mixed
            previous = other
        wrong |= previous >= n_connected
    return balance == 0 and not wrong
