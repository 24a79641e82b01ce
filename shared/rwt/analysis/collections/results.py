"""What a collection answers."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from rwt.arrays import Floats, Ints
from rwt.display import Result, Row, Table
from rwt.signatures import Comparison

_SHOWN_MEMBERS = 8


def first_few(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


@dataclass(frozen=True, slots=True)
class Match(Comparison):
    """A graph of the collection, and what `rwt.compare` says of it and the query."""

    name: str

    def __repr__(self) -> str:
        return (
            f"Match(name={self.name!r}, score={self.score:.4f}, noise={self.noise:.4f}, "
            f"similar={self.similar})"
        )


class Matches(list[Match], Result):
    """Nearest first."""

    header = "name", "score", "noise", "similar", "node_ratio", "edge_ratio"

    def rows(self) -> Iterator[Row]:
        return ([getattr(match, column) for column in self.header] for match in self)


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Neighbours(Result):
    """The nearest graphs to each query. The arrays are queries x top, nearest first."""

    names: list[str]
    """Of the collection's graphs."""
    indices: Ints
    """Positions in `names`, and -1 where no further graph is within `max_score`."""
    scores: Floats
    queries: list[str]
    """The same as `names`, unless other graphs were the queries."""
    failed: dict[str, str]
    """The queries that couldn't be read, with the reason."""

    header = "name", "rank", "neighbour", "score"

    def by_name(self) -> Iterator[tuple[str, list[tuple[str, float]]]]:
        """Each query's name, with its neighbours' names and scores."""
        for name, others, scores in zip(self.queries, self.indices, self.scores, strict=True):
            named = [self.names[other] for other in others.tolist() if other >= 0]
            yield name, list(zip(named, scores.tolist(), strict=False))

    def rows(self) -> Iterator[Row]:
        for name, others in self.by_name():
            yield from ((name, rank, *other) for rank, other in enumerate(others, 1))

    def tables(self) -> Iterator[Table]:
        """A row a query."""
        rows = (
            (name, [f"{other} ({score:.4f})" for other, score in near])
            for name, near in self.by_name()
            if near
        )
        yield ("name", "nearest (score)"), rows

    def to_dict(self) -> dict[str, object]:
        lists = [dict(near) for _, near in self.by_name()]
        scores = [list(near.values()) for near in lists]
        return {"names": self.queries, "neighbours": list(map(list, lists)), "scores": scores}

    def __repr__(self) -> str:
        return f"Neighbours(graphs={len(self.queries)}, top={self.indices.shape[1]})"


@dataclass(frozen=True, slots=True)
class Group:
    representative: str
    """The member with the lowest mean score against the others."""
    members: list[str]
    scores: list[float]
    """Of each member against the representative."""


class Groups(list[Group], Result):
    """Largest first."""

    header = "name", "group", "representative", "score"
    labels: Ints
    """Each graph's place in this list, in the order of the collection's names."""

    def rows(self) -> Iterator[Row]:
        """A row a graph."""
        for number, group in enumerate(self):
            for name, score in zip(group.members, group.scores, strict=True):
                yield name, number, group.representative, score

    def to_dict(self) -> list[dict[str, object]]:  # type: ignore[override]
        return [{"group": number} | asdict(group) for number, group in enumerate(self)]

    def tables(self) -> Iterator[Table]:
        """A row a group."""
        rows = []
        for number, group in enumerate(self):
            members = first_few(group.members, _SHOWN_MEMBERS)
            rows.append(
                (number, len(group.members), group.representative, max(group.scores), members)
            )
        yield ("group", "size", "representative", "farthest score", "members"), rows
