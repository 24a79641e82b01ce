"""All speed benchmarks that need no data, one after another: `make bench [ARGS=--large]`."""

import argparse
import subprocess
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--large", action="store_true", help="add the largest sizes")
large = ["--large"] * parser.parse_args().large

for name, flags in {
    "walk": large,
    "peers": large,
    "reading": [],
    "tables": [],
    "formats": [],
    "features": [],
    "many_graphs": [],
    "changes_speed": [],
    "diff": [],
    "nodes_speed": [] if large else ["--edges", "1000000"],
    "groups": ["speed"],
    "studies": ["speed"],
    "shards": [] if large else ["--edges", "10000000"],
    "cluster": large,
    "cluster_parts": large,
    "cluster_tables": [],
    "queue_search": [],
}.items():
    print(f"\n## python -m benchmarks.{name}", *flags, flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *flags], check=True)
