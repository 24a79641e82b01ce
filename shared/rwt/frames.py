"""The one way in which rwt lays arrays out as bytes: in files, in Redis and in fingerprints.

A frame is the size of its head (uint32, little-endian), the head, and the arrays' bytes. Zeros pad
the head and each array to a multiple of 8 bytes, so frames can lie end to end. The head is
MessagePack: `[extra, entries]`, where an array's entry is nil or `[dtype, shape, is_constant]`.
Of a constant array, only one element is stored.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rwt.arrays import Array, Buffer

_ALIGNMENT = 8
_SIZE_BYTES = 4
_PADDING = memoryview(bytes(_ALIGNMENT))
_HEAD = msgspec.msgpack.Decoder(tuple[object, list[tuple[str, tuple[int, ...], bool] | None]])


class Frame(NamedTuple):
    arrays: list[Any]
    """Read-only views of the buffer, with None wherever None was given."""
    extra: Any
    """Small values that came with the arrays, as MessagePack decodes them."""


def constant_array(value: np.generic, length: int) -> Array:
    """A read-only view that repeats one value: `np.broadcast_to` in a tenth of the time."""
    return np.ndarray(length, value.dtype, value.tobytes(), strides=(0,))


def is_constant(array: Array) -> bool:
    """Whether `array` is a view that repeats one value. Kernels take no such view."""
    return array.strides == (0,) and len(array) > 0


def encode_frame(arrays: Iterable[Array | None], extra: object = None) -> list[memoryview]:
    """Parts to be written one after another. No contiguous array is copied.

    >>> decode_frame(b"".join(encode_frame([np.arange(3), None], "three")))
    Frame(arrays=[array([0, 1, 2]), None], extra='three')
    """
    entries: list[object] = []
    parts: list[memoryview] = []
    for array in arrays:
        constant = array is not None and is_constant(array)
        entries.append(None if array is None else (array.dtype.str, array.shape, constant))
        if array is not None and array.size:
            parts += _padded(np.ascontiguousarray(array[:1] if constant else array).data.cast("B"))
    head = msgspec.msgpack.encode((extra, entries))
    return _padded(memoryview(len(head).to_bytes(_SIZE_BYTES, "little") + head)) + parts


def decode_frames(buffer: Buffer | Array) -> Iterator[Frame]:
    """The frames that lie end to end in `buffer`. Bytes that are no frame raise `ValueError`."""
    data, at = np.frombuffer(buffer, np.uint8).data.toreadonly(), 0
    while at < len(data):
        start = at + _SIZE_BYTES
        at = start + int.from_bytes(data[at:start], "little")
        arrays: list[Array | None] = []
        try:
            extra, entries = _HEAD.decode(data[start:at])
            for entry in entries:
                if entry is None:
                    arrays.append(None)
                    continue
                dtype, shape, constant = entry
                at += -at % _ALIGNMENT
                array = np.ndarray(1 if constant else shape, _plain(dtype), data, at)
                at += array.nbytes
                arrays.append(np.broadcast_to(array, shape) if constant else array)
        except (msgspec.DecodeError, TypeError) as error:
            raise ValueError("The bytes are not a whole frame of arrays.") from error
        at += -at % _ALIGNMENT
        yield Frame(arrays, extra)


def decode_frame(buffer: Buffer | Array) -> Frame:
    (frame,) = decode_frames(buffer)
    return frame


def _padded(part: memoryview) -> list[memoryview]:
    missing = -len(part) % _ALIGNMENT
    return [part, _PADDING[:missing]] if missing else [part]


def _plain(dtype: str) -> str:
    if dtype[1:2] not in ("b", "i", "u", "f"):  # an array of objects would hold raw pointers
        raise TypeError(dtype)
    return dtype
