"""A backlog delays neither finished work nor a newcomer. Order is counted, and nothing is timed."""

import pytest

from rwt_producer import Client
from tests.cluster.harness import wait_until
from tests.cluster.support import EDGES, QUICK, GatedCluster, assert_tidy, in_process, sender

pytestmark = pytest.mark.slow
BACKLOG = 150


@pytest.fixture(scope="module")
def _lone(tmp_path_factory):
    with GatedCluster(tmp_path_factory.mktemp("lone"), 1, lease_seconds=5) as cluster:
        yield cluster


@pytest.fixture
def held(_lone):
    """One worker process, which is kept busy until the gates open."""
    _lone.reset(1)
    _lone.order("pack", "pause")
    _lone.client.submit(EDGES, **QUICK)
    _lone.caught("pack")
    return _lone


def started_before(job, backlog):
    ended = job.wait(60).ended
    return sum((other.status().started or ended) < ended for other in backlog)


@pytest.mark.parametrize("shards", [None, 2])
def test_results_come_while_a_backlog_is_worked_off(held, shards):
    backlog = [held.client.submit(EDGES, shards=shards, **QUICK) for _ in range(BACKLOG)]
    held.open_gates()
    assert started_before(backlog[0], backlog) < 15
    assert started_before(backlog[10], backlog) < 40
    for job in backlog:
        job.cancel()
    assert_tidy(held)


@pytest.mark.parametrize("newcomer_is", ["last", "in the middle", "one of many senders"])
def test_a_newcomer_passes_a_backlog(held, newcomer_is):
    def send(count):
        if newcomer_is != "one of many senders":
            return [held.client.submit(EDGES, **QUICK) for _ in range(count)]
        return [held.client.job(alone().id) for _ in range(count)]

    def alone():
        with Client(held.url) as client:
            return client.submit(EDGES, **QUICK)

    backlog = send(BACKLOG // 2)
    newcomer = held.client.job(alone().id)
    backlog += send(BACKLOG // 2 if newcomer_is == "in the middle" else 0)
    held.open_gates()
    assert started_before(newcomer, backlog) < 15
    assert newcomer.result() == in_process()
    for job in backlog:
        job.cancel()
    assert_tidy(held)


def test_a_celery_task_passes_a_backlog_of_them(held):
    def send(app):
        kwargs = {"graph": {"edges": EDGES}, "shards": 2, **QUICK}
        return held.client.job(app.send_task("rwt.signature", (), kwargs, queue="rwt").id)

    with sender(held) as app, sender(held) as other_app:
        backlog, newcomer = [send(app) for _ in range(BACKLOG)], send(other_app)
        held.open_gates()
        wait_until(lambda: newcomer.status().state != "unknown", 60)
        assert started_before(newcomer, backlog) < BACKLOG / 2
    for job in backlog:
        job.cancel()
    assert_tidy(held)
