"""How well and how fast `rwt.changes` works.

    python -m benchmarks.changes [SERIES_FOLDER] [--seeds 10] [--rows 10000000]

The folder may hold real series as .npz files with `edges` and `edge_offsets`.
"""

import argparse
import random
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import rwt
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.snapshots import open_snapshots
from rwt.options import ReadOptions

DAYS, NODES = 365, 300
SPELLINGS = {"epoch": None, "ISO": "%Y-%m-%dT%H:%M:%S", "US": "%m/%d/%Y %I:%M:%S %p"}


def planted_year(seed):
    """Barabasi-Albert days, with two Erdos-Renyi days of the same size and one rise in density."""
    chance = random.Random(seed)
    *spikes, shift = chance.sample(range(10, DAYS - 10), 3)
    links = chance.choice([2, 3, 4, 5])
    days = []
    for day in range(DAYS):
        graph = nx.barabasi_albert_graph(NODES, links + (day >= shift), seed=chance)
        if day in spikes:
            graph = nx.gnm_random_graph(NODES, graph.number_of_edges(), seed=chance)
        days.append(rwt.load_graph(graph))
    return days, {(shift, "shift"), *((day, "spike") for day in spikes)}, links


def planted(seeds, method):
    print(f"{DAYS} days of {NODES} nodes, method {method}")
    print("seed  links  found  false alarms  seconds | by alpha against the day before")
    for seed in range(seeds):
        days, truth, links = planted_year(seed)
        start = time.perf_counter()
        changes = rwt.changes(days, method=method)
        seconds = time.perf_counter() - start
        found = {(event.index, event.kind) for event in changes.events}
        false = len(found - truth) + len(changes.drifts)
        # The plain loop: days unlike the day before, apart from those at or just after an event.
        excused = {day + after for day, _ in truth for after in (0, 1)}
        pairs = enumerate(pairwise(changes.signatures.values()), 1)
        plain = sum(not rwt.compare(*pair).similar for day, pair in pairs if day not in excused)
        print(
            f"{seed:4}  {links}->{links + 1:<2}  {len(found & truth)} of 3  {false:11}  "
            f"{seconds:7.1f} | {plain} false alarms"
        )


def real(folder, method):
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            snapshots = np.split(arrays["edges"], arrays["edge_offsets"][1:-1])
        start = time.perf_counter()
        changes = rwt.changes(snapshots, method=method)
        print(f"{path.stem}: {changes.summary()} in {time.perf_counter() - start:.1f} s")


def with_pandas(path, pattern):
    """Only the times and the grouping, with the format given, and no graph built."""
    import pandas as pd

    frame = pd.read_csv(path, engine="pyarrow")
    times = pd.to_datetime(frame.time, **({"format": pattern} if pattern else {"unit": "s"}))
    return sum(1 for _ in frame.groupby(times.dt.floor("D")))


def with_rwt(path, pattern):
    return sum(1 for _ in open_snapshots(path, TimeOptions(every="1d"), ReadOptions()).named)


def cutting(rows):
    print(f"From a CSV file of {rows:,} rows to a snapshot a day, in CPU seconds")
    chance = np.random.default_rng(0)
    ends = {name: chance.integers(0, 100_000, rows) for name in ("source", "target")}
    seconds = pa.array(np.sort(chance.integers(0, DAYS * 86_400, rows)) + 19_723 * 86_400)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for name, pattern in SPELLINGS.items():
            times = pc.strftime(seconds.cast(pa.timestamp("s")), pattern) if pattern else seconds
            table, costs = pa.table(ends | {"time": times}), []
            for cut in (with_rwt, with_pandas):
                for part in (table[:: max(rows // 50_000, 1)], table):  # the first warms up
                    pyarrow.csv.write_csv(
                        part, path, pyarrow.csv.WriteOptions(quoting_style="none")
                    )
                    start = time.process_time()
                    assert cut(path, pattern) == DAYS
                costs.append(time.process_time() - start)
            print(f"{name:6} rwt {costs[0]:5.1f}   pandas, without graphs {costs[1]:5.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", type=int, default=10_000_000, help="0 skips this part")
    parser.add_argument("--method", default="profile")
    arguments = parser.parse_args()
    planted(arguments.seeds, arguments.method)
    if arguments.folder:
        real(arguments.folder, arguments.method)
    if arguments.rows:
        cutting(arguments.rows)
