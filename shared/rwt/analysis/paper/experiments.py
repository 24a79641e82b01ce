"""The three experiments of Fang and Wang's paper, rerun with `method="paper"`."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import count, groupby, product
from operator import attrgetter
from typing import Literal

import networkx as nx
import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from rwt.analysis.nodes.inputs import stepper
from rwt.analysis.paper import PaperOptions
from rwt.analysis.two_groups.shuffling import swapped
from rwt.api import choose_backend
from rwt.arrays import Floats
from rwt.backend import Backend, Progress
from rwt.display import Result, Row, Table
from rwt.graph import Graph
from rwt.options import WalkOptions, parse
from rwt.readers import load_graph
from rwt.score import term

MODELS = "ER", "WS", "BA"

# Table 1's edge counts, by nodes. An edge probability of 0.05 would draw about as many.
_ER_EDGES = {100: 263, 200: 1046, 500: 6259, 1000: 24872}
_ER_PROBABILITY = 0.05
_WS_DEGREE = 4
_WS_REWIRING = 0.1  # the paper gives no probability, and this one fits Table 1 best

SELF_NODES = 100, 200, 300, 500, 700, 1000, 1500, 2000, 3000
REROUTING_EDGES = 60, 250, 1000
REROUTED = 0, 2, 6, 10, 20, 30, 40, 50  # a swap reroutes two edges
_MOST_TRIES = 100_000
REROUTING_RUNS = 1, 100  # the paper's one run, and enough runs to average the noise away
TABLE_NODES = 100, 200, 500, 1000
TABLE_1 = {
    "ER vs BA": (1.1147, 1.1690, 1.6337, 1.9921),
    "ER vs WS": (1.3383, 1.5537, 1.3569, 1.2260),
    "BA vs WS": (2.3014, 2.3271, 2.7603, 2.9754),
}
PUBLISHED_SELF_SCORE = 1000, 0.0036  # nodes, and the one figure that the text gives
_FRESH_EDGES = 200_000  # networkx is slow, so past this many edges graphs are used again


class Trial(Struct, frozen=True):
    """The scores of one setting's repeats."""

    experiment: Literal["self-similarity", "rerouting", "cross-model"]
    model: str
    nodes: int
    mean: float
    low: float
    high: float
    published: float | None = None
    edges: int | None = None
    rerouted: int | None = None
    runs: int = 1


class Experiments(Result, Struct, frozen=True):
    self_similarity: list[Trial]
    rerouting: list[Trial]
    cross_model: list[Trial]
    repeats: int

    header = Trial.__struct_fields__

    def summary(self) -> str:
        return f"Mean scores of {self.repeats} pairs of graphs"

    def rows(self) -> Iterator[Row]:
        return map(astuple, self.self_similarity + self.rerouting + self.cross_model)

    def tables(self) -> Iterator[Table]:
        by_size = groupby(self.self_similarity, lambda trial: trial.nodes)
        rows = [[nodes, *(trial.mean for trial in trials)] for nodes, trials in by_size]
        yield ["nodes", *(f"{model} vs itself" for model in MODELS)], rows
        by_setting = groupby(self.rerouting, lambda trial: (trial.model, trial.edges, trial.runs))
        means = ([*setting, *(trial.mean for trial in trials)] for setting, trials in by_setting)
        yield ["model", "edges", "runs", "0 rerouted", *map(str, REROUTED[1:])], means
        header = ["model", "nodes", "published", "mean", "low", "high"]
        yield header, map(attrgetter(*header), self.cross_model)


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
    advance = stepper(progress, total)

    def run(experiment: Callable[..., list[Trial]], *settings: Iterable[object]) -> Iterator[Trial]:
        for setting in product(*settings):
            yield from experiment(*setting)
            advance()

    own = list(run(lab.self_similarity, SELF_NODES, MODELS))
    rerouted = list(run(lab.rerouting, MODELS, REROUTING_EDGES))
    crossed = sorted(run(lab.cross_model, TABLE_NODES), key=lambda t: [*TABLE_1].index(t.model))
    return Experiments(own, rerouted, crossed, lab.repeats)


