"""What is settled about a table before its pieces are read. It travels as JSON."""

from enum import IntEnum

import msgspec

from rwt.options import ReadOptions
from rwt.readers.building.lists import LayerChoice
from rwt.readers.formats.folders import Part
from rwt.readers.tables.layout import Layout

Splitters = list[int | str]


class IdKind(IntEnum):
    """How ids are told apart and sorted. A table has the first kind that fits all its ids."""

    INTEGERS = 0
    """Plain ones of 64 bits, which are their own keys. All other kinds have text for keys."""
    DISGUISED = 1
    """Such as `7.0`."""
    LONG = 2
    """Integers of any size."""
    TEXT = 3


class RetryHints(msgspec.Struct, frozen=True):
    """What an earlier attempt at the table has shown."""

    kind: IdKind = IdKind.INTEGERS
    whole: bool = False
    """Whether its files must be read from their starts, as they are not UTF-8."""


class Piece(msgspec.Struct, frozen=True, array_like=True):
    """Some whole parts, or a range of one: its row groups, or the lines that begin in its bytes."""

    parts: tuple[int, int]
    start: int = 0
    stop: int | None = None
    size: int = 0
    """About how many bytes it has as text."""
    room: int = 0
    """The most that its letters are expected to take."""


class SurveyedTable(msgspec.Struct, frozen=True):
    name: str
    options: ReadOptions
    parts: list[Part]
    """A single file is one part with no name."""
    layout: Layout
    choice: LayerChoice
    hints: RetryHints = RetryHints()
    pieces: list[Piece] = []
    splitters: Splitters = []

    @property
    def is_parquet(self) -> bool:
        return self.layout.dialect is None

    @property
    def shards(self) -> int:
        return len(self.splitters) + 1
