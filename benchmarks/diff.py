"""How well and how fast `rwt.diff` works.

    python -m benchmarks.diff [GRAPHS_FOLDER] [--edges 10000000]

The folder may hold real graphs as .npz files with `n` and `edges`.
"""

import argparse
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import rwt
from benchmarks.timing import best_seconds, print_header, print_row

CLIQUE, LOST, TRIES = 20, 0.025, 10


def changed(edges, chance, lost=LOST):
    """The edges less a random few, with random nodes joined into a clique; and those nodes."""
    clique = chance.choice(edges.max() + 1, CLIQUE, replace=False)
    kept = edges[chance.random(len(edges)) > lost]
    return np.vstack([kept, list(combinations(clique, 2))]), set(clique.tolist())


def cliques(folder):
    print_header(
        f"Nodes of a clique of {CLIQUE} among the top {CLIQUE}: mean (least) of {TRIES} tries",
        *("Graph", "rwt diff", "By changed edges", "By changed share"),
    )
    for path in sorted(folder.glob("*.npz")):
        edges, found = np.load(path)["edges"], []
        for seed in range(TRIES):
            after, clique = changed(edges, np.random.default_rng(seed))
            nodes = rwt.diff(edges, after, top=len(edges)).nodes
            by_count = sorted(nodes, key=lambda n: (-(n.gained + n.lost), n.id))
            by_share = sorted(by_count, key=lambda n: -(n.gained + n.lost) / (n.before + n.gained))
            tops = ({node.id for node in ranked[:CLIQUE]} for ranked in (nodes, by_count, by_share))
            found.append([len(top & clique) for top in tops])
        print_row(path.stem, *(f"{each.mean():.1f} ({each.min()})" for each in np.array(found).T))


def speed(count):
    print_header(f"{count:,} edges, in seconds", "Lost", "Reading both", "diff", "diff / reading")
    chance = np.random.default_rng(0)
    edges = (count // 10 * chance.random((count, 2)) ** 2).astype(np.int64)
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "a.csv"), Path(folder, "b.csv")
        for lost in (LOST, 0.5):
            for path, rows in zip(paths, (edges, changed(edges, chance, lost)[0]), strict=True):
                pyarrow.csv.write_csv(pa.table(list(rows.T), ["source", "target"]), path)
            graphs = [*map(rwt.load_graph, paths)]
            reading, own = best_seconds(
                {
                    "read": lambda: [*map(rwt.load_graph, paths)],
                    "diff": lambda g=graphs: rwt.diff(*g),
                }
            ).values()
            print_row(f"{lost:.1%}", reading, own, own / reading)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--edges", type=int, default=10_000_000, help="0 skips this part")
    arguments = parser.parse_args()
    if arguments.folder:
        cliques(arguments.folder)
    if arguments.edges:
        speed(arguments.edges)
