"""A job's life: status, waiting, cancelling, idempotency and what it leaves behind."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import psutil
import pytest
from celery.exceptions import TaskRevokedError

import rwt
from rwt import OptionError, ServiceError
from rwt_producer import Client
from tests.cluster.harness import free_port, wait_until
from tests.cluster.support import (
    EDGES,
    QUICK,
    GatedCluster,
    assert_tidy,
    in_process,
    sender,
    working_keys,
)
from tests.collections.support import write_tu

LONG = {"iterations": 1000, "runs": 1, "shards": 8}


def test_status_tells_an_unknown_job_from_a_queued_one(start_cluster):
    client = start_cluster(0).client
    job = client.submit(EDGES, **QUICK)
    assert (job.status().state, job.status().task) == ("queued", "rwt.signature")
    assert client.status("no-such-job").state == client.cancel("no-such-job").state == "unknown"
    with pytest.raises(ServiceError, match="doesn't know job no-such-job"):
        client.wait("no-such-job")


def test_waiting_with_no_worker_says_so(start_cluster, monkeypatch, caplog):
    monkeypatch.setenv("RWT_PATIENCE_SECONDS", "1.5")
    job = start_cluster(0).client.submit(EDGES, **QUICK)
    for timeout in (0, None):
        with pytest.raises(ServiceError, match=r"No worker is alive.* still queued"):
            job.result(timeout)
    assert caplog.text.count("No worker is alive") == 1


def test_a_running_job_shows_its_progress_and_can_be_cancelled(cluster, client, app):
    job = client.submit(EDGES, **LONG)
    status = wait_until(lambda: (now := job.status()).iteration >= 2 and now)
    assert (status.state, status.phase) == ("running", "walk")
    assert (status.iterations, status.shards, status.units) == (1000, 8, 8 * 1001)
    assert status.units_done == 8 * status.iteration + status.shards_done
    assert app.AsyncResult(job.id).state == "PROGRESS"
    with pytest.raises(TimeoutError, match="still running"):
        job.result(0.05)

    assert job.cancel().state == "cancelled"
    with pytest.raises(ServiceError, match="was cancelled"):
        job.result()
    with pytest.raises(TaskRevokedError):
        app.AsyncResult(job.id).get(timeout=10)
    assert_tidy(cluster)


@pytest.mark.parametrize("task", ["", ".shard.0.1.0"])
def test_celerys_revoke_of_a_job_or_of_one_of_its_tasks_cancels_it(gated, task):
    job = gated.client.submit(EDGES, **LONG)
    wait_until(lambda: job.status().iteration)
    with sender(gated) as app:
        app.control.revoke(job.id + task)
    assert job.wait(10).state == "cancelled"
    assert_tidy(gated)


def test_cancelling_a_finished_job_keeps_its_result(client):
    job = client.submit(EDGES, **QUICK)
    job.wait(30)
    assert job.cancel().state == "succeeded"
    assert job.result() == in_process()


def test_a_small_job_is_not_stuck_behind_large_ones(client):
    large = [client.submit(EDGES, **LONG), client.batch([EDGES] * 400, method="profile")]
    try:
        assert client.submit(EDGES, **QUICK).result(30) == in_process()
        assert client.submit(EDGES, shards=2, **QUICK).result(30) == in_process()
        assert [job.status().state for job in large] == ["running", "running"]
    finally:
        for job in large:
            job.cancel()


def test_the_same_idempotency_key_gives_the_same_job(cluster, client):
    def submit(_):
        return client.submit(EDGES, idempotency_key="order 1", shards=2, **QUICK)

    with ThreadPoolExecutor(4) as threads:
        jobs = list(threads.map(submit, range(4)))
    assert jobs[0].result(30) == in_process()
    assert len({job.id for job in [*jobs, submit(0)]}) == 1
    assert jobs[0].status().units_done == jobs[0].status().units
    assert_tidy(cluster)


def test_an_idempotency_key_is_refused_for_another_request(client):
    client.submit(nx.path_graph(4), idempotency_key="order 2", **QUICK)
    for graph, seed in ((nx.star_graph(3), 0), (nx.path_graph(4), 1)):
        with pytest.raises(OptionError, match="another request"):
            client.submit(graph, idempotency_key="order 2", seed=seed, **QUICK)


@pytest.mark.parametrize(
    "options", [{"shards": 1025}, {"shards": 0}, {"iterations": 1001}, {"runs": 10**7}, {"x": 1}]
)
def test_options_past_their_limits_are_refused_before_redis_is_asked(options):
    with Client(f"redis://127.0.0.1:{free_port()}") as client, pytest.raises(OptionError):
        client.submit(EDGES, **options)


def test_an_upload_that_is_interrupted_leaves_nothing(start_cluster):
    cluster = start_cluster(0)

    def graphs():
        yield from [EDGES] * 3
        assert working_keys(cluster)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cluster.client.batch(graphs(), shards=2, **QUICK)
    assert not working_keys(cluster)


DYING_PRODUCER = """
import os
from rwt_producer import Client

