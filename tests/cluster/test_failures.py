"""Faults that end a job with a clear cause, after which the cluster serves the next one."""

import json
import pickle
import shutil
import time

import numpy as np
import pytest

import rwt
from rwt import InputError, ServiceError, __version__
from rwt.options import WalkOptions
from rwt.service.records import BULK_QUEUE, QUICK_QUEUE
from rwt_producer import Client, ClusterBackend
from tests.cluster.harness import wait_until
from tests.cluster.support import (
    EDGES,
    QUICK,
    GatedCluster,
    assert_tidy,
    in_process,
    sender,
    working_keys,
)

pytestmark = pytest.mark.slow


def assert_serves(cluster):
    if isinstance(cluster, GatedCluster):
        cluster.open_gates()
    assert cluster.client.submit(EDGES, shards=2, **QUICK).result(30) == in_process()
    assert all(worker.process.poll() is None for worker in cluster.workers)
    assert_tidy(cluster)


def assert_fails(job, cause):
    with pytest.raises(ServiceError, match=cause):
        job.result(30)
    assert job.status().state == "failed"


def test_redis_restarts_empty(gated):
    gated.order("shard", "pause")
    with sender(gated) as app:
        kwargs = {"graph": {"edges": EDGES}, "shards": 2}
        id = app.send_task("rwt.signature", kwargs=kwargs, queue="rwt", ignore_result=True).id
    gated.caught("shard")
    gated.server.kill()
    shutil.rmtree(gated.server.folder / "appendonlydir")
    gated.server.start()
    gated.open_gates()
    with pytest.raises(ServiceError, match="restarted empty"):
        gated.client.wait(id, 30)
    with sender(gated) as app, pytest.raises(ServiceError, match="restarted empty"):
        app.AsyncResult(id).get(timeout=30)
    assert_serves(gated)


@pytest.mark.parametrize(("key", "cause"), [("data", "data is gone"), ("units", "tasks are gone")])
def test_a_key_of_a_running_job_is_gone(gated, key, cause):
    gated.order("shard", "pause")
    job = gated.client.submit(EDGES, shards=2, **QUICK)
    gated.caught("shard")
    wait_until(lambda: job.status().units_done)
    assert gated.redis.delete(f"rwt:{key}:{job.id}")
    gated.open_gates()
    assert_fails(job, cause)
    assert_serves(gated)


def test_a_damaged_shard_never_reaches_the_kernel(gated):
    gated.order("shard", "pause")
    job = gated.client.submit(EDGES, shards=1, **QUICK)
    gated.caught("shard")
    key = f"rwt:data:{job.id}"
    (field,) = [name for name in gated.redis.hkeys(key) if name.endswith(b".edges.0/0")]
    gated.redis.hset(key, field, gated.redis.hget(key, field)[:-4] + b"\xff\xff\xff\x7f")
    gated.open_gates()
    assert_fails(job, "checksum")
    assert_serves(gated)


@pytest.mark.parametrize("point", ["shard", "finish"])
def test_a_task_kills_its_process_every_time(gated, point):
    gated.order(point, "die")
    job = gated.client.submit(EDGES, shards=1, **QUICK)
    assert_fails(job, "lost its worker .* 3 times")
    assert len(gated.visits(point)) == 3
    assert_serves(gated)


@pytest.mark.parametrize("point", ["load", "pack", "finish"])
def test_a_task_runs_out_of_memory(gated, point):
    gated.order(point, "allocate")
    with sender(gated) as app:
        result = app.send_task("rwt.signature", kwargs={"graph": {"edges": EDGES}}, queue="rwt")
        with pytest.raises(ServiceError, match="ran out of memory"):
            result.get(timeout=30)
    assert_serves(gated)


@pytest.mark.parametrize(
    ("point", "fault", "cause"),
    [
        ("walk-1", "die", "3 times"),
        ("source-b", "die", "3 times"),
        ("walk-1", "allocate", "ran out of memory"),
        ("source-b", "break", "broken on purpose"),
    ],
)
def test_a_graph_that_breaks_its_task_fails_alone_in_its_batch(gated, point, fault, cause):
    gated.order(point, fault)
    with sender(gated) as app:
        graphs = {name: {"edges": EDGES} for name in "abc"}
        entries = app.send_task("rwt.batch", [graphs], QUICK, queue="rwt").get(60)["graphs"]
    good = in_process().to_dict()
    assert [(e["name"], e["signature"]) for e in entries] == [("a", good), ("b", None), ("c", good)]
    assert cause in entries[1]["error"]
    assert_serves(gated)


