"""The files that `benchmarks.features` works on. Each is made when it is first asked for."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

import rwt

DAY, NEW_YEAR = 86_400, 1_704_067_200


class Size(NamedTuple):
    edges: int
    rows: int
    """Of a log with times."""
    files: int
    stored: int
    """Signatures to search."""
    paired: int
    """Signatures of which all pairs are scored."""
    days: int


def communities(edges, chance):
    """Skewed degrees within communities. The seed decides how skewed, dense and closed they are."""
    nodes, width = int(edges / chance.uniform(2, 8)) + 8, int(chance.integers(8, 200))
    ends = (chance.random((edges, 2)) ** chance.uniform(1, 2.5) * nodes).astype(np.int64)
    inner = chance.random(edges) < chance.uniform(0.2, 0.9)
    ends[inner, 1] = (ends[inner, 0] // width * width + ends[inner, 1] % width) % nodes
    return chance.permutation(nodes)[ends]


def write(path, ends, **columns):
    table = pa.table({"source": ends[:, 0], "target": ends[:, 1]} | columns)
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


class Inputs:
    def __init__(self, folder, size, seed):
        folder.mkdir()
        self.folder, self.size, self.chance = folder, size, np.random.default_rng(seed)
        self.ends = communities(size.edges, self.chance)

    def small_graphs(self, count):
        return [communities(edges, self.chance) for edges in self.chance.integers(30, 300, count)]

    def collection(self, name, count):
        rwt.Collection.build(self.small_graphs(count), self.folder / name)
        return self.folder / name

    @cached_property
    def graph(self):
        return write(self.folder / "graph.csv", self.ends)

    @cached_property
    def changed(self):
        """The graph, with one edge in twenty moved."""
        ends = self.ends.copy()
        ends[::20, 1] = self.chance.permutation(ends[::20, 1])
        return write(self.folder / "changed.csv", ends)

    @cached_property
    def layered(self):
        """The graph with weights, and a file of its nodes' labels."""
        nodes, labels = np.unique(self.ends), self.folder / "labels.csv"
        kinds = self.chance.choice(list("abcdefgh"), len(nodes))
        pyarrow.csv.write_csv(pa.table({"id": nodes, "label": kinds}), labels)
        weights = self.chance.integers(1, 100, len(self.ends))
        return write(self.folder / "weighted.csv", self.ends, weight=weights), labels

    @cached_property
    def log(self):
        times = np.sort(self.chance.integers(0, self.size.days * DAY, self.size.rows))
        ends = communities(self.size.rows, self.chance)
        return write(self.folder / "log.csv", ends, time=NEW_YEAR + times)

    @cached_property
    def signatures(self):
        paths = self.folder / "a.json", self.folder / "b.json"
        for graph, path in zip((self.graph, self.changed), paths, strict=True):
            rwt.signature(graph).save(path)
        return paths

    @cached_property
    def files(self):
        (folder := self.folder / "files").mkdir()
        for number, ends in enumerate(self.small_graphs(self.size.files)):
            write(folder / f"{number}.csv", ends)
        return folder

    @cached_property
    def stored(self):
        return self.collection("stored.rwtc", self.size.stored)

    @cached_property
    def paired(self):
        return self.collection("paired.rwtc", self.size.paired)

    @cached_property
    def groups(self):
        return [self.collection(f"{name}.rwtc", self.size.paired // 2) for name in "ab"]
