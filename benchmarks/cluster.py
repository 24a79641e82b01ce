"""Time real workers against the same work in one process.

    python -m benchmarks.cluster [--large] [--only graph small batch uris]

Needs redis-server. Exits with 1 if any result from the workers differs from the in-process one.
"""

import argparse
import statistics
import sys
import tempfile
import time

import numpy as np

import rwt
from benchmarks.cluster_parts import require_equal
from benchmarks.shapes import SHAPES, uniform
from rwt.local import LocalBackend
from rwt.options import WalkOptions
from tests.cluster.harness import Cluster, wait_until
from tests.cluster.support import sender

SMALL_JOBS = 50
SIZES = {  # by default, and with --large
    "edges": (10_000_000, 100_000_000),
    "graphs": (2_000, 20_000),
    "tiny_graphs": (20_000, 20_000),
}


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(ours, baseline, repeats):
    """The median seconds of each. They take turns, so that a busy moment falls on both."""
    times = []
    for _ in range(repeats):
        (seconds, found), (base_seconds, expected) = ours(), baseline()
        require_equal(found, expected)
        times.append((seconds, base_seconds))
    return tuple(map(statistics.median, zip(*times, strict=True)))


def row(measure, seconds, against, base_seconds, verdict=None):
    verdict = verdict or f"{seconds / base_seconds:.2f} times the time"
    print(f"{measure:<52}{seconds:9.3f} s  {against:<22}{base_seconds:9.3f} s  {verdict}")


def large_graph(cluster, given):
    graph = rwt.load_graph(SHAPES[given.shape](given.edges))
    name, uploads = f"{graph.n_edges:,} edges, {given.shape}", []

    def after_upload(client):
        seconds, job = timed(lambda: client.submit(graph))
        uploads.append(seconds)
        return timed(job.result)

    def on_two():
        return after_upload(cluster.client)

    def on_threads():
        return timed(lambda: rwt.signature(graph, threads=2))

    two, local = race(on_two, on_threads, given.repeats)
    upload = statistics.median(uploads)
    row(f"{name}, 2 workers", two, "2 threads", local)
    row("  with its upload", two + upload, "2 threads", local)
    with Cluster(cluster.folder / "shared", workers=1, concurrency=2) as shared:
        shared.client.submit(uniform(100), shards=2).result()
        times = race(lambda: after_upload(shared.client), on_threads, given.repeats)
    row("  on one host, whose 2 processes share a cache", times[0], "2 threads", times[1])
    with Cluster(cluster.folder / "single", workers=1) as single:
        single.client.submit(uniform(100), shards=2).result()
        two, one = race(on_two, lambda: after_upload(single.client), given.repeats)
    row(f"{name}, 2 workers", two, "1 worker", one, f"{one / two:.2f} times as fast")


def small_job(cluster, given):
    edges = uniform(100, degree=6).tolist()

    def local():
        return timed(lambda: rwt.signature(edges, threads=1))

    with sender(cluster) as app:

        def by_celery():
            task = app.send_task("rwt.signature", kwargs={"graph": {"edges": edges}}, queue="rwt")
            return rwt.Signature.from_dict(task.get())

        ways = {"Client": lambda: cluster.client.submit(edges).result(), "Celery": by_celery}
        for name, way in ways.items():
            queued, alone = race(lambda way=way: timed(way), local, SMALL_JOBS)
            extra = f"{(queued - alone) * 1000:.0f} ms more"
            row(f"a small job by {name}, submit to result", queued, "1 thread", alone, extra)


def batch(cluster, given):
    counts = {"flow": given.tiny_graphs, "expected": given.tiny_graphs, "profile": given.graphs}
    for method, count in counts.items():
        graphs = [rwt.load_graph(tiny(seed)) for seed in range(count)]
        times = _batch(cluster.client, graphs, method, 1 if method == "profile" else given.repeats)
        row(f"{count:,} small graphs, {method}, 2 workers", times[0], "2 threads", times[1])


def uris(cluster, given):
    paths = [cluster.folder / f"{seed}.txt" for seed in range(given.graphs)]
    for seed, path in enumerate(paths):
        np.savetxt(path, tiny(seed), "%d")

    def queued():
        entries = cluster.client.batch([path.as_uri() for path in paths]).result()
        return [entry.signature for entry in entries]

    def local():
        return list(LocalBackend(threads=2).signatures(map(rwt.load_graph, paths), WalkOptions()))

    times = race(lambda: timed(queued), lambda: timed(local), given.repeats)
    row(f"{len(paths):,} small files by URI, 2 workers", times[0], "2 threads", times[1])


def tiny(seed):
    return uniform(40 + seed % 60, degree=4, seed=seed)


def _batch(client, graphs, method, repeats):
    def queued():
        return [entry.signature for entry in client.batch(graphs, method=method).result()]

    def local():
        return list(LocalBackend(threads=2).signatures(graphs, WalkOptions(method=method)))

    return race(lambda: timed(queued), lambda: timed(local), repeats)


MEASURES = {"graph": large_graph, "small": small_job, "batch": batch, "uris": uris}


def warm_up(cluster):
    """Load every kernel, here and in each worker."""
    for method in ("flow", "profile", "expected"):
        rwt.signature(uniform(1_000_000), method=method, threads=2)
        cluster.client.batch([uniform(100)] * 50, method=method).result()
    cluster.client.submit(uniform(1_000_000), shards=4).result()
    wait_until(lambda: not any(worker.busy for worker in cluster.client.workers()))


def arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--large", action="store_true", help="use the full sizes")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--shape", choices=SHAPES, default="heavy-tailed")
    parser.add_argument("--repeats", type=int, default=3)
    for name, (usual, large) in SIZES.items():
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=int, metavar="N", help=f"{usual:,}, or {large:,} if large")
    given = parser.parse_args()
    for name, sizes in SIZES.items():
        setattr(given, name, getattr(given, name) or sizes[given.large])
    return given


def main():
    given = arguments()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder, Cluster(folder, allowed_roots=folder) as cluster:
        warm_up(cluster)
        for name in given.only:
            MEASURES[name](cluster, given)


if __name__ == "__main__":
    main()
