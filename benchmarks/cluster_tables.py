"""Other kinds of table that workers read, against one process on the same cores.

python -m benchmarks.cluster_tables [--edges 20000000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from benchmarks.cluster_parts import require_equal, run_signature, started
from benchmarks.shapes import heavy_tailed
from benchmarks.timing import print_header, print_row
from tests.cluster.harness import clean_environment


def tables(ends):
    """Each one's name, columns, file and options."""
    plain = {"source": ends[:, 0], "target": ends[:, 1]}
    yield "One CSV file", plain, "g.csv", []
    yield "One Parquet file", plain, "g.parquet", []
    weighted = plain | {"weight": np.random.default_rng(0).integers(1, 99, len(ends))}
    yield "Weights and direction", weighted, "g.csv", ["--directed"]
    wide = np.random.default_rng(0).integers(2**63, size=ends.max() + 1)
    yield "Sparse 64-bit ids", {name: wide[ids] for name, ids in plain.items()}, "g.csv", []
    names = pc.binary_join_element_wise("user_", pa.array(wide % 10**10).cast(pa.string()), "")
    yield "Text ids", {name: names.take(ids) for name, ids in plain.items()}, "g.csv", []


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=20_000_000)
    edges = parser.parse_args().edges
    columns = "Table", "In-process s", "2 workers s", "Times", "Bytes an edge into Redis"
    print_header(f"rwt signature, {edges:,} edges", *columns)
    with tempfile.TemporaryDirectory() as home, started(Path(home), 2) as cluster:

        def written():
            return cluster.redis.info("stats")["total_net_input_bytes"]

        for name, table, file, options in tables(heavy_tailed(edges)):
            write = pyarrow.csv.write_csv if file.endswith("csv") else pyarrow.parquet.write_table
            write(pa.table(table), path := Path(home, file))
            local = min(
                (run_signature(clean_environment(), path, *options) for _ in range(2)),
                key=lambda run: run[1],
            )
            before = written()
            found, seconds, _ = run_signature(cluster.environment(), path.as_uri(), *options)
            require_equal(found, local[0])
            print_row(name, local[1], seconds, seconds / local[1], (written() - before) / edges)


if __name__ == "__main__":
    main()
