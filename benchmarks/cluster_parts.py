"""A folder of CSV parts that workers read, against one process on the same cores. Linux only.

    python -m benchmarks.cluster_parts [--large] [--only race kills shards] [--keep FOLDER]

Needs redis-server. Exits with 1 if any signature from the workers differs from the in-process one.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.shapes import MEAN_DEGREE
from benchmarks.timing import print_header, print_row
from rwt.native.threads import in_threads
from tests.cluster.harness import Cluster, clean_environment, wait_until

PART_EDGES = 1_000_000
EDGES = {"race": 200_000_000, "kills": 100_000_000, "shards": 100_000_000}  # with --large
PHASES = "read", "build", "walk"
# A process's `ru_maxrss` starts from its parent's, so each command reads its own peak.
MEASURED_RWT = """
import atexit, pathlib, sys
from rwt_producer.cli import main
report = pathlib.Path(sys.argv.pop(1))
atexit.register(lambda: report.write_text(pathlib.Path("/proc/self/status").read_text()))
main()
"""


def parts_of(home, edges):
    """The folder of a heavy-tailed graph like that of `shapes`, written if it isn't there."""
    folder = home / f"edges-{edges}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        ids = np.random.default_rng(0).permutation(2 * edges // MEAN_DEGREE).astype(np.int32)

        def write(number):
            draws = np.random.default_rng(1 + number).random((2, PART_EDGES))
            table = pa.table(
                list(ids[(draws**2 * len(ids)).astype(np.int64)]), ["source", "target"]
            )
            pyarrow.csv.write_csv(table, folder / f"part-{number:05}.csv")

        in_threads(write, range(edges // PART_EDGES))
        (folder / "_SUCCESS").touch()
        os.sync()
    return folder


def peak_mb(status):
    """The most that was resident, mapped files included, from a file like /proc/PID/status."""
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path(status).read_text())[1]) / 1024


def run_signature(environment, *arguments):
    """The whole command's result, seconds and peak memory."""
    with tempfile.NamedTemporaryFile() as report:
        command = [sys.executable, "-c", MEASURED_RWT, report.name, "signature", "--json"]
        start = time.perf_counter()
        output = subprocess.check_output([*command, *map(str, arguments)], env=environment)
        return json.loads(output), time.perf_counter() - start, peak_mb(report.name)


def require_equal(found, expected):
    if found != expected:
        sys.exit("The workers' result differs from the in-process one.")


def started(home, workers, **settings):
    """Each worker has one process and its own cache, as if it had a machine to itself."""
    cluster = Cluster(tempfile.mkdtemp(dir=home), workers, allowed_roots=home, **settings)
    cluster.client.submit(parts_of(home, 4 * PART_EDGES).as_uri(), shards=4).result()
    return cluster


def pool(cluster):
    return [child for worker in cluster.workers for child in worker.children()]


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def traffic(cluster):
    stats = cluster.redis.info("stats")
    return np.array([stats["total_net_input_bytes"], stats["total_net_output_bytes"]])


def by_phase(cluster, folder, shards):
    """The signature, and for each phase: seconds, the tasks' CPU, Redis's CPU, bytes in and out."""
    tasks, server = pool(cluster), [psutil.Process(cluster.server.process.pid)]

    def meters():
        return np.array(
            [time.perf_counter(), *map(cpu_seconds, (tasks, server)), *traffic(cluster)]
        )

    spent, phase, before = Counter(), PHASES[0], meters()
    job = cluster.client.submit(folder.as_uri(), shards=shards)
    while phase:
        time.sleep(0.05)
        status = job.status()
        if status.over or (status.phase in PHASES and status.phase != phase):
            now = meters()
            spent[phase] += now - before
            phase, before = status.phase, now
    return job.result().to_dict(), spent


