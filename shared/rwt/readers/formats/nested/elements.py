"""Nested elements with attributes, as arrays. A call of Python for each would be most of the time.

A kernel for XML (`xml_tags`) and one for GML (`gml_tags`) find them.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.native.jit import inlined, kernel
from rwt.readers.building.edges import interleave
from rwt.readers.building.weights import as_weights
from rwt.readers.problems import Unreadable
from rwt.readers.text.rows import Fields

MAX_DEPTH = 256
OUTSIDE = 2
"""The depth of a kernel's stack outside all elements, where a parent and a grandparent are 0."""
_SPACE = ord(" ")
_PRIME = 0x100000001B3


@lru_cache(1024)
def code(name: str) -> int:
    """A name as one number, as `extended` makes it letter by letter."""
    word = 0
    for byte in name.encode():
        word = (word ^ byte) * _PRIME % 2**64
    return word - (word >> 63 << 64)


@cache
def _codes(names: tuple[str, ...]) -> NDArray[np.int64]:
    return np.array(list(map(code, names)), np.int64)


@inlined
def extended(word: Any, byte: Any) -> Any:
    return (word ^ np.int64(byte)) * _PRIME


@inlined
def skip_blanks(data: Any, at: Any) -> Any:
    """The zeros that pad the data stop it."""
    while 0 < data[at] <= _SPACE:
        at += np.uint64(1)
    return at


@dataclass
class Elements:
    """Those that start in a piece of the file."""

    data: NDArray[np.uint8]
    first_line: int
    first: int
    """How many elements came before. An element's number counts from the start of the file."""
    attributes: list[NDArray[np.int64]]
    """In rows: each attribute's name, its element's index, and its value's start and end."""
    names: NDArray[np.int64]
    places: NDArray[np.int64]
    parents: NDArray[np.int64]
    parent_names: NDArray[np.int64]
    grandparents: NDArray[np.int64]

    def named(self, name: str, *parents: str) -> NDArray[np.intp]:
        """The indexes of these elements, if they are directly inside one of `parents`."""
        found = np.empty(len(self.names), np.int64)
        return found[: _find(self.names, self.parent_names, code(name), _codes(parents), found)]

    def values(self, elements: Any, name: str) -> Fields:
        """An attribute of these elements. It is empty where it is absent."""
        spans: Any = np.zeros((2, len(self.names)), np.int32 if len(self.data) < 2**31 else int)
        if len(elements):
            names, owners, starts, ends = self.attributes[:4]
            _look_up(names, owners, starts, ends, code(name), spans)
        return Fields(self.data, spans[0][elements], spans[1][elements])

    def ids(self, elements: Any, kind: str, *names: str) -> Fields:
        """One or two attributes that every element must have, one element after another."""
        values = [self.values(elements, name) for name in names]
        for name, value in zip(names, values, strict=True):
            if (absent := value.starts == value.ends).any():
                raise self.problem(elements[absent.argmax()], f"{kind} lacks its {name}")
        if len(values) == 1:
            return values[0]
        (_, *first), (_, *second) = values
        starts, ends = (interleave(a, b, a.dtype) for a, b in zip(first, second, strict=True))
        return Fields(self.data, starts, ends)

    def weights(self, elements: Any, texts: Fields, unescaped: Any = str) -> Any:
        weights = texts.numbers(otherwise=np.inf)
        if len(left := np.flatnonzero(np.isinf(weights))):
            words, places = list(map(unescaped, texts.take(left).texts())), self.places[elements]
            weights[left] = as_weights(words, lambda at: self.line_at(places[left[at]]))
        return weights

    def word_at(self, place: int) -> str:
        text = self.data[place : place + 200].tobytes().decode(errors="ignore")
        return re.split(r"[\s/>\[\"\0]", text)[0]

    def line_at(self, place: int) -> int:
        before = self.data[:place]
        return self.first_line + (count(before, "\n") or count(before, "\r"))

    def problem(self, element: Any, cause: str) -> Unreadable:
        return Unreadable(cause, self.line_at(self.places[element]))


def count(data: NDArray[np.uint8], mark: str) -> int:
    return int(np.count_nonzero(data == ord(mark)))


@kernel
def _find(names: Any, parent_names: Any, name: int, parents: Any, found: Any) -> int:
    size = 0
    for at in range(len(names)):
        if names[at] == name:
            found[size] = at
            for parent in parents:
                size += parent_names[at] == parent
    return size


@kernel
def _look_up(names: Any, owners: Any, starts: Any, ends: Any, name: int, spans: Any) -> None:
    for at in range(len(names)):
        if names[at] == name:
            spans[0, owners[at]], spans[1, owners[at]] = starts[at], ends[at]
