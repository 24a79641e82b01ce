"""How fast `rwt.changes` and `rwt index` are on many small snapshots, and on a long log.

python -m benchmarks.changes_speed [--snapshots 100000] [--rows 10000000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import rwt
from benchmarks.timing import best_seconds, print_header, print_row
from rwt.analysis.series.opening import open_snapshots
from rwt.analysis.series.options import TimeOptions
from rwt.options import ReadOptions

DAYS, NEW_YEAR = 365, 1_704_067_200
SPELLINGS = {"epoch": None, "ISO": "%Y-%m-%dT%H:%M:%S", "US": "%m/%d/%Y %I:%M:%S %p"}
ROWS_A_SNAPSHOT, FILES = 50, 5_000


def write(path, ends, times=None):
    columns = {"source": ends[:, 0], "target": ends[:, 1]} | (
        {} if times is None else {"time": times}
    )
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def many_snapshots(folder, count):
    print_header(
        f"Snapshots of {ROWS_A_SNAPSHOT} rows",
        "Work",
        "Snapshots",
        "Seconds",
        "µs each",
        "Over walking",
    )
    chance = np.random.default_rng(0)
    ends = chance.integers(0, 40, (60, 2))[chance.integers(0, 60, count * ROWS_A_SNAPSHOT)]
    write(folder / "log.csv", ends, NEW_YEAR + 60 * np.repeat(np.arange(count), ROWS_A_SNAPSHOT))
    graphs = [rwt.load_graph(rows, weights="count") for rows in np.split(ends, count)]
    rwt.Collection.build(graphs, folder / "all.rwtc")
    (files := folder / "files").mkdir()
    for at, rows in enumerate(np.split(ends, count)[:FILES]):
        write(files / f"{at}.csv", rows)
    backend, walk = rwt.local.LocalBackend(), rwt.options.WalkOptions()
    calls = {
        "Walking alone": (count, lambda: list(backend.signatures(graphs, walk))),
        "changes, on one log": (count, lambda: rwt.changes(folder / "log.csv", every="1min")),
        "changes, on a collection": (count, lambda: rwt.changes(folder / "all.rwtc")),
        "index, on files": (min(count, FILES), lambda: rwt.Collection.build(files)),
    }
    seconds = best_seconds({name: call for name, (_, call) in calls.items()}, rounds=2)
    for name, (done, _) in calls.items():
        each = seconds[name] / done
        print_row(name, done, seconds[name], 1e6 * each, each * count / seconds["Walking alone"])


def with_pandas(path, pattern):
    """Only the times and the grouping, with the format given, and no graph built."""
    frame = pd.read_csv(path, engine="pyarrow")
    times = pd.to_datetime(frame.time, **({"format": pattern} if pattern else {"unit": "s"}))
    assert sum(1 for _ in frame.groupby(times.dt.floor("D"))) == DAYS


def with_rwt(path):
    snapshots = open_snapshots(path, TimeOptions(every="1d"), ReadOptions())
    assert sum(1 for _ in snapshots.entries) == DAYS


def long_log(folder, rows):
    print_header(
        f"From a CSV file of {rows:,} rows to a snapshot a day, in seconds",
        *("Times", "rwt", "pandas, without graphs", "pandas / rwt"),
    )
    chance, path = np.random.default_rng(0), folder / "log.csv"
    ends = chance.integers(0, 100_000, (rows, 2))
    seconds = pa.array(np.sort(chance.integers(0, DAYS * 86_400, rows)) + NEW_YEAR)
    for name, pattern in SPELLINGS.items():
        times = pc.strftime(seconds.cast(pa.timestamp("s")), pattern) if pattern else seconds
        write(path, ends, times)
        calls = {"rwt": lambda: with_rwt(path), "pandas": lambda p=pattern: with_pandas(path, p)}
        own, other = best_seconds(calls, rounds=1 if pattern else 2).values()
        print_row(name, own, other, other / own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--snapshots", type=int, default=100_000, help="0 skips this part")
    parser.add_argument("--rows", type=int, default=10_000_000, help="0 skips this part")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        if arguments.snapshots:
            many_snapshots(Path(place), arguments.snapshots)
        if arguments.rows:
            long_log(Path(place), arguments.rows)