def graphs():
    yield from [[(0, 1), (1, 2)]] * 3
    os._exit(9)

Client().batch(graphs(), shards=2, runs=1)
"""


def test_the_data_of_a_producer_that_died_in_its_upload_expires(start_cluster):
    cluster = start_cluster(0, work_ttl_seconds=1.5)
    died = subprocess.run([sys.executable, "-c", DYING_PRODUCER], env=cluster.environment())
    assert died.returncode == 9
    assert working_keys(cluster)
    wait_until(lambda: not cluster.redis.dbsize(), 5)


def test_a_worker_renews_a_waiting_jobs_data_as_soon_as_it_sees_the_job(start_cluster, monkeypatch):
    cluster = start_cluster(1, kind=GatedCluster)
    cluster.order("shard", "pause")
    cluster.client.submit(EDGES, shards=1, **QUICK)
    cluster.caught("shard")
    monkeypatch.setenv("RWT_WORK_TTL_SECONDS", "60")
    with Client(cluster.url) as client:
        for _ in range(2):
            key = f"rwt:data:{client.submit(EDGES, **QUICK).id}"
            wait_until(lambda key=key: cluster.redis.ttl(key) > 60, 5, "the data to be renewed")


@pytest.mark.slow
def test_a_long_job_outlives_its_keys_expiry_and_then_everything_expires(start_cluster):
    lives = {"work_ttl_seconds": 1.5, "result_ttl_seconds": 1}
    cluster = start_cluster(1, kind=GatedCluster, data_servers=1, **lives)
    cluster.order("written", "pause")
    with sender(cluster) as app:
        kwargs = {"graph": {"edges": EDGES}, "shards": 2, **QUICK}
        result = app.send_task("rwt.signature", kwargs=kwargs, queue="rwt")
        cluster.caught("written")
        time.sleep(3.2)
        for server in cluster.servers:
            assert all(server.redis.pttl(key) != -1 for key in server.redis.keys("rwt*"))
        cluster.open_gates()
        assert result.get(timeout=30) == in_process().to_dict()
    assert_tidy(cluster)
    wait_until(lambda: not cluster.redis.keys(f"*{result.id}*"), 5)


@pytest.mark.slow
def test_cancelling_kills_a_task_that_goes_on_for_long(start_cluster):
    cluster = start_cluster(1, kind=GatedCluster)
    cluster.order("pack", "pause")
    job = cluster.client.submit(EDGES, **QUICK)
    busy = cluster.caught("pack")
    job.cancel()
    wait_until(lambda: not psutil.pid_exists(busy), 15)
    assert cluster.client.submit(EDGES, **QUICK).result(30) == in_process()
    assert_tidy(cluster)


def test_the_layer_options_reach_graphs_and_signatures_that_are_already_loaded(client, tmp_path):
    folder = write_tu(tmp_path / "SET", [nx.path_graph(3)], [1])
    (folder / "SET_node_labels.txt").write_text("1\n2\n1\n")
    [(_, found, _)] = client.batch(folder, labels=True).result(60)
    assert found == rwt.signature(nx.path_graph(3), labels=[1, 2, 1])
    assert "labels" not in client.compare(found, found, labels=False).result(60).aspects
