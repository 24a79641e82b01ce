"""Which layers a graph gets: those that its source declares, or that the options ask for."""

from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges
from rwt.readers.building.merging import ADD_UP, KEEP_ARCS, TAKE_LARGER
from rwt.readers.building.weights import AUTO, COUNT, unused_numbers
from rwt.readers.problems import Unreadable, listed, quoted


class LayerChoice(NamedTuple):
    """It is made before any rows are merged, so no weight or arc can switch a layer."""

    weights: str | None
    """Where the weights come from: a column or attribute, "values" or "count"."""
    directed: bool
    counted: bool
    """Whether each row weighs 1."""
    rule: int | None
    """For `merging.merge_layers`. None if the graph has neither layer."""


def choose_layers(edges: Edges, options: ReadOptions, notes: list[str]) -> LayerChoice:
    weights, counted = _choose_weights(edges, options)
    notes += unused_numbers(edges.weight_field, options)
    directed = _choose_direction(edges, options, notes)
    # Counts and "auto" read a list as a log, in which every row is an event of its own.
    is_log = (counted or options.weights == AUTO) and edges.directed is not None
    undirected = ADD_UP if is_log else TAKE_LARGER
    rule = KEEP_ARCS if directed else None if weights is None else undirected
    return LayerChoice(weights, directed, counted, rule)


def _choose_weights(edges: Edges, options: ReadOptions) -> tuple[str | None, bool]:
    asked, field = options.weights, edges.weight_field
    name = field.name if field else None
    if asked is False:
        return None, False
    if (asked == COUNT and not name) or (asked == AUTO and edges.weights is None):
        return COUNT, True
    if edges.weights is not None:
        return name or "values", False
    if asked is None or not edges.n_listed:
        return None, False
    if edges.directed is None:  # a matrix of truth values, whose entries all weigh 1
        return COUNT, True
    named = f"--weights names {quoted(asked)}, but " * (asked is not True)
    has = f"its edges have {listed(field.names, 12)}" if field and any(field.names) else ""
    lacks = "it has no such column, counting from 0" if type(asked) is int else "it has no weights"
    raise Unreadable(named + (has or lacks))


def _choose_direction(edges: Edges, options: ReadOptions, notes: list[str]) -> bool:
    if options.directed is None and edges.is_triangle():
        notes.append("read a matrix that fills one triangle as undirected; --directed reads arcs")
        return False
    if options.directed and edges.unordered:
        notes.append("it is undirected, so --directed changes nothing")
        return False
    return edges.directed is not False if options.directed is None else options.directed


def fill_missing(chunks: list[Floats]) -> int:
    """Give the weight 1 to the rows that have none, and count those rows."""
    counts = [np.count_nonzero(np.isnan(chunk)) for chunk in chunks]
    for at in filter(counts.__getitem__, range(len(chunks))):
        chunks[at] = np.nan_to_num(chunks[at], nan=1.0)
    return int(sum(counts))


def weight_notes(choice: LayerChoice, options: ReadOptions, missing: int, uneven: int) -> list[str]:
    """`missing` is from `fill_missing`, and `uneven` from `lists.Arcs`. Both add up over shards."""
    notes = [f"gave the weight 1 to the edges that have none ({missing:,})"] if missing else []
    if uneven and choice.rule == TAKE_LARGER and options.directed is None:
        notes.append(
            f"took the larger weight for the edges that are listed from both ends with different "
            f"weights ({uneven // 2:,}); --directed keeps both"
        )
    return notes
