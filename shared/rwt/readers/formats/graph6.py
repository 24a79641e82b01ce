"""graph6 and sparse6: a graph on each line, which networkx decodes."""

import re
from collections.abc import Iterator

from rwt.native.memory import require_memory
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.objects.graphs import networkx_edges
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

NETWORKX_NODE_BYTES = 500
_LINE = re.compile(rb":?(?:~~([?-~]{6})|~([?-}][?-~]{2})|([?-}]))[?-~]*")  # it begins with its size
_HEADER = re.compile(rb">>(graph|sparse)6<<")


def read(source: OpenFile) -> Edges:
    graphs = read_all(source)
    edges = next(graphs)
    if next(graphs, None):
        raise Unreadable("it holds many graphs, which `rwt index` reads")
    return edges


def read_all(source: OpenFile) -> Iterator[Edges]:
    import networkx as nx

    lines = enumerate(_HEADER.sub(b"", source.utf8(cost=64)).splitlines(), 1)
    filled = [(number, line.strip()) for number, line in lines if line.strip()[:1] not in b"#"]
    if not filled:
        raise Unreadable("it has no graphs")
    for number, line in filled:
        if not (match := _LINE.fullmatch(line)):
            raise Unreadable("it is neither graph6 nor sparse6", number)
        size = b"".join(match.groups(b""))[::-1]
        require_size(n_nodes := sum((letter - 63) << 6 * at for at, letter in enumerate(size)))
        require_memory(NETWORKX_NODE_BYTES * n_nodes, f"it declares {n_nodes:,} nodes")
        try:
            graph = nx.from_sparse6_bytes(line) if line[:1] == b":" else nx.from_graph6_bytes(line)
        except nx.NetworkXError as error:
            raise Unreadable(
                f"it is too short or too long for {n_nodes:,} nodes", number
            ) from error
        yield networkx_edges(graph, source.options)
