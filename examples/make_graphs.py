"""Write the example graphs that the docs use, into the current folder or the one given.

The karate club is Zachary's and Les Miserables is Knuth's, both as networkx ships them. The rest
come from seeded generators.
"""

import csv
import random
import sys
from datetime import datetime, timedelta
from pathlib import Path

import networkx as nx

MODELS = {
    "ba": lambda seed: nx.barabasi_albert_graph(500, 3, seed=seed),
    "er": lambda seed: nx.gnm_random_graph(500, 1491, seed=seed),
    "ws": lambda seed: nx.watts_strogatz_graph(500, 6, 0.1, seed=seed),
}
FIRST_DAY = datetime(2024, 3, 1)
SPIKE_DAY = 17  # 2024-03-18: for one day, people meet at random and there are no hubs
SHIFT_DAY = 40  # 2024-04-10: from here on, everyone makes more contacts


def write(path, rows, header=("source", "target")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def contacts():
    chance = random.Random(0)
    for day in range(60):
        graph = nx.barabasi_albert_graph(300, 3 if day < SHIFT_DAY else 4, seed=day)
        if day == SPIKE_DAY:
            graph = nx.gnm_random_graph(300, graph.number_of_edges(), seed=day)
        for source, target in graph.edges:
            yield source, target, FIRST_DAY + timedelta(day, seconds=chance.randrange(86_400))


def main(folder):
    (folder / "graphs").mkdir(parents=True, exist_ok=True)
    write(folder / "karate.csv", nx.karate_club_graph().edges)
    write(folder / "les_miserables.csv", nx.les_miserables_graph().edges)
    for name, model in MODELS.items():
        for seed in range(1, 5):
            write(folder / "graphs" / f"{name}_{seed}.csv", model(seed).edges)
    in_order = sorted(contacts(), key=lambda contact: contact[2])
    write(folder / "contacts.csv", in_order, ("source", "target", "time"))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "."))
