"""The walk against plain transcriptions of it, against SLaQ, and against the machine's limit.

python -m benchmarks.walk [--edges 10000000] [--shapes uniform lattice] [--files A B] [--large]
"""

import argparse
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import rwt
from benchmarks.baselines import bare_gathers, bare_scatter, numpy_walk, plain_loop, slaq
from benchmarks.shapes import SHAPES
from benchmarks.timing import best_seconds, print_header, print_row

ITERATIONS = 10


def time_flow(graph):
    rows = np.ones((graph.n_nodes, 16), np.uint8)
    walk = partial(rwt.signature, graph, threads=1)
    calls = {
        "flow": walk,
        "flow, 2": partial(walk, threads=2),
        "expected": partial(walk, method="expected"),
        "profile": partial(walk, method="profile"),
        "gathers": partial(bare_gathers, graph.neighbours, rows, ITERATIONS),
    }
    # Each is repeated by itself, as SLaQ is, so that all find their graph in the cache.
    seconds = {name: best_seconds({name: call}, rounds=5)[name] for name, call in calls.items()}
    rounds = 1 if graph.n_edges > 2_000_000 else 5
    seconds |= best_seconds({"slaq": partial(slaq, graph.offsets, graph.neighbours)}, rounds)
    ours = seconds["flow"]
    return (
        *(
            graph.n_edges,
            walk().runs,
            1e3 * ours,
            ours / seconds["flow, 2"],
            seconds["slaq"] / ours,
        ),
        *(ours / seconds["profile"], ours / seconds["gathers"], 1e3 * seconds["expected"]),
    )


def time_paper(graph):
    lists = graph.offsets, graph.neighbours
    paper = partial(rwt.signature, graph, method="paper")
    phi = int(paper().thresholds[0])
    moves = plain_loop(*lists, phi, ITERATIONS)
    seconds = best_seconds(
        {
            "paper": partial(paper, threads=1),
            "paper, 2": partial(paper, threads=2),
            "plain": partial(plain_loop, *lists, phi, ITERATIONS),
            "scatter": partial(
                bare_scatter, graph.neighbours, np.zeros(graph.n_nodes, np.uint8), moves
            ),
        }
    )
    numpy = best_seconds({"numpy": partial(numpy_walk, *lists, phi, ITERATIONS)}, rounds=1)["numpy"]
    ours, plain = seconds["paper"], seconds["plain"]
    return (
        1e3 * ours,
        numpy / ours,
        plain / ours,
        plain / seconds["paper, 2"],
        ours / seconds["scatter"],
    )


def print_growth(sizes):
    print_header(
        "Growth with size, heavy-tailed",
        *("Edges", "flow, ns an edge", "On 2 threads", "profile, ns an edge", "Peak bytes a node"),
    )
    for size in sizes:
        graph = rwt.load_graph(SHAPES["heavy-tailed"](size))
        walk = partial(rwt.signature, graph, threads=1)
        calls = walk, partial(walk, threads=2), partial(walk, method="profile")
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

    sizes = [10**power for power in range(3, 9) if 10**power < arguments.edges]
    sources = {f"heavy-tailed, {size:,}": SHAPES["heavy-tailed"](size) for size in sizes}
    sources |= {name: SHAPES[name](arguments.edges) for name in arguments.shapes}
    sources |= {p.stem: np.load(p)["edges"] if p.suffix == ".npz" else p for p in arguments.files}
    graphs = {name: rwt.load_graph(sources.pop(name)).connected() for name in list(sources)}
    print_header(
        "Method flow, on one thread",
        *("Graph", "Edges", "Runs", "ms", "Gain from 2 threads", "Times as fast as SLaQ"),
        *("Times profile's time", "Times the bare gathers", "expected, ms"),
    )
    for name, graph in graphs.items():
        print_row(name, *time_flow(graph))
    print_header(
        "Method paper, on one thread",
        *("Graph", "ms", "Times as fast as NumPy", "As the plain loop", "The same on 2 threads"),
        "Times the bare scatter",
    )
    for name in arguments.shapes:
        print_row(name, *time_paper(graphs[name]))
    print_growth([arguments.edges, 10 * arguments.edges][: 1 + arguments.large])


if __name__ == "__main__":
    main()
