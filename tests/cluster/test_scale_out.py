"""Several hosts and several Redis servers: edges cross the network once, and caches stay small."""

import signal
import time

import numpy as np
import pytest

import rwt
from tests.cluster.harness import wait_until
from tests.cluster.support import EDGES, QUICK, GatedCluster, assert_tidy, cached_shards, in_process

pytestmark = pytest.mark.slow
OPTIONS = {"method": "paper", "iterations": 12}


@pytest.fixture(scope="module")
def dense():
    """Its edges far outweigh its arrivals."""
    return rwt.load_graph(np.random.default_rng(0).integers(0, 3_000, (1_000_000, 2)))


@pytest.fixture(scope="module")
def _spread(tmp_path_factory):
    with GatedCluster(tmp_path_factory.mktemp("spread"), data_servers=2, lease_seconds=5) as made:
        yield made


@pytest.fixture
def spread(_spread):
    _spread.reset()
    return _spread


def bytes_out(server):
    return server.redis.info("stats")["total_net_output_bytes"]


def test_edges_leave_each_data_server_about_once(spread, dense):
    before = [bytes_out(server) for server in spread.servers]
    job = spread.client.submit(dense, shards=8, **OPTIONS)
    assert job.result(60) == rwt.signature(dense, **OPTIONS)
    main, *data = (
        (bytes_out(server) - start) / dense.neighbours.nbytes
        for server, start in zip(spread.servers, before, strict=True)
    )
    assert main < 0.25
    assert all(0.45 < share < 0.8 for share in data)
    assert_tidy(spread)


def test_an_idle_host_takes_shards_from_a_busy_one(spread):
    spread.order("third-step", "pause")
    job = spread.client.submit(EDGES, shards=8, **QUICK)
    spread.caught("third-step")
    wait_until(lambda: job.status().shards_done == 7, 20, "the other shards to be done")
    spread.open_gates()
    assert job.result(60) == in_process()


def test_a_cache_folder_may_be_emptied_under_a_job(spread):
    job = spread.client.submit(EDGES, shards=2, iterations=50, runs=1)
    while not job.status().over:
        for path in cached_shards(spread):
            path.unlink(missing_ok=True)
        time.sleep(0.005)
    assert job.result() == rwt.signature(EDGES, iterations=50, runs=1)


def test_a_data_server_that_restarts_empty_fails_the_job(spread):
    spread.order("shard", "pause")
    job = spread.client.submit(EDGES, shards=1, **QUICK)
    spread.caught("shard")
    spread.data_servers[0].kill()
    spread.data_servers[0].start()
    spread.open_gates()
    with pytest.raises(rwt.ServiceError, match=f"gone from Redis .*:{spread.data_servers[0].port}"):
        job.result(30)
    assert spread.client.submit(EDGES, shards=2, **QUICK).result(30) == in_process()
    assert_tidy(spread)


@pytest.mark.parametrize("fault", ["dead", "frozen"])
def test_a_data_server_that_is_away_holds_up_only_its_own_jobs(start_cluster, fault):
    durable = "--appendonly", "yes", "--appendfsync", "always"
    keywords = {"data_servers": 1, "redis_arguments": durable, "patience_seconds": 600}
    cluster = start_cluster(1, kind=GatedCluster, silence_seconds=0.5, **keywords)
    (server,) = cluster.data_servers
    cluster.order("shard", "pause")
    job = cluster.client.submit(EDGES, shards=4, **QUICK)
    cluster.caught("shard")
    server.kill() if fault == "dead" else server.process.send_signal(signal.SIGSTOP)
    cluster.open_gates()
    for _ in range(3):
        assert cluster.client.submit(EDGES, **QUICK).result(30) == in_process()
    server.start() if fault == "dead" else server.process.send_signal(signal.SIGCONT)
    assert job.result(60) == in_process()
    assert_tidy(cluster)


def test_a_data_server_that_stays_away_fails_its_jobs(start_cluster):
    cluster = start_cluster(0, data_servers=1, lease_seconds=1, patience_seconds=1)
    job = cluster.client.submit(EDGES, shards=2, **QUICK)
    cluster.data_servers[0].kill()
    cluster.start_worker()
    with pytest.raises(rwt.ServiceError, match=f"Can't reach .*:{cluster.data_servers[0].port}"):
        job.result(30)


def test_the_cache_stays_under_its_cap(start_cluster, dense):
    cluster = start_cluster(1, kind=GatedCluster, cache_mb=3, concurrency=2)
    cluster.order("finish", "pause")
    job = cluster.client.submit(dense, shards=8, **OPTIONS)
    cluster.caught("finish")
    assert dense.neighbours.nbytes > 6 << 20
    assert 2 << 20 < sum(path.stat().st_size for path in cached_shards(cluster)) <= 3 << 20
    cluster.open_gates()
    assert job.result(60) == rwt.signature(dense, **OPTIONS)
    assert_tidy(cluster)
