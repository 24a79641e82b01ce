"""Many graphs, or many signatures, as one string of bytes."""

from collections.abc import Iterable, Sequence
from dataclasses import fields

import msgspec
import numpy as np

from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.sources.records import record_type, to_records


def graph_bytes(graph: Graph) -> int:
    return graph.offsets.nbytes + graph.neighbours.nbytes


def pack_graphs(graphs: Iterable[Graph]) -> bytes:
    arrays = [(graph.offsets.data, graph.neighbours.data) for graph in graphs]
    return msgspec.msgpack.encode(arrays)


def unpack_graphs(data: memoryview) -> list[Graph]:
    return [
        Graph(
            np.frombuffer(offsets, np.int64),
            np.frombuffer(neighbours, np.int32),
        )
        for offsets, neighbours in msgspec.msgpack.decode(data)
    ]


def pack_signatures(signatures: Sequence[Signature], options: WalkOptions) -> bytes:
    """Records of one size, so that two packs joined are a pack."""
    return to_records(signatures, options).tobytes()


def unpack_signatures(data: bytes, options: WalkOptions) -> list[Signature]:
    records = np.frombuffer(data, record_type(options))
    columns = [
        [options] * len(records) if field.name == "options" else _rows(records[field.name])
        for field in fields(Signature)
    ]
    return list(map(Signature, *columns))


def _rows(column: np.ndarray) -> list[object]:
    return list(column.copy() if column.ndim > 1 else column.tolist())
