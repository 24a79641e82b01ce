"""The walk against plain transcriptions of it, against SLaQ, and against the machine's limit.

python -m benchmarks.walk [--edges 10000000] [--shapes uniform lattice] [--files A B] [--large]
"""

import argparse
import tracemalloc
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np

import rwt
from benchmarks.baselines import bare_scatter, numpy_walk, plain_loop, slaq
from benchmarks.shapes import SHAPES
from benchmarks.timing import best_seconds, print_header, print_row

ITERATIONS = 10
SMALL_GRAPHS = {
    "Erdos-Renyi, 60 edges": nx.gnm_random_graph(30, 60, seed=0),
    "Barabasi-Albert, 56 edges": nx.barabasi_albert_graph(30, 2, seed=0),
    "Watts-Strogatz, 60 edges": nx.watts_strogatz_graph(30, 4, 0.1, seed=0),
    "tree": nx.random_labeled_tree(30, seed=0),
    "Erdos-Renyi, 180 edges": nx.gnm_random_graph(30, 180, seed=0),
}


def time_graph(graph):
    """Seconds for each contender, and the walker steps of the paper's walk."""
    graph = graph.connected()
    lists = graph.offsets, graph.neighbours
    paper = partial(rwt.signature, graph, method="paper")
    phi = int(paper().thresholds[0])
    steps = plain_loop(*lists, phi, ITERATIONS)
    narrow, wide = (np.zeros(graph.n_connected, kind) for kind in (np.uint8, np.uint32))
    seconds = best_seconds(
        {
            "paper": partial(paper, threads=1),
            "paper, 2": partial(paper, threads=2),
            "default": partial(rwt.signature, graph, threads=1),
            "default, 2": partial(rwt.signature, graph, threads=2),
            "expected": partial(rwt.signature, graph, method="expected", threads=1),
            "plain": partial(plain_loop, *lists, phi, ITERATIONS),
            "scatter 8": partial(bare_scatter, graph.neighbours, narrow, steps),
            "scatter 32": partial(bare_scatter, graph.neighbours, wide, steps),
        }
    )
    slow = {"numpy": partial(numpy_walk, *lists, phi, ITERATIONS), "slaq": partial(slaq, *lists)}
    return seconds | best_seconds(slow, rounds=1), steps


def print_comparisons(timed):
    print_header(
        "Method paper: rwt's times, and how many times as long the others take",
        *("Graph", "1 thread, s", "ns a step", "NumPy", "Plain loop", "Plain loop / 2 threads"),
        *("rwt / scatter, 32-bit", "rwt / scatter, 8-bit"),
    )
    for name, (s, steps) in timed.items():
        ours = s["paper"]
        print_row(
            *(name, ours, 1e9 * ours / steps, s["numpy"] / ours, s["plain"] / ours),
            *(s["plain"] / s["paper, 2"], ours / s["scatter 32"], ours / s["scatter 8"]),
        )
    print_header(
        "Default method: rwt's times, and how many times as long the others take on 1 thread",
        *("Graph", "1 thread, s", "2 threads, s", "SLaQ", "Plain loop, one curve", "expected, s"),
    )
    for name, (s, _) in timed.items():
        ours = s["default"]
        print_row(name, ours, s["default, 2"], s["slaq"] / ours, s["plain"] / ours, s["expected"])


def print_small_graphs():
    print_header("Default method, 30 nodes", "Graph", "Runs", "1 thread, ms", "2 threads, ms")
    for name, source in SMALL_GRAPHS.items():
        walk = partial(rwt.signature, rwt.load_graph(source))
        seconds = best_seconds({n: partial(walk, threads=n) for n in (1, 2)}, rounds=10)
        print_row(name, walk().runs, 1e3 * seconds[1], 1e3 * seconds[2])


def print_growth(sizes):
    print_header(
        "Growth with size, heavy-tailed",
        *("Edges", "paper, ns an edge", "Default, ns an edge", "Default on 2 threads"),
        "Peak bytes a node",
    )
    for size in sizes:
        graph = rwt.load_graph(SHAPES["heavy-tailed"](size))
        walk = partial(rwt.signature, graph)
        calls = [
            partial(walk, method="paper", threads=1),
            *(partial(walk, threads=n) for n in (1, 2)),
        ]
        seconds = best_seconds(dict(enumerate(calls)), rounds=2)
        tracemalloc.start()
        walk(threads=2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(size, *(1e9 * s / graph.n_edges for s in seconds.values()), peak / graph.n_nodes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--files", nargs="*", type=Path, default=[], help="real graphs to add")
    parser.add_argument("--large", action="store_true", help="add ten times the edges")
    arguments = parser.parse_args()

    timed = {n: time_graph(rwt.load_graph(SHAPES[n](arguments.edges))) for n in arguments.shapes}
    timed |= {path.stem: time_graph(rwt.load_graph(path)) for path in arguments.files}
    print_comparisons(timed)
    print_small_graphs()
    print_growth([arguments.edges, 10 * arguments.edges][: 1 + arguments.large])


if __name__ == "__main__":
    main()
