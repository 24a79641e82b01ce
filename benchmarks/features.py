"""Every feature through Python, the command line and the queue, beside a peer or a limit.

    python -m benchmarks.features [--only index search] [--sizes small] [--seed 0]

Each ratio is rwt's time over the other, so less is better. A command is held against the Python
call plus the bare start of a script with the same libraries. The queue, with two workers and Redis
on this machine, is held against the Python call. Needs redis-server.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.feature_cases import FEATURES
from benchmarks.feature_inputs import Inputs, Size
from benchmarks.timing import print_header, print_row
from rwt_producer import ClusterBackend
from tests.cluster.harness import Cluster, clean_environment

SIZES = {
    "small": Size(edges=2_000, rows=2_000, files=50, stored=50, paired=50, days=14),
    "large": Size(
        edges=4_000_000, rows=1_000_000, files=5_000, stored=30_000, paired=2_000, days=365
    ),
}
ONE_KERNEL = """
import numba, numpy
@numba.njit(cache=True)
def first(values): return values[0]
first(numpy.ones(1))
"""
STARTS = {
    "numpy": ("NumPy", "import numpy"),
    "numba": ("one cached Numba call", ONE_KERNEL),
    "matplotlib": ("that and Matplotlib", ONE_KERNEL + "import matplotlib.figure"),
}
ENOUGH_SECONDS, MOST_RUNS = 0.5, 20


def quickest(call, folder, least_runs=1):
    """The best time of the runs that fit in half a second."""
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


def start_seconds(folder):
    seconds = {}
    for name, (_, text) in STARTS.items():
        (script := folder / f"start_{name}.py").write_text(text)
        seconds[name] = quickest(partial(run, sys.executable, script), folder, 4)
    return seconds


def measure(case, folder, starts, backend):
    """A row's cells. The first of the two Python runs may compile, for the command too."""
    own = quickest(case.call, folder, 2)
    rival = quickest(case.rival, folder) / case.rival_share
    cells = [case.input, 1e3 * own, case.against, own / rival, "", "", "", ""]
    if case.command:
        whole = quickest(partial(command, *case.command), folder, 3 if own < 0.5 else 1)
        cells[4:6] = 1e3 * whole, whole / (own + starts[case.start])
    if case.is_queued:
        queued = quickest(partial(case.call, backend=backend), folder)
        cells[6:] = 1e3 * queued, queued / own
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as place, Cluster(Path(place, "cluster")) as cluster:
        folder, backend = Path(place), ClusterBackend(cluster.url)
        inputs = [Inputs(folder / name, SIZES[name], given.seed) for name in given.sizes]
        starts = start_seconds(folder)
        print_header(
            "Milliseconds, and rwt's time over the other's",
            *("Feature", "Input", "Python", "Against", "Ratio"),
            *("Command", "Over Python and start", "Queue", "Over Python"),
        )
        for name in given.only:
            for each in inputs:
                print_row(name, *measure(FEATURES[name](each), folder, starts, backend))

        bare = (f"{1e3 * starts[name]:,.0f} ms with {text}" for name, (text, _) in STARTS.items())
        print(f"\nA script starts in {', '.join(bare)}.")
        print(f"`rwt --help` takes {1e3 * quickest(partial(command, '--help'), folder):,.0f} ms.")
        if "signature" in given.only:
            first = partial(command, "signature", inputs[0].graph, NUMBA_CACHE_DIR=f"{place}/new")
            print(f"The first `rwt signature` on a machine takes {quickest(first, folder):.1f} s.")


if __name__ == "__main__":
    main()
