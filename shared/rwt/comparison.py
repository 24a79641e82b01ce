"""Scores and verdicts from signatures. The formulas broadcast over leading axes."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.errors import MismatchError
from rwt.methods import METHODS, PAPER_QUANTILE
from rwt.options import Method, VerdictOptions, WalkOptions
from rwt.signatures import Curves, Signature

MIN_SIZE_RATIO = 0.8
_MEAN_ABS_NORMAL = math.sqrt(2 / math.pi)


@dataclass(frozen=True, slots=True)
class Comparison:
    """How alike two graphs are."""

    score: float
    """From 0, for equal rates, to the number of iterations."""
    noise: float
    """The score that sampling alone would give."""
    similar: bool
    reason: str
    node_ratio: float
    edge_ratio: float
    alpha: float
    size_filter: bool
    method: Method

    def __bool__(self) -> bool:
        """The verdict, so that `if rwt.compare(a, b):` means what it seems to."""
        return self.similar

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return asdict(self)

    def _repr_html_(self) -> str:
        from rwt.display import comparison_html

        return comparison_html(self)


def score(a: Curves, b: Curves, method: Method) -> NDArray[np.float64]:
    """RWTScore, the sum of `|a - b| / (a + b)` over iterations, as a mean over the curves.

    >>> float(score(np.array([[0.25, 0.0]]), np.array([[0.75, 0.0]]), "paper"))
    0.5
    """
    return _canberra(np.abs(a - b), a + b, method)


def noise(
    a: Curves, a_spread: Curves, b: Curves, b_spread: Curves, method: Method
) -> NDArray[np.float64]:
    """The mean score of two samplings that have these standard errors and no true difference."""
    return _canberra(_MEAN_ABS_NORMAL * np.hypot(a_spread, b_spread), a + b, method)


def _canberra(gaps: Curves, sums: Curves, method: Method) -> NDArray[np.float64]:
    scale = sums + 2 * METHODS[method].rate_offset
    terms = np.minimum(gaps / np.where(scale > 0, scale, 1.0), 1.0)
    return np.asarray(terms.sum(axis=-1).mean(axis=-1))


def size_ratio(a: int, b: int) -> float:
    """Smaller over larger."""
    return min(a, b) / max(a, b) if a or b else 1.0


def require_comparable(a: WalkOptions, b: WalkOptions) -> None:
    """Refuse signatures whose curves measure different things."""
    if _rule(a) != _rule(b):
        raise MismatchError(
            f"Can't compare a signature made with {_rule(a)} to one made with {_rule(b)}."
        )


def _rule(options: WalkOptions) -> str:
    if options.method != "paper":
        return f"method {options.method!r}"
    if options.threshold is not None:
        return f"method 'paper' (threshold {options.threshold})"
    quantile = PAPER_QUANTILE if options.quantile is None else options.quantile
    return f"method 'paper' (quantile {quantile})"


def compare_signatures(a: Signature, b: Signature, verdict: VerdictOptions) -> Comparison:
    """Score two signatures over the iterations that both have, and judge them."""
    require_comparable(a.options, b.options)
    both = np.s_[:, : min(a.options.iterations, b.options.iterations)]
    distance = float(score(a.rates[both], b.rates[both], a.method))
    chance = float(noise(a.rates[both], a.spread[both], b.rates[both], b.spread[both], a.method))
    ratios = {"node": size_ratio(a.n_nodes, b.n_nodes), "edge": size_ratio(a.n_edges, b.n_edges)}

    objections = [f"the score is above alpha {verdict.alpha:g}"] if distance > verdict.alpha else []
    objections += [
        f"the {name} ratio is below {MIN_SIZE_RATIO}"
        for name, ratio in ratios.items()
        if verdict.size_filter and ratio < MIN_SIZE_RATIO
    ]
    sizes = "the sizes match" if verdict.size_filter else "sizes are ignored"
    reason = " and ".join(objections or [f"the score is at most alpha {verdict.alpha:g}", sizes])
    return Comparison(
        score=distance,
        noise=chance,
        similar=not objections,
        reason=reason,
        node_ratio=ratios["node"],
        edge_ratio=ratios["edge"],
        alpha=verdict.alpha,
        size_filter=verdict.size_filter,
        method=a.method,
    )
