"""The score and the verdict of two signatures."""

from dataclasses import dataclass, field

import numpy as np

from rwt.display import Result, Table
from rwt.errors import MismatchError
from rwt.options import MethodName, VerdictOptions, WalkOptions
from rwt.score import connected_nodes, metric_of
from rwt.signatures.points import Points
from rwt.signatures.reasons import differences, traits_of
from rwt.signatures.signature import PLAIN, Signature
from rwt.signatures.tables import LABEL_PARTS
from rwt.walk.methods import PAPER_QUANTILE
from rwt.walk.record import LABEL_ROUNDS, LAYERS, MOST_LABELS

UPGRADE = (
    "To upgrade, run `rwt index --upgrade -o COLLECTION` for a collection, or "
    "`rwt signature GRAPH -o FILE` for a signature."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison(Result):
    """How alike two graphs are."""

    score: float
    """0 for equal curves."""
    noise: float
    """The score that another seed would give for the same graph. It is no test of significance."""
    similar: bool
    reason: str
    node_ratio: float
    edge_ratio: float
    alpha: float
    """As used."""
    size_filter: bool
    method: MethodName
    aspects: dict[str, float] = field(default_factory=dict, hash=False)
    """The parts of the score, which add up to it. A further layer's is what it adds."""
    left_out: list[str] = field(default_factory=list, hash=False)
    """The layers that didn't count, as only one graph has them or the method ignores them."""

    def __bool__(self) -> bool:
        """The verdict, so that `if rwt.compare(a, b):` means what it seems to."""
        return self.similar

    def tables(self) -> list[Table]:
        """The verdict with its reason, and the figures behind it."""
        aspects = self.aspects.items() if len(self.aspects) > 1 else ()
        verdict = ("similar", self.similar), ("reason", self.reason), ("score", self.score)
        ratios = ("node ratio", self.node_ratio), ("edge ratio", self.edge_ratio)
        parts = ((f"  {name}", part) for name, part in aspects)
        return [((), [*verdict, *parts, ("noise", self.noise), *ratios])]


def require_comparable(a: WalkOptions, b: WalkOptions) -> None:
    """Refuse signatures whose curves measure different things."""
    first, second = map(_recipe, (a, b))
    if first != second:
        raise MismatchError(
            f"Can't compare a signature made with {first} to one made with {second}."
        )
    if a.method_version != b.method_version:
        raise MismatchError(
            f"Can't compare version {a.method_version} of method {a.method!r} with its version "
            f"{b.method_version}. {UPGRADE}"
        )


def _recipe(options: WalkOptions) -> str:
    if options.threshold is not None:
        return f"method 'paper' (threshold {options.threshold})"
    quantile = PAPER_QUANTILE if options.quantile is None else options.quantile
    return f"method {options.method!r}" + f" (quantile {quantile})" * (options.method == "paper")


def default_alpha(*signatures: Signature) -> float:
    """It follows the fewest nodes with an edge."""
    nodes = min(float(connected_nodes(each.plain)) for each in signatures)
    return metric_of(signatures[0].options).alpha(nodes)


def noise_of(a: Signature, b: Signature, iterations: int) -> float:
    """Combined over the layers that both have, as the score is. Nothing is drawn for labels."""
    metric, first, second = metric_of(a.options), a.arrays(), b.arrays()
    nodes = float(connected_nodes(a.plain) + connected_nodes(b.plain)) / 2
    noises = dict.fromkeys(first.keys() & second.keys(), 0.0)
    for name in noises.keys() - LABEL_PARTS:
        weight = 1 if name == PLAIN else metric.layer_weight
        noises[name] = weight * metric.noise(first[name], second[name], iterations, nodes)
    return float(np.mean(sorted(noises.values())) if metric.takes_mean else max(noises.values()))


def compare_signatures(a: Signature, b: Signature, verdict: VerdictOptions) -> Comparison:
    """Score two signatures over the iterations and layers that both have, and judge them."""
    require_comparable(a.options, b.options)
    points = Points.of([a, b]).dense(2 * LABEL_ROUNDS * MOST_LABELS)  # a column for every label
    score, parts = float(points.score(*points.values)), points.aspects(*points.values)
    first, second = a.layers, b.layers
    shared = [name for name in LAYERS if name in first and name in second]
    aspects = {name: float(parts.get(name, 0)) for name in (*points.plain_aspects, *shared)}
    apart = (first.keys() ^ second.keys()).union(a.ignored, b.ignored)
    alpha = default_alpha(a, b) if verdict.alpha is None else verdict.alpha
    ratios = {"node": _ratio(a.n_nodes, b.n_nodes), "edge": _ratio(a.n_edges, b.n_edges)}

    objections = [
        f"the {name} ratio is below {verdict.size_ratio:g}"
        for name, ratio in ratios.items()
        if verdict.size_filter and ratio < verdict.size_ratio
    ]
    shown = f"alpha {alpha:.3g}" if verdict.alpha is None else f"alpha {alpha:g}"
    sizes = "the sizes match" if verdict.size_filter else "sizes are ignored"
    reason = " and ".join(objections or [f"the score is at most {shown}", sizes])
    if score > alpha:
        reason = " and ".join([f"the score is above {shown}", *objections])
        if a.options.flow_version and a.n_edges and b.n_edges:
            reason += f": {differences(traits_of([a]), traits_of([b]), aspects)}"
    if left_out := [name for name in LAYERS if name in apart]:
        verb = "was" if left_out == ["direction"] else "were"
        reason += f"; {' and '.join(left_out)} {verb} left out"
    return Comparison(
        score=score,
        noise=noise_of(a, b, points.iterations),
        similar=score <= alpha and not objections,
        reason=reason,
        node_ratio=ratios["node"],
        edge_ratio=ratios["edge"],
        alpha=alpha,
        size_filter=verdict.size_filter,
        method=a.method,
        aspects=aspects,
        left_out=left_out,
    )


def _ratio(a: int, b: int) -> float:
    """Smaller over larger."""
    return min(a, b) / max(a, b) if a or b else 1.0
