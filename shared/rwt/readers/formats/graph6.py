"""graph6 and sparse6: a graph on each line."""

import re
from collections.abc import Iterator

import numpy as np

from rwt.readers.building.edges import Edges, Nodes, interleave, require_size
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

_LINE = re.compile(rb"(?:>>(?:graph|sparse)6<<)?(:?)(~~[?-~]{6}|~[?-}][?-~]{2}|[?-}])([?-~]*)")


def read(source: OpenFile) -> Edges:
    graphs = read_all(source)
    edges = next(graphs)
    if next(graphs, None):
        raise Unreadable("it holds many graphs, which `rwt index` reads")
    return edges


def read_all(source: OpenFile) -> Iterator[Edges]:
    found = False
    lines = (line.strip() for block in source.blocks() for line in block.splitlines())
    for number, line in enumerate(lines, 1):
        if line and line not in (b">>graph6<<", b">>sparse6<<") and not line.startswith(b"#"):
            try:
                edges = _decode(line)
            except Unreadable as problem:
                problem.line = number
                raise
            found = True
            yield edges
    if not found:
        raise Unreadable("it has no graphs")


def _decode(line: bytes) -> Edges:
    match = _LINE.fullmatch(line)
    if not match:
        raise Unreadable("it is neither graph6 nor sparse6")
    sparse, size, body = match.groups()
    n_nodes = 0
    for byte in size[{1: 0, 4: 1, 8: 2}[len(size)] :]:
        n_nodes = 64 * n_nodes + byte - 63
    require_size(n_nodes)
    if sparse:
        return Edges([_sparse_ends(body, n_nodes)], Nodes(n_nodes), unordered=True)
    n_pairs = n_nodes * (n_nodes - 1) // 2
    if len(body) != (n_pairs + 5) // 6:
        raise Unreadable(f"it is too short or too long for a graph of {n_nodes:,} nodes")
    # One bit for each pair, in the order (0,1), (0,2), (1,2), (0,3), ...
    pairs = np.flatnonzero(_bits(body)[:n_pairs])
    later = ((1 + np.sqrt(1 + 8 * pairs)) / 2).astype(np.int64)
    return Edges(
        [interleave(pairs - later * (later - 1) // 2, later)], Nodes(n_nodes), unordered=True
    )


def _bits(body: bytes) -> np.ndarray:
    return np.unpackbits((np.frombuffer(body, np.uint8) - 63)[:, None], axis=1)[:, 2:].ravel()


def _sparse_ends(body: bytes, n_nodes: int) -> np.ndarray:
    """Each item is a bit that advances the current node, then a node: to jump to, or to join."""
    width = max((n_nodes - 1).bit_length(), 1)
    bits = _bits(body)
    items = bits[: len(bits) // (width + 1) * (width + 1)].reshape(-1, width + 1)
    others = items[:, 1:] @ (1 << np.arange(width - 1, -1, -1))
    steps = items[:, 0].cumsum(dtype=np.int64)
    jumps = np.maximum.accumulate(np.concatenate([[0], others - steps]))[:-1]
    current = steps + jumps
    joined = (others <= current) & (current < n_nodes)  # beyond the last node it is padding
    return interleave(others[joined], current[joined])
