"""Ids as keys, which sort as `building.ids` sorts the ids: NumPy integers, or Arrow text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rwt.arrays import Array, Bytes, Ints, Ints32, Mask
from rwt.native.jit import kernel
from rwt.readers.building import csr
from rwt.readers.building.edges import interleave
from rwt.readers.building.ids import INTEGER, Chunk
from rwt.readers.building.interning import Interner
from rwt.readers.pieces.table import IdKind, Splitters
from rwt.readers.tables.gathering import disguised_integers
from rwt.readers.text.values import MISSING, Fields

Texts: TypeAlias = pa.LargeStringArray
Keys: TypeAlias = Array | Texts
BLOCK = 1024  # keys that stay in the cache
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
    chunks = list(chunks) if kind is IdKind.INTEGERS else chunks
    if kind is IdKind.INTEGERS and not any(isinstance(chunk, Fields) for chunk in chunks):
        return Ends(np.concatenate([np.empty(0, np.int32), *chunks]))
    places, texts = _interned(
        c if isinstance(c, Fields) else _as_fields(pa.array(c).cast(pa.large_string()))
        for c in chunks
    )
    texts = pc.utf8_trim(texts, _SPACES)
    if kind is IdKind.TEXT:
        return Ends(places, texts)
    names = texts.to_pylist()
    if kind <= IdKind.DISGUISED and (values := disguised_integers(names)) is not None:
        fitting, names = IdKind.DISGUISED, list(map(str, values))
    else:
        fitting = IdKind.LONG if all(map(INTEGER.fullmatch, names)) else IdKind.TEXT
    if fitting is not kind:
        raise WrongKindError(fitting)
    keys = (f"{len(name):04}{name}" for name in names)  # they sort by sign, length and digits
    signed = [f"-{key.translate(_NINES)}" if key[4] == "-" else key for key in keys]
    return Ends(places, pa.array(signed, pa.large_string()))


def odd_ids(texts: Texts, header: Sequence[str]) -> list[str]:
    """The few ids that checks of the whole table may refuse or warn of."""
    known = texts.filter(pc.is_in(texts, pa.array(["", *MISSING, *header], pa.large_string())))
    marked = (texts.filter(pc.match_substring(texts, mark))[:3] for mark in ("E+", " # "))
    return list(pa.concat_arrays([known, *marked]).to_pylist())


def owners(keys: Keys, splitters: Splitters) -> Array:
    """The shard of each key."""
    found = np.zeros(len(keys), np.uint16)
    if isinstance(keys, np.ndarray):
        _find_owners(keys, np.array(splitters, np.int64), found)
    elif splitters:
        marks = pa.array(splitters, pa.large_string())
        for bit in reversed(range(len(splitters).bit_length())):  # all search by halves at once
            tried = np.minimum(found + (1 << bit), len(splitters))
            above = pc.greater_equal(keys, marks.take(tried - 1))
            found = np.where(above.to_numpy(zero_copy_only=False), tried, found)
    return found


@kernel
def _find_owners(keys: Array, splitters: Ints, owners: Array) -> None:
    """How many splitters are at most each key. Comparing with all beats searching among a few."""
    for start in range(0, len(keys), BLOCK):
        some, counts = keys[start : start + BLOCK], owners[start : start + BLOCK]
        counts[:] = 0
        for splitter in splitters:
            for at in range(np.uint64(len(some))):
                counts[at] += some[at] >= splitter


def close_gaps(numbers: Ints32, span: int) -> Mask:
    """Number anew, in place and in the same order. Returns which of the old numbers were used."""
    used = np.zeros(span, bool)
    used[numbers] = True
    csr.renumber(numbers, used.cumsum(dtype=np.int32) - 1)
    return used


def number_texts(parts: Sequence[Ends]) -> tuple[list[Ints32], Texts]:
    """Each part's ends as their ranks among the distinct ids, and those ids in any order."""
    places, texts = _interned(_as_fields(part.texts) for part in parts)
    ranks = pc.rank(texts).to_numpy().astype(np.int32) - 1
    own_ranks = np.split(ranks[places], np.cumsum([len(part.texts or ()) for part in parts[:-1]]))
    return [own.take(part.values) for own, part in zip(own_ranks, parts, strict=True)], texts


def _interned(chunks: Iterable[Fields]) -> tuple[Ints32, Texts]:
    table = Interner()
    places = np.concatenate([np.empty(0, np.int32), *map(table.numbers, chunks)])
    data, starts, ends = table.fields()
    # Arrow's texts lie end to end, so what lies between two of ours counts as a text too.
    lengths = np.diff(interleave(starts, ends, np.int64), prepend=0)
    return places, texts_from(lengths, data).take(np.arange(1, len(lengths), 2))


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
