"""Run mixed jobs from several clients while a worker is killed and replaced every few seconds.

    python -m benchmarks.soak [--jobs 200] [--clients 4] [--kill-every 4] [--maxmemory 64mb]

Redis has little memory (0 lifts the limit), and another Celery app uses it too. Exits with 0 only
if every job equals the in-process result, each of the other app's tasks is accepted and runs once,
and nothing is left behind. Needs redis-server.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

import rwt
from rwt_producer import Client
from tests.cluster.harness import Cluster, Worker
from tests.cluster.support import sender, working_keys

TIMEOUT_SECONDS = 300
SETTLE_SECONDS = 15  # for the last killed worker's leases to run out
KINDS = "whole", "sharded", "large", "compare", "batch", "celery", "pieces"


def random_edges(generator, most_nodes):
    nodes = int(generator.integers(most_nodes // 10, most_nodes))
    return generator.integers(0, nodes, (nodes * int(generator.integers(1, 6)), 2))


def run_job(cluster, seed):
    """Returns the job's kind, and whether its result is the in-process one."""
    generator, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    graph = random_edges(generator, 300_000 if kind == "large" else 2_000)
    options = {"seed": seed, "method": str(generator.choice(["flow", "flow", "profile", "paper"]))}
    shards = None if kind in ("whole", "batch") else int(generator.integers(1, 6))
    with Client(cluster.url) as client:
        if kind == "compare":
            other = random_edges(generator, 2_000)
            found = client.compare(graph, other, shards=shards, **options).result(TIMEOUT_SECONDS)
            return kind, found == rwt.compare(graph, other, threads=1, **options)
        if kind == "batch":
            graphs = [random_edges(generator, 100) for _ in range(12)]
            entries = client.batch(graphs, **options).result(TIMEOUT_SECONDS)
            expected = [rwt.signature(member, threads=1, **options) for member in graphs]
            return kind, [entry.signature for entry in entries] == expected
        if kind == "pieces":
            np.savetxt(path := cluster.folder / f"{seed}.txt", graph, "%d")
            found = client.submit(path.as_uri(), shards=shards, **options).result(TIMEOUT_SECONDS)
        elif kind == "celery":
            with sender(cluster) as app:
                kwargs = {"graph": {"edges": graph.tolist()}, "shards": shards, **options}
                task = app.send_task("rwt.signature", kwargs=kwargs, queue="rwt")
                found = rwt.Signature.from_dict(task.get(TIMEOUT_SECONDS))
        else:
            found = client.submit(graph, shards=shards, **options).result(TIMEOUT_SECONDS)
    return kind, found == rwt.signature(graph, threads=1, **options)


def outcome(cluster, seed):
    try:
        kind, equal = run_job(cluster, seed)
    except Exception as error:
        print(f"Job {seed} didn't finish: {error!r}", file=sys.stderr)
        return "unfinished"
    if not equal:
        print(f"Job {seed} ({kind}) differs from the in-process result.", file=sys.stderr)
    return "equal" if equal else "different"


def keep_shopping(cluster, done):
    """Send the other app's tasks, some of them delayed. Returns how many, and how many ran once."""
    sent = 0
    with sender(cluster) as app:
        while not done.wait(0.5):
            with suppress(Exception):  # a refused task shows as one that didn't run
                delay = 8 if sent % 2 else None  # longer than rwt's own visibility timeout
                app.send_task("shop.charge", [sent, 0.2], countdown=delay, ignore_result=True)
            sent += 1
    time.sleep(SETTLE_SECONDS)
    return sent, cluster.redis.hvals("shop:runs").count(b"1")


def keep_killing(cluster, seconds, done):
    """Returns the number of workers killed."""
    living, choose = cluster.workers[:2], random.Random(0).randrange
    kills, due = 0, time.monotonic() + seconds
    while not done.wait(max(due - time.monotonic(), 0)):
        due = time.monotonic() + seconds
        living.pop(choose(len(living))).kill()
        living.append(cluster.start_worker())
        kills += 1
    return kills


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--kill-every", type=float, default=4, metavar="SECONDS")
    parser.add_argument("--maxmemory", default="64mb")
    given = parser.parse_args()

    limit = ["--maxmemory", given.maxmemory]
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(folder, redis_arguments=limit, allowed_roots=folder, piece_mb=0.002) as cluster,
    ):
        shop = Worker(cluster.folder / "shop.log", cluster.environment(), "tests.cluster.neighbour")
        cluster.workers.append(shop)
        start, done = time.monotonic(), threading.Event()
        with ThreadPoolExecutor(2) as chaos, ThreadPoolExecutor(given.clients) as clients:
            kills = chaos.submit(keep_killing, cluster, given.kill_every, done)
            shopping = chaos.submit(keep_shopping, cluster, done)
            try:
                counts = Counter(clients.map(outcome, [cluster] * given.jobs, range(given.jobs)))
                seconds = time.monotonic() - start
            finally:
                done.set()
        resent = sum(worker.log().count(" again, as ") for worker in cluster.workers)
        print(
            f"{counts['equal']} of {given.jobs} jobs equal the in-process result "
            f"({counts['different']} differ, {counts['unfinished']} didn't finish) "
            f"in {seconds:.0f} s; {kills.result()} workers were killed "
            f"and {resent} tasks sent again."
        )
        sent, once = shopping.result()
        print(f"{once} of the other app's {sent} tasks ran once.")
        info = cluster.redis.info()
        refused = cluster.redis.info("errorstats").get("errorstat_OOM", {"count": 0})["count"]
        print(
            f"Redis peaked at {info['used_memory_peak'] >> 20} of {info['maxmemory'] >> 20} MB, "
            f"and was full for {refused} commands."
        )
        left = [key for key in working_keys(cluster) if key.startswith(b"rwt")]
        print(f"Working keys left in Redis: {left or 'none'}.")
    return counts["equal"] != given.jobs or once != sent or bool(left)


if __name__ == "__main__":
    sys.exit(main())
