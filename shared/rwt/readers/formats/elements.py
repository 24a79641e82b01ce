"""Nested elements with attributes, as arrays. A call of Python for each would be most of the time.

A kernel for XML (`xml_tags`) and one for GML (`gml_tags`) find them.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.native.jit import inlined
from rwt.readers.building.weights import as_weights
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.tables.rows import Fields

MAX_DEPTH = 256
OUTSIDE = 2
"""The depth of a kernel's stack outside all elements, where a parent and a grandparent are 0."""
_PRIME = 0x100000001B3


@cache
def code(name: str) -> int:
    """A name as one number, as `extended` makes it letter by letter."""
    word = 0
    for byte in name.encode():
        word = (word ^ byte) * _PRIME % 2**64
    return word - (word >> 63 << 64)


@inlined
def extended(word: Any, byte: Any) -> Any:
    return (word ^ np.int64(byte)) * _PRIME


@dataclass
class Elements:
    """Those that start in a piece of the file."""

    data: NDArray[np.uint8]
    first_line: int
    first: int
    """How many elements came before. An element's number counts from the start of the file."""
    attributes: NDArray[np.int64]
    """In rows: each attribute's name, its element's index, and its value's start and end."""
    names: NDArray[np.int64]
    places: NDArray[np.int64]
    parents: NDArray[np.int64]
    parent_names: NDArray[np.int64]
    grandparents: NDArray[np.int64]

    def named(self, name: str, *parents: str) -> NDArray[np.intp]:
        """The indexes of these elements, if they are directly inside one of `parents`."""
        found = np.flatnonzero(self.names == code(name))
        if not len(found):
            return found
        inside = self.parent_names[found]
        return found[np.logical_or.reduce([inside == code(parent) for parent in parents])]

    def values(self, elements: Any, name: str) -> Fields:
        """An attribute of these elements. It is empty where it is absent."""
        spans: Any = np.zeros((2, len(self.names)), np.int32 if len(self.data) < 2**31 else int)
        if len(elements):
            chosen = np.flatnonzero(self.attributes[0] == code(name))
            owners, starts, ends = (row[chosen] for row in self.attributes[1:4])
            spans[0][owners], spans[1][owners] = starts, ends
        return Fields(self.data, spans[0][elements], spans[1][elements])

    def ids(self, elements: Any, kind: str, *names: str) -> Fields:
        """Attributes that every element must have, one element after another."""
        values = [self.values(elements, name) for name in names]
        for name, value in zip(names, values, strict=True):
            if (absent := value.starts == value.ends).any():
                raise self.problem(elements[absent.argmax()], f"{kind} lacks its {name}")
        starts = np.stack([value.starts for value in values], axis=1).ravel()
        return Fields(self.data, starts, np.stack([value.ends for value in values], axis=1).ravel())

    def weights(self, elements: Any, texts: Fields, unescaped: Any = str) -> Any:
        weights = texts.numbers(otherwise=np.inf)
        left = np.flatnonzero(np.isinf(weights))
        words = list(map(unescaped, texts.take(left).texts()))

        def problem(at: int, wanted: str) -> Unreadable:
            return self.problem(elements[left[at]], f"{quoted(words[at])} is not {wanted}")

        weights[left] = as_weights(words, problem)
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
