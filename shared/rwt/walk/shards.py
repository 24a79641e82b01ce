"""Cutting a graph's node range into shards, and what a shard's step takes and gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rwt.graph import Graph
from rwt.walk.plan import Tally

Make = Callable[[], Sequence[memoryview]]


class Shard(NamedTuple):
    index: int  # type: ignore[assignment]
    bounds: Sequence[int]
    """The first node of each shard, and then the end of the last."""
    lists: Graph
    """Its nodes' adjacency lists (see `node_range`). Neighbours are numbered as in the graph."""

    @property
    def first_node(self) -> int:
        return self.bounds[self.index]

    @property
    def is_last(self) -> bool:
        return self.index == len(self.bounds) - 2


class Mail(Protocol):
    """What the shards sent in the step before, and what this one keeps."""

    def letters(self, senders: Sequence[int]) -> Iterable[bytes | memoryview]:
        """Those that these shards addressed to this one."""

    def own_letter(self, into: memoryview) -> None:
        """Copy the letter that this shard addressed to itself."""

    def space(self, name: str, size: int) -> memoryview:
        """That many bytes to work in, which hold anything. They last until the mail is sent."""

    def notices(self, channel: str) -> bytes | memoryview:
        """What all shards published on a channel, end to end in their order."""

    def recall(self, channel: str, into: memoryview) -> None:
        """Copy what this shard published on a channel two steps ago."""

    def kept(self, name: str, make: Make) -> bytes | memoryview:
        """What `make` gives, end to end. It is made anew only if no earlier step's is at hand."""


class StepResult(NamedTuple):
    tally: Tally
    """Sum these over the shards."""
    letters: Iterator[tuple[int, list[memoryview]]]
    """Each receiver, with the parts of its letter. They are made on demand."""
    notices: dict[str, memoryview]


def shard_bounds(graph: Graph, shards: int) -> list[int]:
    """Bounds that give each shard about as many edges.

    There is at least one shard, and fewer than asked for if nodes are few or a hub outweighs one.
    """
    edge_cuts = [len(graph.neighbours) * index // shards for index in range(1, shards)]
    inner = set(np.searchsorted(graph.offsets, edge_cuts).tolist()) - {0, graph.n_nodes}
    return [0, *sorted(inner), graph.n_nodes]
