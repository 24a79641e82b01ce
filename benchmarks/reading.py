"""How fast graphs load, against networkx and NetworKit, and what their layers cost.

    python -m benchmarks.reading [--edges 10000000] [--only integers text layers objects ids]

Each file is loaded in a process of its own, after a small one that pays for imports. Memory is how
far the load raises that process's peak.
"""

import argparse
import logging
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.reading_parts import ids, layers, objects

WARM_UP_EDGES = 100_000
# What goes above the rows, a row, and a factor that spreads the ids.
FILES = {
    "integers": ("", "{} {}\n", 1),
    "comments and a header": ("# A random graph\nsource,target\n", "{},{}\n", 1),
    "runs of spaces, weights, CRLF": ("", "{:>8}  {:>8}  0.5\r\n", 1),
    "64-bit integers": ("", "{} {}\n", 10**10 + 19),
    "text": ("", "user_{} user_{}\n", 1),
}
PARTS = {"layers": layers, "objects": objects, "ids": ids}

logging.disable(logging.WARNING)  # notices of repeated edges would break up the tables


def rwt_reader(kind):
    import rwt

    options = {"weights": 2} if "weights" in kind else {}  # the column has no name
    return lambda path: rwt.load_graph(path, **options).n_edges


def networkx_reader(kind):
    import networkx as nx

    return lambda path: nx.read_edgelist(path, nodetype=int if kind == "integers" else None)


def networkit_reader(kind):
    import networkit

    return networkit.graphio.EdgeListReader(" ", 0, continuous=True).read


RIVALS = {
    "integers": {"networkx": networkx_reader, "NetworKit": networkit_reader},
    "text": {"networkx": networkx_reader},
}


def write_file(path, kind, n_edges):
    preamble, row, stride = FILES[kind]
    rng = np.random.default_rng(0)
    with path.open("w", newline="") as file:
        file.write(preamble)
        for done in range(0, n_edges, 100_000):
            size = min(100_000, n_edges - done)
            ends = rng.integers(0, n_edges // 10, 2 * size) * stride
            file.write((row * size).format(*ends.tolist()))
            if preamble:
                file.write("# A remark between the rows\n")


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (sys.platform == "darwin" or 1024)


def load(reader, kind, small, large):
    read = reader(kind)
    read(str(small))
    before, wall, cpu = peak_bytes(), time.perf_counter(), time.process_time()
    graph = read(str(large))  # kept until the clocks are read, since freeing it takes time
    figures = time.perf_counter() - wall, time.process_time() - cpu, peak_bytes() - before
    del graph
    return figures


def measure(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(load, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--only", nargs="+", choices=[*FILES, *PARTS], default=[*FILES, *PARTS])
    arguments = parser.parse_args()

    if kinds := [kind for kind in arguments.only if kind in FILES]:
        time_files(kinds, arguments.edges)
    for name in filter(PARTS.__contains__, arguments.only):
        PARTS[name](arguments.edges)


def time_files(kinds, n_edges):
    print("| File | Reader | Seconds | CPU seconds | Peak bytes an edge | Times rwt's seconds |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.txt"), Path(folder, "large.txt")
        for kind in kinds:
            write_file(small, kind, WARM_UP_EDGES)
            write_file(large, kind, n_edges)
            measure(rwt_reader, kind, small, small)  # compiling would raise the peak beforehand
            ours = None
            for name, reader in {"rwt": rwt_reader, **RIVALS.get(kind, {})}.items():
                wall, cpu, peak = measure(reader, kind, small, large)
                ours = ours or wall
                figures = f"{wall:.2f} | {cpu:.2f} | {peak / n_edges:.0f}"
                print(f"| {kind} | {name} | {figures} | {wall / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
