"""In plain words, what differs between two flows, and which way."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from rwt.score import Curves, FlowRuler, hub_ratio, mean_degree, term

TELLING_SHARE = 0.25  # of a score; smaller parts go unsaid
TELLING_RATIO = 1.15  # between two mean degrees, or two measures of hubs
MOST_FINDINGS = 3
Finding = tuple[float, str]


def differences(a: Any, b: Any, aspects: dict[str, float], iterations: int) -> str:
    """The largest parts of the score of two signatures, as a clause."""
    shared = 1 + len(a.layers.keys() & b.layers.keys())
    found = [(size / shared, words) for size, words in _findings(a.plain, b.plain, iterations)]
    if "weights" in aspects:
        words = max(_findings(a.layers["weights"], b.layers["weights"], iterations))[1]
        found.append((aspects["weights"], f"by weight {words}"))
    if "direction" in aspects:
        found.append(
            (aspects["direction"], _direction(a.layers["direction"], b.layers["direction"]))
        )
    if "labels" in aspects:
        found.append((aspects["labels"], "their labels differ"))
    found.sort(reverse=True)
    least = min(TELLING_SHARE * sum(aspects.values()), found[0][0])
    clauses = sorted(words for size, words in found[:MOST_FINDINGS] if size >= least)
    text = clauses[0]
    for before, words in pairwise(clauses):
        subject = before.split()[:2]
        same = subject[0] == "the" and subject == words.split()[:2]
        text += f" and {words.split(maxsplit=2)[2]}" if same else f", and {words}"
    return text


def _findings(a: Curves, b: Curves, iterations: int) -> Iterator[Finding]:
    points = (FlowRuler().aspects(curves, iterations) for curves in (a, b))
    size = {
        name: float(term(first, second, False).sum())
        for (name, first), second in zip(next(points).items(), next(points).values(), strict=True)
    }
    hubs, density = (np.log(of(a) / of(b)) for of in (hub_ratio, mean_degree))
    degrees = size["termination"] + size["hubs"]
    if max(abs(hubs), abs(density)) < np.log(TELLING_RATIO):
        sooner = _gap(a["sinks"], b["sinks"], iterations)
        yield degrees, _which(sooner, "has more nodes that walkers soon desert")
    elif abs(density) > 2 * abs(hubs):
        yield degrees, _which(density, "has more edges for each node")
    else:
        yield degrees, _which(hubs, "has more hubs")

    together, apart = (
        _gap(np.maximum(sign * a["lean"], 0), np.maximum(sign * b["lean"], 0), iterations)
        for sign in (1, -1)
    )
    tighter = _gap(a["cohesion"], b["cohesion"], iterations)
    if abs(tighter) > 2 * (abs(together) + abs(apart)):
        yield size["cohesion"] + size["lean"], _which(tighter, "keeps its walkers closer together")
        return
    headings = (size["cohesion"] + size["lean"]) / (abs(together) + abs(apart) or 1)
    yield headings * abs(together), _which(together, "has more triangles or communities")
    yield headings * abs(apart), _which(apart, "is more two-sided")


def _direction(a: Curves, b: Curves) -> str:
    """A node that is a sink on the lowest curve from the start has few arcs out, or few in."""
    along, against = a["sinks"][:, 0, 0] - b["sinks"][:, 0, 0]
    if max(abs(along), abs(against)) < 0.05:
        return "their arcs run differently"
    way, gap = ("out", along) if abs(along) >= abs(against) else ("in", against)
    return _which(gap, f"has more nodes with few arcs {way}")


def _gap(a: Any, b: Any, iterations: int) -> float:
    return float(np.sum(a[..., :iterations] - b[..., :iterations]))


def _which(gap: float, claim: str) -> str:
    return f"the {'first' if gap > 0 else 'second'} {claim}"
