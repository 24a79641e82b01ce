"""graph6 and sparse6, by networkx: a graph on each line."""

import re
from collections.abc import Iterator
from itertools import chain

import networkx as nx
import numpy as np
from networkx.readwrite.graph6 import data_to_n

from rwt.native.memory import require_memory
from rwt.readers.building.edges import Edges, Nodes, require_size
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

_LINE = re.compile(rb"(:?)(~~[?-~]{6}|~[?-}][?-~]{2}|[?-}])[?-~]*")
_HEADER = re.compile(rb">>(graph|sparse)6<<")
_NETWORKX_NODE_BYTES = 400


def read(source: OpenFile) -> Edges:
    graphs = read_all(source)
    edges = next(graphs)
    if next(graphs, None):
        raise Unreadable("it holds many graphs, which `rwt index` reads")
    return edges


def read_all(source: OpenFile) -> Iterator[Edges]:
    lines = enumerate(_HEADER.sub(b"", source.utf8(cost=8)).splitlines(), 1)
    filled = [(number, line.strip()) for number, line in lines if line.strip()[:1] not in b"#"]
    if not filled:
        raise Unreadable("it has no graphs")
    for number, line in filled:
        if not (match := _LINE.fullmatch(line)):
            raise Unreadable("it is neither graph6 nor sparse6", number)
        require_size(n_nodes := data_to_n([byte - 63 for byte in match[2]])[0])
        require_memory(n_nodes * _NETWORKX_NODE_BYTES, f"it declares {n_nodes:,} nodes")
        try:
            graph = nx.from_sparse6_bytes(line) if match[1] else nx.from_graph6_bytes(line)
        except nx.NetworkXError as error:
            cause = f"it is too short or too long for a graph of {n_nodes:,} nodes"
            raise Unreadable(cause, number) from error
        ends = np.fromiter(chain.from_iterable(graph.edges()), np.int32)
        yield Edges([ends], Nodes(n_nodes), unordered=True)
