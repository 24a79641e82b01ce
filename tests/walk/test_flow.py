"""The flow's kernel: against its pseudocode, and the same bits however the work is shared."""

import tracemalloc
from collections import Counter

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
from rwt.walk import pseudocode
from rwt.walk.flow import labels, rules
from rwt.walk.methods import METHODS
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
}


def first_headings(graph, plan):
    """As the kernel draws them: step 0 publishes them in its rows."""
    shard = Shard(0, [0, graph.n_nodes], graph)
    notice = FLOW.step(plan, shard, 0, Mailbox(0, {}, {})).notices["rows0"]
    rows = np.frombuffer(notice, np.uint8).reshape(-1, rules.row_bytes(plan))
    headings = rows[: graph.n_nodes, 6 : 6 + plan.lanes] - 128.0
    return headings / np.linalg.norm(headings, axis=1, keepdims=True)


def matrix(graph, values):
    arcs = np.zeros((graph.n_nodes, graph.n_nodes))
    arcs[np.repeat(np.arange(graph.n_nodes), graph.degrees), graph.neighbours] = values
    return arcs


@pytest.mark.parametrize("name", GRAPHS)
def test_every_view_agrees_with_the_pseudocode(name):
    graph = layered(GRAPHS[name])
    found = rwt.signature(graph, runs=1)
    headings = first_headings(graph, FLOW.plan(graph, found.options))
    along, against = found.layers["direction"]
    for curves, values in [
        (found.plain, 1),
        (found.layers["weights"], graph.weights / np.abs(graph.weights).mean()),
        (along, graph.directions & OUT > 0),
        (against, graph.directions & IN > 0),
    ]:
        arcs = matrix(graph, values)
        assert curves["thresholds"][-1] + 1 == pytest.approx(np.abs(arcs).sum() / len(arcs))
        plain = pseudocode.flow(arcs, headings, curves["thresholds"], 10)
        # A row keeps walkers to 1 in 65,000, and a heading's lanes to 1 in 127.
        many_left = np.cumprod(1 - plain["rates"], axis=0) > 1e-2
        assert curves["rates"].T[many_left] == pytest.approx(plain["rates"][many_left], abs=1e-3)
        assert pytest.approx(plain["sinks"], abs=1e-3) == curves["sinks"].T
        assert curves["cohesion"] == pytest.approx(plain["cohesion"], abs=0.02)
        assert curves["lean"] == pytest.approx(plain["lean"], abs=0.02)


def test_first_headings_are_axes_or_else_fair_and_independent_draws():
    small, large = (rwt.load_graph(nx.path_graph(nodes)) for nodes in (100, 20_000))
    assert np.array_equal(first_headings(small, FLOW.plan(small, WalkOptions())), np.eye(100))
    signs = np.sign(first_headings(large, FLOW.plan(large, WalkOptions())))
    others = np.sign(first_headings(large, FLOW.plan(large, WalkOptions(seed=1))))
    columns = np.hstack([signs[1:], signs[:-1], others[1:], np.ones((len(signs) - 1, 1))])
    overlaps = columns.T @ columns / len(columns) - np.eye(columns.shape[1])
    assert np.abs(overlaps).max() < 5.5 / len(columns) ** 0.5


def test_the_labels_rounds_part_the_nodes_as_colour_refinement_does():
    graph = layered(models.uniform(300, 4, 0)).connected()
    colours, hashes = graph.labels.codes.tolist(), labels.first_hashes(graph.labels)
    lists = np.split(graph.neighbours, graph.offsets[1:-1])
    for counts in rwt.signature(graph).layers["labels"]["counts"]:
        assert len(set(zip(colours, hashes.tolist(), strict=True))) == len(set(colours))
        assert len(set(hashes.tolist())) == len(set(colours))
        assert Counter((hashes % len(counts)).tolist()) == +Counter(
            dict(enumerate(counts.tolist()))
        )
        colours = [
            (colours[i], tuple(sorted(colours[j] for j in near))) for i, near in enumerate(lists)
        ]
        hashes = labels.refine(graph, 0, hashes, np.zeros(len(counts)))


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    nodes=st.sampled_from([3, 12, 40, 200]),
    degree=st.integers(1, 6),
    shards=st.integers(1, 12),
    method=st.sampled_from(["flow", "flow", "expected"]),
    iterations=st.integers(1, 5),
    runs=st.integers(1, 3),
    seed=st.integers(0, 2**63 - 1),
)
def test_any_sharding_gives_the_same_signature(
    nodes, degree, shards, method, iterations, runs, seed
):
    edges = np.random.default_rng(seed).integers(nodes, size=(nodes * degree, 2))
    graph, given = (
        layered([*edges.tolist(), (0, 1)], seed),
        {"method": method, "iterations": iterations, "seed": seed},
    )
    given |= {"runs": runs} if method == "flow" else {}
    options, alone = WalkOptions(**given), rwt.signature(graph, **given)
    assert sharded_signature(graph, options, shards) == alone
    assert rwt.Signature.from_dict(alone.to_dict()) == alone
    plan = METHODS[method].plan(graph, options)
    most = rules.message_bytes(plan, shards)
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


def test_a_noisy_graph_gets_further_runs_that_continue_the_first():
    graph = rwt.load_graph(models.blocks(2, 0.04)(4_000, 8, 0))
    default, once = rwt.signature(graph), rwt.signature(graph, runs=1)
    assert default.runs > 1
    assert np.array_equal(default.lean, rwt.signature(graph, runs=default.runs).lean)
    assert rwt.compare(default, default).noise < 0.75 * rwt.compare(once, once).noise
    assert sharded_signature(graph, WalkOptions(), 3) == default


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
