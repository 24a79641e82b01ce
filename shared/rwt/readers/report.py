"""The record of how a source was read."""

import msgspec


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
    """The least and the greatest. None if all are equal, so that they don't count."""
    possible_weights: tuple[str | int, ...] = ()
    """Columns or attributes that might be weights, but weren't taken for them."""
    directed: bool = False
    """Whether direction counts: it was declared or asked for, and some arc has no reverse."""
    labels: int | None = None
    """How many different labels the nodes have."""
    direction_ignored: bool = False
    weights_ignored: bool = False
    """The source declares it, and an option left it out."""
    notes: tuple[str, ...] = ()
    """Doubts, which are also logged as warnings."""
