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
RANDOM_DAY = 17  # 2024-03-18: for one day, people meet at random and there are no hubs
HOLIDAY = 28  # 2024-03-29: a Friday as quiet as a weekend
SHIFT_DAY = 40  # 2024-04-10: from here on, half of the people have been replaced
BURST_DAY = 53  # 2024-04-23: two strangers exchange many messages


def write(path, rows, header=("source", "target")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def contacts():
    """Two months of messages along the same ties, with quiet weekends."""
    chance = random.Random(0)
    ties = list(nx.barabasi_albert_graph(300, 3, seed=0).edges)
    for day in range(60):
        start = FIRST_DAY + timedelta(day)
        today = (
            list(nx.gnm_random_graph(300, len(ties), seed=0).edges) if day == RANDOM_DAY else ties
        )
        rows = chance.choices(today, k=300 if start.weekday() > 4 or day == HOLIDAY else 1_500)
        for ends in rows + [(250, 280)] * 40 * (day == BURST_DAY):
            source, target = (f"p{end + 300 * (end % 2) * (day >= SHIFT_DAY)}" for end in ends)
            yield source, target, start + timedelta(seconds=chance.randrange(86_400))


def accounts():
    """A social network twice. By June a few ties are gone, ids are new, and 60 bots have joined."""
    chance = random.Random(0)
    may = nx.powerlaw_cluster_graph(1_000, 3, 0.3, seed=0).edges
    ids = [f"user{number}" for number in chance.sample(range(1_000), 1_000)]
    june = [(ids[one], ids[other]) for one, other in may if chance.random() > 0.02]
    june += [(f"bot{one}", f"bot{other}") for one, other in nx.gnp_random_graph(60, 0.4, 0).edges]
    june += [(f"bot{number}", chance.choice(ids)) for number in range(60)]
    return [(f"user{one}", f"user{other}") for one, other in may], june


def main(folder):
    (folder / "graphs").mkdir(parents=True, exist_ok=True)
    write(folder / "karate.csv", nx.karate_club_graph().edges)
    write(folder / "les_miserables.csv", nx.les_miserables_graph().edges)
    for month, ties in zip(("may", "june"), accounts(), strict=True):
        write(folder / f"{month}.csv", ties)
    for name, model in MODELS.items():
        for seed in range(1, 5):
            write(folder / "graphs" / f"{name}_{seed}.csv", model(seed).edges)
    in_order = sorted(contacts(), key=lambda contact: contact[2])
    write(folder / "contacts.csv", in_order, ("source", "target", "time"))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "."))
