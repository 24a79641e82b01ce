import networkx as nx

from rwt.local import LocalBackend
from tests.commands import run_rwt

QUICK = {"method": "expected"}


def families(each=5, nodes=200):
    makers = {
        "er": lambda seed: nx.gnm_random_graph(nodes, 5 * nodes, seed),
        "ba": lambda seed: nx.barabasi_albert_graph(nodes, 5, seed),
        "ws": lambda seed: nx.watts_strogatz_graph(nodes, 4, 0.1, seed),
    }
    return {f"{kind}{seed}": make(seed) for kind, make in makers.items() for seed in range(each)}


def small_graphs(count):
    return [nx.gnm_random_graph(8 + seed % 13, 8 + seed % 17, seed) for seed in range(count)]


def write_graph(path, graph):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{a},{b}\n" for a, b in graph.edges))
    return path


def write_tu(folder, graphs, labels):
    folder.mkdir(parents=True)
    whole = nx.disjoint_union_all(graphs)
    parts = {
        "A": [f"{a + 1}, {b + 1}" for a, b in whole.to_directed().edges],
        "graph_indicator": [number for number, graph in enumerate(graphs, 1) for _ in graph],
        "graph_labels": labels,
    }
    for part, lines in parts.items():
        (folder / f"{folder.name}_{part}.txt").write_text("".join(f"{line}\n" for line in lines))
    return folder


def run(*arguments, code=0, cwd=None):
    done = run_rwt(*arguments, cwd=cwd)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


class CountingBackend(LocalBackend):
    """Counts what it walks, and is interrupted after `limit` graphs."""

    def __init__(self, limit=None):
        super().__init__(1)
        self.walked, self.limit = 0, limit

    def signatures(self, graphs, options):
        for signature in super().signatures(graphs, options):
            if self.walked == self.limit:
                raise KeyboardInterrupt
            self.walked += 1
            yield signature
