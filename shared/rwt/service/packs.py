"""Many signatures as one string of bytes."""

from collections.abc import Iterable

import msgspec

from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.walk.record import (
    LABEL_ENTRY,
    LABEL_ROUNDS,
    MOST_LABELS,
    NEEDED_LAYERS,
    layers_of,
    layout_of,
)


def signature_bytes(options: WalkOptions, graph: object) -> int:
    """The most that the packed signature of this graph takes. Nothing but a `Graph` has layers."""
    layout, size = layout_of(options), 64  # for the tags and sizes of its parts
    if isinstance(graph, Graph) and (layers := set(layers_of(graph))):
        entries = LABEL_ROUNDS * min(MOST_LABELS, max(graph.n_nodes, len(graph.neighbours)))
        for name, kind in layout.parts.items():
            if NEEDED_LAYERS[name] <= layers:
                size += kind.itemsize * (entries if kind is LABEL_ENTRY else 1)
    return size + layout.plain.itemsize


def pack_signatures(records: Iterable[bytes]) -> bytes:
    return msgspec.msgpack.encode(list(records))


def unpack_signatures(packs: Iterable[bytes | memoryview], options: WalkOptions) -> list[Signature]:
    return [Signature(options, record) for pack in packs for record in msgspec.msgpack.decode(pack)]
