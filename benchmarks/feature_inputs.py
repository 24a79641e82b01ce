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
    lesser_edges: int
    """For the features that take far longer than a signature."""
    rows: int
    """Of a log with times."""
    files: int
    stored: int
    """Signatures to search."""
    paired: int
    """Signatures of which all pairs are scored."""
    days: int
    subjects: int
    """Weighted graphs on the same nodes, in two groups."""
    regions: int
    """The nodes of each subject."""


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


class GraphFiles:
    """One graph as a CSV file, and the variants of it that features take."""

    def __init__(self, folder, ends, chance, name=""):
        folder.mkdir(parents=True)
        self.folder, self.ends, self.chance = folder, ends, chance
        self.title = f"{name}, " * bool(name) + f"{len(ends):,} edges"
        self.path = write(folder / "graph.csv", ends)

    def moved(self):
        """The edges, with one in twenty moved."""
        ends = self.ends.copy()
        ends[::20, 1] = self.chance.permutation(ends[::20, 1])
        return ends

    @cached_property
    def changed(self):
        return write(self.folder / "changed.csv", self.moved())

    @cached_property
    def renumbered(self):
        """Changed, and with other ids."""
        ids = self.chance.permutation(self.ends.max() + 1)
        return write(self.folder / "renumbered.csv", self.chance.permutation(ids[self.moved()]))

    @cached_property
    def layered(self):
        """The graph with weights, and a file of its nodes' labels."""
        nodes, labels = np.unique(self.ends), self.folder / "labels.csv"
        kinds = self.chance.choice(list("abcdefgh"), len(nodes))
        pyarrow.csv.write_csv(pa.table({"id": nodes, "label": kinds}), labels)
        weights = self.chance.integers(1, 100, len(self.ends))
        return write(self.folder / "weighted.csv", self.ends, weight=weights), labels


class RealInputs:
    """The inputs of the features that start from one graph, from an .npz file with `edges`."""

    def __init__(self, folder, path, seed):
        ends, chance = np.load(path)["edges"], np.random.default_rng(seed)
        self.folder = folder
        self.main = self.lesser = GraphFiles(folder, ends, chance, path.stem)


class Inputs:
    def __init__(self, folder, size, seed):
        folder.mkdir()
        self.folder, self.size, self.chance = folder, size, np.random.default_rng(seed)

    def graph_files(self, name, edges):
        return GraphFiles(self.folder / name, communities(edges, self.chance), self.chance)

    def small_graphs(self, count):
        return [communities(edges, self.chance) for edges in self.chance.integers(30, 300, count)]

    def collection(self, name, count):
        rwt.Collection.build(self.small_graphs(count), self.folder / name)
        return self.folder / name

    @cached_property
    def main(self):
        return self.graph_files("main", self.size.edges)

    @cached_property
    def lesser(self):
        return self.graph_files("lesser", self.size.lesser_edges)

    @cached_property
    def log(self):
        times = np.sort(self.chance.integers(0, self.size.days * DAY, self.size.rows))
        ends = communities(self.size.rows, self.chance)
        return write(self.folder / "log.csv", ends, time=NEW_YEAR + times)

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

    @cached_property
    def cohorts(self):
        """Two folders of graphs, each of which joins a random third of the same nodes' pairs."""
        pairs = np.column_stack(np.triu_indices(self.size.regions, 1))
        folders = self.folder / "cases", self.folder / "controls"
        for folder in folders:
            folder.mkdir()
            for number in range(self.size.subjects // 2):
                ends = pairs[self.chance.random(len(pairs)) < 1 / 3]
                write(folder / f"{number}.csv", ends, weight=self.chance.integers(1, 99, len(ends)))
        return folders
