"""graph6 and sparse6: a graph on each line, with six bits in each letter."""

import re
from collections.abc import Iterator

import numpy as np

from rwt.readers.building.edges import Edges, Nodes, interleave, require_size
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

_LINE = re.compile(rb"(:?)(?:~~([?-~]{6})|~([?-}][?-~]{2})|([?-}]))([?-~]*)")
_HEADER = re.compile(rb">>(graph|sparse)6<<")


def read(source: OpenFile) -> Edges:
    graphs = read_all(source)
    edges = next(graphs)
    if next(graphs, None):
        raise Unreadable("it holds many graphs, which `rwt index` reads")
    return edges


def read_all(source: OpenFile) -> Iterator[Edges]:
    lines = enumerate(_HEADER.sub(b"", source.utf8(cost=64)).splitlines(), 1)
    filled = [(number, line.strip()) for number, line in lines if line.strip()[:1] not in b"#"]
    if not filled:
        raise Unreadable("it has no graphs")
    for number, line in filled:
        if not (match := _LINE.fullmatch(line)):
            raise Unreadable("it is neither graph6 nor sparse6", number)
        sparse, *size, body = match.groups(b"")
        require_size(n := sum((c - 63) << 6 * at for at, c in enumerate(b"".join(size)[::-1])))
        bits = np.unpackbits(np.frombuffer(body, np.uint8) - 63).reshape(-1, 8)[:, 2:].ravel()
        if sparse:  # each item is a bit that steps to the next node, and then a node's number
            width = 1 + max(n - 1, 1).bit_length()
            items = bits[: len(bits) // width * width].reshape(-1, width)
            steps, low = (
                items[:, 0].cumsum(dtype=int),
                items[:, 1:] @ 2 ** np.arange(width - 1)[::-1],
            )
            jumps = np.maximum.accumulate(np.append(0, low - steps))  # to a number that is higher
            high = steps + jumps[:-1]
            ends = np.column_stack([low, high])[(low <= high) & (high < n)].ravel().astype(np.int32)
        elif len(body) == (n * (n - 1) // 2 + 5) // 6:  # the upper triangle, by columns
            places, starts = np.flatnonzero(bits[: n * (n - 1) // 2]), np.arange(n).cumsum()
            before = starts.searchsorted(places, side="right") - 1
            ends = interleave(places - starts[before], before + 1)
        else:
            raise Unreadable(f"it is too short or too long for a graph of {n:,} nodes", number)
        yield Edges([ends], Nodes(n), unordered=True)
