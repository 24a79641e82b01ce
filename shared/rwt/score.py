"""The score: how far apart two signatures lie. Every use of it goes through this module.

A **metric** turns a walk's curves into a **point**, which is a row of numbers. A layer's score is
the sum of `term` over those numbers, or `label_score` for labels, and `with_layer` combines the
layers. These three take numbers, arrays or vector lanes, and the kernels compile them.
"""

import math
from abc import ABC, abstractmethod
from typing import TypeVar

import numpy as np

from rwt.arrays import Array, Floats
from rwt.options import MAX_ITERATIONS, WalkOptions

Curves = Array
"""A record of curves (see `rwt.walk.record`), or an array of them."""
Numbers = TypeVar("Numbers", float, Floats)

_MEAN_ABS_NORMAL = math.sqrt(2 / math.pi)
_TINY = 1e-300  # makes 0 / 0 come out as 0


def term(a: Numbers, b: Numbers, relative: bool) -> Numbers:
    """One number's part of a score. The paper's RWTScore is the sum of the relative form.

    >>> term(0.25, 0.75, relative=True), term(0.0, 0.0, relative=True)
    (0.5, 0.0)
    """
    return abs(a - b) / (a + b + _TINY) if relative else abs(a - b)


def label_score(total_a: Numbers, total_b: Numbers, overlap: Numbers) -> Numbers:
    """The sum of `term` over all labels' shares. `overlap` sums the lesser of each two."""
    return total_a + total_b - 2 * overlap


def with_layer(
    score: Numbers, layers: Numbers, layer_score: Numbers, is_shared: Numbers, takes_mean: bool
) -> Numbers:
    """The `score` of so many `layers`, with one more. One that isn't shared has a score of 0.

    >>> with_layer(1.0, 1.0, 3.0, 1.0, takes_mean=False), with_layer(1.0, 1.0, 3.0, 1.0, True)
    (3.0, 2.0)
    """
    if takes_mean:
        return score + (layer_score - score) * is_shared / (layers + is_shared)
    is_higher = layer_score > score
    return layer_score * is_higher + score * (1 - is_higher)


class Metric(ABC):
    """How one version of a method is scored."""

    relative = False
    takes_mean = False
    """Whether the score is the mean of the layers' scores, and not the highest."""
    weight = 1.0
    """Of every term."""
    layer_weight = 1.0
    """Of the terms of weights and direction."""
    most_iterations = MAX_ITERATIONS
    """How many of a signature's iterations its point reads."""
    most_growth, noise_share = 1, 0.3
    """A noisy graph gets up to that many times as many runs, which aim to bring the noise below
    this share of the default alpha."""

    def growth(self, plain: Curves, iterations: int) -> Floats:
        """How many times as many runs a graph needs, from the plain record of its first ones."""
        nodes = float(connected_nodes(plain))
        share = self.noise(plain, plain, iterations, nodes) / self.alpha(nodes)
        return np.asarray(min((share / self.noise_share) ** 2, self.most_growth))

    @abstractmethod
    def aspects(self, curves: Curves, plain: Curves, iterations: int) -> dict[str, Floats]:
        """The points of one walk's `curves`, in named parts. `plain` has the graphs' sizes."""

    def label_weights(self, edges: Floats) -> Floats:
        """Graphs x rounds: what the shares of a round's labels add up to."""
        return np.empty((len(edges), 0))

    @abstractmethod
    def noise(self, a: Curves, b: Curves, iterations: int, nodes: float) -> float:
        """The mean score of two samplings that have these errors and no true difference."""

    @abstractmethod
    def alpha(self, nodes: float) -> float:
        """The highest score that is similar by default, for this many nodes with an edge."""


class RateMetric(Metric):
    """The paper's score, as a mean over the curves."""

    relative = True

    def __init__(self, curves: int, offset: float, most_growth: int = 1) -> None:
        """`offset` is added to each rate, so that rates near 0 don't dominate."""
        self.weight, self._offset, self.most_growth = 1 / curves, offset, most_growth

    def aspects(self, curves: Curves, plain: Curves, iterations: int) -> dict[str, Floats]:
        return {"termination": _flat(curves["rates"][..., :iterations]) + self._offset}

    def noise(self, a: Curves, b: Curves, iterations: int, nodes: float) -> float:
        both = np.s_[:, :iterations]
        gaps = _MEAN_ABS_NORMAL * np.hypot(a["spread"][both], b["spread"][both])
        sums = a["rates"][both] + b["rates"][both] + 2 * self._offset
        return float(np.minimum(gaps / (sums + _TINY), 1.0).sum(axis=-1).mean())

    def alpha(self, nodes: float) -> float:
        return 0.1


