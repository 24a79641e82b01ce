"""What more shards cost, in CPU time and in bytes to exchange. One process takes them in turn.

python -m benchmarks.shards [--edges 100000000] [--shards 2 8 80]
"""

import argparse
import time

import rwt
from benchmarks.shapes import heavy_tailed
from benchmarks.sharding import sharded_steps
from benchmarks.timing import print_header, print_row
from rwt.options import WalkOptions
from rwt.walk.methods import METHODS


def walk_in_shards(graph, count):
    """The CPU seconds, and the bytes that each step sends."""
    plan, start = METHODS["flow"].plan(graph, WalkOptions(runs=1)), time.process_time()
    sizes = [sent for _, sent in sharded_steps(graph, plan, count)]
    return time.process_time() - start, sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=100_000_000)
    parser.add_argument("--shards", type=int, nargs="+", default=[2, 8, 80])
    arguments = parser.parse_args()

    walk_in_shards(rwt.load_graph(heavy_tailed(100_000)).connected(), 80)  # loads the kernels
    graph = rwt.load_graph(heavy_tailed(arguments.edges)).connected()
    print_header(
        f"For each of {graph.n_edges:,} edges, heavy-tailed",
        *("Shards", "CPU ns", "Bytes of mail, in all", "In the largest step"),
    )
    for count in arguments.shards:
        seconds, sizes = walk_in_shards(graph, count)
        print_row(count, *(x / graph.n_edges for x in (1e9 * seconds, sum(sizes), max(sizes))))


if __name__ == "__main__":
    main()
