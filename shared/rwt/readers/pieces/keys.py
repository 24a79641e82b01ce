"""Ids as keys, which sort as `building.ids` sorts the ids: NumPy integers, or Arrow text."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rwt.arrays import Array, Bytes, Ints32
from rwt.readers.building import csr
from rwt.readers.building.edges import chunked
from rwt.readers.building.ids import INTEGER, Chunk, narrowed
from rwt.readers.building.interning import Interner
from rwt.readers.pieces import kernels
from rwt.readers.pieces.table import IdKind, Splitters
from rwt.readers.tables.spelling import disguised_integers
from rwt.readers.text.rows import Fields
from rwt.readers.text.values import MISSING

Texts: TypeAlias = pa.LargeStringArray
Keys: TypeAlias = Array | Texts
DENSE_SPAN = 64  # integers are numbered through a bitmap if they span this many for each, at most
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_NINES = str.maketrans("0123456789", "9876543210")


class WrongKindError(Exception):
    def __init__(self, fitting: IdKind) -> None:
        self.fitting = fitting


class Ends(NamedTuple):
    """Rows' endpoints: integer keys themselves, or else places among `texts`."""

    values: Array
    texts: Texts | None = None


def as_keys(chunks: Iterable[Chunk], kind: IdKind) -> Ends:
    """Raises `WrongKindError` if some id needs a later kind."""
    if kind >= IdKind.LONG:
        return _converted(chunks, kind)
    plain = np.int32 if kind is IdKind.DISGUISED else np.integer
    parts = [
        c
        if isinstance(c, np.ndarray) and np.issubdtype(c.dtype, plain)
        else _converted([c], kind)[0]
        for c in chunks
    ]
    return Ends(np.concatenate([np.empty(0, np.int32), *parts]))


def _converted(chunks: Iterable[Chunk], kind: IdKind) -> Ends:
    places, texts = _interned(
        c if isinstance(c, Fields) else _as_fields(pa.array(c).cast(pa.large_string()))
        for c in chunks
    )
    texts = pc.utf8_trim(texts, _SPACES)
    if kind is IdKind.TEXT:
        return Ends(places, texts)
    names = texts.to_pylist()
    if (keys := _numbers(names, kind)) is None:
        later = (k for k in IdKind if k > kind and _numbers(names, k) is not None)
        raise WrongKindError(next(later, IdKind.TEXT))
    return Ends(keys[places]) if isinstance(keys, np.ndarray) else Ends(places, keys)


def _numbers(names: list[str], kind: IdKind) -> Keys | None:
    """The keys, if the names are all numbers of this kind."""
    if kind is IdKind.DISGUISED:
        values = disguised_integers(names)
        return None if values is None else narrowed(np.array(values, np.int64))
    if kind is IdKind.TEXT or not all(map(INTEGER.fullmatch, names)):
        return None
    if kind is IdKind.LONG:  # text that sorts by sign, then by length, then by digits
        keys = (f"{len(name):04}{name}" for name in names)
        signed = [f"-{key.translate(_NINES)}" if key[4] == "-" else key for key in keys]
        return pa.array(signed, pa.large_string())
    with suppress(OverflowError):
        return narrowed(np.array(list(map(int, names)), np.int64))
    return None


def odd_ids(texts: Texts, header: Sequence[str]) -> list[str]:
    """The few ids that checks of the whole table may refuse or warn of."""
    known = texts.filter(pc.is_in(texts, pa.array(["", *MISSING, *header], pa.large_string())))
    marked = (texts.filter(pc.match_substring(texts, mark))[:3] for mark in ("E+", " # "))
    return list(pa.concat_arrays([known, *marked]).to_pylist())


def owners(keys: Keys, splitters: Splitters) -> Array:
    """The shard of each key."""
    found = np.zeros(len(keys), np.uint16)
    if isinstance(keys, np.ndarray):
        kernels.find_owners(keys, np.array(splitters, np.int64), found)
    elif splitters:
        marks = pa.array(splitters, pa.large_string())
        for bit in reversed(range(len(splitters).bit_length())):  # all search by halves at once
            tried = np.minimum(found + (1 << bit), len(splitters))
            above = pc.greater_equal(keys, marks.take(tried - 1))
            found = np.where(above.to_numpy(zero_copy_only=False), tried, found)
    return found


