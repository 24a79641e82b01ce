"""The cluster gives what this process gives, bit for bit."""

import itertools

import msgspec
import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks import models
from rwt.local import LocalBackend
from rwt.options import WalkOptions
from rwt.service import upload
from rwt.walk.methods import METHODS
from rwt_producer.backend import FIRST_BATCH_GRAPHS, ClusterBackend
from tests.cluster.harness import wait_until
from tests.cluster.support import EDGES, QUICK, STEPS, assert_tidy, in_process
from tests.walk.support import layered

GRAPHS = {
    "fewer nodes than shards": nx.path_graph(3),
    "a hub that outweighs a shard": nx.star_graph(2000),
    "all walkers die early": nx.cycle_graph(40),
    "isolated nodes": nx.disjoint_union(nx.empty_graph(5), nx.karate_club_graph()),
    "no edges": nx.empty_graph(4),
}


@pytest.mark.parametrize("shards", [None, 1, 2, 7, 64])
def test_any_number_of_shards_gives_the_same_signature(client, shards):
    job = client.submit(EDGES, shards=shards, **QUICK)
    assert job.result(120) == in_process()
    status = job.status()
    assert status.units_done == status.units
    assert status.shards == (shards or 0) or 50 < status.shards < shards


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", GRAPHS)
def test_awkward_graphs_give_the_same_signature(client, name, method):
    options = {"method": method, "iterations": 3, "seed": 2**63 - 1}
    options |= {} if method == "expected" else {"runs": 3}
    expected = rwt.signature(GRAPHS[name], **options)
    assert client.submit(GRAPHS[name], shards=7, **options).result(60) == expected


def test_default_options_give_the_same_signature_with_further_runs_or_without(client):
    graphs = [rwt.load_graph(graph) for graph in (nx.complete_graph(6), EDGES, nx.path_graph(5))]
    expected = [rwt.signature(graph, method="profile") for graph in graphs]
    first = [METHODS["profile"].plan(graph, expected[0].options).runs for graph in graphs]
    grew = [found.runs > runs for found, runs in zip(expected, first, strict=True)]
    assert set(grew) == {True, False}
    job = client.batch(graphs, shards=2, method="profile")
    assert [entry.signature for entry in job.result(60)] == expected
    assert job.status().units_done == job.status().units == 2 * 11 * (3 + sum(grew))


@pytest.mark.parametrize("options", [{"runs": 2}, {"method_version": 1}], ids=str)
def test_a_flow_with_every_layer_and_several_runs_gives_the_same_signature(client, options):
    """Version 1 adds further runs by itself."""
    graph = layered(models.blocks(2, 0.04)(2_000, 8, 0))
    expected = rwt.signature(graph, iterations=9, **options)
    assert expected.runs > 1
    assert list(expected.layers) == ["weights", "direction", "labels"]
    for shards in (None, 3):
        assert client.submit(graph, shards=shards, iterations=9, **options).result(120) == expected


def test_a_graph_of_several_megabytes_gives_the_same_signature(client):
    graph = rwt.load_graph(np.random.default_rng(0).integers(0, 400_000, (900_000, 2)))
    expected = rwt.signature(graph, **QUICK)
    for shards in (None, 3):
        assert client.submit(graph, shards=shards, **QUICK).result(60) == expected


def test_a_comparison_takes_graphs_and_signatures(client, tmp_path):
    other = nx.gnm_random_graph(300, 890, seed=0)
    expected = rwt.compare(EDGES, other, alpha=0.5, **QUICK)
    in_process().save(tmp_path / "a.json")
    assert client.compare(EDGES, other, alpha=0.5, shards=2, **QUICK).result(60) == expected
    assert client.compare(tmp_path / "a.json", other, alpha=0.5).result(60) == expected
    assert client.compare(in_process(), in_process()).result(60).score == 0
    with pytest.raises(rwt.MismatchError):
        client.compare(in_process(), other, method="paper")


def test_a_batch_packs_small_graphs_shards_large_ones_and_names_bad_ones(client, monkeypatch):
    monkeypatch.setattr(upload, "WHOLE_GRAPH_WORK", 10_000)
    graphs = {f"path {size}": nx.path_graph(size) for size in range(2, 40)}
    graphs |= {"large": EDGES, "bad": "no such file.csv", "last": nx.star_graph(4)}
    job = client.batch(graphs, **QUICK)
    entries = job.result(60)
    assert [entry.name for entry in entries] == list(graphs)
    assert job.status().units == 1 + STEPS
    for name, signature, error in entries:
        if name == "bad":
            assert signature is None
            assert "no such file.csv" in error
        else:
            assert (signature, error) == (rwt.signature(graphs[name], **QUICK), None)


def test_an_empty_batch_has_an_empty_result(client):
    assert client.batch([]).result(30) == []


def test_the_backend_keeps_the_order_of_a_long_mixed_stream(cluster, monkeypatch):
    monkeypatch.setattr(upload, "WHOLE_GRAPH_WORK", 10_000)
    monkeypatch.setattr(upload, "PACK_GRAPHS", 7)
    graphs = [nx.gnm_random_graph(12, 5 + seed % 30, seed=seed) for seed in range(500)]
    graphs[3] = graphs[200] = EDGES
    graphs, options = list(map(rwt.load_graph, graphs)), WalkOptions(**QUICK)
    found = ClusterBackend(cluster.url).signatures(iter(graphs), options)
    results_before = len(cluster.redis.keys("celery-task-meta-*"))
    assert list(found) == list(LocalBackend().signatures(graphs, options))
    assert len(cluster.redis.keys("celery-task-meta-*")) == results_before
    assert_tidy(cluster)


def test_the_backend_reads_only_so_far_ahead_and_cancels_what_is_not_wanted(cluster):
    quick, slow, taken = rwt.load_graph([(0, 1)]), rwt.load_graph(EDGES), itertools.count()
    stream = (quick if number < FIRST_BATCH_GRAPHS else slow for number in taken)
    found = ClusterBackend(cluster.url).signatures(stream, WalkOptions(runs=100))
    next(found)
    found.close()
    assert next(taken) < 1000
    keys = cluster.redis.keys("rwt:job:*")
    assert not {cluster.redis.hget(key, "state") for key in keys} & {b"queued"}
    wait_until(lambda: not cluster.redis.exists("rwt:jobs"), 10)


@pytest.mark.parametrize(
    ("walkers", "slots", "shards"),
    [(10**6, 8, 1), (10**7, 8, 2), (2 * 10**8, 2, 2), (2 * 10**9, 3, 9), (10**13, 64, 1024)],
)
def test_the_shard_count_follows_the_size_and_the_workers(walkers, slots, shards):
    plan = METHODS["flow"].plan(rwt.load_graph([(0, 1)]), WalkOptions())
    plan = msgspec.structs.replace(plan, work=walkers)
    assert upload.shard_count(plan, slots) == shards
