"""The tags of an XML file as arrays, since a call of Python for each is most of a parser's time.

expat checks every byte first, so the kernel only has to find things in XML that is well formed.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from rwt.native.jit import inlined, kernel
from rwt.readers.problems import Unreadable
from rwt.readers.tables import tokens
from rwt.readers.tables.rows import Fields

MAX_DEPTH = 256
PIECE_BYTES = 2**20
LESS, GREATER, SLASH, BANG, QUESTION, COLON, EQUALS, DASH, SQUARE, SQUARE_END = b"<>/!?:=-[]"
QUOTE, APOSTROPHE, SPACE = b"\"' "
TEXT = ""
"""Stands among an element's attributes for the text that follows its start tag."""
u64 = np.uint64
ONE = u64(1)


def code(name: str) -> int:
    """A name's length and last seven letters as one number, which tells ours apart."""
    return int.from_bytes(name.encode()[-7:], "big") | len(name) << 56


@dataclass
class Tags:
    """The elements that start in a piece of the file, and their attributes."""

    data: NDArray[np.uint8]
    first_line: int
    first: int
    """How many elements came before. An element's number counts from the start of the file."""
    attributes: NDArray[np.int64]
    """Four rows: each attribute's name, its element's index, and its value's start and end."""
    names: NDArray[np.int64]
    places: NDArray[np.int64]
    parents: NDArray[np.int64]
    parent_names: NDArray[np.int64]
    grandparents: NDArray[np.int64]

    def named(self, name: str, *parents: str) -> NDArray[np.intp]:
        """The indexes of these elements, if they are directly inside one of `parents`."""
        found = np.flatnonzero(self.names == code(name))
        inside = self.parent_names[found]
        return found[np.logical_or.reduce([inside == code(parent) for parent in parents])]

    def values(self, elements: Any, name: str) -> Fields:
        """An attribute of these elements. It is empty where it is absent."""
        chosen = np.flatnonzero(self.attributes[0] == code(name))
        spans = np.zeros((2, len(self.names)), np.int32)
        owners = self.attributes[1][chosen]
        spans[0][owners], spans[1][owners] = self.attributes[2][chosen], self.attributes[3][chosen]
        return Fields(self.data, spans[0][elements], spans[1][elements])

    def text(self, element: int, name: str) -> str:
        return unescaped(self.values([element], name).texts()[0])

    def name(self, element: int) -> str:
        start = self.places[element] + 1
        return re.split(r"[\s/>]", self.data[start : start + 40].tobytes().decode(errors="ignore"))[
            0
        ]

    def line(self, element: Any) -> int:
        return self.first_line + _line_ends(self.data[: self.places[element]].tobytes())


def unescaped(text: str) -> str:
    """An attribute's value or an element's text, as it is meant."""
    if "&" not in text and "<" not in text:
        return text
    try:
        return ElementTree.fromstring(f"<a>{text}</a>").text or ""
    except ElementTree.ParseError:  # it has an entity of a DTD, or `]]>`
        return text