class FlowMetric(Metric):
    """The start of the walk and its end, which don't depend on the size. See docs/method.md."""

    layer_weight = 0.75  # two draws of one model differ more in these layers
    most_iterations, most_growth = 10, 16
    MOST_CROWDING, ONE_HUBS_ERRORS, NODES_OF_FEW_LANES = 0.0025, 0.02, 1_200
    ISOLATED = 0.01  # just so that a score of 0 means as many nodes
    HUBS, FIRST_STEP = 0.1, 3.0
    NEAR_COHESION, NEAR_LEAN = 0.75, 2.0
    FAR_COHESION, FAR_LEAN = 7.0, 0.5
    AGREEMENT_FLOOR = 0.15  # more communities than this stands for count as many
    LEAST_PULL, FREEZING = 0.15, 12
    RISE, SMALL_NODES = 0.75, 200
    OWN_LABELS, LABEL_PAIRS, LABEL_ROUND, SMALL_EDGES = 1.5, 0.5, 0.2, 64

    def growth(self, plain: Curves, iterations: int) -> Floats:
        """More than one only if a few hubs hold most of the edges, and so their headings decide.

        The noise of one run is then itself too noisy to go by. It takes arrays of records too.
        """
        frozen = 0.1 + np.minimum(plain["far"][..., 0], 1) ** self.FREEZING
        few_lanes = np.minimum(connected_nodes(plain) / self.NODES_OF_FEW_LANES, 1)
        crowding = plain["crowding"][..., 0, 0] * frozen * few_lanes / self.MOST_CROWDING
        has_several = plain["errors"][..., :4].sum(axis=-1) > self.ONE_HUBS_ERRORS
        return np.asarray(np.minimum(crowding**2 * has_several, self.most_growth))

    def aspects(self, curves: Curves, plain: Curves, iterations: int) -> dict[str, Floats]:
        cohesion, lean = curves["near"][..., 0, 1:2], curves["near"][..., 1, 1:2]  # in iteration 2
        far_cohesion, far_lean, _ = np.split(curves["far"], 3, axis=-1)
        # Fewer iterations count for as much as ten.
        fading = 1 / np.arange(1, self.most_iterations + 1)
        scale = sum(fading) / sum(fading[:iterations])
        connected = connected_nodes(plain)
        # In a small graph the way between is short and free of noise, and tells much.
        rise = np.diff(curves["near"][..., 1, 1:]) / (1 + connected[..., None] / self.SMALL_NODES)
        isolated = np.zeros_like(far_lean)
        isolated[..., 0] = 1 - connected / np.maximum(plain["n_nodes"], 1)
        hubs = np.log(hub_ratio(curves))[..., None]
        parts = {
            "termination": [scale * _termination(curves, iterations), self.ISOLATED * isolated],
            "hubs": [self.HUBS * hubs, self.FIRST_STEP * curves["near"][..., 0]],
            "triangles": [self.NEAR_COHESION * cohesion, self.NEAR_LEAN * lean.clip(0)],
            "communities": [
                self.FAR_COHESION * far_cohesion,
                np.log(np.hypot(self._agreement(curves), self.AGREEMENT_FLOOR)),
                self.RISE * rise,
                self.FAR_LEAN * far_lean.clip(0),
            ],
            "sides": [self.FAR_LEAN * (-far_lean).clip(0)],
        }
        return {name: np.concatenate(each, axis=-1) for name, each in parts.items()}

    def _agreement(self, curves: Curves) -> Floats:
        """Headings that hardly pull, as in a clique, agree only by chance."""
        cohesion, agreement = curves["far"][..., :1], curves["far"][..., 2:]
        return np.asarray(agreement.clip(0, (cohesion / self.LEAST_PULL) ** 2))

    def label_weights(self, edges: Floats) -> Floats:
        # Refined labels differ between any two large graphs, and one edit changes many of them.
        refined = self.LABEL_ROUND * self.SMALL_EDGES / edges.clip(self.SMALL_EDGES)
        return np.stack(np.broadcast_arrays(self.OWN_LABELS, self.LABEL_PAIRS, *[refined] * 3), -1)

    def noise(self, a: Curves, b: Curves, iterations: int, nodes: float) -> float:
        agreement = (self._agreement(a) + self._agreement(b)).mean() / 2
        leans = (a["near"][..., 1, 1] + b["near"][..., 1, 1]).mean() > 0
        # Each rise is taken to be as noisy as the lean that the first one starts from.
        rises = (a["near"].shape[-1] - 2) * self.RISE / (1 + nodes / self.SMALL_NODES)
        near = self.FIRST_STEP, self.NEAR_COHESION, self.FIRST_STEP, self.NEAR_LEAN * leans + rises
        far = self.FAR_COHESION, self.FAR_LEAN, agreement / (agreement**2 + self.AGREEMENT_FLOOR**2)
        errors = np.hypot(a["errors"], b["errors"])
        # Headings that line up forget how they were drawn, unless they freeze with a cohesion near
        # 1. The jackknife can't see that, so the share that stays was fitted to real graphs.
        frozen = np.minimum((a["far"][..., :1] + b["far"][..., :1]) / 2, 1) ** self.FREEZING
        errors[..., -2:] *= 0.1 + 0.5 * frozen + 1 / (1 + (10 * agreement) ** 2)
        return _MEAN_ABS_NORMAL * float(np.mean(errors @ (*near, *far)))

    def alpha(self, nodes: float) -> float:
        return min(1.5, 0.52 + 7.5 / math.sqrt(max(nodes, 1)))


