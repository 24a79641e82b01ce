"""One large file through workers with separate caches and two data servers. Linux only.

`python -m benchmarks.cluster --from-file` runs it.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from benchmarks.shapes import SHAPES, uniform
from tests.cluster.harness import Cluster, clean_environment

MB = 1 << 20
# A process's `ru_maxrss` starts from its parent's, so each command reads its own peak.
MEASURED_RWT = """
import atexit, pathlib, sys
from rwt_producer.cli import main
report = pathlib.Path(sys.argv.pop(1))
atexit.register(lambda: report.write_text(pathlib.Path("/proc/self/status").read_text()))
main()
"""


def write_edges(path, edges):
    table = pa.table({"source": edges[:, 0], "target": edges[:, 1]})
    pyarrow.csv.write_csv(table, path)


def peak_mb(status):
    """The most that was resident, mapped files included, from a file like /proc/PID/status."""
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path(status).read_text())[1]) / 1024


def run_signature(path, environment):
    """The whole command's result, seconds and peak memory."""
    report, start = path.with_name("status"), time.perf_counter()
    command = [sys.executable, "-c", MEASURED_RWT, report, "signature", path, "--json"]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output), time.perf_counter() - start, peak_mb(report)


def traffic_mb(server):
    stats = server.redis.info("stats")
    return stats["total_net_input_bytes"] / MB, stats["total_net_output_bytes"] / MB


def processes(cluster):
    """The name and id of each process of the cluster."""
    yield "redis, queue", cluster.server.process.pid
    for number, server in enumerate(cluster.data_servers, 1):
        yield f"redis, data {number}", server.process.pid
    for number, worker in enumerate(cluster.workers, 1):
        yield f"worker {number}, main", worker.process.pid
        for child in worker.children():
            yield f"worker {number}, pool", child.pid


def from_file(folder, shape, edges):
    """Print the measures, and return the cluster's signature and the in-process one."""
    path, warming = folder / "graph.csv", folder / "warming.csv"
    write_edges(path, SHAPES[shape](edges))
    write_edges(warming, uniform(1_000_000))
    run_signature(warming, clean_environment())
    expected, local_seconds, local_peak = run_signature(path, clean_environment())
    print(
        f"{expected['edges']:,} edges and {expected['nodes']:,} nodes, {shape}, "
        f"from {path.stat().st_size / MB:,.0f} MB of CSV, on {os.cpu_count()} cores"
    )
    with Cluster(folder, workers=2, data_servers=2) as cluster:
        idle = {pid: peak_mb(f"/proc/{pid}/status") for _, pid in processes(cluster)}
        found, seconds, peak = run_signature(path, cluster.environment())
        print(
            f"rwt signature: {seconds:.1f} s on 2 workers, {local_seconds:.1f} s in-process, "
            f"{seconds / local_seconds:.2f} times the time\n"
        )
        print(f"{'server':<28}{'MB in':>10}{'MB out':>10}{'bytes an edge':>16}")
        for (name, _), server in zip(processes(cluster), cluster.servers, strict=False):
            taken, given = traffic_mb(server)
            an_edge = (taken + given) * MB / expected["edges"]
            print(f"{name:<28}{taken:10,.0f}{given:10,.0f}{an_edge:16.2f}")
        print(f"\n{'process':<28}{'peak MB':>10}{'idle MB':>10}")
        print(f"{'rwt signature, in-process':<28}{local_peak:10,.0f}")
        print(f"{'rwt signature, as client':<28}{peak:10,.0f}")
        for name, pid in processes(cluster):
            print(f"{name:<28}{peak_mb(f'/proc/{pid}/status'):10,.0f}{idle[pid]:10,.0f}")
    return found, expected
