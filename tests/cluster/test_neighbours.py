"""A Redis that another Celery app uses too."""

import time

import pytest

from tests.cluster.harness import START_SECONDS, Cluster, Worker, wait_until
from tests.cluster.support import EDGES, QUICK, in_process, sender

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with Cluster(folder, 1, lease_seconds=0.5) as cluster, sender(cluster) as app:
        shop = Worker(folder / "shop.log", cluster.environment(), "tests.cluster.neighbour")
        cluster.workers.append(shop)
        wait_until(lambda: app.control.ping(["celery@shop"]), START_SECONDS, "the neighbour")
        yield cluster, app


def test_its_delayed_and_prefetched_tasks_run_once(shared):
    cluster, app = shared
    tasks = [
        app.send_task("shop.charge", ["delayed"], countdown=2),
        app.send_task("shop.charge", ["slow", 2]),
        app.send_task("shop.charge", ["prefetched"]),
    ]
    for task in tasks:
        task.get(timeout=30)
    app.send_task("shop.charge", ["last"]).get(timeout=30)
    assert cluster.redis.hvals("shop:runs") == [b"1"] * 4


def test_our_own_delayed_task_is_taken_once(start_cluster):
    cluster = start_cluster(1, lease_seconds=1)
    with sender(cluster) as app:
        kwargs = {"graph": {"edges": EDGES}, **QUICK}
        task = app.send_task("rwt.signature", (), kwargs, queue="rwt", countdown=2.5)
        assert task.get(timeout=30) == in_process().to_dict()
    # Once from its sender, and once for its result.
    assert cluster.workers[0].log().count(f"rwt.signature[{task.id}] received") == 2


def test_its_monitor_and_its_inspections_see_only_its_own_workers(shared):
    cluster, app = shared
    assert list(app.control.inspect(timeout=2).ping()) == ["celery@shop"]
    with cluster.redis.pubsub(ignore_subscribe_messages=True) as events:
        events.psubscribe("/0.celeryev/*")
        assert cluster.client.submit(EDGES, **QUICK).result(30) == in_process()
        heard = wait_until(events.get_message, what="the neighbour's heartbeat")
        while heard:
            assert b"celery@shop" in heard["data"]
            heard = events.get_message()


def test_its_commands_reach_no_worker_of_ours(shared):
    cluster, app = shared
    ours, shop = cluster.workers
    waiting = app.send_task("shop.charge", ["waiting"], queue="later")
    app.control.add_consumer("later", destination=[ours.name])
    app.control.cancel_consumer("rwt.quick")
    app.control.shutdown()
    shop.process.wait(30)
    time.sleep(0.5)
    assert cluster.client.submit(EDGES, **QUICK).result(30) == in_process()
    assert (ours.process.poll(), waiting.state) == (None, "PENDING")
