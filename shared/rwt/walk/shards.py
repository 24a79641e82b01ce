"""Cutting a graph's node range into shards of about equal work."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rwt.graph import Graph


@dataclass(frozen=True, eq=False, slots=True)
class Shard:
    """The adjacency lists of a range of nodes. Both arrays are read-only."""

    first_node: int
    offsets: NDArray[np.int64]
    """Counted from the shard's own first edge."""
    neighbours: NDArray[np.int32]
    """Numbered as in the whole graph."""

    @property
    def n_nodes(self) -> int:
        return len(self.offsets) - 1

    def buffers(self) -> list[memoryview]:
        """The stored form, in parts to be written one after another. Edges aren't copied."""
        head = np.array([self.first_node, self.n_nodes], np.int64)
        return [part.view(np.uint8).data for part in (head, self.offsets, self.neighbours)]

    @classmethod
    def from_buffer(cls, buffer: bytes | memoryview) -> "Shard":
        """A view of the stored form. The kernel trusts it, so the caller checks its checksum."""
        data = memoryview(buffer).toreadonly()
        first_node, n_nodes = np.frombuffer(data, np.int64, count=2).tolist()
        offsets = np.frombuffer(data, np.int64, count=n_nodes + 1, offset=16)
        return cls(first_node, offsets, np.frombuffer(data, np.int32, offset=16 + offsets.nbytes))


def shard_bounds(graph: Graph, shards: int) -> list[int]:
    """The first node of each shard, and then the end of the last.

    There is at least one shard, and fewer than asked for if nodes are few or a hub outweighs one.
    """
    edge_cuts = [len(graph.neighbours) * index // shards for index in range(1, shards)]
    inner = set(np.searchsorted(graph.offsets, edge_cuts).tolist()) - {0, graph.n_connected}
    return [0, *sorted(inner), graph.n_connected]


def cut_shard(graph: Graph, start: int, stop: int) -> Shard:
    """The shard of nodes `start` to `stop`."""
    first_edge, end = graph.offsets[start], graph.offsets[stop]
    offsets = graph.offsets[start : stop + 1] - first_edge
    offsets.setflags(write=False)
    return Shard(start, offsets, graph.neighbours[first_edge:end])
