"""What a collection answers. Each result gives its table once, for terminals, CSV and notebooks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from rwt.display import html_table
from rwt.signatures import Comparison

Row = tuple[object, ...]
_NOTEBOOK_ROWS = 50


def html_preview(header: Iterable[str], rows: Iterable[Row], caption: str) -> str:
    first = list(islice(rows, _NOTEBOOK_ROWS + 1))
    if len(first) > _NOTEBOOK_ROWS:
        caption += f" (the first {_NOTEBOOK_ROWS} rows)"
    return html_table(list(header), first[:_NOTEBOOK_ROWS], caption)


@dataclass(frozen=True, slots=True)
class Match(Comparison):
    """A graph of the collection, and what `rwt.compare` says of it and the query."""

    name: str

    def __repr__(self) -> str:
        return (
            f"Match(name={self.name!r}, score={self.score:.4f}, noise={self.noise:.4f}, "
            f"similar={self.similar})"
        )


class Matches(list[Match]):
    """Nearest first."""

    header: ClassVar = "name", "score", "noise", "similar", "node_ratio", "edge_ratio"

    def rows(self) -> Iterator[Row]:
        return (tuple(getattr(match, column) for column in self.header) for match in self)

    def _repr_html_(self) -> str:
        return html_preview(self.header, self.rows(), "Nearest graphs")


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Neighbours:
    """The nearest graphs to each query. The arrays are queries x top, nearest first."""

    names: list[str]
    """Of the collection's graphs."""
    indices: NDArray[np.int64]
    """Positions in `names`, and -1 where no further graph is within `max_score`."""
    scores: NDArray[np.float64]
    queries: list[str]
    """The same as `names`, unless other graphs were the queries."""
    failed: dict[str, str]
    """The queries that couldn't be read, with the reason."""

    header: ClassVar = "name", "rank", "neighbour", "score"

    def by_name(self) -> Iterator[tuple[str, list[tuple[str, float]]]]:
        """Each query's name, with its neighbours' names and scores."""
        for name, others, scores in zip(self.queries, self.indices, self.scores, strict=True):
            named = [self.names[other] for other in others.tolist() if other >= 0]
            yield name, list(zip(named, scores.tolist(), strict=False))

    def rows(self) -> Iterator[Row]:
        for name, others in self.by_name():
            yield from ((name, rank, *other) for rank, other in enumerate(others, 1))

    def __repr__(self) -> str:
        return f"Neighbours(graphs={len(self.queries)}, top={self.indices.shape[1]})"

    def _repr_html_(self) -> str:
        return html_preview(self.header, self.rows(), "Nearest neighbours")


@dataclass(frozen=True, slots=True)
class Group:
    representative: str
    """The member with the lowest mean score against the others."""
    members: list[str]
    scores: list[float]
    """Of each member against the representative."""


class Groups(list[Group]):
    """Largest first."""

    header: ClassVar = "name", "group", "representative", "score"
    summary_header: ClassVar = "group", "size", "representative", "farthest score", "members"

    def __init__(self, groups: Iterable[Group], labels: NDArray[np.int64]) -> None:
        super().__init__(groups)
        self.labels = labels
        """Each graph's place in this list, in the order of the collection's names."""

    def rows(self) -> Iterator[Row]:
        """A row a graph."""
        for number, group in enumerate(self):
            for name, score in zip(group.members, group.scores, strict=True):
                yield name, number, group.representative, score

    def summary_rows(self, most_names: int = 8) -> Iterator[Row]:
        """A row a group."""
        for number, group in enumerate(self):
            size = len(group.members)
            more = f" and {size - most_names:,} more" if size > most_names else ""
            members = ", ".join(group.members[:most_names]) + more
            yield number, size, group.representative, max(group.scores), members

    def _repr_html_(self) -> str:
        return html_preview(self.summary_header, self.summary_rows(), "Groups")
