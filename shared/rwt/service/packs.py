"""Many graphs, or many signatures, as one string of bytes."""

from collections.abc import Iterable, Sequence
from dataclasses import fields

import numpy as np

from rwt.graph import Graph
from rwt.graph_codec import decode_graphs, encode_graph
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.sources.records import record_type, to_records


def graph_bytes(graph: Graph) -> int:
    return sum(map(len, encode_graph(graph)))


def pack_graphs(graphs: Iterable[Graph]) -> bytes:
    return b"".join(part for graph in graphs for part in encode_graph(graph))


def unpack_graphs(data: memoryview) -> list[Graph]:
    return list(decode_graphs(data))


def signature_bytes(options: WalkOptions) -> int:
    """The most that one packed signature takes."""
    return record_type(options).itemsize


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
