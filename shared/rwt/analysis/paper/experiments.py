"""The three experiments of Fang and Wang's paper, rerun with `method="paper"`."""

import itertools
import random
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

import numpy as np

import rwt
from rwt.analysis.paper.models import MODELS, Model, edge_count, generate
from rwt.analysis.paper.options import PaperOptions
from rwt.analysis.two_groups.shuffling import swapped
from rwt.api import choose_backend
from rwt.arrays import Floats
from rwt.backend import Backend, Progress
from rwt.display import html_table
from rwt.graph import Graph
from rwt.options import WalkOptions, parse
from rwt.score import term

SELF_NODES = 100, 200, 300, 500, 700, 1000, 1500, 2000, 3000
REROUTING_EDGES = 60, 250, 1000
REROUTED = 0, 2, 6, 10, 20, 30, 40, 50  # a swap reroutes two edges
_MOST_TRIES = 100_000
REROUTING_RUNS = 1, 100  # the paper's one run, and enough to see beneath its noise
TABLE_NODES = 100, 200, 500, 1000
TABLE_1: dict[tuple[Model, Model], tuple[float, ...]] = {
    ("ER", "BA"): (1.1147, 1.1690, 1.6337, 1.9921),
    ("ER", "WS"): (1.3383, 1.5537, 1.3569, 1.2260),
    ("BA", "WS"): (2.3014, 2.3271, 2.7603, 2.9754),
}
PUBLISHED_SELF_SCORE = 1000, 0.0036  # nodes, and the one figure that the text gives
_FRESH_EDGES = 200_000  # networkx is slow to make large graphs, so beyond this some are used again


@dataclass(frozen=True, slots=True)
class Trial:
    """The scores of one setting's repeats."""

    experiment: str
    """self-similarity, rerouting or cross-model."""
    model: str
    nodes: int
    mean: float
    low: float
    high: float
    published: float | None = None
    edges: int | None = None
    rerouted: int | None = None
    runs: int = 1


@dataclass(frozen=True, slots=True, repr=False)
class Experiments:
    self_similarity: list[Trial]
    rerouting: list[Trial]
    cross_model: list[Trial]
    repeats: int

    def trials(self) -> list[Trial]:
        return self.self_similarity + self.rerouting + self.cross_model

    def tables(self) -> Iterator[tuple[str, list[str], list[list[object]]]]:
        """A caption, a header and rows for each experiment."""
        own = {(trial.nodes, trial.model): trial.mean for trial in self.self_similarity}
        sizes = dict.fromkeys(nodes for nodes, _ in own)
        rows: list[list[object]] = [[n, *(own[n, model] for model in MODELS)] for n in sizes]
        yield f"Self-similarity, mean of {self.repeats}", ["nodes", *MODELS], rows

        by_setting = itertools.groupby(self.rerouting, lambda t: (t.model, t.edges, t.runs))
        rows = [[*setting, *(trial.mean for trial in trials)] for setting, trials in by_setting]
        header = ["model", "edges", "runs", *map(str, REROUTED)]
        yield f"Score by edges rerouted, mean of {self.repeats}", header, rows

        header = ["model", "nodes", "published", "mean", "low", "high"]
        rows = [[getattr(trial, name) for name in header] for trial in self.cross_model]
        yield f"Cross-model scores of {self.repeats} pairs, beside Table 1", header, rows

    def to_dict(self) -> dict[str, object]:
        """The JSON form."""
        return asdict(self)

    def __repr__(self) -> str:
        return f"Experiments(trials={len(self.trials())}, repeats={self.repeats})"

    def _repr_html_(self) -> str:
        return "".join(html_table(header, rows, caption) for caption, header, rows in self.tables())


