"""The score and the verdict of two signatures."""

from dataclasses import asdict, dataclass, field
from typing import Any

from rwt.display import html_table
from rwt.errors import MismatchError
from rwt.options import MethodName, VerdictOptions, WalkOptions
from rwt.score import mean_degree
from rwt.signatures.points import Points
from rwt.signatures.reasons import differences
from rwt.signatures.signature import Signature
from rwt.walk.methods import METHODS
from rwt.walk.record import LAYERS

MIN_SIZE_RATIO = 0.8


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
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
    """The parts of the score, which add up to it."""
    left_out: list[str] = field(default_factory=list, hash=False)
    """The layers that didn't count, as only one graph has them or the method ignores them."""

    def __bool__(self) -> bool:
        """The verdict, so that `if rwt.compare(a, b):` means what it seems to."""
        return self.similar

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return asdict(self)

    def _repr_html_(self) -> str:
        """The verdict with its reason, and the figures behind it."""
        names = "noise", "alpha", "node_ratio", "edge_ratio", "method"
        shown = {"score": self.score} | self.aspects
        shown |= {name.replace("_", " "): getattr(self, name) for name in names}
        verdict = "Similar" if self.similar else "Not similar"
        return html_table(list(shown), [list(shown.values())], f"{verdict}: {self.reason}")


def require_comparable(a: WalkOptions, b: WalkOptions) -> None:
    """Refuse signatures whose curves measure different things."""
    first, second = (METHODS[options.method].rule(options) for options in (a, b))
    if first != second:
        raise MismatchError(
            f"Can't compare a signature made with {first} to one made with {second}."
        )


def default_alpha(*signatures: Signature) -> float:
    """It follows the fewest nodes with an edge."""
    nodes = min(2 * each.n_edges / mean_degree(each.plain) for each in signatures)
    return METHODS[signatures[0].method].ruler.alpha(round(nodes))


def noise_of(a: Signature, b: Signature, iterations: int) -> float:
    """As the score, a mean over the layers that both have. Nothing is drawn for labels."""
    ruler, first, second = METHODS[a.method].ruler, a.layers, b.layers
    shared = [name for name in first if name in second]
    walked = [(a.plain, b.plain), *((first[n], second[n]) for n in shared if n != "labels")]
    return sum(ruler.noise(*pair, iterations) for pair in walked) / (1 + len(shared))


def compare_signatures(a: Signature, b: Signature, verdict: VerdictOptions) -> Comparison:
    """Score two signatures over the iterations and layers that both have, and judge them."""
    require_comparable(a.options, b.options)
    points = Points.of([a, b])
    apart = (a.layers.keys() ^ b.layers.keys()).union(a.ignored, b.ignored)
    parts = points.aspects(*points.values).items()
    aspects = {name: float(part) for name, part in parts if name not in apart}
    score = sum(aspects.values())
    alpha = default_alpha(a, b) if verdict.alpha is None else verdict.alpha
    ratios = {"node": _ratio(a.n_nodes, b.n_nodes), "edge": _ratio(a.n_edges, b.n_edges)}

    objections = [
        f"the {name} ratio is below {MIN_SIZE_RATIO}"
        for name, ratio in ratios.items()
        if verdict.size_filter and ratio < MIN_SIZE_RATIO
    ]
    shown = f"alpha {alpha:.3g}" if verdict.alpha is None else f"alpha {alpha:g}"
    sizes = "the sizes match" if verdict.size_filter else "sizes are ignored"
    reason = " and ".join(objections or [f"the score is at most {shown}", sizes])
    if score > alpha:
        above = f"the score is above {shown}"
        if METHODS[a.method].has_headings:
            above += f" ({differences(a, b, aspects, points.iterations)})"
        reason = " and ".join([above, *objections])
    if left_out := [name for name in LAYERS if name in apart]:
        reason += (
            f"; {' and '.join(left_out)} {'was' if left_out == ['direction'] else 'were'} left out"
        )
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
