"""Numbering nodes by sorted id, the same way whatever the ids came in.

Ids that are all integers, each in its one plain spelling, sort as numbers. Any others sort as text.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import msgspec
import numpy as np

from rwt.arrays import Array, Ints, Ints32
from rwt.graph import MAX_NODES
from rwt.native.memory import require_memory
from rwt.native.threads import in_threads
from rwt.readers.building import csr
from rwt.readers.building.edges import BYTES_PER_EDGE, Edges, Nodes
from rwt.readers.building.interning import Interner
from rwt.readers.problems import Unreadable
from rwt.readers.text.values import Fields

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,3999}")
DENSE_SPAN = 4  # integers are their own numbers if they span at most this many for each end

Chunk = Ints32 | Ints | Fields
Respell = Callable[[list[str]], list[str]]


def rank_ids(ids: Sequence[str]) -> tuple[Ints32, int]:
    """Each id's place among the distinct ids, and how many there are."""
    keys: Sequence[int] | Sequence[str] = (
        list(map(int, ids)) if all(map(INTEGER.fullmatch, ids)) else ids
    )
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
    ordered = np.array(keys, object)[order]
    ranks = np.zeros(len(ids), np.int32)
    ranks[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    return ranks, int(ranks.max(initial=-1)) + 1


def id_array(texts: Sequence[str] | bytes, ranks: Ints32) -> Array:
    """The ids in the order of their ranks, as `Graph.ids` has them. `texts` may be packed."""
    texts = msgspec.msgpack.decode(texts) if isinstance(texts, bytes) else texts
    ids = np.empty(ranks.max(initial=-1) + 1, object)
    ids[ranks] = texts
    if all(map(INTEGER.fullmatch, texts)):
        with suppress(OverflowError):
            return ids.astype(np.int64)
    return ids


def named_by(edges: Edges, ids: Sequence[str], merge: bool = False) -> Edges:
    """Number the nodes by these ids, one for each number, as any other container would.

    Ids that repeat are one node if `merge`. Otherwise they, or empty ones, leave all as it is.
    """
    if merge or (len(set(ids)) == len(ids) == edges.nodes.span and all(ids)):
        ranks, count = rank_ids(ids)
        in_threads(lambda chunk: csr.renumber(chunk, ranks), edges.chunks)
        edges.nodes.span, edges.nodes.make_ids = count, partial(id_array, ids, ranks)
        edges.nodes.listed = None if merge else ranks
    return edges


def narrowed(values: Array) -> Array:
    """A copy, in 32 bits if the values fit."""
    fits = values.min(initial=0) >= -MAX_NODES and values.max(initial=0) <= MAX_NODES
    return values.astype(np.int32 if fits else np.int64, order="C")


def whole_values(values: Array, first_row: int = 0) -> Array | None:
    """Ids as int64, or None if some aren't such integers. The first axis is the rows."""
    if values.dtype.kind == "f":
        if not np.isfinite(values).all():
            whole_rows = np.isfinite(values).reshape(len(values), -1).all(axis=1)
            raise lacks_an_end(first_row + int(whole_rows.argmin()))
        if np.abs(values).max(initial=0) > 2.0 ** (np.finfo(values.dtype).nmant + 1):
            raise Unreadable(f"ids this large have lost digits as {values.dtype}; use integers")
        numbers = values.astype(np.int64)
        return numbers if (values == numbers).all() else None
    fits = values.dtype.kind == "i" or (values.dtype.kind == "u" and values.max(initial=0) < 2**63)
    return values if fits else None


def lacks_an_end(row: int) -> Unreadable:
    return Unreadable(f"row {row:,} (from 0) lacks an endpoint")


def as_chunk(fields: Fields) -> Chunk:
    """The part of `Numbering.add` that threads can do ahead."""
    values = fields.integers()
    return fields if values is None else narrowed(values)


class Numbering:
    """Gathers endpoints in bulk, a chunk at a time, and numbers them at the end.

    Integers that lie close together are their own numbers. Others, and text, get numbers in
    order of appearance from a hash table, and are ranked when all have come.
    """

    def __init__(self) -> None:
        self.size = 0
        self._chunks: list[tuple[Ints32, Interner | None]] = []
        """Each with the hash table that has numbered it."""
        self._names, self._integers = Interner(), Interner()

    def add(self, chunk: Chunk) -> None:
        """Each call makes one of `Edges.chunks`. An array of integers becomes ours to change."""
        table = None
        if isinstance(chunk, Fields):
            table, numbers = self._names, self._names.numbers(chunk)
        elif chunk.dtype == np.int64:
            table, numbers = self._integers, self._integers.integers(chunk)
        else:
            numbers = chunk.astype(np.int32, copy=False)
        self._chunks.append((numbers, table))
        self.size += len(numbers)
        require_memory(self.size * BYTES_PER_EDGE // 2, f"it has over {self.size // 2:,} edges")

    def has_any(self, names: Sequence[str]) -> bool:
        return not set(names).isdisjoint(self._names.fields().texts())

    def edges(self, respell: Respell = list) -> Edges:
        """`respell` may tidy the distinct ids, if some are text; equal results are one node."""
        chunks, self._chunks = self._chunks, []  # so that the builder can free them
        ends = [chunk for chunk, _ in chunks]
        if self.size and not (self._names.count or self._integers.count):
            low = min(int(chunk.min()) for chunk in ends if len(chunk))
            high = max(int(chunk.max()) for chunk in ends if len(chunk))
            if high - low < min(DENSE_SPAN * self.size + 2**12, MAX_NODES):
                return Edges(ends, Nodes(high - low + 1, low, gaps=True))
        for chunk, table in chunks:
            if table is None:
                chunk[:] = self._integers.integers(chunk)
        integers = self._integers.words()
        if self._names.count:
            texts = respell([*map(str, integers.tolist()), *self._names.fields().texts()])
            ranks, count = rank_ids(texts)
            make_ids = partial(id_array, msgspec.msgpack.encode(texts), ranks)
        else:
            ranks, count = np.empty(len(integers), np.int32), len(integers)
            ranks[integers.argsort()] = np.arange(count, dtype=np.int32)
            make_ids = partial(np.sort, integers.copy())
        of_names = ranks[len(integers) :]
        pairs = [(c, of_names if table is self._names else ranks) for c, table in chunks]
        threads = None if self.size > 2**16 else 1  # starting them outlasts a small file
        in_threads(lambda pair: csr.renumber(*pair), pairs, threads)
        return Edges(ends, Nodes(count, make_ids=make_ids))


def separate_sides(edges: Edges) -> Edges:
    """Make the first and the second ends two sets of nodes, whatever ids they share."""
    nodes = edges.nodes
    if 2 * nodes.span > MAX_NODES:
        raise Unreadable(f"it has more than {MAX_NODES:,} nodes")
    for chunk in edges.chunks:
        chunk -= nodes.low
        chunk[1::2] += nodes.span
    first_id, make_ids = nodes.first_id + nodes.low, nodes.make_ids
    edges.nodes = Nodes(2 * nodes.span, gaps=True, first_id=first_id, make_ids=make_ids, sides=True)
    return edges