def reproduce(
    *,
    threads: int | None = None,
    backend: Backend | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Experiments:
    """Run all three experiments. The options are `repeats` and `seed`."""
    lab = Lab(choose_backend(backend, threads), parse(PaperOptions, options))
    total = len(MODELS) * (len(SELF_NODES) + len(REROUTING_EDGES)) + len(TABLE_NODES)
    done = itertools.count(1)

    def gather(parts: Iterable[list[Trial]]) -> list[Trial]:
        trials = []
        for part in parts:
            trials += part
            if progress:
                progress(next(done), total)
        return trials

    return Experiments(
        gather([lab.self_similarity(model, nodes)] for model in MODELS for nodes in SELF_NODES),
        gather(lab.rerouting(model, edges) for model in MODELS for edges in REROUTING_EDGES),
        sorted(
            gather(map(lab.cross_model, TABLE_NODES)),
            key=lambda trial: (trial.model[0] == "B", trial.model),
        ),
        lab.repeats,
    )


class Lab:
    """The experiments, a setting at a time. Each setting draws from a stream of its own."""

    def __init__(self, backend: Backend, options: PaperOptions) -> None:
        self.backend, self.repeats, self.seed = backend, options.repeats, options.seed

    def self_similarity(self, model: Model, nodes: int) -> Trial:
        """Section 4.2: a graph against itself, walked twice."""
        chance, edges = self._chance("self", model, nodes), edge_count(model, nodes)
        count = min(self.repeats, max(_FRESH_EDGES // edges, 1))
        graphs = [rwt.load_graph(generate(model, nodes, chance)) for _ in range(count)]
        rounds = range(-(-self.repeats // count))
        scores = [_score(self._rates(graphs, chance), self._rates(graphs, chance)) for _ in rounds]
        found = _summary(np.concatenate(scores)[: self.repeats])
        return Trial("self-similarity", model, nodes, *found, edges=edges)

    def rerouting(self, model: Model, least_edges: int) -> list[Trial]:
        """Section 4.3: a graph against itself with some edges rerouted, and every degree kept."""
        chance = self._chance("rerouting", model, least_edges)
        nodes = next(n for n in itertools.count(5) if edge_count(model, n) >= least_edges)
        originals, changed = [], []
        for _ in range(self.repeats):
            graph, seed = rwt.load_graph(generate(model, nodes, chance)), chance.getrandbits(62)
            originals.append(graph)
            changed += [swapped(graph, _MOST_TRIES, seed, moved // 2) for moved in REROUTED]
        trials = []
        for runs in REROUTING_RUNS:
            before, after = self._rates(originals, chance, runs), self._rates(changed, chance, runs)
            after = after.reshape(self.repeats, len(REROUTED), *after.shape[1:])
            for moved, scores in zip(REROUTED, _score(before[:, None], after).T, strict=True):
                setting = {"edges": originals[0].n_edges, "rerouted": moved, "runs": runs}
                trials.append(Trial("rerouting", model, nodes, *_summary(scores), **setting))
        return trials

    def cross_model(self, nodes: int) -> list[Trial]:
        """Section 4.4 and Table 1: a graph of one model against a graph of another."""
        chance = self._chance("cross", nodes)
        rates = {
            model: self._rates(
                (rwt.load_graph(generate(model, nodes, chance)) for _ in range(self.repeats)),
                chance,
            )
            for model in MODELS
        }
        return [
            Trial(
                "cross-model",
                f"{a} vs {b}",
                nodes,
                *_summary(_score(rates[a], rates[b])),
                published[TABLE_NODES.index(nodes)],
            )
            for (a, b), published in TABLE_1.items()
        ]

    def _chance(self, *setting: object) -> random.Random:
        return random.Random(repr((self.seed, *setting)))

    def _rates(self, graphs: Iterable[Graph], chance: random.Random, runs: int = 1) -> Floats:
        walk = WalkOptions(method="paper", runs=runs, seed=chance.getrandbits(62))
        return np.array([signature.rates for signature in self.backend.signatures(graphs, walk)])


def _summary(scores: Floats) -> tuple[float, float, float]:
    return float(scores.mean()), float(scores.min()), float(scores.max())


def _score(a: Floats, b: Floats) -> Floats:
    """The RWTScore of graphs x 1 x iterations."""
    return np.asarray(term(a, b, relative=True).sum(axis=(-2, -1)))