def race(home, folder, given):
    times = {"In-process": [], "2 workers": [], "1 worker": []}
    with started(home, 2) as two, started(home, 1) as one:
        sent = folder.as_uri(), "--shards", given.shards
        for _ in range(given.repeats):
            expected, seconds, local_peak = run_signature(clean_environment(), folder)
            times["In-process"].append(seconds)
            for name, cluster in (("2 workers", two), ("1 worker", one)):
                found, seconds, client_peak = run_signature(cluster.environment(), *sent)
                require_equal(found, expected)
                times[name].append(seconds)
        edges, size = expected["edges"], sum(part.stat().st_size for part in folder.iterdir())
        title = f"{edges:,} edges, {expected['nodes']:,} nodes, {size / 1e9:.1f} GB of CSV"
        print_header(title, "rwt signature", "Median seconds", "Times in-process", "Each run")
        for name, each in times.items():
            ratio = np.median(each) / np.median(times["In-process"])
            print_row(name, np.median(each), ratio, ", ".join(f"{s:.1f}" for s in each))
        gain = np.median(times["1 worker"]) / np.median(times["2 workers"])
        print(f"\nTwo workers are {gain:.2f} times as fast as one.")

        print_header("Memory", "Process", "Peak MB", "Share of in-process")
        groups = {
            "A worker's main process": [worker.process for worker in two.workers],
            "A worker's pool process": pool(two),
            "Redis": [two.server.process],
        }
        peaks = {"In-process": local_peak, "The client": client_peak} | {
            name: max(peak_mb(f"/proc/{each.pid}/status") for each in group)
            for name, group in groups.items()
        }
        for name, peak in peaks.items():
            print_row(name, peak, peak / local_peak)

        found, spent = by_phase(two, folder, given.shards)
        require_equal(found, expected)
        columns = "Seconds", "Tasks' CPU s", "Redis's CPU s", "Bytes an edge in", "Out"
        print_header("Two workers", "Phase", *columns)
        for phase, meters in {**spent, "all": sum(spent.values())}.items():
            print_row(phase, *meters[:3], *meters[3:] / edges)


def kills(home, folder, given):
    """The worker that dies is replaced at once, as a supervisor would, but its cache is lost."""
    expected, *_ = run_signature(clean_environment(), folder)
    print_header(f"{expected['edges']:,} edges", "Killed in the phase", "Seconds", "Late by")
    halfway = {
        "read": lambda status: 2 * status.pieces_done >= status.pieces,
        "build": lambda status: 2 * status.shards_done >= status.shards,
        "walk": lambda status: 2 * status.iteration >= status.iterations,
    }
    unharmed = 0.0
    with started(home, 2) as cluster:
        for phase in (None, None, *PHASES):  # the first run is not counted
            start, job = (
                time.perf_counter(),
                cluster.client.submit(folder.as_uri(), shards=given.shards),
            )
            if phase:
                wait_until(lambda: (s := job.status()).phase == phase and halfway[phase](s), 600)  # noqa: B023
                cluster.workers[-1].kill()
                cluster.start_worker(wait=False)
            require_equal(job.result().to_dict(), expected)
            seconds = time.perf_counter() - start
            if phase:
                print_row(phase, seconds, seconds - unharmed)
                cluster.wait_for(cluster.workers[-1])
            else:
                unharmed = seconds


def shards(home, folder, _):
    expected, *_ = run_signature(clean_environment(), folder)
    title = f"CPU seconds of all tasks, {expected['edges']:,} edges"
    print_header(title, "Shards", *PHASES, "All", "Times that at 2", "Bytes an edge through Redis")
    first = None
    with started(home, 2) as cluster:
        for count in (2, 8, 64):
            found, spent = by_phase(cluster, folder, count)
            require_equal(found, expected)
            whole = sum(spent.values())
            first = first or whole[1]
            cpu = (spent[phase][1] for phase in PHASES)
            print_row(count, *cpu, whole[1], whole[1] / first, sum(whole[3:]) / expected["edges"])


def main():
    measures = {"race": race, "kills": kills, "shards": shards}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--large", action="store_true", help="use ten times the edges")
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    parser.add_argument("--shards", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="keep the parts in this folder, for later runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = (given.keep or Path(temporary)).resolve()
        run_signature(clean_environment(), parts_of(home, 4 * PART_EDGES))  # compiles the kernels
        for name in given.only:
            measures[name](home, parts_of(home, EDGES[name] // (1 if given.large else 10)), given)


if __name__ == "__main__":
    main()
