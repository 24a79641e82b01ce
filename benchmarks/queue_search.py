"""Time `rwt.search` from a bare Celery app, in a large collection that a worker keeps loaded.

    python -m benchmarks.queue_search [--graphs 100000]

Needs redis-server.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import rwt
from tests.cluster.harness import Cluster
from tests.cluster.support import sender

SEARCHES = 40


def timed(call):
    start = time.perf_counter()
    result = call()
    return 1000 * (time.perf_counter() - start), result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--graphs", type=int, default=100_000)
    count, generator = parser.parse_args().graphs, np.random.default_rng(0)
    graphs = (generator.integers(0, 30, (generator.integers(30, 90), 2)) for _ in range(count))
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(folder, 1, allowed_roots=folder) as cluster,
        sender(cluster) as app,
    ):
        rwt.Collection.build(graphs, path := Path(folder) / "library.rwt")
        library, queued, here = rwt.Collection.load(path), [], []
        for _ in range(1 + SEARCHES):
            edges = generator.integers(0, 30, (60, 2)).tolist()
            kwargs = {"collection": str(path), "query": {"edges": edges}}
            send = app.signature("rwt.search", kwargs=kwargs, queue="rwt")
            took, found = timed(lambda send=send: send.delay().get(timeout=300))
            alone, expected = timed(lambda edges=edges: library.search(edges, threads=1))
            assert found["matches"] == [match.to_dict() for match in expected]
            queued.append(took)
            here.append(alone)
    print(f"The first search of {count:,} signatures took {queued[0]:,.0f} ms.")
    for name, times in (("Through the queue", queued[1:]), ("In one process", here[1:])):
        print(f"{name}: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms.")


if __name__ == "__main__":
    main()
