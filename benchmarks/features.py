"""Every feature through Python, the command line and the queue.

    python -m benchmarks.features [--only index search] [--sizes small] [--files GRAPH.npz]

Each ratio is a time over that of the Python call, in a process that has made the call before.
The queue has two workers and Redis on this machine, and a worker keeps the collection that it
searches loaded. An empty cell means that the queue has no part in the feature. Needs redis-server.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.feature_cases import FEATURES, GRAPH_FEATURES
from benchmarks.feature_inputs import Inputs, RealInputs, Size
from benchmarks.timing import print_header, print_row
from rwt_producer import ClusterBackend
from tests.cluster.harness import Cluster, clean_environment

SIZES = {
    "small": Size(
        edges=2_000,
        lesser_edges=2_000,
        rows=2_000,
        days=14,
        files=50,
        stored=50,
        paired=50,
        subjects=16,
        regions=30,
    ),
    "large": Size(
        edges=4_000_000,
        lesser_edges=50_000,
        rows=1_000_000,
        days=365,
        files=5_000,
        stored=30_000,
        paired=2_000,
        subjects=100,
        regions=200,
    ),
}
ENOUGH_SECONDS, MOST_RUNS = 0.3, 20


def quickest(call, folder, least_runs=1):
    """The best time of the runs that fit in `ENOUGH_SECONDS`."""
    times = []
    while len(times) < least_runs or (sum(times) < ENOUGH_SECONDS and len(times) < MOST_RUNS):
        for index in folder.glob("*/index.rwtc"):
            index.unlink()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*words, **variables):
    environment = clean_environment() | variables
    for name in "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED":  # as in a usual install
        environment.pop(name, None)
    done = subprocess.run(words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert not done.returncode, done.stderr.decode()


command = partial(run, Path(sys.executable).with_name("rwt"))


def measure(case, folder, backend):
    """A row's cells. A first run may compile, or load kernels into one of the two workers."""
    own = quickest(case.call, folder, 2)
    is_quick = own < ENOUGH_SECONDS
    whole = quickest(partial(command, *case.command), folder, 2 if is_quick else 1)
    cells = [case.title, 1e3 * own, 1e3 * whole, whole / own]
    if not case.queued:
        return [*cells, "", ""]
    queued = quickest(partial(case.queued, backend=backend), folder, 3 if is_quick else 1)
    return [*cells, 1e3 * queued, queued / own]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=list(SIZES))
    parser.add_argument(
        "--files", nargs="+", type=Path, default=[], help="real graphs: .npz files with `edges`"
    )
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    logging.disable(logging.WARNING)  # notices of repeated edges would break up the tables

    with (
        tempfile.TemporaryDirectory() as place,
        Cluster(Path(place, "cluster"), allowed_roots=place) as cluster,
    ):
        folder, backend = Path(place), ClusterBackend(cluster.url)
        made_up = [Inputs(folder / name, SIZES[name], given.seed) for name in given.sizes]
        real = [
            RealInputs(folder / f"real-{at}", path, given.seed)
            for at, path in enumerate(given.files)
        ]
        print_header(
            "Milliseconds, and each time over Python's",
            *("Feature", "Input", "Python"),
            *("Command", "Command / Python", "Queue", "Queue / Python"),
        )
        for name in given.only:
            for inputs in made_up + real * (name in GRAPH_FEATURES):
                print_row(name, *measure(FEATURES[name](inputs), folder, backend))

        start = quickest(partial(command, "--help"), folder, 2)
        print(f"\n`rwt --help` takes {1e3 * start:,.0f} ms.")
        if "signature" in given.only and made_up:
            graph = made_up[0].main.path
            first = partial(command, "signature", graph, NUMBA_CACHE_DIR=f"{place}/new")
            print(f"The first `rwt signature` on a machine takes {quickest(first, folder):.1f} s.")


if __name__ == "__main__":
    main()