class FlowVersion1Metric(Metric):
    """For stored signatures: every iteration of the curves, and the mean of the layers."""

    takes_mean = True
    most_growth, noise_share = 16, 1 / 6
    HUBS, LEAN = 0.25, 0.125
    LABELS = 2.0, 0.25, 0.25, 0.25

    def aspects(self, curves: Curves, plain: Curves, iterations: int) -> dict[str, Floats]:
        lean = curves["lean"][..., :iterations]
        return {
            "termination": _termination(curves, iterations),
            "hubs": self.HUBS * np.log(hub_ratio(curves))[..., None],
            "cohesion": curves["cohesion"][..., :iterations],
            "lean": np.concatenate([self.LEAN * lean, np.diff(lean, prepend=0)], axis=-1),
        }

    def label_weights(self, edges: Floats) -> Floats:
        return np.tile(self.LABELS, (len(edges), 1))

    def noise(self, a: Curves, b: Curves, iterations: int, nodes: float) -> float:
        gaps = np.hypot(*(side["heading_spread"][..., :iterations] for side in (a, b))).sum(axis=-1)
        return _MEAN_ABS_NORMAL * float(np.mean(gaps @ [1, self.LEAN, 1]))

    def alpha(self, nodes: float) -> float:
        return min(1.5, 0.3 + 9 / math.sqrt(max(nodes, 1)))


_METRICS: dict[tuple[str, int | None], Metric] = {
    ("flow", 2): FlowMetric(),
    ("flow", 1): FlowVersion1Metric(),
    ("expected", 1): RateMetric(curves=3, offset=0.01),
    ("profile", 1): RateMetric(curves=3, offset=0.01, most_growth=32),
    ("paper", 1): RateMetric(curves=1, offset=0.0),
}


def metric_of(options: WalkOptions) -> Metric:
    return _METRICS[options.method, options.method_version]


def mean_degree(curves: Curves) -> Floats:
    """Of the nodes that have an edge. The highest of three thresholds is one less."""
    return np.asarray(curves["thresholds"][..., -1] + 1)


def connected_nodes(plain: Curves) -> Floats:
    """The nodes that have an edge, from plain records with three thresholds."""
    return np.asarray(np.rint(2 * plain["n_edges"] / mean_degree(plain)))


def hub_ratio(curves: Curves) -> Floats:
    """How much the degree at the end of an edge exceeds the mean. Both have 1 added."""
    return np.asarray((curves["walker_degree"][..., 0, 0] + 1) / (mean_degree(curves) + 1))


def _termination(curves: Curves, iterations: int) -> Floats:
    # Chance differences compound, so termination counts for less in each iteration.
    fading = 1 / (3 * np.arange(1, iterations + 1))
    rates, sinks = (_flat(curves[name][..., :iterations] * fading) for name in ("rates", "sinks"))
    return np.concatenate([rates, 4 * sinks], axis=-1)


def _flat(tables: Floats) -> Floats:
    return tables.reshape(*tables.shape[:-2], tables.shape[-2] * tables.shape[-1])
