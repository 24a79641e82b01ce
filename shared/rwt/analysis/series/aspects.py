"""The three ways in which a snapshot can change. Each aspect makes a snapshot a point."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rwt.analysis.series.windows import Rows, limit_factor, medians, usual
from rwt.arrays import Array, Floats, Ints
from rwt.options import MIN_SIZE_RATIO, VerdictOptions
from rwt.signatures import Points, Signature, default_alpha, noise_of
from rwt.sources.activity import PATTERN_BUCKETS, PEAK_STEPS, Activities

THIN = 10  # a snapshot of fewer edges has no structure to speak of
_FEW = 3  # smaller counts are taken as equal, so that a collapse is a change and a flicker is none
ROUNDING = 1e-6  # a gap of this size is no gap
_CHANCE = 4.0  # deviations of sampling or counting noise, within which nothing is a change
_LEAST_VOLUME = -math.log(0.9)  # a change in size of under a tenth is none
_STEADY_STEPS = 6  # times the usual step in size, which a change must exceed in a steady series
_SKETCH_NOISE = PATTERN_BUCKETS**-0.5
_SAMPLE = 100


@dataclass(frozen=True)
class Aspect:
    name: str
    times: Ints
    """The snapshots that this aspect can judge."""
    points: Array
    """A row for each of those snapshots."""
    distance: Callable[[Floats, Floats], Floats]
    """The distance between two rows, or between medians of rows."""
    least: Floats
    """For each row, the distance up to which nothing is a change."""
    most: float = math.inf
    """The greatest distance that there can be."""
    noise_power: float = 0.0
    """A snapshot with k times fewer edges differs by chance k to this power times as much."""
    few_edges: int = 0
    """A snapshot with fewer edges counts as that much smaller than expected."""
    least_is_noise: bool = False
    """Whether `least` is the noise between two snapshots, and so is lower for medians."""

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def floor(self) -> Floats:
        return self._as_gap(self.least) + ROUNDING

    @cached_property
    def steps(self) -> Floats:
        """The gap from each row to the next."""
        return self.gap(self.points[:-1], self.points[1:])

    @cached_property
    def step_limits(self) -> Floats:
        """The highest step that chance explains."""
        return limit_factor(len(self.steps)) * usual(self.steps)

    def gap(self, a: Floats, b: Floats) -> Floats:
        """A distance on a scale that has no end, so that any multiple of a gap can be reached."""
        return self._as_gap(self.distance(a, b))

    def as_distance(self, gaps: Floats) -> Floats:
        return gaps if self.most == math.inf else np.asarray(gaps / (1 + gaps / self.most))

    def across(self, starts: Rows, cuts: Rows, stops: Rows) -> Floats:
        """The gaps between the medians of `start:cut` and `cut:stop`."""
        sides = medians(self.points, np.append(starts, cuts), np.append(cuts, stops))
        return self.gap(*np.split(sides, 2))

    def slopes(self, starts: Rows, stops: Rows) -> Floats:
        """The gaps between the two halves of `start:stop`, which show drift."""
        return self.across(starts, np.add(starts, stops) // 2, stops)

    def _as_gap(self, distances: Floats) -> Floats:
        if self.most == math.inf:
            return distances
        return np.asarray(distances / np.maximum(1 - distances / self.most, ROUNDING), float)


def structure(signatures: Mapping[int, Signature], verdict: VerdictOptions) -> Aspect:
    """The score. What `compare` calls similar is no change, and nor is sampling noise."""
    own = list(signatures.values())
    stride = len(own) // _SAMPLE + 1
    points, sample = Points.of(own).dense(), own[::stride]
    chance = 3 * np.median([noise_of(each, each, points.iterations) for each in sample])
    alpha = np.median([*map(default_alpha, sample)]) if verdict.alpha is None else verdict.alpha
    paper = points.metric.relative  # the paper's ratios near 0 / 0 need double precision
    rows = np.ascontiguousarray(points.values, float if paper else np.float32)
    for name, span in points.layers.items():
        # A missing layer is taken to be as usual, but version 1 stored no equal weights.
        lacking = np.isnan(rows[:, span.start])
        if name == "weights" and points.metric.takes_mean:
            rows[lacking, span] = rows[lacking, points.layers["plain"]]
        elif lacking.any():
            rows[lacking, span] = np.median(rows[~lacking, span], axis=0)
    # The paper's score ends at the number of iterations. Flow's has no end, but real graphs lie
    # within about that distance too.
    farthest = float(points.score(rows, np.median(rows[::stride], axis=0)).max())
    return Aspect(
        "structure", np.array([*signatures]), rows, points.score,
        least=np.full(len(own), max(chance, alpha)),
        most=points.iterations if paper else max(points.iterations, 3 * farthest),
        noise_power=0.5,
        # In a small snapshot a chance cycle or long path changes how the whole walk ends.
        few_edges=100 if own[0].options.flow_version > 1 else 0,
        least_is_noise=verdict.alpha is None and not paper,
    )  # fmt: skip


def volume(times: Ints, sizes: Floats, verdict: VerdictOptions) -> Aspect:
    """The greatest log ratio among `sizes`: nodes, edges, and weight in typical edges."""
    points = np.log((sizes / (2, 1, 1)).clip(_FEW))  # a lone edge has two nodes
    edges, steps = sizes[:, 1].clip(THIN), np.abs(np.diff(points, axis=0)).max(axis=1)
    # A fifth, or counting noise, is no change, unless the series shows that it is far steadier.
    ratio = verdict.size_ratio if verdict.size_filter else 0
    allowed = -math.log(ratio) if ratio else np.inf
    least = np.maximum(allowed, _CHANCE / np.sqrt(edges))
    steady = _STEADY_STEPS * usual(np.append(steps, 0)) + 2 * THIN / edges
    least = steady.clip(_LEAST_VOLUME if ratio == MIN_SIZE_RATIO else allowed, least)
    return Aspect("volume", times, points, lambda a, b: np.abs(a - b).max(axis=-1), least)


def turnover(times: Ints, activities: Activities) -> Aspect | None:
    """The share of the edges that differ. None if the ids don't carry over."""
    points = activities["pattern"][times].astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1)
    if np.median(np.vecdot(points[1:], points[:-1])) < _CHANCE * _SKETCH_NOISE:
        return None
    least = np.full(len(times), 1 - MIN_SIZE_RATIO)
    return Aspect("turnover", times, points, _turnover, least, most=1.0, noise_power=1.0)


def _turnover(a: Floats, b: Floats) -> Floats:
    overlap = np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b) + ROUNDING**2)
    return np.asarray(1 - overlap.clip(_SKETCH_NOISE, 1))  # an overlap within the noise is none


def bursts(activities: Activities, phases: Ints, units: Floats) -> Floats:
    """Each snapshot's greatest Pearson residual: `(weight - usual) / sqrt(usual + 1)`.

    Weights count in `units`. An edge's usual weight comes from all the other snapshots of the
    same phase, since a burst may well outlast a snapshot's neighbours.
    """
    roots = activities["peaks"] * (np.sqrt(activities["heaviest"] / units) / PEAK_STEPS)[:, None]
    # Averaging the roots keeps one burst from hiding the next.
    totals = np.zeros((phases.max() + 1, roots.shape[1]))
    np.add.at(totals, phases, roots)
    expected = ((totals[phases] - roots) / (np.bincount(phases) - 1).clip(1)[phases, None]) ** 2
    return np.asarray(((roots**2 - expected) / np.sqrt(expected + 1)).max(axis=1, initial=0))
