"""Cut one of two workers off from Redis in each phase of a job, by dropping its packets.

    sudo python -m benchmarks.partition [--cut 20] [PHASE ...]

Redis and each worker get a network namespace of their own, and so does this program, so no packet
leaves them. Exits with 0 only if each result equals the in-process one and is at most 15 s late,
and the worker then runs tasks again. Needs root, Linux, iproute2, nftables and redis-server.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

import numpy as np

import rwt
from tests.cluster.harness import RedisServer, wait_until
from tests.cluster.support import EDGES, QUICK, GatedCluster

LATE_SECONDS = 15
REJOIN_SECONDS = 120
PHASES = "load", "read", "review", "build", "plan", "shard", "aggregate", "finish", "pack", "call"
INSIDE = "RWT_PARTITION_INSIDE"


def run(*words):
    subprocess.run(" ".join(words).split(), check=True)


class Host:
    """A namespace on this program's bridge."""

    def __init__(self, number, stack):
        name, self.address = f"rwt-{os.getpid()}-{number}", f"10.77.0.{number}"
        self.launcher = "ip", "netns", "exec", name
        run("ip netns add", name)
        stack.callback(run, "ip netns delete", name)
        run(f"ip link add host{number} type veth peer name eth0 netns", name)
        run(f"ip link set host{number} master bridge0 up")
        run(*self.launcher, f"ip address add {self.address}/24 dev eth0")
        run(*self.launcher, "ip link set eth0 up")
        run(*self.launcher, "nft add table ip cut")
        run(*self.launcher, "nft add chain ip cut in { type filter hook input priority 0 ; }")

    def ignore(self, other):
        run(*self.launcher, f"nft add rule ip cut in ip saddr {other.address} drop")

    def listen(self):
        run(*self.launcher, "nft flush chain ip cut in")


def start_job(cluster, phase):
    """Returns a job that passes through the phase, and its in-process result."""
    if phase == "call":
        return cluster.client.diff(EDGES, EDGES[9:]), rwt.diff(EDGES, EDGES[9:])
    expected = rwt.signature(EDGES, **QUICK)
    if phase == "pack":
        return cluster.client.submit(EDGES, **QUICK), expected
    return cluster.client.submit((cluster.folder / "g.txt").as_uri(), shards=2, **QUICK), expected


def seconds_of(job):
    status = job.wait(REJOIN_SECONDS)
    return status.ended - status.submitted


def cut_off(cluster, redis, hosts, phase, seconds):
    """Returns whether the result is right, how late it is, and how soon the worker is back."""
    usual = min(seconds_of(start_job(cluster, phase)[0]) for _ in range(2))
    cluster.order(phase, "pause")
    job, expected = start_job(cluster, phase)
    worker = cluster.worker_of(cluster.caught(phase))
    hosts[worker].ignore(redis)
    redis.ignore(hosts[worker])
    cut = time.monotonic()
    cluster.open_gates()
    late = seconds_of(job) - usual
    time.sleep(max(cut + seconds - time.monotonic(), 0))
    hosts[worker].listen()
    redis.listen()
    mended = time.monotonic()

    def runs_a_task():
        earlier = len(cluster.visits("shard"))
        cluster.client.submit(EDGES, shards=4, runs=1, iterations=2).wait(REJOIN_SECONDS)
        time.sleep(0.25)
        return {child.pid for child in worker.children()} & set(cluster.visits("shard")[earlier:])

    wait_until(runs_a_task, REJOIN_SECONDS, "the worker to rejoin")
    return job.result() == expected, late, time.monotonic() - mended


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("phases", nargs="*", default=PHASES, metavar="PHASE")
    parser.add_argument("--cut", type=float, default=20, metavar="SECONDS")
    given = parser.parse_args()
    if not os.environ.get(INSIDE):
        command = ["unshare", "--net", sys.executable, "-m", __spec__.name, *sys.argv[1:]]
        os.execvpe(command[0], command, os.environ | {INSIDE: "1"})

    run("ip link set lo up")
    run("ip link add bridge0 up type bridge")
    run("ip address add 10.77.0.1/24 dev bridge0")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        redis, *others = (Host(number, stack) for number in (2, 3, 4))
        kind = type("Remote", (RedisServer,), {"host": redis.address, "launcher": redis.launcher})
        settings = {"lease_seconds": "", "allowed_roots": folder, "piece_mb": 0.001}
        cluster = GatedCluster(folder, 0, server_kind=kind, password="partition", **settings)
        stack.enter_context(cluster)
        hosts = {cluster.start_worker(launcher=host.launcher): host for host in others}
        np.savetxt(cluster.folder / "g.txt", EDGES, "%d")
        print("phase      same bits  seconds late  seconds to rejoin")
        failed = False
        for phase in given.phases:
            right, late, rejoined = cut_off(cluster, redis, hosts, phase, given.cut)
            print(f"{phase:<10} {right!s:<9} {late:>13.1f} {rejoined:>18.1f}", flush=True)
            failed |= not right or late > LATE_SECONDS
    return failed


if __name__ == "__main__":
    sys.exit(main())
