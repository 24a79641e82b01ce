"""Run mixed jobs from several clients while workers are killed, and then while Redis restarts.

    python -m benchmarks.soak [--jobs 200] [--restarts 30] [--clients 4] [--maxmemory 64mb]

Redis has little memory (0 lifts the limit). While workers are killed, another Celery app uses it
too. Exits with 0 only if every job equals the in-process result, each of the other app's tasks
runs once, no worker dies of a restart, and nothing is left behind. Needs redis-server.
"""

import argparse
import logging
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count, takewhile

import numpy as np
from kombu.exceptions import OperationalError
from redis import RedisError

import rwt
from rwt.service.connection import UnreachableError
from rwt_producer import Client
from tests.cluster.harness import Cluster, Worker
from tests.cluster.support import sender, working_keys

TIMEOUT_SECONDS = 300
SETTLE_SECONDS = 15  # for the last killed worker's leases to run out
RESEND_SECONDS = 30
KINDS = "whole", "sharded", "large", "compare", "batch", "celery", "countdown", "pieces", "diff"


def random_edges(generator, most_nodes):
    nodes = int(generator.integers(most_nodes // 10, most_nodes))
    return generator.integers(0, nodes, (nodes * int(generator.integers(1, 6)), 2))


def persistently(send):
    """As a sender does who is told that Redis is away. The job's id stays the same."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        try:
            return send()
        except (UnreachableError, OperationalError, RedisError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def send_as_another_app(cluster, client, id, kwargs, countdown):
    """A message that is lost before it becomes a job must be sent again, as the manual says."""
    while True:
        with sender(cluster) as app:
            options = {"task_id": id, "countdown": countdown, "ignore_result": True}
            app.send_task("rwt.signature", (), kwargs, queue="rwt", **options)
        for _ in range(10 * RESEND_SECONDS):
            if persistently(lambda: client.status(id)).state != "unknown":
                return client.job(id)
            time.sleep(0.1)
        print(f"Task {id} was lost before it became a job.", file=sys.stderr)


def run_job(cluster, seed):
    """Returns the job's kind, and whether its result is the in-process one."""
    generator, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    graph, other = (random_edges(generator, 300_000 if kind == "large" else 2_000) for _ in "ab")
    options = {"seed": seed, "method": str(generator.choice(["flow", "flow", "profile", "paper"]))}
    shards = None if kind in ("whole", "batch") else int(generator.integers(1, 6))
    sent, expected = options | {"shards": shards}, rwt.signature(graph, threads=1, **options)
    with Client(cluster.url) as client:
        send = partial(client.submit, graph, **sent)
        if kind == "compare":
            send = partial(client.compare, graph, other, **sent)
            expected = rwt.compare(graph, other, threads=1, **options)
        elif kind == "diff":
            send, expected = partial(client.diff, graph, graph[9:]), rwt.diff(graph, graph[9:])
        elif kind == "batch":
            graphs = {str(name): random_edges(generator, 100) for name in range(12)}
            send = partial(client.batch, graphs, **sent)
            expected = [
                (n, rwt.signature(g, threads=1, **options), None) for n, g in graphs.items()
            ]
        elif kind == "pieces":
            np.savetxt(path := cluster.folder / f"{seed}.txt", graph, "%d")
            send = partial(client.submit, path.as_uri(), **sent)
        if kind in ("celery", "countdown"):
            kwargs, delay = {"graph": {"edges": graph.tolist()}, **sent}, 2 * (kind == "countdown")
            job = persistently(
                partial(send_as_another_app, cluster, client, f"task-{seed}", kwargs, delay or None)
            )
        else:
            job = persistently(partial(send, idempotency_key=str(seed)))
        return kind, persistently(partial(job.result, TIMEOUT_SECONDS)) == expected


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


def keep_restarting(cluster, restarts):
    """Redis is killed, stays away for up to three seconds, and serves for up to four."""
    choose = random.Random(0).uniform
    for _ in range(restarts):
        time.sleep(choose(0.5, 4))
        cluster.server.kill()
        time.sleep(choose(0, 3))
        cluster.server.start()


def run_jobs(cluster, clients, seeds):
    """Prints how they went, and returns whether all were right. `seeds` is an iterator."""
    start = time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        runs = [pool.submit(Counter, map(partial(outcome, cluster), seeds)) for _ in range(clients)]
    counts = sum((run.result() for run in runs), Counter())
    resent = sum(worker.log().count(" again, as ") for worker in cluster.workers)
    print(
        f"{counts['equal']} of {counts.total()} jobs equal the in-process result "
        f"({counts['different']} differ, {counts['unfinished']} didn't finish) "
        f"in {time.monotonic() - start:.0f} s, and {resent} tasks were sent again."
    )
    return counts["equal"] == counts.total()


def with_killed_workers(cluster, given):
    shop = Worker(cluster.folder / "shop.log", cluster.environment(), "tests.cluster.neighbour")
    cluster.workers.append(shop)
    done = threading.Event()
    with ThreadPoolExecutor(2) as chaos:
        kills = chaos.submit(keep_killing, cluster, given.kill_every, done)
        shopping = chaos.submit(keep_shopping, cluster, done)
        try:
            right = run_jobs(cluster, given.clients, iter(range(given.jobs)))
        finally:
            done.set()
    sent, once = shopping.result()
    print(f"{kills.result()} workers were killed. {once} of the other app's {sent} tasks ran once.")
    info = cluster.redis.info()
    refused = cluster.redis.info("errorstats").get("errorstat_OOM", {"count": 0})["count"]
    print(
        f"Redis peaked at {info['used_memory_peak'] >> 20} of {info['maxmemory'] >> 20} MB, "
        f"and was full for {refused} commands."
    )
    return right and once == sent


def with_restarts(cluster, given):
    with ThreadPoolExecutor(1) as chaos:
        restarting = chaos.submit(keep_restarting, cluster, given.restarts)
        right = run_jobs(
            cluster, given.clients, takewhile(lambda _: not restarting.done(), count())
        )
    restarting.result()
    time.sleep(SETTLE_SECONDS)
    dead = [worker for worker in cluster.workers if worker.process.poll() is not None]
    print(f"Redis restarted {given.restarts} times, and {len(dead)} workers died.")
    for worker in dead:
        print(worker.log()[-3_000:], file=sys.stderr)
    return right and not dead


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=200, help="while workers are killed")
    parser.add_argument("--restarts", type=int, default=30)
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--kill-every", type=float, default=4, metavar="SECONDS")
    parser.add_argument("--maxmemory", default="64mb")
    given = parser.parse_args()

    logging.getLogger("rwt").setLevel(logging.ERROR)  # each waiting client tells of each outage
    failed, server = False, ["--maxmemory", given.maxmemory, "--appendonly", "yes"]
    for soak in [with_killed_workers] * bool(given.jobs) + [with_restarts] * bool(given.restarts):
        with (
            tempfile.TemporaryDirectory() as folder,
            Cluster(
                folder, redis_arguments=server, allowed_roots=folder, piece_mb=0.002
            ) as cluster,
        ):
            right = soak(cluster, given)
            left = [key for key in working_keys(cluster) if key.startswith(b"rwt")]
            print(f"Working keys left in Redis: {left or 'none'}.")
            failed |= not right or bool(left)
    return failed


if __name__ == "__main__":
    sys.exit(main())
