"""Many graphs, or many signatures, as one string of bytes."""

from collections.abc import Iterable

import msgspec

from rwt.graph import Graph
from rwt.graph_codec import decode_graphs, encode_graph
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.walk.methods import METHODS


def graph_bytes(graph: Graph) -> int:
    return sum(map(len, encode_graph(graph)))


def pack_graphs(graphs: Iterable[Graph]) -> bytes:
    return b"".join(part for graph in graphs for part in encode_graph(graph))


def unpack_graphs(data: memoryview) -> list[Graph]:
    return list(decode_graphs(data))


def signature_bytes(options: WalkOptions, graph: object) -> int:
    """The most that the packed signature of this graph takes."""
    layout = METHODS[options.method].layout(options)
    parts = (getattr(graph, name, None) for name in ("weights", "directions", "labels"))
    return layout.plain.itemsize + 16 if all(part is None for part in parts) else layout.most_bytes


def pack_signatures(records: Iterable[bytes]) -> bytes:
    return msgspec.msgpack.encode(list(records))


def unpack_signatures(packs: Iterable[bytes | memoryview], options: WalkOptions) -> list[Signature]:
    return [Signature(options, record) for pack in packs for record in msgspec.msgpack.decode(pack)]
