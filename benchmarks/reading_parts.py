"""The parts of `benchmarks.reading` that start from memory: layers, objects and numbering ids."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import rwt
from benchmarks.timing import best_seconds, print_header, print_row
from rwt.readers import save_graph


def print_ratios(title, calls):
    print_header(title, "Case", "ms", "Times the first")
    seconds = best_seconds(calls)
    for name, each in seconds.items():
        print_row(name, 1000 * each, each / next(iter(seconds.values())))


def layers(n_edges):
    rng = np.random.default_rng(0)
    ends = tuple(rng.integers(0, n_edges // 10, (2, n_edges)))
    cases = {
        "plain": (ends, {}),
        "weights": ((*ends, rng.random(n_edges)), {}),
        "direction": (ends, {"directed": True}),
        "labels": (ends, {"labels": rng.integers(0, 20, n_edges // 10)}),
    }
    for title, call in ("Loading", rwt.load_graph), ("From arrays to a signature", rwt.signature):
        calls = {name: partial(call, source, **given) for name, (source, given) in cases.items()}
        print_ratios(f"{title}, {n_edges:,} edges", calls)

    matrix = np.corrcoef(rng.normal(size=(1000, 50)))
    calls = {"loading": rwt.load_graph, "to a signature": rwt.signature}
    print_ratios("A full matrix of 1,000 nodes", {k: partial(v, matrix) for k, v in calls.items()})

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.rwtg")
        save_graph(rwt.load_graph(ends), path)
        calls = {
            "its bytes": partial(np.fromfile, path, "u1"),
            "rwt": partial(rwt.load_graph, path),
        }
        print_ratios("A .rwtg file", calls)


def objects(n_edges):
    import networkx as nx

    n_edges //= 10
    rng = np.random.default_rng(0)
    pairs = rng.integers(0, n_edges // 10, (n_edges, 2)).tolist()
    kinds = {
        "integer ids": lambda: pairs,
        "text ids": lambda: [(f"n{a}", f"n{b}") for a, b in pairs],
        "weights": lambda: [(a, b, {"weight": rng.random()}) for a, b in pairs],
    }
    for kind, make in kinds.items():
        graph = nx.Graph(make())
        calls = {"a bare pass": partial(bare_pass, graph), "rwt": partial(rwt.load_graph, graph)}
        print_ratios(f"networkx, {n_edges:,} edges, {kind}", calls)


def bare_pass(graph):
    for _, adjacent in graph.adjacency():
        for _ in adjacent:
            pass


def ids(n_edges):
    import pyarrow as pa
    import pyarrow.compute as pc

    from rwt.readers.building.interning import Interner
    from rwt.readers.text.values import Fields

    def ours(data, bounds, step=60_000):
        table, starts, ends = Interner(), bounds[:-1], bounds[1:]
        for at in range(0, len(starts), step):
            table.numbers(Fields(data, starts[at : at + step], ends[at : at + step]))

    for n_ids in n_edges // 1000, n_edges // 10:
        numbers = pa.array(np.random.default_rng(0).integers(0, n_ids, n_edges))
        texts = pc.binary_join_element_wise("user_", numbers.cast(pa.string()), "")
        bounds = np.frombuffer(texts.buffers()[1], np.int32, n_edges + 1).copy()
        data = np.pad(np.frombuffer(texts.buffers()[2], np.uint8), (0, 64))
        calls = {"rwt": partial(ours, data, bounds), "Arrow": texts.dictionary_encode}
        print_ratios(f"Numbering {n_edges:,} ends with {n_ids:,} text ids", calls)
