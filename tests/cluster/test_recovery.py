"""Faults that a job survives, with the very same result."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest

import rwt
from rwt.service.records import BULK_QUEUE
from rwt.service.settings import Settings
from rwt_workers.heartbeat import FrozenProcesses
from tests.cluster.harness import wait_until
from tests.cluster.support import (
    EDGES,
    QUICK,
    STEPS,
    GatedCluster,
    assert_tidy,
    cached_shards,
    in_process,
    sender,
)

pytestmark = pytest.mark.slow
LATE_SECONDS = 15
SHARD_TASKS = 2 * STEPS


def send(app, **options):
    kwargs = {"graph": {"edges": EDGES}, **QUICK, **options}
    return app.send_task("rwt.signature", kwargs=kwargs, queue="rwt")


def assert_right(cluster, result):
    assert result.get(timeout=LATE_SECONDS) == in_process().to_dict()
    assert cluster.client.wait(result.id, 5) == in_process()


@pytest.fixture
def app(gated):
    with sender(gated) as celery:
        yield celery


@pytest.mark.parametrize("point", ["load", "pack", "shard", "committed", "aggregate", "finish"])
def test_a_pool_process_is_killed(gated, app, point):
    gated.order(point, "pause")
    result = send(app, shards=None if point == "pack" else 2)
    os.kill(gated.caught(point), signal.SIGKILL)
    assert_right(gated, result)
    assert_tidy(gated)


def test_with_default_settings_a_lone_worker_gets_over_the_death_of_its_process(start_cluster):
    cluster = start_cluster(1, kind=GatedCluster, lease_seconds="")
    cluster.order("finish", "pause")
    with sender(cluster) as app:
        result = send(app)
        os.kill(cluster.caught("finish"), signal.SIGKILL)
        assert result.get(timeout=LATE_SECONDS) == in_process().to_dict()
    assert "exited with 'signal 9" in cluster.workers[0].log()


@pytest.mark.parametrize("point", ["load", "shard", "aggregate", "finish"])
def test_a_whole_worker_is_killed(gated, app, point):
    gated.order(point, "pause")
    result = send(app, shards=2)
    gated.worker_of(gated.caught(point)).kill()
    assert_right(gated, result)
    assert_tidy(gated)


def test_shards_that_wait_for_a_dead_host_go_to_another(gated):
    gated.order("third-step", "pause")
    job = gated.client.submit(EDGES, shards=8, **QUICK)
    gated.worker_of(gated.caught("third-step")).kill()
    assert job.result(30) == in_process()
    assert_tidy(gated)


def test_with_default_settings_a_killed_worker_costs_at_most_15_seconds(start_cluster):
    cluster = start_cluster(kind=GatedCluster, lease_seconds="")
    cluster.order("shard", "pause")
    job = cluster.client.submit(EDGES, shards=2, **QUICK)
    cluster.worker_of(cluster.caught("shard")).kill()
    assert job.result(LATE_SECONDS) == in_process()


@pytest.mark.parametrize("point", ["load", "shard", "written", "finish"])
def test_a_frozen_worker_is_passed_over_and_does_no_harm_when_it_resumes(gated, app, point):
    gated.order(point, "pause")
    result = send(app, shards=2)
    worker = gated.worker_of(gated.caught(point))
    worker.signal(signal.SIGSTOP)
    try:
        assert_right(gated, result)
    finally:
        gated.open_gates()
        worker.signal(signal.SIGCONT)
    gated.wait_for(worker)
    wait_until(lambda: not any(info.busy for info in gated.client.workers()))
    assert_tidy(gated)
    assert_right(gated, app.AsyncResult(result.id))


def test_a_process_that_never_wakes_is_killed_only_if_it_has_a_task():
    frozen = FrozenProcesses(Settings(redis_url="", lease_seconds=50, patience_seconds=1))
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        for _ in range(20):
            frozen.kill([sleeper.pid], busy=[])
        assert sleeper.poll() is None
        wait_until(lambda: frozen.kill([sleeper.pid], busy=[sleeper.pid]) or sleeper.poll())


def test_a_lone_pool_process_that_freezes_is_replaced(start_cluster):
    cluster = start_cluster(1, kind=GatedCluster)
    (idle,) = cluster.workers[0].children()
    idle.suspend()
    assert cluster.client.submit(EDGES, **QUICK).result(LATE_SECONDS) == in_process()
    cluster.order("shard", "pause")
    job = cluster.client.submit(EDGES, shards=2, **QUICK)
    busy = psutil.Process(cluster.caught("shard"))
    busy.suspend()
    assert job.result(LATE_SECONDS) == in_process()
    assert not idle.is_running() and not busy.is_running()


@pytest.mark.parametrize("point", ["shard", "written"])
def test_a_frozen_worker_resumes_while_the_job_still_runs(gated, point):
    gated.order(point, "pause")
    job = gated.client.submit(EDGES, shards=2, **QUICK)
    frozen = gated.worker_of(gated.caught(point))
    gated.order("finish", "pause")
    frozen.signal(signal.SIGSTOP)
    gated.caught("finish")
    next(gated.gates.glob(f"{point}.taken-by-*")).unlink()
    frozen.signal(signal.SIGCONT)
    gated.wait_for(frozen)
    wait_until(lambda: sum(info.busy for info in gated.client.workers()) == 1, 10, "the stale run")
    gated.open_gates()
    assert job.result(LATE_SECONDS) == in_process()
    assert job.status().units_done == SHARD_TASKS


def test_repeated_messages_repeat_no_work(start_cluster):
    cluster = start_cluster(0, kind=GatedCluster)
    with sender(cluster) as app:
        result = send(app, shards=2)
        job = cluster.client.submit(EDGES, shards=2, **QUICK)
        for queue in ("rwt", BULK_QUEUE):
            for message in map(json.loads, 3 * cluster.redis.lrange(queue, 0, -1)):
                message["properties"]["delivery_tag"] = os.urandom(8).hex()
                cluster.redis.lpush(queue, json.dumps(message))
        cluster.start_worker(concurrency=3)
        assert_right(cluster, result)
    assert job.result(LATE_SECONDS) == in_process()
    assert len(cluster.visits("shard")) == 2 * SHARD_TASKS
    assert len(cluster.visits("load")) == 1


def test_a_message_is_lost_while_the_queue_is_busy(gated):
    for worker in gated.living():
        worker.signal(signal.SIGSTOP)
    try:
        time.sleep(1.2)  # for the workers' last request for a message to run out
        job = gated.client.submit(EDGES, shards=2, **QUICK)
        assert gated.redis.rpop(BULK_QUEUE)
    finally:
        for worker in gated.living():
            worker.signal(signal.SIGCONT)
    gated.order("shard", "dawdle")
    deadline, others = time.monotonic() + LATE_SECONDS, []
    while job.status().units_done < 2:  # the first round, with the lost message's shard
        assert time.monotonic() < deadline
        if gated.redis.llen(BULK_QUEUE) < 4:
            others.append(gated.client.batch([EDGES] * 2, shards=1, method="paper", iterations=1))
        time.sleep(0.02)
    gated.open_gates()
    assert job.result(LATE_SECONDS) == in_process()
    assert any("its message was lost" in worker.log() for worker in gated.living())
    assert all(other.wait(30).state == "succeeded" for other in others)


def test_a_message_that_only_waits_long_is_not_sent_again(start_cluster):
    cluster = start_cluster(1, kind=GatedCluster)
    cluster.order("shard", "pause")
    job = cluster.client.submit(EDGES, shards=2, **QUICK)
    cluster.caught("shard")
    time.sleep(2)
    assert cluster.redis.llen(BULK_QUEUE) == 1
    cluster.open_gates()
    assert job.result(LATE_SECONDS) == in_process()


@pytest.mark.parametrize("point", ["shard", "finish"])
def test_redis_restarts_with_its_append_only_file(gated, app, point):
    gated.order(point, "pause")
    job = gated.client.job(send(app, shards=2).id)
    gated.caught(point)
    gated.server.kill()
    gated.open_gates()
    time.sleep(1)
    gated.server.start()
    assert job.result(LATE_SECONDS) == in_process()
    assert len(gated.living()) == 2


def test_a_task_that_outlasts_its_lease_runs_once_even_if_it_holds_the_gil(gated):
    gated.order("shard", "hog")
    job = gated.client.submit(EDGES, shards=2, **QUICK)
    gated.caught("shard")
    assert job.result(30) == in_process()
    assert len(gated.visits("shard")) == SHARD_TASKS


def test_a_worker_that_is_asked_to_stop_first_ends_its_task(gated):
    gated.order("shard", "pause")
    job = gated.client.submit(EDGES, shards=2, **QUICK)
    worker = gated.worker_of(gated.caught("shard"))
    worker.process.terminate()
    time.sleep(1.6)  # longer than a lease
    gated.open_gates()
    assert worker.process.wait(20) == 0
    assert job.result(LATE_SECONDS) == in_process()
    assert len(gated.visits("shard")) == SHARD_TASKS
    assert worker.name not in [info.name for info in gated.client.workers()]


@pytest.mark.parametrize("damage", ["zeroed tail", "cut short", "emptied"])
def test_a_damaged_cached_shard_is_fetched_again(gated, damage):
    assert_tidy(gated)  # of an earlier test's shards
    gated.order("written", "pause")
    job = gated.client.submit(EDGES, shards=1, **QUICK)
    pid = gated.caught("written")
    (path,) = wait_until(lambda: cached_shards(gated))
    half = path.read_bytes()[: path.stat().st_size // 2]
    left = {"zeroed tail": half + bytes(len(half)), "cut short": half, "emptied": b""}[damage]
    if damage == "zeroed tail":  # as by a power cut
        gated.worker_of(pid).kill()
        (other,) = gated.living()
        other.kill()
        path.write_bytes(left)
        (path.parent / "host").write_bytes(bytes(16))
        gated.start_worker(cache_dir=path.parents[1])
    else:
        path.write_bytes(left)
    gated.open_gates()
    assert job.result(60) == in_process()
    assert_tidy(gated)


def test_workers_and_a_task_in_its_countdown_outlive_a_restart_of_redis(gated):
    workers = gated.living()
    with sender(gated) as app:
        kwargs = {"graph": {"edges": EDGES}, **QUICK}
        sent = [
            app.send_task("rwt.signature", (), kwargs, 2, queue="rwt", ignore_result=True).id
            for _ in range(4)
        ]
    wait_until(lambda: gated.redis.hlen("rwt:unacked") == len(sent))
    gated.server.kill()
    wait_until(lambda: len(set(gated.visits("disconnected"))) == 2, 10, "both workers to notice")
    gated.server.start()
    wait_until(lambda: all(gated.client.status(id).over for id in sent))
    assert [gated.client.wait(id) for id in sent] == [in_process()] * len(sent)
    assert gated.living() == workers


def test_a_notices_file_that_is_damaged_during_a_step_changes_no_bit(gated):
    nodes = np.arange(80_000)
    graph = rwt.load_graph(np.column_stack([nodes.repeat(2), np.tile(nodes * 7 % 79_999, 2)]))
    options = {"iterations": 3, "runs": 1}
    gated.order("notices", "pause")
    job = gated.client.submit(graph, shards=1, **options)
    gated.caught("notices")  # checked, and not yet used
    time.sleep(0.02)  # the file system's clock has coarse ticks
    (path,) = [
        path
        for path in cached_shards(gated)
        if path.suffix[1:].isdecimal() and path.stat().st_size > 1 << 20
    ]
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), b"\x3c" * 4096, 500_000)
    gated.open_gates()
    assert job.result(30) == rwt.signature(graph, **options)
