"""In plain words, what differs between two flows, and which way."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from rwt.score import hub_ratio, mean_degree
from rwt.signatures.signature import Signature
from rwt.walk.record import DIRECTION, LABELS, WEIGHTS

_GAP = 0.1  # between two estimates: a few times their error
_TWO_SIDED_LEAN = -0.5
_LARGE_SHARE = 0.25  # of the score, for an aspect
_MOST_AVERAGED = 200

Traits = dict[str, float]
# For each trait: the ratio and the gap by which the higher value must exceed the lower, and what is
# then said of its graph.
_CLAUSES = {
    "clustering": (1, _GAP, "has more triangles (clustering about {:.2f} against {:.2f})"),
    "modularity": (1, _GAP, "has stronger communities (modularity about {:.2f} against {:.2f})"),
    "max_cut": (1, 0.05, "is more two-sided"),
    "hubs": (1.25, 0, "has more hubs"),
    "degree": (1.25, 0, "has more edges for each node (mean degree {:.1f} against {:.1f})"),
    "strong": (1.25, 0, "has more of its weight on a few nodes"),
    "out": (1, 0.05, "has more nodes with few arcs out"),
    "in": (1, 0.05, "has more nodes with few arcs in"),
}
_GROUPED = "their nodes are grouped differently"
# For each plain aspect of the score: the traits that can explain it, and what is said if none does.
_ASPECTS = {
    "termination": ({"hubs", "degree"}, "their degrees differ, or which degrees are linked"),
    "hubs": ({"hubs", "degree"}, "their degrees differ, or which degrees are linked"),
    "triangles": ({"clustering", "modularity", "hubs", "degree"}, "their neighbourhoods differ"),
    "communities": ({"clustering", "modularity", "max_cut", "degree"}, _GROUPED),
    "sides": ({"max_cut", "modularity"}, _GROUPED),
    "cohesion": (set(), "their triangles, communities or sides differ"),
    "lean": (set(), "their triangles, communities or sides differ"),
}


def traits_of(signatures: Sequence[Signature]) -> Traits:
    """The numbers that reasons speak of, as means over those of the flows that have each."""
    found = defaultdict(list)
    for signature in signatures[:: 1 + len(signatures) // _MOST_AVERAGED]:
        plain, layers, own = signature.plain, signature.layers, signature.estimates
        if own:
            own["far_lean"] = plain["far"][1]
        own["degree"], own["hubs"] = float(mean_degree(plain)), float(hub_ratio(plain))
        if WEIGHTS in layers:
            own["strong"] = float(hub_ratio(layers[WEIGHTS]))
        if DIRECTION in layers:  # a node that starts as a sink on the lowest curve has few arcs
            own["out"], own["in"] = layers[DIRECTION]["sinks"][:, 0, 0]
        for name, value in own.items():
            found[name].append(value)
    return {name: fmean(values) for name, values in found.items()}


def differences(
    a: Traits, b: Traits, aspects: Mapping[str, float], clustering_gap: float = _GAP
) -> str:
    """What the traits support, and then the large `aspects` of the score that they leave open."""
    least = min(_LARGE_SHARE * sum(aspects.values()), 0.99 * max(aspects.values()))
    large = {aspect for aspect, part in aspects.items() if part > least}
    said = {}
    for trait, (ratio, gap, words) in _CLAUSES.items():
        if trait in a and trait in b:
            low, high = sorted((a[trait], b[trait]))
            who, higher = ("first", a) if a[trait] > b[trait] else ("second", b)
            is_clear = high > low * ratio + (clustering_gap if trait == "clustering" else gap)
            # Any sparse graph has a large cut, so the headings must also have split into two sides.
            if is_clear and (trait != "max_cut" or higher["far_lean"] < _TWO_SIDED_LEAN):
                said[trait] = f"the {who} {words.format(high, low)}"
    clauses = [words for trait, words in said.items() if trait not in ("strong", "out", "in")]
    for aspect, (traits, words) in _ASPECTS.items():
        if aspect in large and not traits & said.keys() and words not in clauses:
            clauses.append(words)
    if WEIGHTS in large:
        clauses.append(said.get("strong", "their weights differ"))
    if DIRECTION in large:
        way = max("out", "in", key=lambda way: abs(a[way] - b[way]))
        clauses.append(said.get(way, "their arcs run differently"))
    if LABELS in large:
        clauses.append("their labels differ")
    *others, last = clauses or ["their curves differ"]
    return f"{', '.join(others)}, and {last}" if others else last
