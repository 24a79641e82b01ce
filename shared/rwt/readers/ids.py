"""Numbering nodes by sorted id, the same way whatever the ids came in.

Ids that are all integers, each in its one plain spelling, sort as numbers. Any others sort as text.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.graph import MAX_NODES
from rwt.readers import csr
from rwt.readers.edges import BYTES_PER_EDGE, Edges, Numbers
from rwt.readers.interning import Interner
from rwt.readers.machine import in_threads, require_memory
from rwt.readers.problems import Unreadable
from rwt.readers.rows import Fields

CHUNK_ENDS = 2**18
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,3999}")

Chunk = NDArray[np.int32] | NDArray[np.int64] | Fields
Respell = Callable[[list[str]], list[str]]


def id_text(node: Any) -> str:
    """An object's id. Equal objects get the same text, in any process."""
    if isinstance(node, str):
        return unicodedata.normalize("NFC", node)
    if type(node) is int:
        return str(node)
    if isinstance(node, Integral) or (isinstance(node, Real) and float(node).is_integer()):
        return str(int(node))  # type: ignore[call-overload]
    if isinstance(node, tuple):
        return f"({', '.join(map(id_text, node))})"
    if isinstance(node, frozenset):
        return f"{{{', '.join(sorted(map(id_text, node)))}}}"
    return node.decode(errors="backslashreplace") if isinstance(node, bytes) else str(node)


def rank_ids(ids: Sequence[str]) -> tuple[Numbers, int]:
    """Each id's place among the distinct ids, and how many there are."""
    keys: Sequence[Any] = list(map(int, ids)) if all(map(INTEGER.fullmatch, ids)) else ids
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
    ordered = np.array(keys, object)[order]
    ranks = np.zeros(len(ids), np.int32)
    ranks[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    return ranks, int(ranks.max(initial=-1)) + 1


def rank_labels(labels: Sequence[str]) -> Numbers | None:
    """The order of nodes by label, if the labels can serve as ids."""
    ranks, count = rank_ids(labels)
    return ranks if count == len(labels) and all(labels) else None


def edges_between(ends: Sequence[Any], nodes: Sequence[Any] = ()) -> Edges:
    """From Python objects: the edges' ends, one after another, and any declared nodes."""
    distinct = dict.fromkeys(chain(nodes, ends))
    ranks, count = rank_ids(list(map(id_text, distinct)))
    number = dict(zip(distinct, ranks.tolist(), strict=True))
    return Edges([np.fromiter(map(number.__getitem__, ends), np.int32, len(ends))], count)


def narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """A copy, in 32 bits if the values fit."""
    fits = values.min(initial=0) >= -MAX_NODES and values.max(initial=0) <= MAX_NODES
    return values.astype(np.int32 if fits else np.int64, order="C")


def as_chunk(fields: Fields) -> Chunk:
    """The part of `Ids.add` that threads can do ahead."""
    values = fields.integers()
    return fields if values is None else narrowed(values)


class Ids:
    """Gathers endpoints in bulk, a chunk at a time, and numbers them at the end."""

    def __init__(self) -> None:
        self.size = 0
        self._chunks: list[NDArray[Any]] = []
        self._is_text: list[bool] = []
        self._names = Interner()

    def add(self, chunk: Chunk) -> None:
        """Integer arrays become ours to change."""
        values = self._names.numbers(chunk) if isinstance(chunk, Fields) else chunk
        if len(values):
            self._chunks.append(values)
            self._is_text.append(isinstance(chunk, Fields))
            self.size += len(values)
            require_memory(self.size * BYTES_PER_EDGE // 2, f"it has over {self.size // 2:,} edges")

    def edges(self, respell: Respell = list) -> Edges:
        """`respell` may tidy the distinct ids, if some are text; equal results are one node."""
        chunks = self._chunks
        if not chunks:
            return Edges([], 0)
        if not any(self._is_text):
            low, high = self.integer_range()
            if high - low < self.size + 2**12 and max(-low, high, high - low) < MAX_NODES:
                return Edges(chunks, high - low + 1, low, gaps=True)
        integers = self._intern_integers()
        if any(self._is_text):
            ranks, count = rank_ids(respell([*map(str, integers.tolist()), *self._names.texts()]))
        else:
            ranks, count = np.empty(len(integers), np.int32), len(integers)
            ranks[integers.argsort()] = np.arange(count, dtype=np.int32)
        self._names = Interner()
        tables = [ranks[len(integers) :] if is_text else ranks for is_text in self._is_text]
        in_threads(lambda pair: csr.renumber(*pair), zip(chunks, tables, strict=True))
        return Edges(chunks, count)

    @property
    def all_integers(self) -> bool:
        return bool(self._chunks) and not any(self._is_text)

    def integer_range(self) -> tuple[int, int]:
        lows, highs = zip(*((int(c.min()), int(c.max())) for c in self._chunks), strict=True)
        return min(lows), max(highs)

    def _intern_integers(self) -> NDArray[np.int64]:
        """Integers that lie far apart go through the hash table too, as strings of eight bytes."""
        table = Interner()
        for place, is_text in enumerate(self._is_text):
            if not is_text:
                data = self._chunks[place].astype(np.int64, copy=False).view(np.uint8)
                starts = np.arange(0, len(data), 8, dtype=np.int32)
                self._chunks[place] = table.numbers(Fields(data, starts, starts + 8))
        return table.words().copy()


def separate_sides(edges: Edges) -> Edges:
    """Make the first and the second ends two sets of nodes, whatever ids they share."""
    if 2 * edges.span > MAX_NODES:
        raise Unreadable(f"it has more than {MAX_NODES:,} nodes")
    for chunk in edges.chunks:
        chunk -= edges.low
        chunk[1::2] += edges.span
    edges.low, edges.span, edges.gaps = 0, 2 * edges.span, True
    return edges
