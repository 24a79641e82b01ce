"""How fast many small graphs are indexed, and how fast a large collection answers.

    python -m benchmarks.many_graphs [--set NCI1.npz] [--signatures 100000]

The graphs are those of the given set (see graph_sets.py), or else random ones. The large collection
holds variants of them, once plain and once with labels.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import rwt
from rwt.graph import Labels, read_only

QUERIES = 50


def random_graphs(count, seed=0):
    """Edge arrays that differ in size, density, skew and locality, with no family to spot."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        nodes = int(random.integers(15, 120))
        edges = int(nodes * 2 ** random.uniform(0, 2.5))
        ends = (random.random((edges, 2)) ** random.uniform(1, 3) * nodes).astype(np.int32)
        local = random.random(edges) < random.random()
        ends[local, 1] = (ends[local, 0] + random.integers(1, 6, local.sum())) % nodes
        yield ends


def loaded_graphs(path, has_labels):
    """Without a set, six labels in shares that differ from graph to graph."""
    from benchmarks.graph_sets import load_set

    if path:
        return load_set(path).graphs(has_labels)
    random, graphs = np.random.default_rng(0), []
    for graph in map(rwt.load_graph, random_graphs(2_000)):
        labels = random.choice(6, graph.n_nodes, p=random.dirichlet([4, 2, 1, 0.5, 0.3, 0.2]))
        graphs.append(rwt.load_graph(graph, labels=labels.tolist() if has_labels else None))
    return graphs


def edges_of(graph):
    arcs = np.column_stack([np.arange(graph.n_nodes).repeat(graph.degrees), graph.neighbours])
    return arcs[arcs[:, 0] < arcs[:, 1]]


def indexing(path):
    from benchmarks.descriptors import DESCRIPTORS, as_networkx
    from benchmarks.timing import best_seconds, print_header, print_row

    plain, labelled = loaded_graphs(path, False), loaded_graphs(path, True)
    build = rwt.Collection.build
    calls = {
        "rwt, one thread": lambda: build(plain, threads=1),
        "rwt, two threads": lambda: build(plain, threads=2),
        "With labels, one thread": lambda: build(labelled, threads=1),
        "With labels, two threads": lambda: build(labelled, threads=2),
    }
    seconds = best_seconds(calls, rounds=7)
    theirs = [as_networkx(graph.n_nodes, edges_of(graph)) for graph in plain]
    seconds |= best_seconds({"LDP": lambda: DESCRIPTORS["LDP"](theirs)}, rounds=1)
    print_header(f"Indexing {len(plain):,} loaded graphs", "How", "Microseconds a graph")
    for name, each in seconds.items():
        print_row(name, each / len(plain) * 1e6)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def top_ten(path):
    """Runs in a process of its own, so that the peak memory is this job's alone."""
    library = rwt.Collection.load(path)
    seconds, _ = timed(lambda: library.neighbours(10))
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage counts the parent's memory too
        peak = int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, peak]))


def variants(graphs, count, seed=0):
    """Each has up to four more leaves, whose labels are those of random nodes."""
    random = np.random.default_rng(seed)
    for graph in (graphs[at % len(graphs)] for at in range(count)):
        hosts, models = random.integers(graph.n_nodes, size=(2, random.integers(1, 5)))
        leaves = np.column_stack([hosts, graph.n_nodes + np.arange(len(hosts))])
        variant = rwt.load_graph(np.vstack([edges_of(graph), leaves]))
        if labels := graph.labels:
            codes = np.append(labels.codes, labels.codes[models])[variant.ids]
            variant = replace(variant, labels=Labels(read_only(codes), labels.names))
        yield variant


def searching(graphs, count):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "many.rwtc")
        rwt.Collection.build(variants(graphs, count), path)
        load, library = timed(lambda: rwt.Collection.load(path))
        first, *searches = [
            timed(partial(library.search, q))[0] for q in variants(graphs, QUERIES, 1)
        ]
        rwt.Collection.build(graphs[:20]).neighbours()  # compiles
        command = [sys.executable, __file__, "--top-ten", str(path)]
        top, peak = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        return {
            "File": f"{path.stat().st_size / 1e6:,.0f} MB",
            "Load, and search once": f"{load + first:.1f} s",
            "A further search, median": f"{np.median(searches) * 1e3:.0f} ms",
            "Top 10 of every graph": f"{top:.1f} s",
            "Its process's peak memory": f"{peak / 1e6:,.0f} MB",
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", help="an .npz file or a TU folder, with labels")
    parser.add_argument("--signatures", type=int, default=100_000)
    parser.add_argument("--top-ten", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.top_ten:
        return top_ten(arguments.top_ten)
    indexing(arguments.set)
    if count := arguments.signatures:
        plain, labelled = (
            searching(loaded_graphs(arguments.set, has), count) for has in (False, True)
        )
        print(f"\n| {count:,} signatures | Plain | With labels |\n|---|--:|--:|")
        for task, measured in plain.items():
            print(f"| {task} | {measured} | {labelled[task]} |")
    return None


if __name__ == "__main__":
    main()
