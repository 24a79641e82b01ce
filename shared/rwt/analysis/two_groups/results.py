"""The options of `compare_groups` and `diff_groups`, and what they answer."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import astuple

from rwt.analysis.differences.results import NodesAndEdges
from rwt.analysis.nodes.results import NodeId
from rwt.display import Result, Row, Table
from rwt.options import Options

LEVEL = 0.05  # a higher p-value is put down to chance


class DesignOptions(Options, frozen=True):
    """Which graphs form the groups, and which may trade places in a permutation."""

    permutations: Annotated[
        Annotated[int, Meta(ge=1, le=1_000_000)] | None,
        Meta(description="Splits to draw (9,999, or 999 above 1,000 graphs)."),
    ] = None
    paired: Annotated[bool, Meta(description="Pair the graphs by name, or else in order.")] = False
    participants: Annotated[
        str | None, Meta(description="A table whose first column names the graphs.")
    ] = None
    group: Annotated[
        str | None, Meta(description="Its column of groups: COLUMN, or COLUMN=FIRST,SECOND.")
    ] = None
    pair: Annotated[str | None, Meta(description="Its column of pairs, such as subject.")] = None
    strata: Annotated[str | None, Meta(description="Its columns of strata, as in site,sex.")] = None


class NullOptions(Options, frozen=True):
    null: Annotated[
        Literal["degrees"] | None, Meta(description="Hold one graph against its shuffles.")
    ] = None
    shuffles: Annotated[
        Annotated[int, Meta(ge=2, le=10_000)] | None,
        Meta(description="Shuffles to make (99, or 39 above 50,000 edges)."),
    ] = None


class Statistic(Struct, frozen=True):
    """A familiar statistic of a graph, and its mean and deviation over the graph's shuffles."""

    name: str
    value: float
    shuffled: float
    deviation: float


class GroupComparison(Result, Struct, frozen=True):
    """How a second group of graphs differs from a first."""

    name: str
    """The second group's name."""
    p_value: float
    """The chance of a difference this large, were both groups drawn from one source."""
    effect: float
    """From 0 to 1: the share of the score between the groups that is not found within them."""
    reason: str
    similar: bool
    """Whether the distance is at most `alpha`, whatever the p-value."""
    alpha: float
    distance: float
    """`between`, less the mean of `within`. By chance it may be a little below 0."""
    between: float
    """The mean score of a graph of one group against a graph of the other."""
    within: tuple[float, float]
    """The mean score of two graphs of each group; 0 for a single graph."""
    aspects: dict[str, float]
    """The parts that add up to `distance`."""
    sizes: tuple[int, int]
    smallest_p: float
    """The lowest p-value that these sizes and permutations allow."""
    exact: bool
    """Whether every way to split the graphs was tried."""
    left_out: list[str]
    """The layers that didn't count, as a group lacks them or the method ignores them."""
    failed: tuple[dict[str, str], dict[str, str]]
    """For each group, why graphs couldn't be read, by name."""
    statistics: list[Statistic] = []
    """Empty, unless the second group is a graph's shuffles."""

    def summary(self) -> str:
        return f"p = {self.p_value:.2g}, effect {self.effect:.2f}: {self.reason}"

    def __repr__(self) -> str:
        return f"GroupComparison({self.name!r}, {self.summary()})"

    def tables(self) -> Iterator[Table]:
        header = "graphs", "p-value", "similar", "score between", "within", "distance"
        row = self.sizes, self.p_value, self.similar, self.between, self.within, self.distance
        yield header, [row]
        yield ("aspect", "distance"), self.aspects.items()
        if self.statistics:
            yield ("statistic", "graph", "shuffles", "deviation"), map(astuple, self.statistics)


class Ranking(list[GroupComparison], Result):
    """Candidates against one reference, by distance, nearest first."""

    header = "rank", "name", "graphs", "distance", "effect", "p_value", "similar", "reason"

    def summary(self) -> str:
        """Whether the nearest candidate fits, in one line."""
        if not self:
            return "There are no candidates"
        best = self[0]
        figures = f"its distance is {best.distance:.2f}, and alpha is {best.alpha:.2f}"
        if best.similar:
            return f"The nearest, {best.name}, is similar to the reference: {figures}"
        return f"No candidate is similar to the reference. The nearest is {best.name}: {figures}"

    def rows(self) -> Iterator[Row]:
        for rank, one in enumerate(self, 1):
            yield rank, one.name, one.sizes[1], *(getattr(one, name) for name in self.header[3:])


class NodeEffect(Struct, frozen=True):
    id: NodeId
    direction: str
    """Whether the second group's mean is "higher" or "lower" than the first's."""
    first: float
    second: float
    """Each group's mean of the summed weight of the node's edges, adjusted for strata."""
    effect: float
    """From 0 to 1: the share of the variation within strata that the groups account for."""
    p_value: float
    """Corrected for the number of nodes."""


class EdgeEffect(Struct, frozen=True):
    """As `NodeEffect`, with a p-value that is corrected for the number of edges."""

    source: NodeId
    target: NodeId
    direction: str
    first: float
    second: float
    effect: float
    p_value: float


class GroupDiff(Struct, NodesAndEdges, frozen=True):
    """Where a second group of graphs differs from a first. The greatest effects come first."""

    p_value: float
    """The p-value of a difference anywhere: in the whole graph, at a node or at an edge."""
    effect: float
    """The effect of all the edges together."""
    significant_nodes: int
    significant_edges: int
    """How many nodes and edges have a corrected p-value of at most 0.05, listed or not."""
    nodes: list[NodeEffect]
    edges: list[EdgeEffect]
    names: tuple[str, str]
    sizes: tuple[int, int]
    smallest_p: float
    exact: bool
    left_out: list[str]
    """`sizes`, `smallest_p`, `exact` and `left_out` are as in `GroupComparison`."""

    header = "kind", "id", "target", "direction", "first", "second", "effect", "p_value"

    def summary(self) -> str:
        counts = f"nodes that differ: {self.significant_nodes:,}, edges: {self.significant_edges:,}"
        if self.smallest_p > LEVEL:
            counts = f"the test is too small to give a p-value below {self.smallest_p:.2g}"
        return f"p = {self.p_value:.2g} for {self.sizes[0]} and {self.sizes[1]} graphs; {counts}"