def test_a_sharded_graph_that_kills_its_process_fails_alone_in_its_batch(gated):
    gated.order("shard", "die")
    edgeless = [(0, 0)]  # too small to be cut
    entries = gated.client.batch([edgeless, EDGES], shards=2, **QUICK).result(60)
    assert [entry.signature for entry in entries] == [rwt.signature(edgeless, **QUICK), None]
    assert "3 times" in entries[1].error
    assert_serves(gated)


def test_a_stream_of_signatures_ends_at_a_graph_that_has_none(gated):
    gated.order("walk-0", "allocate")
    with pytest.raises(ServiceError, match="ran out of memory"):
        list(ClusterBackend(gated.url).signatures([rwt.load_graph(EDGES)], WalkOptions()))


def test_a_worker_that_ends_on_an_error_does_not_exit_with_0(start_cluster):
    cluster = start_cluster(1, kind=GatedCluster)
    cluster.order("disconnected", "break")
    cluster.server.kill()
    assert cluster.workers[0].process.wait(60) == 5


def test_a_job_too_large_for_redis_is_refused_before_it_starts(gated):
    ring = np.arange(1_500_000)
    gated.redis.config_set("maxmemory", "16mb")
    try:
        with pytest.raises(ServiceError, match=r"needs \d+ MB of memory in Redis"):
            gated.client.submit(np.column_stack([ring, np.roll(ring, 1)]), shards=2)
        assert not working_keys(gated)
        assert_serves(gated)
    finally:
        gated.redis.config_set("maxmemory", 0)


def test_a_job_keeps_its_memory_when_redis_fills_up_under_it(gated):
    gated.order("shard", "pause")
    job = gated.client.submit(EDGES, shards=1, **QUICK)
    gated.caught("shard")
    gated.redis.config_set("maxmemory", 1)
    try:
        gated.open_gates()
        assert job.result(30) == in_process()
    finally:
        gated.redis.config_set("maxmemory", 0)
    assert_serves(gated)


def test_a_worker_of_another_release_says_so(start_cluster):
    cluster = start_cluster(1, kind=GatedCluster, pretend_version="99.0.1")
    assert_fails(cluster.client.submit(EDGES, **QUICK), r"worker that runs rwt 99\.0")
    cluster.workers.pop().kill()
    cluster.start_worker(pretend_version=__version__)
    assert_serves(cluster)


def test_a_worker_with_other_data_servers_says_so(gated):

    with Client(gated.url, [gated.url]) as client:
        assert_fails(client.submit(EDGES, shards=2, **QUICK), "same RWT_DATA_URLS")
    assert_serves(gated)


def envelope(id, body, content_type="application/json", **headers):
    return json.dumps(
        {
            "body": body,
            "content-type": content_type,
            "content-encoding": "utf-8",
            "headers": {"task": "rwt.signature", "id": id, **headers},
            "properties": {
                "delivery_tag": id,
                "delivery_info": {"exchange": "", "routing_key": "rwt"},
            },
        }
    )


def test_things_that_are_not_celery_messages_stop_no_worker(gated):
    junk = [b"not json", b"\xff\xfe", b"", b"7", b"null", b"[]", b"{}", b'{"properties": {}}']
    for queue in ("rwt", QUICK_QUEUE, BULK_QUEUE):
        gated.redis.lpush(queue, *junk, *junk)
    assert_serves(gated)


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("{not json", "application/json"),
        ("7", "application/json"),
        ("[1, 2]", "application/json"),
        ('[[], "text", {}]', "application/json"),
        ("[" * 100_000, "application/json"),
        (pickle.dumps([[], {}, {}], 0).decode(), "application/x-python-serialize"),
    ],
    ids=["broken", "number", "short", "text", "deep", "pickle"],
)
def test_a_task_with_a_malformed_body_fails_under_its_id(gated, body, content_type):
    id = f"malformed-{time.monotonic_ns()}"
    gated.redis.lpush("rwt", envelope(id, body, content_type))
    with sender(gated) as app, pytest.raises(InputError, match=r"not a Celery task|malformed"):
        app.AsyncResult(id).get(timeout=10)
    assert_serves(gated)
