"""Decoding JSON a piece at a time, since Python's objects take ten times the room of their text."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import msgspec

from rwt.readers.problems import Unreadable

PIECE_BYTES = 2**17
_FIRST = re.compile(rb"\S")
_RAW = msgspec.json.Decoder(msgspec.Raw)
_NOT_A_NUMBER = re.compile(rb'("(?:[^"\\]++|\\.)*+")|(-?Infinity)|NaN')
_BETWEEN_ITEMS = re.compile(rb"[\]}]\s*(,)\s*[\[{]")


def standard(text: bytes) -> bytes:
    """Without the `NaN` and `Infinity` that Python writes, and JSON lacks."""
    if b"NaN" not in text and b"Infinity" not in text:
        return text
    return _NOT_A_NUMBER.sub(lambda m: m[1] or (b'"%b"' % m[2] if m[2] else b"null"), text)


@contextmanager
def decoding(text: bytes, line: int = 1) -> Iterator[None]:
    """Around a decoder of `text`, which begins at `line`."""
    try:
        yield
    except RecursionError as error:
        raise Unreadable("the JSON nests too deep") from error
    except msgspec.ValidationError as error:
        raise Unreadable(f"the JSON has an unexpected value ({error})") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        place = re.search(r" \(byte (\d+)\)", str(error))
        line += text.count(b"\n", 0, int(place[1]) if place else len(text) - 1)
        detail = re.sub(r"JSON is malformed: | \(byte.*", "", str(error)).lower()
        raise Unreadable(f"it is cut short or isn't standard JSON ({detail})", line) from error


def kind_of(value: msgspec.Raw) -> str:
    """The first character of a value that is still text: `{`, `[` or another."""
    found = _FIRST.search(value)
    return chr(found[0][0]) if found else " "


def is_plain_list(value: msgspec.Raw) -> bool:
    """Whether it is an array that doesn't begin with another, or with an object."""
    return bool(re.match(rb"\[\s*[^\s\[{]", value))


class Piece(NamedTuple):
    """Some thousands of the items of an array, or of the lines of a file."""

    items: list[Any]
    whole_items: Callable[[], list[Any]]
    """For messages: the items with all their keys, as `Raw` if they are text."""
    document: bytes = b""
    first_line: int = 1

    def text(self, at: int) -> str:
        return " ".join(msgspec.json.encode(self.whole_items()[at]).decode().split())

    def line(self, at: int) -> int | None:
        place = self.document.find(msgspec.json.encode(self.whole_items()[at]))
        return None if place < 0 else self.first_line + self.document.count(b"\n", 0, place)


Pieces = Callable[[Any], Iterator[Piece]]
"""Decodes the items as the given type."""


def array_pieces(array: msgspec.Raw, document: bytes, item: Any) -> Iterator[Piece]:
    """A comma between brackets is tried as a place to cut the array, whose syntax is sound.

    If the comma lies within an item or a string, the piece is no JSON, and a longer one is tried.
    """
    text, decoder = memoryview(array), msgspec.json.Decoder(list[item])
    start, size = 1, PIECE_BYTES
    while start < len(text):
        cut = _BETWEEN_ITEMS.search(text, start + size)
        end = cut.start(1) if cut else len(text) - 1
        piece = b"".join((b"[", text[start:end], b"]"))
        try:
            items = decoder.decode(piece)
        except msgspec.ValidationError as error:
            raise Unreadable(
                f"its edges aren't all alike ({str(error).partition(' - ')[0]})"
            ) from error
        except msgspec.DecodeError:
            if not cut:
                raise
            size = (end - start) * 5 // 4
        else:
            yield Piece(
                items, partial(msgspec.json.decode, piece, type=list[msgspec.Raw]), document
            )
            start, size = end + 1, PIECE_BYTES


def line_pieces(blocks: Iterable[bytes], item: Any) -> Iterator[Piece]:
    decoder, line = msgspec.json.Decoder(item), 1
    for block in map(standard, blocks):
        with decoding(block, line):
            items = decoder.decode_lines(block)
        yield Piece(items, partial(_RAW.decode_lines, block), block, line)
        line += block.count(b"\n")