class Lab:
    """The experiments, a setting at a time. Each setting has a random generator of its own."""

    def __init__(self, backend: Backend, options: PaperOptions) -> None:
        self.backend, self.repeats, self.seed = backend, options.repeats, options.seed

    def self_similarity(self, nodes: int, model: str) -> list[Trial]:
        """Section 4.2: a graph against itself, walked twice."""
        rng, edges = self._rng("self", model, nodes), edge_count(model, nodes)
        fresh = min(self.repeats, max(_FRESH_EDGES // edges, 1))
        graphs = [generate(model, nodes, rng) for _ in range(fresh)]
        rounds = range(0, self.repeats, fresh)
        scores = [_score(self._rates(graphs, rng), self._rates(graphs, rng)) for _ in rounds]
        found = _summary(np.concatenate(scores)[: self.repeats])
        return [Trial("self-similarity", model, nodes, *found, edges=edges)]

    def rerouting(self, model: str, least_edges: int) -> list[Trial]:
        """Section 4.3: a graph against itself with some edges rerouted, and every degree kept."""
        rng = self._rng("rerouting", model, least_edges)
        nodes = next(n for n in count(5) if edge_count(model, n) >= least_edges)
        originals, changed = [], []
        for _ in range(self.repeats):
            graph, seed = generate(model, nodes, rng), rng.getrandbits(62)
            originals.append(graph)
            changed += [swapped(graph, _MOST_TRIES, seed, moved // 2) for moved in REROUTED]
        trials = []
        for runs in REROUTING_RUNS:
            before, after = self._rates(originals, rng, runs), self._rates(changed, rng, runs)
            after = after.reshape(self.repeats, len(REROUTED), *after.shape[1:])
            for moved, scores in zip(REROUTED, _score(before[:, None], after).T, strict=True):
                setting = {"edges": originals[0].n_edges, "rerouted": moved, "runs": runs}
                trials.append(Trial("rerouting", model, nodes, *_summary(scores), **setting))
        return trials

    def cross_model(self, nodes: int) -> list[Trial]:
        """Section 4.4 and Table 1: a graph of one model against a graph of another."""
        rng = self._rng("cross", nodes)
        rates = {
            model: self._rates((generate(model, nodes, rng) for _ in range(self.repeats)), rng)
            for model in MODELS
        }
        trials, column = [], TABLE_NODES.index(nodes)
        for pair, published in TABLE_1.items():
            found = _summary(_score(*(rates[model] for model in pair.split(" vs "))))
            trials.append(Trial("cross-model", pair, nodes, *found, published[column]))
        return trials

    def _rng(self, *setting: object) -> random.Random:
        return random.Random(repr((self.seed, *setting)))

    def _rates(self, graphs: Iterable[Graph], rng: random.Random, runs: int = 1) -> Floats:
        walk = WalkOptions(method="paper", runs=runs, seed=rng.getrandbits(62))
        return np.array([signature.rates for signature in self.backend.signatures(graphs, walk)])


def edge_count(model: str, nodes: int) -> int:
    """The edges that `generate` makes, which are those of Table 1.

    >>> [edge_count(model, 500) for model in MODELS]
    [6259, 1000, 11875]
    """
    if model == "ER":
        return _ER_EDGES.get(nodes, round(_ER_PROBABILITY * nodes * (nodes - 1) / 2))
    if model == "WS":
        return nodes * _WS_DEGREE // 2
    return (nodes - _attachments(nodes)) * _attachments(nodes)


def generate(model: str, nodes: int, rng: random.Random) -> Graph:
    """An Erdos-Renyi, Watts-Strogatz or Barabasi-Albert graph."""
    if model == "ER":
        return load_graph(nx.gnm_random_graph(nodes, edge_count(model, nodes), seed=rng))
    if model == "WS":
        ring = nx.watts_strogatz_graph(nodes, _WS_DEGREE, _WS_REWIRING, seed=rng)
        # Draws go by node number, so rings numbered alike would have much the same luck.
        return load_graph(nx.relabel_nodes(ring, dict(enumerate(rng.sample(range(nodes), nodes)))))
    return load_graph(nx.barabasi_albert_graph(nodes, _attachments(nodes), seed=rng))


def _attachments(nodes: int) -> int:
    return max(nodes // 20, 2)


def _summary(scores: Floats) -> tuple[float, float, float]:
    return float(scores.mean()), float(scores.min()), float(scores.max())


def _score(a: Floats, b: Floats) -> Floats:
    """The paper's score between two arrays of rates, each graphs x 1 x iterations."""
    return np.asarray(term(a, b, relative=True).sum(axis=(-2, -1)))
