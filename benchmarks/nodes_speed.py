"""How fast `node_signatures`, `explain` and `match` are on heavy-tailed graphs, at two sizes.

python -m benchmarks.nodes_speed [--edges 10000000]
"""

import argparse
import resource
import time

import numpy as np

import rwt
from benchmarks.nodes import refex
from benchmarks.planting import noisy_copy, planted_pair
from benchmarks.timing import print_header, print_row


def heavy_tailed(count, random):
    """About `count` edges once 5% are lost. Degrees have a mean of 10 and an exponent of 2.5."""
    ends = np.sort((count // 5 * random.random((count * 16 // 15, 2)) ** 3).astype(np.int64))
    return np.column_stack(np.divmod(np.unique(ends[:, 0] << 32 | ends[:, 1]), 2**32))


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def main(most):
    random = np.random.default_rng(0)
    for call in rwt.match, rwt.explain:  # so that no row counts the compiling
        call(heavy_tailed(100, random), heavy_tailed(100, random))
    print_header("match, with 5% of edges lost on each side", "Edges", "Seconds", "Right, %", "GB")
    for count in most // 100, most // 10:
        edges = heavy_tailed(count, random)
        (a, a_ids), (b, b_ids) = (noisy_copy(edges, 0.05, random) for _ in "ab")
        found, seconds = timed(rwt.match, a, b)
        right = np.count_nonzero(b_ids[a_ids.argsort()[found.first]] == found.second)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print_row(a.n_edges, seconds, 100 * right / a.n_nodes, peak)
    print_header("Seconds", "Edges", "node_signatures", "ReFeX", "explain", "Farm named, %")
    for count in most // 10, most:
        a, b, farm = planted_pair(heavy_tailed(count, random), "farm", random)
        why, seconds = timed(rwt.explain, a, b, len(farm))
        named = 100 * len(farm & {node.id for node in why.only_in_second}) / len(farm)
        print_row(a.n_edges, timed(rwt.node_signatures, a)[1], timed(refex, a)[1], seconds, named)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=10_000_000, help="match takes a tenth")
    main(parser.parse_args().edges)
