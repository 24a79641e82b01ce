"""A Redis with little memory: jobs wait their turn, and a full one drains."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import redis
from kombu.exceptions import OperationalError

import rwt
from rwt_producer import Client
from tests.cluster.harness import Cluster, wait_until
from tests.cluster.support import EDGES, QUICK, assert_tidy, in_process, sender

pytestmark = pytest.mark.slow
MB = 1 << 20
HUNGRY = {"method": "profile", "runs": 80, "iterations": 2}  # on GRAPH, half of 24 MB
GRAPH = np.random.default_rng(0).integers(0, 5_000, (25_000, 2))
DENSE = np.random.default_rng(0).integers(0, 5_000, (400_000, 2))  # 3 MB in Redis


@pytest.fixture(scope="module")
def _tight(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tight")
    with Cluster(folder, 1, concurrency=2, lease_seconds=2, allowed_roots=folder) as cluster:
        yield cluster


@pytest.fixture
def tight(_tight):
    _tight.redis.config_set("maxmemory", 24 * MB)
    yield _tight
    _tight.redis.delete("ballast")
    assert_tidy(_tight)


@contextmanager
def never_full(cluster):
    """No write is refused meanwhile, ours or a neighbour's."""
    cluster.redis.config_resetstat()
    yield
    assert "errorstat_OOM" not in cluster.redis.info("errorstats")


def test_jobs_that_each_fit_alone_wait_their_turn(tight):
    with never_full(tight):
        jobs = [tight.client.submit(GRAPH, shards=4, **HUNGRY) for _ in range(8)]
        expected = rwt.signature(GRAPH, **HUNGRY)
        assert all(job.result(60) == expected for job in jobs)


def test_uploads_wait_for_room(tight):
    graph = rwt.load_graph(DENSE)

    def run(shards):
        with Client(tight.url) as client:
            return client.submit(graph, shards=shards, **QUICK).result(60)

    with ThreadPoolExecutor(12) as clients:
        assert list(clients.map(run, [2, None] * 6)) == [rwt.signature(graph, **QUICK)] * 12


def test_graphs_that_workers_read_wait_for_room(tight):
    path = tight.folder / "dense.npy"
    np.save(path, DENSE)
    with never_full(tight):
        jobs = [tight.client.batch([path.as_uri()] * 3, **QUICK) for _ in range(5)]
        found = [entry.signature for job in jobs for entry in job.result(60)]
    assert found == [rwt.signature(DENSE, **QUICK)] * 15


def test_further_runs_wait_for_room(tight):
    ring = [(node, (node + 1) % 12) for node in range(12)]
    options = {"method": "profile", "iterations": 10}
    expected = rwt.signature(ring, **options)
    jobs = [tight.client.submit(ring, shards=2, **options) for _ in range(6)]
    assert all(job.result(60) == expected for job in jobs)
    assert jobs[0].status().units > 2 * 11


def test_a_tiny_job_passes_those_that_wait_for_memory(tight):
    long = HUNGRY | {"iterations": 100}
    jobs = [tight.client.submit(GRAPH, shards=2, **long) for _ in range(3)]
    tiny = {"method": "paper", "iterations": 9}  # it needs under a hundredth of this Redis
    assert tight.client.submit(EDGES, shards=2, **tiny).result(60) == rwt.signature(EDGES, **tiny)
    assert jobs[-1].status().state == "queued"
    for job in jobs:
        job.cancel()


def test_a_job_that_another_app_leaves_no_room_for_is_refused(tight, monkeypatch):
    monkeypatch.setattr("rwt.service.room.SETTLE_SECONDS", 0.3)
    tight.redis.setrange("ballast", 15 * MB, "x")
    with never_full(tight), sender(tight) as app:
        kwargs = {"graph": {"edges": GRAPH.tolist()}, "shards": 4, **HUNGRY}
        task = app.send_task("rwt.signature", kwargs=kwargs, queue="rwt")
        with pytest.raises(rwt.ServiceError, match=r"needs \d+ MB of memory in Redis"):
            task.get(timeout=30)
        with pytest.raises(rwt.ServiceError, match=r"needs \d+ MB of memory in Redis"):
            tight.client.submit(GRAPH, shards=4, **HUNGRY)
        assert tight.client.submit(EDGES, **QUICK).result(30) == in_process()


def test_a_refused_request_keeps_no_place_among_the_uploads(tight):
    tight.redis.config_set("maxmemory", 5 * MB)
    with pytest.raises(rwt.ServiceError, match=r"needs \d+ MB of memory in Redis"):
        tight.client.diff(DENSE, DENSE)
    assert not tight.redis.exists("rwt:uploads")


@pytest.mark.parametrize("edges", [GRAPH[:3_000], GRAPH], ids=["small", "large"])
def test_a_redis_that_is_full_of_tasks_drains(start_cluster, edges):
    cluster = start_cluster(0, redis_arguments=["--maxmemory", "5mb"])
    kwargs, ids = {"graph": {"edges": edges.tolist()}, **QUICK}, []
    with sender(cluster) as app, suppress(OperationalError, redis.ResponseError):
        while True:
            ids.append(
                app.send_task("rwt.signature", (), kwargs, queue="rwt", ignore_result=True).id
            )
    cluster.redis.config_set("maxmemory", "4mb")  # the sender's buffers have been freed
    with pytest.raises(redis.OutOfMemoryError):
        cluster.redis.set("one more", "")
    cluster.start_worker()
    wait_until(lambda: not cluster.redis.exists("rwt", "rwt:unacked", "rwt:jobs"), 40)
    expected = rwt.signature(edges, **QUICK)
    assert all(cluster.client.wait(id, 5) == expected for id in ids)
    assert len(ids) > 5
    assert cluster.redis.info("clients")["connected_clients"] < 25
    cluster.redis.config_set("maxmemory", 0)
    wait_until(lambda: cluster.redis.pubsub_numpat() == 2, what="the worker to hear commands")
    assert_tidy(cluster)


def test_jobs_take_turns_where_info_is_refused(start_cluster, monkeypatch):
    monkeypatch.setenv("RWT_ASSUMED_REDIS_MB", "8")
    limited = "--maxmemory", "24mb", "--rename-command", "INFO", ""
    cluster = start_cluster(1, redis_arguments=limited, concurrency=2, assumed_redis_mb=8)
    jobs = [cluster.client.submit(GRAPH, shards=4, **HUNGRY) for _ in range(4)]
    expected = rwt.signature(GRAPH, **HUNGRY)
    assert all(job.result(60) == expected for job in jobs)
    assert_tidy(cluster)
