"""What weights cost in a text table, and how fast a text matrix loads against NumPy and pandas.

python -m benchmarks.tables [--edges 10000000]
"""

import argparse
import logging
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import rwt
from benchmarks.reading_parts import print_ratios


def weights(folder, n_edges):
    rng = np.random.default_rng(0)
    ends = dict(
        zip(("source", "target"), rng.integers(0, n_edges // 10, (2, n_edges)), strict=True)
    )
    more = {
        "no weights": {},
        "whole weights": {"weight": rng.integers(1, 100, n_edges)},
        "weights of 3 digits": {"weight": rng.random(n_edges).round(3)},
        "weights of 17 digits": {"weight": rng.random(n_edges)},
    }
    calls = {}
    for name, columns in more.items():
        pyarrow.csv.write_csv(pa.table(ends | columns), folder / name)
        calls[name] = partial(rwt.load_graph, folder / name)
    print_ratios(f"A CSV file of {n_edges:,} edges", calls)


def matrices(folder):
    values, path = np.corrcoef(np.random.default_rng(0).normal(size=(1000, 50))), folder / "matrix"
    for form in "%.18e", "%.4f":
        np.savetxt(path, values, form, ",")
        calls = {
            "rwt, to a graph": partial(rwt.load_graph, path),
            "numpy.loadtxt, to an array": partial(np.loadtxt, path, delimiter=","),
            "pandas.read_csv, to a frame": partial(pd.read_csv, path, header=None),
        }
        print_ratios(f"A full matrix of 1,000 nodes, written as {form}", calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    logging.disable(logging.WARNING)  # notices of repeated edges would break up the tables
    with tempfile.TemporaryDirectory() as folder:
        weights(Path(folder), parser.parse_args().edges)
        matrices(Path(folder))


if __name__ == "__main__":
    main()
