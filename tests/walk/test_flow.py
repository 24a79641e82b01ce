"""The flow's kernel: against its pseudocode, and the same bits however the work is shared."""

import tracemalloc
from functools import partial

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rwt
from benchmarks import models, shapes
from benchmarks.sharding import Mailbox, sharded_signature, sharded_steps
from rwt.graph import IN, OUT
from rwt.options import WalkOptions
from rwt.walk import pseudocode, traffic
from rwt.walk.flow import rules
from rwt.walk.methods import METHODS
from rwt.walk.record import HASH_BITS, MOST_LABELS
from rwt.walk.shards import Shard
from tests.walk.support import layered

FLOW = METHODS["flow"]
GRAPHS = {
    "narrow rows, an axis a node": list(nx.lollipop_graph(5, 4).edges),
    "wide rows, an axis a node": list(nx.karate_club_graph().edges),
    "the most axes": models.MODELS["Holme-Kim 0.9"](122, 6, 0),
    "drawn headings": models.MODELS["10 blocks"](700, 8, 0),
    "a hub of over 256 edges": list(nx.wheel_graph(1_500).edges),
    "narrow rows, dense": models.uniform(1_000, 200, 0),
    "narrow rows, more iterations than the curves have": models.MODELS["2 blocks"](1_500, 4, 0),
}


def first_headings(graph, plan):
    """As the kernel draws them: step 0 publishes them in its rows."""
    shard = Shard(0, [0, graph.n_nodes], graph)
    notice = FLOW.step(plan, shard, 0, Mailbox(0, {}, {})).notices["rows0"]
    plain = rules.view_rules(plan)[0]
    rows = np.frombuffer(notice, np.uint8).reshape(-1, rules.row_bytes(plain))
    headings = rows[: graph.n_nodes, 6 : 6 + plain.lanes] - 128.0
    return headings / np.linalg.norm(headings, axis=1, keepdims=True)


def matrix(graph, values):
    arcs = np.zeros((graph.n_nodes, graph.n_nodes))
    arcs[np.repeat(np.arange(graph.n_nodes), graph.degrees), graph.neighbours] = values
    return arcs


@pytest.mark.parametrize("name", GRAPHS)
def test_every_view_agrees_with_the_pseudocode(name):
    graph = layered(GRAPHS[name])
    found = rwt.signature(graph, runs=1)
    plan = FLOW.plan(graph, found.options)
    headings, settled = first_headings(graph, plan), rules.view_rules(plan)[0].settled
    out, back = graph.weights, graph.in_weights
    edge_weights = np.maximum(out, back).clip(0) + np.minimum(out, back).clip(None, 0)
    views = 1, edge_weights, graph.directions & OUT > 0, graph.directions & IN > 0, out, back
    for curves, values in zip(found.walks().values(), views, strict=True):
        arcs = matrix(graph, values)
        arcs /= np.abs(arcs[arcs != 0]).mean()
        assert curves["thresholds"][-1] + 1 == pytest.approx(np.abs(arcs).sum() / len(arcs))
        plain = pseudocode.termination(arcs, curves["thresholds"], 10)
        # A row keeps walkers to 1 in 65,000, and a heading's lanes to 1 in 127.
        many_left = np.cumprod(1 - plain["rates"], axis=0) > 1e-2
        assert curves["rates"].T[many_left] == pytest.approx(plain["rates"][many_left], abs=1e-3)
        assert pytest.approx(plain["sinks"], abs=1e-3) == curves["sinks"].T
        plain = pseudocode.headings(arcs, headings, settled)
        for row, name in enumerate(["cohesion", "lean"]):
            assert curves[name] == pytest.approx(plain[name][:10], abs=0.02)
            assert np.array_equal(curves["near"][row], curves[name][:8])
        assert curves["far"] == pytest.approx(plain["far"], abs=0.02)


def test_first_headings_are_axes_or_else_fair_and_independent_draws():
    small, large = (rwt.load_graph(nx.path_graph(nodes)) for nodes in (100, 20_000))
    assert np.array_equal(first_headings(small, FLOW.plan(small, WalkOptions())), np.eye(100))
    signs = np.sign(first_headings(large, FLOW.plan(large, WalkOptions())))
    others = np.sign(first_headings(large, FLOW.plan(large, WalkOptions(seed=1))))
    columns = np.hstack([signs[1:], signs[:-1], others[1:], np.ones((len(signs) - 1, 1))])
    overlaps = columns.T @ columns / len(columns) - np.eye(columns.shape[1])
    assert np.abs(overlaps).max() < 5.5 / len(columns) ** 0.5


@pytest.mark.parametrize(("nodes", "degree"), [(12, 2), (100, 3), (120, 9), (400, 4)])
def test_the_labels_rounds_count_what_the_pseudocode_does(nodes, degree):
    graph = layered(models.uniform(nodes, degree, 0))
    found, names = rwt.signature(graph).arrays(), graph.labels.codes.tolist()
    for part, arcs in ("labels", 1), ("labelled_arcs", graph.directions & OUT):
        for number, wanted in enumerate(pseudocode.label_rounds(matrix(graph, arcs), names)):
            counts = found[part]["count"][found[part]["key"] >> HASH_BITS == number]
            if len(wanted) <= MOST_LABELS:
                assert sorted(counts) == sorted(wanted.values())
            else:
                assert len(counts) == MOST_LABELS
                assert counts.sum() == pytest.approx(wanted.total(), rel=0.3)


