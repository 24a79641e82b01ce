"""What `compare_groups` answers."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from rwt.analysis.collections.results import Row, html_preview
from rwt.display import html_table


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupComparison:
    """How a second group of graphs differs from a first."""

    name: str
    """The second group's."""
    p_value: float
    """The chance of a difference this large, were both groups drawn from one source."""
    effect: float
    """From 0 to 1: the share of the score between the groups that is not found within them."""
    reason: str
    distance: float
    """`between`, less the mean of `within`. By chance it may be a little below 0."""
    between: float
    """The mean score of a graph of one group against a graph of the other."""
    within: tuple[float, float]
    """The mean score of two graphs of each group; 0 for a single graph."""
    aspects: dict[str, float]
    """The parts of the distance, which add up to it."""
    sizes: tuple[int, int]
    smallest_p: float
    """That these sizes and permutations allow."""
    exact: bool
    """Whether every way to split the graphs was tried."""
    left_out: list[str]
    """The layers that didn't count, as a group lacks them or the method ignores them."""
    failed: tuple[dict[str, str], dict[str, str]]
    """For each group, why graphs couldn't be read, by name."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return asdict(self)

    def figures(self) -> dict[str, Any]:
        """What people are shown beside the reason."""
        shown = {"p-value": self.p_value, "effect": self.effect, "graphs": self.sizes}
        shown |= {"score between": self.between, "score within": self.within}
        return shown | {"distance": self.distance} | {f"  {k}": v for k, v in self.aspects.items()}

    def __repr__(self) -> str:
        return (
            f"GroupComparison(name={self.name!r}, p_value={self.p_value:.4g}, "
            f"effect={self.effect:.2f}, reason={self.reason!r})"
        )

    def _repr_html_(self) -> str:
        shown = self.figures()
        return html_table(list(shown), [list(shown.values())], self.reason.capitalize())


class Ranking(list[GroupComparison]):
    """Candidates against one reference, by distance, nearest first."""

    header: ClassVar = "rank", "name", "graphs", "distance", "effect", "p_value", "reason"

    def rows(self) -> Iterator[Row]:
        for rank, one in enumerate(self, 1):
            yield rank, one.name, one.sizes[1], one.distance, one.effect, one.p_value, one.reason

    def _repr_html_(self) -> str:
        return html_preview(self.header, self.rows(), "Candidates, nearest to the reference first")
