import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rwt
from benchmarks.shapes import heavy_tailed
from benchmarks.sharding import Mailbox, sharded_signature, sharded_steps
from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.walk.methods import METHODS
from rwt.walk.plan import Plan
from rwt.walk.sampled.counters import add_packed, new_outbox, pack
from rwt.walk.sampled.kernel import Nodes, describe_step, step_nodes
from rwt.walk.sampled.sizes import ALIVE, SQUARES, message_bytes, tally_shape
from rwt.walk.shards import Shard, shard_bounds

PROFILE = METHODS["profile"]
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def sharded(graph, options, shards):
    plan = METHODS[options.method].plan(graph, options)
    most = message_bytes(plan, len(shard_bounds(graph.connected(), shards)) - 1)
    assert all(sent <= most for _, sent in sharded_steps(graph, plan, shards))
    return sharded_signature(graph, options, shards)


@seeded
@given(
    edges=st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=150),
    shards=st.integers(1, 12),
    options=st.fixed_dictionaries(
        {
            "method": st.sampled_from(["paper", "profile"]),
            "runs": st.integers(1, 12),
            "iterations": st.integers(1, 5),
            "seed": st.integers(0, 2**63 - 1),
        }
    ),
)
def test_any_sharding_of_any_graph_gives_the_same_signature(edges, shards, options):
    graph = rwt.load_graph(edges)
    assert sharded(graph, WalkOptions(**options), shards) == rwt.signature(graph, **options)


CASES = {
    "more shards than nodes": (nx.path_graph(5), {"runs": 50}),
    "a hub outweighs a shard": (nx.wheel_graph(9_000), {"runs": 2}),
    "counters wrap": (nx.gnp_random_graph(700, 0.6, seed=0), {"runs": 3}),
    "all die early": (nx.grid_2d_graph(150, 150), {"method": "paper"}),
    "several blocks and runs": (nx.barabasi_albert_graph(6_001, 4, seed=0), {"runs": 5}),
}


@pytest.mark.parametrize("case", CASES)
def test_threads_and_shards_change_no_bit(case, monkeypatch):
    monkeypatch.setattr(
        "rwt.walk.sampled.threads.RANGE_WALKERS", 1_000
    )  # so that small graphs split
    source, options = CASES[case]
    graph, options = rwt.load_graph(source), {"method": "profile", "iterations": 4} | options
    alone = rwt.signature(graph, threads=1, **options)
    for threads in (2, 3):
        assert rwt.signature(graph, threads=threads, **options) == alone
    for shards in (1, 2, 7, 64):
        assert sharded(graph, WalkOptions(**options), shards) == alone


@pytest.mark.parametrize("runs", [1, 5])
def test_threads_and_shards_change_no_bit_of_a_large_graph(runs):
    graph, options = (
        rwt.load_graph(heavy_tailed(600_000, degree=8)),
        {"method": "profile", "runs": runs, "iterations": 3},
    )
    direct = rwt.signature(graph, threads=1, **options)
    assert rwt.signature(graph, threads=2, **options) == direct
    assert sharded(graph, WalkOptions(**options), 3) == direct


def test_added_runs_continue_the_first_ones():
    graph = nx.path_graph(8)
    default = rwt.signature(graph, method="profile")
    assert default.runs > PROFILE.plan(rwt.load_graph(graph), default.options).runs
    assert np.array_equal(
        default.rates, rwt.signature(graph, method="profile", runs=default.runs).rates
    )


def test_shards_hold_about_equal_numbers_of_edges():
    graph = rwt.load_graph(nx.barabasi_albert_graph(5_000, 5, seed=0))
    sizes = np.diff(graph.offsets[shard_bounds(graph, 7)])
    assert len(sizes) == 7
    assert np.ptp(sizes) <= 2 * graph.degrees.max()


@seeded
@given(size=st.integers(0, 3_000), density=st.floats(0, 1), seed=st.integers(0, 1_000))
def test_counters_travel_in_the_smaller_form(size, density, seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 256, size, np.uint8) * (random.random(size) < density**4)
    packed = pack(counts)
    assert len(packed) <= min(size, 2 * np.count_nonzero(counts) + size // 127)
    before = random.integers(0, 256, size, np.uint8)
    sums, totals = before.astype(int) + counts, before.copy()
    wrapped = add_packed(np.frombuffer(packed.tobytes(), np.uint8), totals)
    assert np.array_equal(totals, sums % 256)
    assert np.array_equal(wrapped, np.flatnonzero(sums > 255))


def read_only(values, dtype):
    array = np.asarray(values, dtype)
    array.setflags(write=False)
    return array


def test_edges_past_two_to_the_32_are_reached(tmp_path):
    graph, far = rwt.load_graph(nx.karate_club_graph()), 2**32 + 5
    sparse_file = np.memmap(tmp_path / "edges", np.int32, "w+", shape=far + len(graph.neighbours))
    sparse_file[far:] = graph.neighbours
    shifted = Graph(read_only(graph.offsets + far, np.int64), read_only(sparse_file, np.int32))
    plan = PROFILE.plan(graph, WalkOptions(method="profile", runs=5))
    near, distant = (
        PROFILE.step(plan, Shard(0, [0, graph.n_nodes], lists), 0, Mailbox(0, {}, {}))
        for lists in (graph, shifted)
    )
    assert list(distant.letters) == list(near.letters)


def test_tallies_past_two_to_the_32_are_exact():
    hubs, degree = 9, 2**29 + 1
    options = WalkOptions(method="paper", iterations=1)
    sizes = {"n_nodes": hubs, "n_connected": hubs, "n_edges": 0}
    plan = Plan(
        options=options, thresholds=(0.0,), layers=(), run_steps=2, steps=2, work=0, **sizes
    )
    nodes = Nodes(
        first=0,
        offsets=read_only(np.arange(hubs + 1) * degree, np.int64),
        neighbours=read_only([], np.int32),
        states=np.zeros((1, 16), np.uint8),
        inbox=np.zeros((1, 1, 1, 16), np.uint8),
        carries=np.zeros(0, np.int64),
    )
    tally = np.zeros(tally_shape(plan), np.int64)
    settle_only = describe_step(plan, 0)._replace(is_last=True)
    step_nodes(nodes, 0, hubs, settle_only, new_outbox(nodes.inbox[0], plan), tally)
    assert tally[0, 0, ALIVE] == hubs * degree > 2**32
    assert tally[0, 0, SQUARES] == hubs * degree**2

    record = METHODS["paper"].summarise(plan, [np.array([4 * tally, 3 * tally])])
    found = rwt.Signature(options, record)
    assert found.rates.tolist() == [[0.25]]
