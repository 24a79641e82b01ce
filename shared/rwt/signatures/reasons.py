"""In plain words, what differs between two flows, and which way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from rwt.score import hub_ratio, mean_degree
from rwt.signatures.signature import Signature
from rwt.walk.record import DIRECTION, LABELS, WEIGHTS

TELLING_GAP = 0.1  # between two estimates: a few times their error
TELLING_RATIO = 1.25  # between two mean degrees, or two measures of hubs
TWO_SIDED_LEAN, TELLING_CUT = -0.5, 0.05
TELLING_SHARE = 0.25  # of the score, for an aspect
TELLING_ENDS = 0.05  # a gap between two shares of nodes
MOST_AVERAGED = 200

Traits = dict[str, float]
# For each plain aspect: the traits that can explain it, and what is said if none does.
_ASPECTS = {
    "termination": ({"hubs", "degree"}, "their degrees differ, or which degrees are linked"),
    "hubs": ({"hubs", "degree"}, "their degrees differ, or which degrees are linked"),
    "triangles": ({"clustering", "modularity", "hubs", "degree"}, "their neighbourhoods differ"),
    "communities": (
        {"clustering", "modularity", "max_cut", "degree"},
        "their nodes are grouped differently",
    ),
    "sides": ({"max_cut", "modularity"}, "their nodes are grouped differently"),
    "cohesion": (set(), "their triangles, communities or sides differ"),
    "lean": (set(), "their triangles, communities or sides differ"),
}


def traits_of(signatures: Sequence[Signature]) -> Traits:
    """The numbers that reasons speak of, as means over those of the flows that have each."""
    found = defaultdict(list)
    for signature in signatures[:: 1 + len(signatures) // MOST_AVERAGED]:
        plain, layers = signature.plain, signature.layers
        own = signature.estimates | {
            "degree": float(mean_degree(plain)),
            "hubs": float(hub_ratio(plain)),
        }
        if signature.estimates:
            own["far_lean"] = plain["far"][1]
        if WEIGHTS in layers:
            own["strong nodes"] = float(hub_ratio(layers[WEIGHTS]))
        if DIRECTION in layers:  # a node that starts as a sink on the lowest curve has few arcs
            own["out"], own["in"] = layers[DIRECTION]["sinks"][:, 0, 0]
        for name, value in own.items():
            found[name].append(value)
    return {name: fmean(values) for name, values in found.items()}


def differences(
    a: Traits, b: Traits, aspects: Mapping[str, float], clustering_gap: float = TELLING_GAP
) -> str:
    """What the traits support, and then the large `aspects` of the score that they leave open."""
    least = min(TELLING_SHARE * sum(aspects.values()), 0.99 * max(aspects.values()))
    found = dict(_plain_clauses(a, b, clustering_gap))
    clauses = list(found.values())
    for aspect, (traits, words) in _ASPECTS.items():
        if aspects.get(aspect, 0) > least and not traits & found.keys() and words not in clauses:
            clauses.append(words)
    if aspects.get(WEIGHTS, 0) > least:
        stronger = _higher(a, b, "strong nodes", ratio=TELLING_RATIO)
        clauses.append(
            f"{stronger} has more of its weight on a few nodes"
            if stronger
            else "their weights differ"
        )
    if aspects.get(DIRECTION, 0) > least:
        way = max("out", "in", key=lambda way: abs(a[way] - b[way]))
        ends = _higher(a, b, way, TELLING_ENDS)
        clauses.append(
            f"{ends} has more nodes with few arcs {way}" if ends else "their arcs run differently"
        )
    if aspects.get(LABELS, 0) > least:
        clauses.append("their labels differ")
    if not clauses:
        return "their curves differ"
    return ", ".join([*clauses[:-1], "and " * bool(clauses[1:]) + clauses[-1]])


def _plain_clauses(a: Traits, b: Traits, clustering_gap: float) -> Iterator[tuple[str, str]]:
    def figures(name: str, digits: int = 2) -> str:
        low, high = sorted((a[name], b[name]))
        return f"{high:.{digits}f} against {low:.{digits}f}"

    if who := _higher(a, b, "clustering", clustering_gap):
        yield "clustering", f"{who} has more triangles (clustering about {figures('clustering')})"
    if who := _higher(a, b, "modularity", TELLING_GAP):
        yield (
            "modularity",
            f"{who} has stronger communities (modularity about {figures('modularity')})",
        )
    # Any sparse graph has a large cut, so the headings must also have split into two sides.
    who = _higher(a, b, "max_cut", TELLING_CUT)
    if who and max(a, b, key=lambda traits: traits["max_cut"])["far_lean"] < TWO_SIDED_LEAN:
        yield "max_cut", f"{who} is more two-sided"
    if who := _higher(a, b, "hubs", ratio=TELLING_RATIO):
        yield "hubs", f"{who} has more hubs"
    if who := _higher(a, b, "degree", ratio=TELLING_RATIO):
        yield "degree", f"{who} has more edges for each node (mean degree {figures('degree', 1)})"


def _higher(a: Traits, b: Traits, name: str, gap: float = 0.0, ratio: float = 1.0) -> str:
    """Which graph's trait is clearly the higher, if both have it and either is."""
    if name not in a or name not in b:
        return ""
    low, high = sorted((a[name], b[name]))
    if high <= low * ratio + gap:
        return ""
    return "the first" if a[name] > b[name] else "the second"
