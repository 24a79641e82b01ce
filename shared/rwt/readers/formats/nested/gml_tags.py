"""GML's lists as elements, and their plain values as attributes. Keys count in lower case."""

from typing import Any

import numpy as np

from rwt.native.jit import inlined, kernel
from rwt.readers.formats.nested.elements import (
    MAX_DEPTH,
    OUTSIDE,
    Elements,
    count,
    extended,
    skip_blanks,
)
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.text.tokens import PADDING

OPEN, CLOSE, QUOTE, HASH, BACKSLASH, SPACE, LF, CR, A, Z = b'[]"#\\ \n\rAZ'
u64 = np.uint64
ONE = u64(1)


def read_elements(text: bytes) -> Elements:
    """A fifth row of `attributes` has the place of each key."""
    data = np.frombuffer(bytearray(text + bytes(PADDING)), np.uint8)
    stack = np.zeros((2, OUTSIDE + MAX_DEPTH), np.int64)
    lists = np.empty((5, count(data, "[")), np.int64)
    # The first pass only counts the attributes.
    n_attributes = _scan(data, stack, lists, np.empty((5, 0), np.int64))[2]
    attributes = np.empty((5, n_attributes), np.int64)
    done, n_lists, _, depth = _scan(data, stack, lists, attributes)
    found = Elements(data, 1, 0, list(attributes), *lists[:, :n_lists])
    if depth == stack.shape[1]:
        raise Unreadable(f"its lists nest {MAX_DEPTH} deep or more", found.line_at(done))
    if done < len(text):
        rest = text[done : done + 20].decode(errors="ignore").splitlines()[0]
        raise Unreadable(f"expected a key and a value at {quoted(rest)}", found.line_at(done))
    if depth > OUTSIDE:
        last = stack[0, depth - 1]
        raise Unreadable(f"it is cut short: {quoted(found.word_at(lists[1, last]))} never closes")
    return found


@inlined
def _word(data: Any, at: Any) -> tuple[Any, Any]:
    """Its code, and its end. The padding after the data ends it too."""
    word = np.int64(0)
    while data[at] > SPACE and data[at] != OPEN and data[at] != CLOSE and data[at] != QUOTE:
        word = extended(word, data[at] | 32 * (A <= data[at] <= Z))
        at += ONE
    return word, at


@inlined
def _closing_quote(data: Any, at: Any) -> Any:
    """A backslash escapes a quote, unless the line or the list ends there, as after a path."""
    while data[at]:
        if data[at] == QUOTE:
            after = at + ONE
            while 0 < data[after] <= SPACE and data[after] != LF and data[after] != CR:
                after += ONE
            if data[at - ONE] != BACKSLASH or data[after] < SPACE or data[after] == CLOSE:
                break
        at += ONE
    return at


@kernel
def _scan(data: Any, stack: Any, lists: Any, attributes: Any) -> tuple[Any, int, int, int]:
    """Stops at a fault. Returns the bytes read, the counts of lists and values, and the depth."""
    n_lists, used, depth = 0, 0, OUTSIDE
    done = skip_blanks(data, u64(0))
    while data[done] and depth < stack.shape[1]:
        at = done
        if data[at] == HASH:
            while data[at] and data[at] != LF and data[at] != CR:
                at += ONE
        elif data[at] == CLOSE and depth > OUTSIDE:
            depth, at = depth - 1, at + ONE
        else:
            key, at = _word(data, at)
            if at == done:
                break
            start = skip_blanks(data, at)
            if data[start] == OPEN:
                lists[0, n_lists], lists[1, n_lists] = key, done
                lists[2, n_lists], lists[3, n_lists] = stack[0, depth - 1], stack[1, depth - 1]
                lists[4, n_lists] = stack[0, depth - 2]
                stack[0, depth], stack[1, depth] = n_lists, key
                n_lists, depth, at = n_lists + 1, depth + 1, start + ONE
            else:
                quotes = u64(data[start] == QUOTE)
                end = _closing_quote(data, start + ONE) if quotes else _word(data, start)[1]
                if end == start or not data[end]:
                    break
                if used < attributes.shape[1] and depth > OUTSIDE:
                    attributes[0, used], attributes[1, used] = key, stack[0, depth - 1]
                    attributes[2, used], attributes[3, used] = start + quotes, end
                    attributes[4, used] = done
                used, at = used + (depth > OUTSIDE), end + quotes
        done = skip_blanks(data, at)
    return np.int64(done), n_lists, used, depth
