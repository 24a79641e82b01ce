"""Many signatures as one string of bytes."""

from collections.abc import Iterable

import msgspec

from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.walk.methods import METHODS


def signature_bytes(options: WalkOptions, graph: object) -> int:
    """The most that the packed signature of this graph takes."""
    layout = METHODS[options.method].layout(options)
    parts = (getattr(graph, name, None) for name in ("weights", "directions", "labels"))
    return layout.plain.itemsize + 16 if all(part is None for part in parts) else layout.most_bytes


def pack_signatures(records: Iterable[bytes]) -> bytes:
    return msgspec.msgpack.encode(list(records))


def unpack_signatures(packs: Iterable[bytes | memoryview], options: WalkOptions) -> list[Signature]:
    return [Signature(options, record) for pack in packs for record in msgspec.msgpack.decode(pack)]
