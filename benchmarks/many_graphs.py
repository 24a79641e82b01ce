"""How fast many small graphs are indexed, and how fast a large collection answers.

    python -m benchmarks.many_graphs [--set NCI1.npz] [--signatures 100000] [--labels]

Indexing is timed on one thread, on the given set (see graph_sets.py) or else on random graphs.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import rwt

QUERIES = 50
SAMPLED_GRAPHS = 200  # the sampled method is timed on this many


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


def best_cpu_seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def indexing(path):
    from threadpoolctl import threadpool_limits

    from benchmarks.descriptors import DESCRIPTORS, as_networkx
    from benchmarks.graph_sets import load_set

    if path:
        name, nodes, edges, *_ = load_set(path)
    else:
        name, edges = "Random graphs", list(random_graphs(2_000))
        nodes = [int(ends.max()) + 1 for ends in edges]

    def rwt_seconds(method, count):
        some = edges[:: max(len(edges) // count, 1)]
        seconds = best_cpu_seconds(lambda: rwt.Collection.build(some, method=method, threads=1))
        return seconds / len(some)

    each = {
        "rwt flow": rwt_seconds("flow", len(edges)),
        "rwt expected": rwt_seconds("expected", len(edges)),
        "rwt profile": rwt_seconds("profile", SAMPLED_GRAPHS),
    }
    # The others get their networkx graphs ready made; rwt starts from the arrays.
    graphs = list(map(as_networkx, nodes, edges))
    with threadpool_limits(1):
        # LDP goes last, as it changes the graphs.
        for other, repeats in {"NetLSD": 1, "degree histogram": 3, "LDP": 3}.items():
            each[other] = best_cpu_seconds(lambda o=other: DESCRIPTORS[o](graphs), repeats) / len(
                graphs
            )

    print(f"{name}: {len(edges):,} graphs, one thread\n")
    print("| Descriptor | Microseconds a graph | Times as fast as LDP |\n|---|--:|--:|")
    for descriptor, seconds in each.items():
        print(f"| {descriptor} | {seconds * 1e6:,.1f} | {each['LDP'] / seconds:.3g} |")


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


def graphs_to_store(count, has_labels, seed=0):
    """Six labels, in shares that differ from graph to graph."""
    random = np.random.default_rng(seed)
    for graph in map(rwt.load_graph, random_graphs(count, seed)):
        if has_labels:
            labels = random.choice(6, graph.n_nodes, p=random.dirichlet([4, 2, 1, 0.5, 0.3, 0.2]))
            yield rwt.load_graph(graph, labels=labels.tolist())
        else:
            yield graph


def searching(count, has_labels):
    from scipy.spatial.distance import cdist

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "many.rwtc")
        graphs = list(graphs_to_store(count, has_labels))
        build, _ = timed(lambda: rwt.Collection.build(graphs, path))
        load, library = timed(lambda: rwt.Collection.load(path))
        queries = graphs_to_store(QUERIES, has_labels, seed=1)
        searches = [timed(lambda q=q: library.search(q))[0] for q in queries]
        rwt.Collection.build(graphs[:20]).neighbours()  # compiles
        command = [sys.executable, __file__, "--top-ten", str(path)]
        top, peak = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        size = path.stat().st_size

    points = np.ascontiguousarray(library.points.values)
    some = points[:200]
    scipy_seconds, _ = timed(lambda: np.argpartition(cdist(some, points, "cityblock"), 11))

    print(f"\n{count:,} signatures, {size / 1e6:,.0f} MB on disk\n\n| Task | Measured |\n|---|--:|")
    for task, measured in {
        "Index and save": f"{build:.2f} s",
        "Load": f"{load:.2f} s",
        "Search, median": f"{np.median(searches) * 1e3:.1f} ms",
        f"Search, slowest of {QUERIES}": f"{max(searches) * 1e3:.1f} ms",
        "Top 10 of every graph": f"{top:.1f} s",
        "Its process's peak memory": f"{peak / 1e6:,.0f} MB",
        "The same by SciPy on one thread, scaled up from 200 graphs": (
            f"{scipy_seconds * count / len(some):,.0f} s"
        ),
    }.items():
        print(f"| {task} | {measured} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", help="an .npz file or a TU folder to index")
    parser.add_argument("--signatures", type=int, default=100_000)
    parser.add_argument("--labels", action="store_true", help="give those signatures labels")
    parser.add_argument("--top-ten", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.top_ten:
        return top_ten(arguments.top_ten)
    indexing(arguments.set)
    return searching(arguments.signatures, arguments.labels)


if __name__ == "__main__":
    main()