def read_tags(blocks: Iterable[bytes]) -> Iterator[Tags]:
    stack = np.zeros((2, MAX_DEPTH + 3), np.int64)
    pending, wanted, line, count, depth = b"", 0, 1, 0, 2
    for piece, last in _checked(blocks):
        pending += piece
        if len(pending) < wanted and not last:
            continue
        data = np.frombuffer(bytearray(pending + bytes(tokens.PADDING)), np.uint8)
        elements = np.empty((5, len(pending) // 3 + 1), np.int64)
        attributes = np.empty((4, len(pending) // 3 + 1), np.int64)
        size, n, n_attributes, depth = _scan(data, last, stack, depth, count, elements, attributes)
        tags = Tags(data, line, count, attributes[:, :n_attributes], *elements[:, :n])
        if depth >= MAX_DEPTH + 2:
            raise Unreadable(f"its elements nest more than {MAX_DEPTH} deep", tags.line(-1))
        yield tags
        line, count = line + _line_ends(pending[:size]), count + n
        pending = pending[size:]
        wanted = 2 * len(pending)  # so that a very long text isn't scanned again and again


def _line_ends(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == tokens.LF)) or text.count(b"\r")


def _checked(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Pieces that expat has passed, each with whether it is the last."""

    def refuse_entities(*declaration: object) -> None:
        raise Unreadable("it uses XML entities, which rwt doesn't expand", parser.CurrentLineNumber)

    parser = expat.ParserCreate("utf-8")  # the blocks are decoded already, whatever the file says
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entities
    held = b""
    try:
        for number, block in enumerate(blocks):
            block = block if number else block.lstrip()
            for at in range(0, len(block), PIECE_BYTES):
                if held:
                    yield held, False
                held = block[at : at + PIECE_BYTES]
                parser.Parse(held)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"the XML is damaged or cut short ({expat.ErrorString(error.code)})"
        raise Unreadable(cause, error.lineno) from error
    yield held, True


@inlined
def _next_tag(data: Any, at: Any, size: Any) -> Any:
    """Passes over text, comments, CDATA, declarations and processing instructions."""
    while at < size:
        if data[at] == LESS:
            second, third = data[at + ONE], data[at + u64(2)]
            if second != BANG and second != QUESTION:
                break
            if second == QUESTION or third == DASH or third == SQUARE:  # noqa: SIM109
                mark = QUESTION if second == QUESTION else DASH if third == DASH else SQUARE_END
                at += u64(3 if second == QUESTION else 6)
                while at < size and not (
                    data[at] == GREATER
                    and data[at - ONE] == mark
                    and (second == QUESTION or data[at - u64(2)] == mark)
                ):
                    at += ONE
        at += ONE
    return at


@inlined
def _name(data: Any, at: Any, strip_prefix: bool) -> tuple[Any, Any]:
    """Its `code`, and its end. The padding after the data ends it too."""
    word, start = u64(0), at
    while data[at] > SPACE and data[at] != SLASH and data[at] != GREATER and data[at] != EQUALS:
        word = word << u64(8) | u64(data[at])
        at += ONE
        if strip_prefix and data[at - ONE] == COLON:
            word, start = u64(0), at
    return np.int64(word & u64(2**56 - 1) | (at - start) << u64(56)), at


@kernel
def _scan(
    data: Any, last: bool, stack: Any, depth: int, first: int, elements: Any, attributes: Any
) -> tuple[Any, int, int, int]:
    """Takes a tag with the text after it at a time, and stops before one that isn't all there.

    Returns the bytes read, the counts of elements and attributes, and the depth.
    """
    size = u64(len(data) - tokens.PADDING)
    count = n_attributes = 0
    done, at = u64(0), _next_tag(data, u64(0), size)
    while at < size and depth < MAX_DEPTH + 2:
        done, closing, used = at, data[at + ONE] == SLASH, n_attributes
        name, at = _name(data, at + ONE + u64(closing), True)
        while at < size and data[at] != GREATER:
            if data[at] <= SPACE or data[at] == SLASH:
                at += ONE
                continue
            attributes[0, used], at = _name(data, at, False)
            while at < size and data[at] != QUOTE and data[at] != APOSTROPHE:
                at += ONE
            quote, at = data[at], at + ONE
            attributes[1, used], attributes[2, used] = count, at
            while at < size and data[at] != quote:
                at += ONE
            attributes[3, used] = at
            used += 1
            at += ONE
        empty, start = data[at - ONE] == SLASH, at + ONE
        at = _next_tag(data, start, size)
        if at + ONE >= size and not last:  # a last `<` may begin a comment
            break
        if closing:
            depth = max(depth - 1, 2)
            continue
        elements[0, count], elements[1, count] = name, done
        elements[2, count], elements[3, count] = stack[0, depth - 1], stack[1, depth - 1]
        elements[4, count] = stack[0, depth - 2]
        if not empty:
            stack[0, depth], stack[1, depth] = first + count, name
            depth += 1
            attributes[0, used], attributes[1, used] = 0, count
            attributes[2, used], attributes[3, used] = start, at
            used += 1
        count, n_attributes = count + 1, used
    return np.int64(done), count, n_attributes, depth
