"""Ids as keys, which sort as `building.ids` sorts the ids: NumPy integers, or Arrow text."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rwt.readers.building.edges import chunked
from rwt.readers.building.ids import INTEGER, Chunk, Ids, narrowed
from rwt.readers.pieces import kernels
from rwt.readers.pieces.table import IdKind, Splitters
from rwt.readers.tables.spelling import disguised_integers, stripped
from rwt.readers.text.rows import Fields

Keys = Any
DENSE_SPAN = 64  # integers are numbered through a bitmap if they span this many for each, at most
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_NINES = str.maketrans("0123456789", "9876543210")


class WrongKindError(Exception):
    def __init__(self, fitting: IdKind) -> None:
        self.fitting = fitting


def as_keys(ends: Chunk, kind: IdKind) -> Keys:
    if isinstance(ends, Fields):
        texts = _texts(ends)
    elif kind is IdKind.INTEGERS or (kind is IdKind.DISGUISED and ends.dtype == np.int32):
        return ends
    else:
        texts = pa.array(ends).cast(pa.large_string())
    if kind is IdKind.TEXT:
        texts = pc.utf8_trim(texts, _SPACES)
        stripped(texts.filter(pc.equal(texts, "")).to_pylist())
        return texts
    coded = texts.dictionary_encode()
    names = stripped(coded.dictionary.to_pylist())
    if (keys := _KEYS[kind](names)) is None:
        later = (k for k in _KEYS if k > kind and _KEYS[k](names) is not None)
        raise WrongKindError(next(later, IdKind.TEXT))
    return keys.take(coded.indices.to_numpy())


def joined(parts: list[Keys]) -> Keys:
    return np.concatenate(parts) if _are_integers(parts[0]) else pa.concat_arrays(parts)


def loops_among(ends: Keys) -> Any:
    """For each edge, whether its two ends are the same."""
    if _are_integers(ends):
        return ends[0::2] == ends[1::2]
    return pc.equal(ends[:-1], ends[1:]).to_numpy(zero_copy_only=False)[0::2].copy()


def splitters_of(sample: Keys, shards: int) -> Splitters:
    """Fewer than asked for, if one id outweighs a shard."""
    ordered = np.sort(sample) if _are_integers(sample) else sample.sort()
    places = np.arange(1, shards) * len(ordered) // shards
    return sorted(set(ordered.take(places).tolist()))


def owners(keys: Keys, splitters: Splitters) -> Any:
    """The shard of each key."""
    found = np.zeros(len(keys), np.uint16)
    if splitters and _are_integers(keys):
        kernels.find_owners(keys, kernels.directory(splitters), found)
    elif splitters:
        marks = pa.array(splitters, pa.large_string())
        for bit in reversed(range(len(splitters).bit_length())):  # all search by halves at once
            tried = np.minimum(found + (1 << bit), len(splitters))
            above = pc.greater_equal(keys, marks.take(tried - 1))
            found = np.where(above.to_numpy(zero_copy_only=False), tried, found)
    return found


def numbered(keys: Keys, splitters: Splitters) -> tuple[Any, list[int]]:
    """Each key's place among the distinct ones, and how many of those lie below each splitter.

    The last count is of all. The keys may be overwritten.
    """
    if not _are_integers(keys):
        coded = keys.dictionary_encode()
        distinct = coded.dictionary
        ranks = (pc.rank(distinct).to_numpy() - 1).astype(np.int32)
        numbers = ranks[coded.indices.to_numpy()]
    else:
        low, high = (int(keys.min()), int(keys.max())) if len(keys) else (0, 0)
        if high - low <= DENSE_SPAN * len(keys):
            marks = [min(max(int(mark) - low, 0), high - low + 1) for mark in splitters]
            below = np.array([*marks, high - low + 1], np.int64)
            words = np.zeros(((high - low + 1) // 64 + 1, 2), np.uint64)
            numbers = keys if keys.dtype == np.int32 else np.empty(len(keys), np.int32)
            kernels.number_densely(keys, low, words, numbers, below)
            return numbers, below.tolist()
        ids = Ids()
        for chunk in chunked(keys):
            ids.add(chunk.astype(np.int64, copy=False))
        edges = ids.edges()
        assert edges.nodes.make_ids
        distinct, numbers = edges.nodes.make_ids(), np.concatenate(edges.chunks)
    counts = np.bincount(owners(distinct, splitters), minlength=len(splitters) + 1)
    return numbers, counts.cumsum().tolist()


def to_bytes(keys: Keys) -> list[Any]:
    """A type and buffers, for `from_bytes`."""
    if _are_integers(keys):
        return [keys.dtype.str, keys.data.cast("B") if len(keys) else b""]
    lengths = narrowed(pc.binary_length(keys).to_numpy())
    lengths = lengths.astype(np.min_scalar_type(lengths.max(initial=0)))
    first = np.frombuffer(keys.buffers()[1], np.int64)[keys.offset]
    text = memoryview(keys.buffers()[2] or b"")[first : first + int(lengths.sum())]
    return [*to_bytes(lengths), text]


def from_bytes(dtype: str, numbers: Any, text: Any = None) -> Keys:
    values = np.frombuffer(numbers, dtype)
    if text is None:
        return values
    bounds = np.concatenate([[0], values.cumsum(dtype=np.int64)])
    return _strings(bounds, text)


def _are_integers(keys: Keys) -> bool:
    return isinstance(keys, np.ndarray)


def _texts(fields: Fields) -> Any:
    bounds = np.concatenate([[0], (fields.ends - fields.starts).cumsum(dtype=np.int64)])
    text = np.empty(bounds[-1], np.uint8)
    kernels.copy_fields(fields.data, fields.starts, bounds, text)
    return _strings(bounds, text)


def _strings(bounds: Any, text: Any) -> Any:
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)


def _integers(names: list[str]) -> Keys:
    if all(map(INTEGER.fullmatch, names)):
        with suppress(OverflowError):
            return narrowed(np.array(list(map(int, names)), np.int64))
    return None


def _disguised(names: list[str]) -> Keys:
    values = disguised_integers(names)
    return None if values is None else narrowed(np.array(values, np.int64))


def _long(names: list[str]) -> Keys:
    """Text that sorts as the numbers do: by sign, then by length, then by digits."""
    if not all(map(INTEGER.fullmatch, names)):
        return None
    keys = (f"{len(name):04}{name}" for name in names)
    signed = [f"-{key.translate(_NINES)}" if key[4] == "-" else key for key in keys]
    return pa.array(signed, pa.large_string())


_KEYS: dict[IdKind, Callable[[list[str]], Keys]] = {
    IdKind.INTEGERS: _integers,
    IdKind.DISGUISED: _disguised,
    IdKind.LONG: _long,
}
