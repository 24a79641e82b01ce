"""The record of how a source was read."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

_NOTE = "%s: %s."
_log = logging.getLogger("rwt")


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    """What a source held, and how it was read. `rwt info` shows it."""

    nodes: int
    edges: int
    max_degree: int
    isolated_nodes: int
    format: str
    compression: str | None = None
    member: str | None = None
    """The file that was read from a zip archive."""
    delimiter: str | None = None
    header: bool | None = None
    columns: tuple[str | int, str | int] | None = None
    repeats_merged: int = 0
    """Rows or entries that name an edge again, in either direction."""
    loops_dropped: int = 0
    weights: str | None = None
    """Where the weights were read: a column or attribute, "values" or "count"."""
    weight_range: tuple[float, float] | None = None
    """The least and the greatest weight of an edge or an arc."""
    possible_weights: tuple[str | int, ...] = ()
    """Columns or attributes that hold numbers, but weren't taken for weights."""
    directed: bool = False
    """Whether direction counts: it was declared or asked for."""
    labels: int | None = None
    """How many different labels the nodes have."""
    direction_ignored: bool = False
    weights_ignored: bool = False
    """The source declares it, and an option left it out."""
    notes: tuple[str, ...] = ()
    """Doubts, which are also logged as warnings."""


def log_note(name: str, note: str) -> None:
    """Warn of a doubt about the source that has this name."""
    _log.warning(_NOTE, name, note)


@contextmanager
def each_note_once() -> Iterator[None]:
    """While many graphs are read, log a note only for the first, and count the rest at the end."""
    names: dict[object, list[object]] = {}

    def is_new(record: logging.LogRecord) -> bool:
        if record.msg != _NOTE or not isinstance(record.args, tuple):
            return True
        name, note = record.args
        names.setdefault(note, []).append(name)
        return len(names[note]) == 1

    _log.addFilter(is_new)
    try:
        yield
    finally:
        _log.removeFilter(is_new)
    for first, *others in (each for each in names.values() if each[1:]):
        _log.warning("The warning for %s also holds for %s more.", first, f"{len(others):,}")
