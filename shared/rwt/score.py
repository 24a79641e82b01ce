"""The score: how far apart two graphs' curves lie.

A **ruler** turns curves into a point, which is a row of numbers. The score is the sum of `term`
over those numbers, for one pair of graphs as for a whole collection.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Curves = Any
"""A record of curves, or an array of them."""

OWN_LABELS, LABEL_ROUND = 2.0, 0.25
_MEAN_ABS_NORMAL = math.sqrt(2 / math.pi)
_TINY = 1e-300  # makes 0 / 0 come out as 0


def term(a: Any, b: Any, relative: bool) -> Any:
    """One number's part of a score. It takes arrays too, and kernels compile it.

    The paper's RWTScore is the sum of the relative form over the iterations.

    >>> term(0.25, 0.75, relative=True), term(0.0, 0.0, relative=True)
    (0.5, 0.0)
    """
    return abs(a - b) / (a + b + _TINY) if relative else abs(a - b)


def share_term(a: Any, b: Any) -> Any:
    """Over two rows with equal totals, these add up as the plain terms do.

    What `b` has more of in some places, it has less of in others. So this is twice the shortfall,
    and the places where `a` is 0, which for labels are most, can be passed over.

    >>> share_term(0.75, 0.25) + share_term(0.25, 0.5) + share_term(0.0, 0.25)
    1.0
    """
    gap = a - b
    return abs(gap) + gap


class Ruler(ABC):
    relative: bool
    weight = 1.0
    """Of every term."""

    @abstractmethod
    def aspects(self, curves: Curves, iterations: int) -> dict[str, Floats]:
        """The point of the first iterations, in named parts."""

    @abstractmethod
    def noise(self, a: Curves, b: Curves, iterations: int) -> float:
        """The mean score of two samplings that have these spreads and no true difference."""

    @abstractmethod
    def alpha(self, nodes: float) -> float:
        """The highest score that is similar by default, for this many nodes with an edge."""


class RateRuler(Ruler):
    """The paper's score, as a mean over the curves."""

    relative = True

    def __init__(self, curves: int, offset: float) -> None:
        """`offset` is added to each rate, so that rates near 0 don't dominate."""
        self.weight, self._offset = 1 / curves, offset

    def aspects(self, curves: Curves, iterations: int) -> dict[str, Floats]:
        return {"termination": _flat(curves["rates"][..., :iterations]) + self._offset}

    def noise(self, a: Curves, b: Curves, iterations: int) -> float:
        both = np.s_[:, :iterations]
        gaps = _MEAN_ABS_NORMAL * np.hypot(a["spread"][both], b["spread"][both])
        sums = a["rates"][both] + b["rates"][both] + 2 * self._offset
        return float(np.minimum(gaps / (sums + _TINY), 1.0).sum(axis=-1).mean())

    def alpha(self, nodes: float) -> float:
        return 0.1


class FlowRuler(Ruler):
    """Weighted differences in termination, hubs, cohesion and lean. docs/method.md says why."""

    relative = False
    RATES, SINKS, HUBS = 1.0, 4.0, 0.25
    COHESION, LEAN, RISE = 1.0, 0.125, 1.0

    def aspects(self, curves: Curves, iterations: int) -> dict[str, Floats]:
        # Chance differences compound, so termination counts for less in each iteration.
        fading = 1 / (3 * np.arange(1, iterations + 1))
        rates, sinks = (
            _flat(curves[name][..., :iterations] * fading) for name in ("rates", "sinks")
        )
        lean = curves["lean"][..., :iterations]
        rise = lean.copy()
        rise[..., 1:] -= lean[..., :-1]
        return {
            "termination": np.concatenate([self.RATES * rates, self.SINKS * sinks], axis=-1),
            "hubs": self.HUBS * np.log(hub_ratio(curves))[..., None],
            "cohesion": self.COHESION * curves["cohesion"][..., :iterations],
            "lean": np.concatenate([self.LEAN * lean, self.RISE * rise], axis=-1),
        }

    def noise(self, a: Curves, b: Curves, iterations: int) -> float:
        gaps = np.hypot(*(side["heading_spread"][..., :iterations] for side in (a, b))).sum(axis=-1)
        return _MEAN_ABS_NORMAL * float(np.mean(gaps @ [self.COHESION, self.LEAN, self.RISE]))

    def alpha(self, nodes: float) -> float:
        return min(1.5, 0.3 + 9 / math.sqrt(max(nodes, 1)))


def mean_degree(curves: Curves) -> Any:
    """Of the nodes that have an edge. The highest of three thresholds is one less."""
    return curves["thresholds"][..., -1] + 1


def hub_ratio(curves: Curves) -> Any:
    """How much the degree at the end of an edge exceeds the mean. Both have 1 added."""
    return (curves["walker_degree"][..., 0, 0] + 1) / (mean_degree(curves) + 1)


def label_point(counts: NDArray[np.uint32]) -> Floats:
    """The share of nodes in each bucket. The rounds count less, being finer and noisier."""
    weights = np.array([OWN_LABELS] + [LABEL_ROUND] * (counts.shape[-2] - 1))
    totals = counts.sum(axis=-1)
    point = counts * (weights / np.maximum(totals, 1))[..., None]
    point[..., 0] += weights * (totals == 0)  # so that a graph without edges has the same total
    return _flat(point)


def _flat(tables: Floats) -> Floats:
    return tables.reshape(*tables.shape[:-2], tables.shape[-2] * tables.shape[-1])