@pytest.mark.parametrize("name", ["Holme-Kim 0.9", "Watts-Strogatz 0.3", "geometric", "bipartite"])
@pytest.mark.parametrize("nodes", [60, 600, 6_000])
def test_the_clustering_estimate_is_close_to_the_coefficient(name, nodes):
    graph = nx.Graph(models.MODELS[name](nodes, 8, 0).tolist())
    graph.add_nodes_from(range(nodes + nodes // 5))
    found = rwt.signature(graph).estimates["clustering"]
    assert found == pytest.approx(nx.average_clustering(graph), abs=0.04)


def test_a_pack_gives_each_graph_the_bits_that_it_gets_alone():
    random = np.random.default_rng(0)
    graphs = [rwt.load_graph(nx.empty_graph(nodes), labels=["a"] * nodes) for nodes in (0, 3)]
    for seed, nodes in enumerate(random.integers(4, 300, 40).tolist()):
        off = dict.fromkeys(
            random.choice(["weights", "directed", "labels"], seed % 4).tolist(), False
        )
        graphs.append(
            rwt.load_graph(layered([*models.uniform(nodes, 2, seed), (999, 999)], seed), **off)
        )
    graphs += [rwt.load_graph(nx.to_numpy_array(nx.path_graph(9))), graphs[0]]
    alone = [FLOW.compute(graph, WalkOptions(), 1, lambda *_: None) for graph in graphs]
    for threads in (1, 2):
        library = rwt.Collection.build(dict(enumerate(graphs)), threads=threads)
        assert [signature.record for signature in library.values()] == alone


@pytest.mark.parametrize("seed", range(30))
def test_a_renumbered_small_graph_scores_exactly_zero(seed):
    random = np.random.default_rng(seed)
    nodes = int(random.integers(5, 123))
    arcs = (random.random((nodes, nodes)) < random.choice([2, 5, 40]) / nodes) * 1.0
    arcs *= random.normal(1, 1, arcs.shape) if seed % 2 else 1
    labels, order = random.integers(3, size=nodes), random.permutation(nodes)
    copy = rwt.signature(arcs[order][:, order], labels=labels[order])
    assert rwt.compare(rwt.signature(arcs, labels=labels), copy).score == 0


def test_isolated_nodes_keep_a_score_just_above_zero():
    salt = nx.disjoint_union(nx.path_graph(9), nx.empty_graph(1))
    assert 0 < rwt.compare(salt, nx.path_graph(9)).score < 0.01


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    nodes=st.sampled_from([3, 12, 40, 200]),
    degree=st.integers(1, 6),
    shards=st.integers(1, 12),
    method=st.sampled_from(["flow", "flow", "expected"]),
    version=st.sampled_from([2, 2, 1]),
    iterations=st.sampled_from([1, 2, 5, 14]),
    runs=st.integers(1, 3),
    seed=st.integers(0, 2**63 - 1),
)
def test_any_sharding_gives_the_same_signature(
    nodes, degree, shards, method, version, iterations, runs, seed
):
    edges = np.random.default_rng(seed).integers(nodes, size=(nodes * degree, 2))
    graph, given = (
        layered([*edges.tolist(), (0, 1)], seed),
        {"method": method, "iterations": iterations, "seed": seed},
    )
    given |= {"runs": runs, "method_version": version} if method == "flow" else {}
    options, alone = WalkOptions(**given), rwt.signature(graph, **given)
    assert sharded_signature(graph, options, shards) == alone
    assert METHODS[method].compute(graph, options, 1, lambda *_: None) == alone.record
    assert rwt.Signature.from_dict(alone.to_dict()) == alone
    plan = METHODS[method].plan(graph, options)
    most = traffic.step_bytes(plan, shards)
    assert all(sent <= most for _, sent in sharded_steps(graph, plan, shards))


@pytest.mark.parametrize("method", ["flow", "expected"])
@pytest.mark.parametrize("shape", ["heavy-tailed", "giant hub", "lattice"])
def test_threads_shards_and_fetching_ahead_change_no_bit(shape, method, monkeypatch):
    monkeypatch.setattr("rwt.walk.flow.threads.THREAD_WORK", 100_000)  # so that these graphs split
    graph = rwt.load_graph(shapes.SHAPES[shape](450_000))
    options = {"method": method, "iterations": 3}
    alone = rwt.signature(graph, threads=1, **options)
    for threads in (2, 3):
        assert rwt.signature(graph, threads=threads, **options) == alone
    for shards in (2, 64):
        assert sharded_signature(graph, WalkOptions(**options), shards) == alone


def test_in_version_1_a_noisy_graph_gets_further_runs_that_continue_the_first():
    walk = partial(rwt.signature, method_version=1)
    graph = rwt.load_graph(models.blocks(2, 0.04)(4_000, 8, 0))
    default, once = walk(graph), walk(graph, runs=1)
    assert default.runs > 1
    assert np.array_equal(default.lean, walk(graph, runs=default.runs).lean)
    assert rwt.compare(default, default).noise < 0.75 * rwt.compare(once, once).noise
    assert sharded_signature(graph, WalkOptions(method_version=1), 3) == default


def test_a_hub_of_millions_of_leaves_leans_fully_away_from_them():
    leaves = np.arange(1, 3_000_000)
    found = rwt.signature(np.stack([0 * leaves, leaves], axis=1), iterations=3, runs=1)
    assert found.walker_degree[0, 0] == pytest.approx(len(leaves) * 8 / 15, rel=1e-3)
    assert found.lean[-1] == pytest.approx(-1, abs=0.02)


def test_a_large_graph_takes_at_most_64_bytes_a_node():
    graph = rwt.load_graph(shapes.lattice(600_000))
    rwt.signature(graph, iterations=1)
    tracemalloc.start()
    rwt.signature(graph, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 64 * graph.n_nodes
