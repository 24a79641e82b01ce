"""Whole commands, from start-up to output, against the least that a script could do.

python -m benchmarks.commands [--edges 10000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx

from benchmarks.reading import write_file
from benchmarks.timing import best_seconds, print_header, print_row

ONE_KERNEL = """
import numba, numpy
@numba.njit(cache=True)
def first(values): return values[0]
first(numpy.ones(1))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    edges = parser.parse_args().edges

    with tempfile.TemporaryDirectory() as folder:
        # An install has its bytecode, and no cluster is to take the work.
        left_out = "PYTHONDONTWRITEBYTECODE", "RWT_REDIS_URL"
        environment = {name: value for name, value in os.environ.items() if name not in left_out}

        def command(*words, **variables):
            options = {"cwd": folder, "env": environment | variables, "capture_output": True}
            return partial(subprocess.run, words, check=True, **options)

        rwt = partial(command, Path(sys.executable).with_name("rwt"))
        nx.write_edgelist(nx.karate_club_graph(), Path(folder, "a.txt"), data=False)
        nx.write_edgelist(nx.gnm_random_graph(30, 70, seed=0), Path(folder, "b.txt"), data=False)
        Path(folder, "one_kernel.py").write_text(ONE_KERNEL)
        write_file(Path(folder, "large.txt"), "integers", edges)
        rwt("convert", "large.txt")()

        tiny = "compare", "a.txt", "b.txt"
        seconds = best_seconds(
            {
                "one kernel": command(sys.executable, "one_kernel.py"),
                "tiny": rwt(*tiny),
                "help": rwt("--help"),
                "text": rwt("signature", "large.txt"),
                "binary": rwt("signature", "large.rwtg"),
            },
            rounds=5,
        )
        read = "import networkx, os; networkx.read_edgelist('large.txt', nodetype=int); os._exit(0)"
        once = {
            "networkx": command(sys.executable, "-c", read),
            "cold": rwt(*tiny, NUMBA_CACHE_DIR=f"{folder}/empty"),
        }
        seconds |= best_seconds(once, rounds=1)

    print_header("Whole commands", "Command", "Seconds", "Against", "Seconds", "Its time / rwt's")
    rivals = {"one kernel": "one cached Numba call", "networkx": "`networkx.read_edgelist` alone"}
    for title, ours, rival in [
        (f"`rwt signature`, {edges:,} edges as text", "text", "networkx"),
        ("The same after `rwt convert`", "binary", "networkx"),
        ("`rwt compare`, tiny graphs", "tiny", "one kernel"),
        ("The same the first time, compiling", "cold", "one kernel"),
        ("`rwt --help`", "help", "one kernel"),
    ]:
        print_row(
            title, seconds[ours], rivals[rival], seconds[rival], seconds[rival] / seconds[ours]
        )


if __name__ == "__main__":
    main()