def number_integers(keys: Array, splitters: Sequence[int]) -> tuple[Ints32, list[int]]:
    """Each key's place among the distinct ones, and how many of those lie below each splitter.

    The last count is of all. The keys may be overwritten.
    """
    low, high = (int(keys.min()), int(keys.max())) if len(keys) else (0, 0)
    if high - low > DENSE_SPAN * len(keys):
        table = Interner()
        places = np.concatenate([table.integers(chunk) for chunk in chunked(keys)])
        ranks, below = _ranked(table.words(), list(splitters))
        csr.renumber(places, ranks)
        return places, below
    marks = [min(max(mark - low, 0), high - low + 1) for mark in splitters]
    counts = np.array([*marks, high - low + 1], np.int64)
    words = np.zeros(((high - low + 1) // 64 + 1, 2), np.uint64)
    numbers = keys if keys.dtype == np.int32 else np.empty(len(keys), np.int32)
    kernels.number_densely(keys, low, words, numbers, counts)
    return numbers, counts.tolist()


def number_texts(parts: Sequence[Ends], splitters: Splitters) -> tuple[Ints32, list[int]]:
    """As `number_integers`, for the parts one after another."""
    places, texts = _interned(_as_fields(part.texts) for part in parts)
    ranks, below = _ranked(texts, splitters)
    csr.renumber(places, ranks)
    numbers, start = np.concatenate([part.values for part in parts]), 0
    for values, own_texts in parts:
        csr.renumber(numbers[start : start + len(values)], places)
        places, start = places[len(own_texts or ()) :], start + len(values)
    return numbers, below


def _ranked(distinct: Keys, splitters: Splitters) -> tuple[Ints32, list[int]]:
    order = distinct.argsort() if isinstance(distinct, np.ndarray) else _text_order(distinct)
    ranks = np.empty(len(distinct), np.int32)
    ranks[order] = np.arange(len(distinct), dtype=np.int32)
    counts = np.bincount(owners(distinct, splitters), minlength=len(splitters) + 1)
    return ranks, counts.cumsum().tolist()


def _text_order(texts: Texts) -> Array:
    """Sorts by eight bytes of each text. Arrow's own sort is slower, so it gets only the ties."""
    extremes = [text.encode() for text in pc.min_max(texts).as_py().values() if text is not None]
    shared = len(os.path.commonprefix(extremes))  # noqa: RUF071 - these are not paths
    words = np.empty(len(texts), np.uint64)
    kernels.leading_words(_as_fields(texts), shared, words)
    order = words.byteswap(inplace=True).argsort()
    repeats = np.diff(words[order]) == 0
    tied = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
    order[tied] = order[tied][pc.sort_indices(texts.take(order[tied])).to_numpy()]
    return order


def _interned(chunks: Iterable[Fields]) -> tuple[Ints32, Texts]:
    table = Interner()
    places = np.concatenate([np.empty(0, np.int32), *map(table.numbers, chunks)])
    data, starts, ends = table.fields()
    text = np.empty((ends - starts).sum(), np.uint8)
    kernels.copy_fields(data, starts, np.append(0, (ends - starts).cumsum()), text)
    return places, texts_from(ends - starts, text)


def text_arrays(texts: Texts) -> tuple[Array, Bytes]:
    """The texts' lengths, in as few bytes as hold them, and their bytes."""
    lengths = pc.binary_length(texts).to_numpy()
    text = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[: lengths.sum()]
    return lengths.astype(np.min_scalar_type(lengths.max(initial=0))), text


def texts_from(lengths: Array, text: Bytes) -> Texts:
    buffers = [None, pa.py_buffer(np.append(0, lengths.cumsum(dtype=np.int64))), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_string(), len(lengths), buffers)


def _as_fields(texts: Texts) -> Fields:
    lengths, text = text_arrays(texts)
    bounds = np.append(0, lengths.cumsum(dtype=np.int64))
    bounds = bounds.astype(np.int32) if bounds[-1] < 2**31 else bounds
    return Fields(np.append(text, np.zeros(8, np.uint8)), bounds[:-1], bounds[1:])
