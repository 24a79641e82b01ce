"""Whether merged weights and directions count. The facts add up over any ranges of nodes."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rwt.graph import IN, OUT, read_only
from rwt.readers.building.lists import Lists
from rwt.readers.problems import Unreadable

ROUNDING = 1e-6
"""Two directions have the same weight if they differ by at most this share of the largest."""
NEGLIGIBLE = 2.0**-100
"""The share of the largest weight that stands for a weight of zero."""


class Wanted(NamedTuple):
    """What the source and the options ask for."""

    weighted: bool
    directed: bool | None
    """None if a matrix must show it."""
    counted: bool
    """The weights are counts of rows, which never mirror each other."""

    @property
    def layered(self) -> bool:
        return self.weighted or self.directed is not False


class Facts(NamedTuple):
    arcs: int
    one_way: int
    low: float = 1.0
    high: float = 1.0
    gap: float = 0.0
    listed_weight: float | None = None
    """That of each arc as it was listed, if it is the same for all."""


class Ruling(NamedTuple):
    directed: bool = False
    common_weight: float = 1.0
    share: float = 0.0
    """Of a merged weight, the part that is the edge's. 0 if the weights don't count."""
    for_zero: float = 0.0
    """What takes the place of a weight of zero, if there may be one."""


def facts_of(lists: Lists, wanted: Wanted) -> Facts:
    arcs = len(lists.neighbours)
    if lists.directions is None or not arcs:
        return Facts(arcs, 0)
    one_way = int(np.count_nonzero(lists.directions != OUT | IN))
    if not wanted.weighted:
        return Facts(arcs, one_way)
    low, high = float(lists.weights.min()), float(lists.weights.max())
    least, largest = sorted((low, high), key=abs)
    listed = None
    if low == high:
        listed = {0: high / 2, arcs: high}.get(one_way)
    elif largest == 2 * least and not wanted.counted:
        merged = np.where(lists.directions == OUT | IN, largest, least)
        listed = least if np.array_equal(lists.weights, merged) else None
    return Facts(arcs, one_way, low, high, float(lists.gap), listed)


def added_facts(parts: Iterable[Facts]) -> Facts:
    found = [part for part in parts if part.arcs] or [Facts(0, 0)]
    arcs, one_way, lows, highs, gaps, listed = zip(*found, strict=True)
    same = listed[0] if len(set(listed)) == 1 else None
    return Facts(sum(arcs), sum(one_way), min(lows), max(highs), max(gaps), same)


def rule_on(facts: Facts, wanted: Wanted) -> Ruling:
    """From the facts of the whole graph."""
    arcs, one_way, low, high, gap, listed = facts
    if not (wanted.weighted and arcs):
        return Ruling(bool(one_way) and wanted.directed is not False)
    largest = max(abs(low), abs(high))
    if not math.isfinite(largest):
        raise Unreadable("its weights add up to more than a number can hold; scale them down")
    symmetric = gap <= ROUNDING * largest
    if symmetric and wanted.directed is None and 2 * one_way < arcs:
        one_way = 0  # rounding left a speck on one side
    directed = bool(one_way) and wanted.directed is not False
    # A source that lists every edge from both its ends gives each weight twice.
    share = 0.5 if symmetric and not wanted.counted and not one_way else 1.0
    if low == high:
        return Ruling(directed, high * share or 1.0)
    if listed is not None and not wanted.counted:
        return Ruling(directed, listed)
    for_zero = max(NEGLIGIBLE * largest * share, math.ulp(0)) if low * share <= 0 else 0.0
    return Ruling(directed, 1.0, share, for_zero)


def ruled_layers(weights: Any, directions: Any, ruling: Ruling) -> tuple[Any, Any]:
    """The weights, which are changed in place, and the directions, as a graph has them."""
    if ruling.share not in (0, 1):
        weights *= ruling.share
    if ruling.for_zero and not weights.all():
        weights[weights == 0] = ruling.for_zero
    return (
        read_only(weights) if ruling.share else None,
        read_only(directions) if ruling.directed else None,
    )
