"""The elements of an XML file, a piece at a time.

Checking the text with expat alone takes half as long as igraph's whole reading. So the kernel
checks what a graph depends on: that tags match, and that attributes are whole.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any
from xml.etree import ElementTree

import numpy as np

from rwt.native.jit import inlined, kernel
from rwt.readers.formats.nested.elements import MAX_DEPTH, OUTSIDE, Elements, extended, skip_blanks
from rwt.readers.problems import Unreadable
from rwt.readers.text.tokens import PADDING

PIECE_BYTES = 2**20
TEXT = ""
"""Stands among an element's attributes for the text that follows its start tag."""
LESS, GREATER, SLASH, BANG, QUESTION, COLON, EQUALS, DASH, SQUARE, SQUARE_END = b"<>/!?:=-[]"
QUOTE, APOSTROPHE, SPACE = b"\"' "
BROKEN, MISMATCHED, TOO_DEEP = 1, 2, 3
_FAULTS = {
    BROKEN: "the XML is damaged (a tag is malformed)",
    MISMATCHED: "the XML is damaged (a tag closes another than the last that opened)",
    TOO_DEEP: f"its elements nest more than {MAX_DEPTH} deep",
}
u64 = np.uint64
ONE = u64(1)


def unescaped(text: str) -> str:
    """An attribute's value or an element's text, as it is meant."""
    if "&" not in text and "<" not in text:
        return text
    try:
        return ElementTree.fromstring(f"<a>{text}</a>").text or ""
    except ElementTree.ParseError:  # such as `AT&T`
        return text


def read_tags(blocks: Iterable[bytes]) -> Iterator[Elements]:
    """Each is valid until the next is asked for."""
    stack, room = np.zeros((2, OUTSIDE + MAX_DEPTH), np.int64), np.empty((9, 0), np.int64)
    pending, wanted, line, first, depth = bytearray(), 0, 1, 0, OUTSIDE
    pieces = (b[at : at + PIECE_BYTES] for b in blocks for at in range(0, len(b), PIECE_BYTES))
    for piece, following in pairwise(chain(pieces, [b""])):
        pending += piece
        if following and len(pending) < wanted:
            continue
        if not first and re.search(rb"<!ENTITY\s", pending[: 2**16]):
            raise Unreadable("it uses XML entities, which rwt doesn't expand")
        pending += bytes(PADDING)
        data = np.frombuffer(pending, np.uint8)
        if 3 * room.shape[1] < len(data):  # no element or attribute has fewer bytes
            room = np.empty((9, len(data) // 2), np.int64)
        done, n, n_attributes, depth, fault = _scan(data, not following, stack, depth, first, room)
        tags = Elements(data, line, first, list(room[5:, :n_attributes]), *room[:5, :n])
        line, first = tags.line_at(done), first + n
        if fault:
            raise Unreadable(_FAULTS[fault], line)
        if not following and depth > OUTSIDE:
            raise Unreadable("the XML is cut short: an element never closes", line)
        yield tags
        pending = pending[done:-PADDING]
        wanted = 2 * len(pending)  # so that a very long text isn't scanned again and again


@inlined
def _next_tag(data: Any, at: Any, size: Any) -> Any:
    """Passes over text, comments, CDATA, declarations and processing instructions."""
    while at < size:
        if data[at] == LESS:
            second, third = data[at + ONE], data[at + u64(2)]
            if second != BANG and second != QUESTION:
                break
            if second == QUESTION or third == DASH or third == SQUARE:  # noqa: SIM109 (compiles faster)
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
    """Its code, and where the blanks after it end. The padding after the data ends it too."""
    word: Any = 0
    while data[at] > GREATER or (DASH <= data[at] <= COLON and data[at] != SLASH):
        word = 0 if strip_prefix and data[at] == COLON else extended(word, data[at])
        at += ONE
    return word, skip_blanks(data, at)


@kernel
def _scan(
    data: Any, last: bool, stack: Any, depth: int, first: int, room: Any
) -> tuple[Any, int, int, int, int]:
    """Takes a tag with the text after it at a time, and stops before one that isn't all there.

    `room` has the rows of `Elements`: five for the elements, and four for their attributes.
    Returns the bytes read, the counts of elements and attributes, the depth, and any fault.
    """
    size = u64(len(data) - PADDING)
    count = n_attributes = fault = 0
    done, at = u64(0), _next_tag(data, u64(0), size)
    while at < size:
        done, closing, used = at, data[at + ONE] == SLASH, n_attributes
        name, at = _name(data, at + ONE + u64(closing), True)
        while data[at] > GREATER:
            key, at = _name(data, at, False)
            equals = data[at] == EQUALS
            at = skip_blanks(data, at + u64(equals))
            quote, start = data[at], at + ONE
            if not equals or (quote != QUOTE and quote != APOSTROPHE):
                name = 0
                break
            at = start
            while at < size and data[at] != quote and data[at] != LESS:
                at += ONE
            room[5, used], room[6, used], room[7, used], room[8, used] = key, count, start, at
            used += 1
            at = skip_blanks(data, at + u64(data[at] == quote))
        empty = data[at] == SLASH
        at += u64(empty)
        if at >= size:
            break
        if data[at] != GREATER or not name:
            fault = BROKEN
            break
        start = at + ONE
        at = _next_tag(data, start, size)
        if at + ONE >= size and not last:  # a last `<` may begin a comment
            break
        if closing:
            if stack[1, depth - 1] != name:
                fault = MISMATCHED
                break
            depth -= 1
            continue
        room[0, count], room[1, count], room[4, count] = name, done, stack[0, depth - 2]
        room[2, count], room[3, count] = stack[0, depth - 1], stack[1, depth - 1]
        if not empty:
            if depth == stack.shape[1]:
                fault = TOO_DEEP
                break
            stack[0, depth], stack[1, depth] = first + count, name
            room[5, used], room[6, used], room[7, used], room[8, used] = 0, count, start, at
            depth, used = depth + 1, used + 1
        count, n_attributes = count + 1, used
    return np.int64(done), count, n_attributes, depth, fault
